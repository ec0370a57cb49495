"""What the chronological protocol adds to a report."""

import statistics
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from alarmbench.results.base import Estimate, Result
from alarmbench.results.signals import Variant

Scorer = Literal["nab_score", "authors_score"]
SCORE_NAMES: dict[Scorer, str] = {"nab_score": "NAB score", "authors_score": "authors' score"}
Kind = Literal[
    "nothing-to-find",
    "only-false-alarms",
    "all-missed",
    "least-penalized",
    "negative",
    "positive",
    "no-scores",
    "failed",
]


class Calibration(Result):
    long_window: int = Field(description="In rows.")
    short_window: int
    threshold: float = Field(description="Likelihoods greater than it are flagged.")
    method: Literal["search", "label-free"] = Field(
        description="Label-free where the training split has no anomaly that a setting could flag."
    )
    training_score: float | None


class Spread(Result):
    """Of the leading score on the test split."""

    count: int
    min: float
    median: float
    max: float

    @classmethod
    def of(cls, scores: Sequence[float], fewest: int) -> Self | None:
        if len(scores) < fewest:
            return None
        return cls(count=len(scores), min=min(scores), median=statistics.median(scores), max=max(scores))


class Stability(Result):
    near_best: Spread | None = Field(
        description="Over the pairs of windows within 5 points of the best training score."
    )
    seeds: Spread | None = Field(description="Over training seeds, each calibrated anew. Null with one seed.")


class DraftFigures(Variant):
    """The draft's figures on the subgroup's test split."""

    events: int
    events_detected: int
    false_alarms_per_day: Estimate


class SubgroupFigures(Result):
    series: int
    anomaly_windows: int = Field(description="Runs of anomalous rows.")
    calibration: Calibration | None = Field(
        default=None, description="Null for a detector with its own flags."
    )
    nab_score: float | None = Field(default=None, description="Numenta's. Null where there is no window.")
    authors_score: float | None = Field(default=None, description="That of the paper's code.")
    row_score: float | None = Field(default=None, description="100 (tp - fp) / (tp + fp + fn), over rows.")
    anomaly_windows_detected: int | None = Field(default=None, description="As the leading score has it.")
    anomaly_windows_too_early: int | None = Field(
        default=None, description="Those that end before the long window has filled, and cannot be flagged."
    )
    false_alarm_rows: int | None = Field(default=None, description="As the leading score has it.")
    false_alarm_cost: float | None = Field(
        default=None, description="In Numenta's raw points, of which a missed window costs 1."
    )
    silent_series: list[str] = Field(
        default_factory=list,
        description="Those without a score on any test row. They count as without alarms.",
    )
    stability: Stability | None = None


class SubgroupResult(SubgroupFigures):
    """One detector on one subgroup's test split. If it failed on a series, it has no figures."""

    kind: Kind = Field(description="What the leading score means, above all when it is 0.")
    explanation: str
    draft: DraftFigures | None = None


class Total(Result):
    """All subgroups as one corpus, each at its own calibration. The intervals are over independent series."""

    nab_score: Estimate
    authors_score: Estimate
    beats: list[str] = Field(
        description="The candidates, and random, that it leads by a real gap (Holm-corrected)."
    )
    seeds: Spread | None


class Chronological(Result):
    preset: Literal["paper"] | None
    leading_score: Scorer = Field(description="The one that calibration maximises, and that ranks.")
    seeds: list[int]
    totals: dict[str, Total] = Field(
        description="The best first; without those that failed on a series or scored none."
    )
    left_out: list[str] = Field(description="Series with too few normal rows in their training split.")
