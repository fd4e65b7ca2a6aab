"""Settings of the optimiser and of how long it runs."""

from explorer.experiment.fields import Settings, Shown, setting

TRAINING = Shown("training")


class TrainingSettings(Settings):
    epochs: int = setting(100, "Epochs", "Passes over the training data.", TRAINING, 1, 10_000)
    patience: int = setting(
        0, "Patience", "Stop after this many epochs without a better validation; 0 never stops.", TRAINING, 0, 10_000
    )
    lr: float = setting(0.01, "Learning rate", "Adam's step size.", TRAINING, 0, 10)
    weight_decay: float = setting(5e-4, "Weight decay", "L2 penalty on the weights.", TRAINING, 0, 1)
    deep_decay: float = setting(
        1.0,
        "Decay in later layers",
        "Multiplies the weight decay in message-passing layers that do not read the features.",
        TRAINING,
        0,
        100,
    )
    batch_size: int = setting(
        32, "Batch size", "Graphs in each step.", Shown("training", lambda e: e.task == "graph"), 1, 4096
    )
    seed: int = setting(0, "Seed", "Decides the first weights and the dropout.", TRAINING, 0, 2**31 - 1)
