"""The whole of report.json: the measurement, and what is concluded from it."""

from typing import Literal

from pydantic import Field

from alarmbench.scoring.bench_results import Bench
from alarmbench.scoring.result_base import Result
from alarmbench.scoring.results import Estimate, Measurement, Requirement
from alarmbench.scoring.subgroup_results import SubgroupResult

Verdict = Literal["better", "worse", "mixed", "inconclusive"]


class SignalChange(Result):
    """AFTER minus BEFORE. The intervals are not corrected for the number of tests."""

    auc_roc: Estimate
    pr_auc: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate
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


class ScoreReport(Measurement):
    """The evaluation of one or several detectors on one evaluated set. Later versions may add keys."""

    format_version: Literal[1] = 1
    alarmbench_version: str
    conclusion: str
    conformance: list[Requirement]
    verdict: Verdict | None = Field(default=None, description="Of a comparison, for AFTER against BEFORE.")
    comparison: Comparison | None = None
    ranking: dict[str, SignalRanking] | None = Field(
        default=None, description="By signal, with three or more detectors."
    )
    bench: Bench | None = Field(default=None, description="When the detectors were run by `bench`.")
    subgroups: dict[str, dict[str, SubgroupResult]] | None = Field(
        default=None, description="By subgroup and detector, under the chronological protocol."
    )
    gates: list[Gate] = Field(default_factory=list)
