"""A comparison of two detectors, a ranking of many, and the outcome of a gate."""

from typing import Literal

from pydantic import Field

from alarmbench.results.base import Estimate, Result
from alarmbench.results.figures import WindowFigures

Verdict = Literal["better", "worse", "mixed", "inconclusive"]


class SignalChange(WindowFigures[Estimate], Result):
    """AFTER minus BEFORE. The intervals are not corrected for the number of tests."""

    false_alarms_per_day: Estimate


class PairedTest(Result):
    signal: str
    figure: Literal["auc_roc", "f1"]
    difference: float
    p_value: float | None = Field(description="Holm-corrected. Null where too few blocks hold events.")
    is_real: bool


class Comparison(Result):
    before: str
    after: str
    signals: dict[str, SignalChange]
    tests: list[PairedTest] = Field(description="Those on which the verdict rests.")
    events_gained: list[str]
    events_lost: list[str]
    latency_seconds: dict[str, float] = Field(description="The change for each event that both detect.")
    median_latency_seconds: float | None = Field(description="The median of those changes.")
    false_alarms_per_day: float = Field(description="The change, summed over the signals.")
    events_needed: int | None = Field(
        description="When inconclusive: how many events would show the clearest difference to be real, "
        "four times in five."
    )


class Standing(Result):
    detector: str
    value: float
    beats: list[str] = Field(
        description="Those that it leads by a real gap, Holm-corrected over all pairs and signals."
    )


class Gap(Result):
    """The paired test of two detectors."""

    ahead: str
    behind: str
    difference: Estimate = Field(description="Its interval is not corrected for the number of tests.")
    p_value: float | None = Field(description="Holm-corrected over all pairs and signals.")
    is_real: bool


class SignalRanking(Result):
    figure: Literal["auc_roc", "f1"] = Field(description="AUC-ROC, unless a detector has no scores.")
    standings: list[Standing] = Field(description="The best first.")
    gaps: list[Gap]


class Gate(Result):
    """One --require rule on one detector."""

    rule: str
    detector: str
    passed: bool
    message: str
