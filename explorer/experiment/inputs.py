"""Settings of what goes into the model."""

from typing import Literal

from explorer.experiment.fields import Settings, Shown, setting

FEATURES = {"raw": "As given", "normalised": "Rows sum to 1", "one-hot": "Node identity only"}


class InputSettings(Settings):
    features: Literal["raw", "normalised", "one-hot"] = setting(
        "raw", "Features", "What each node starts from.", Shown("model", labels=FEATURES)
    )
