"""Settings of the optimiser and of how long it runs."""

import re

from pydantic import field_validator

from explorer.experiment.fields import Settings, Shown, setting
from explorer.experiment.task import read_by_task

TRAINING = Shown("training")


def _of_some_tasks(key: str) -> Shown:
    return Shown("training", read_by_task(key))


class TrainingSettings(Settings):
    epochs: int = setting(100, "Epochs", "Passes over the training data.", TRAINING, 1, 10_000)
    patience: int = setting(
        0,
        "Patience",
        "Stop after this many epochs in which the validation loss did not fall to a new low, nor the score rise to a "
        "new high. 0 never stops.",
        _of_some_tasks("patience"),
        0,
        10_000,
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
    batch_size: int = setting(32, "Batch size", "Graphs in each step.", _of_some_tasks("batch_size"), 1, 4096)
    fanout: str = setting(
        "",
        "Fan-out",
        "Neighbours sampled for each hop in training, such as 10,5. The last number repeats; empty hears them all.",
        _of_some_tasks("fanout"),
    )
    subgraph: int = setting(
        0,
        "Subgraph size",
        "Train on sampled subgraphs of this many nodes; 0 uses the whole graph.",
        _of_some_tasks("subgraph"),
        0,
        10**7,
    )
    seed: int = setting(0, "Seed", "Decides the first weights and the dropout.", TRAINING, 0, 2**31 - 1)

    @field_validator("fanout", mode="before")
    @classmethod
    def _counts(cls, value: object) -> str:
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value).replace(" ", "")
        if not re.fullmatch(r"0?|[1-9][0-9]{0,5}(,[1-9][0-9]{0,5}){0,63}", text):
            raise ValueError(f"fanout cannot be {text!r}. It takes whole numbers from 1 with commas, such as 10,5.")
        return text.lstrip("0")
