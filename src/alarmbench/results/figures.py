"""The one table of figures. Folds, comparisons, gates and every output take their columns from it."""

import math
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel


@dataclass(frozen=True)
class Figure:
    label: str
    is_share: bool = True  # it lies between 0 and 1
    is_per_signal: bool = True  # a bound that names no signal must hold on each; else on all together

    @property
    def highest(self) -> float:
        return 1.0 if self.is_share else math.inf


_Value = TypeVar("_Value")


class WindowFigures(BaseModel, Generic[_Value]):
    """Each is measured as the attribute of its name on `metrics.Ranking` or on `metrics.counts.Confusion`."""

    auc_roc: Annotated[_Value, Figure("AUC-ROC")]
    pr_auc: Annotated[_Value, Figure("PR-AUC")]
    precision: Annotated[_Value, Figure("Precision")]
    recall: Annotated[_Value, Figure("Recall")]
    f1: Annotated[_Value, Figure("F1")]


ESTIMATES = tuple(WindowFigures.model_fields)
FIGURES: dict[str, Figure] = {
    **{key: field.metadata[0] for key, field in WindowFigures.model_fields.items()},
    "flagged_fraction": Figure("Flagged"),
    "false_alarms_per_day": Figure("False alarms a day", is_share=False, is_per_signal=False),
    "false_alerts_per_week": Figure("False alerts a week", is_share=False, is_per_signal=False),
    "detection_rate": Figure("Detection rate", is_per_signal=False),
    "median_latency_seconds": Figure("Median latency", is_share=False, is_per_signal=False),
}


def labels_of(*keys: str) -> list[str]:
    return [FIGURES[key].label for key in keys]
