"""One description of each way to score predictions, free of torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MetricSpec:
    name: str  # as in metric=name
    title: str  # heads a column
    phrase: str  # stands inside a sentence
    percent: bool = False  # it is written as a percentage
    of_classes: bool = True  # it runs from 0 to 1, and higher is better; otherwise it is an error, and lower is

    @property
    def sign(self) -> int:
        """Multiply by this, and higher is better."""
        return 1 if self.of_classes else -1


ACCURACY = MetricSpec("accuracy", "Accuracy", "accuracy", percent=True)
BALANCED_ACCURACY = MetricSpec("balanced-accuracy", "Balanced accuracy", "balanced accuracy", percent=True)
MACRO_F1 = MetricSpec("macro-f1", "Macro F1", "macro F1")
AUC = MetricSpec("auc", "ROC AUC", "ROC AUC")
RMSE = MetricSpec("rmse", "RMSE", "RMSE", of_classes=False)

METRIC_SPECS = {spec.name: spec for spec in (ACCURACY, BALANCED_ACCURACY, MACRO_F1, AUC, RMSE)}
