"""What an evaluation returns. These models are report.json, and give its JSON Schema."""

from typing import Literal

from pydantic import Field

from alarmbench.model.settings import Cooldown, Labeling
from alarmbench.scoring.result_base import Counts, Result

ESTIMATES = ("auc_roc", "pr_auc", "precision", "recall", "f1")

Assessment = Literal[
    "sound",
    "weak",
    "high-floor",
    "below-floor",
    "poor-threshold",
    "flags-nothing",
    "flags-everything",
    "near-chance",
    "inverted-score",
    "one-class",
]
Method = Literal["flags", "fixed", "baseline-percentile", "cross-fitted-percentile", "best-f1"]
Status = Literal["met", "unmet", "not-applicable", "declared", "unknown"]


class Estimate(Result):
    """A figure with its 95% interval. Each part is null where it is undefined."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


class Share(Estimate):
    """`count` of `total` events."""

    count: int
    total: int


class Headline(Result):
    """The window-level figures of one evaluated set. None is point-adjusted."""

    windows: int
    prevalence: float
    flag_everything_f1: float
    flagged_fraction: float
    counts: Counts
    auc_roc: Estimate
    pr_auc: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate


class Variant(Headline):
    """The headline under one choice of window, cooldown treatment and sign."""

    window_seconds: float
    threshold: float | None = Field(
        description="Scores greater than it are flagged. Null where flags decide, "
        "or where it differs by fold."
    )


class Rebinned(Variant):
    method: Literal["re-binned"] = Field(
        default="re-binned",
        description="The same output merged into longer windows; the detector was not run again.",
    )


class ThresholdSelection(Result):
    method: Method
    saw_labels: bool = Field(
        description="Whether labelled anomalies helped this evaluation to choose the threshold."
    )
    per_fold: list[float] | None = Field(default=None, description="In the order of the signal's folds.")
    percentile: float | None = None
    reference_windows: int | None = Field(
        default=None,
        description="How many finite normal scores fixed the percentile; the fewest, if it differs by fold.",
    )
    description: str


class Reversed(Variant):
    diagnosis: Literal[True] = Field(
        default=True,
        description="The sign was chosen after seeing the labels, so this is no measurement of the detector.",
    )
    threshold_selection: ThresholdSelection


class OperatingPoint(Result):
    rule: str = Field(
        description="A percentile of the normal reference scores, "
        "or `hindsight` for the best F1 on the evaluated set."
    )
    saw_labels: bool
    threshold: float
    flagged_fraction: float
    precision: float | None
    recall: float | None
    f1: float | None


class AtPrevalence(Result):
    """What the measured true and false positive rates give at another prevalence."""

    prevalence: float
    flag_everything_f1: float
    precision: Estimate
    f1: Estimate


class Fold(Result):
    name: str
    windows: int
    prevalence: float
    auc_roc: float | None
    pr_auc: float | None
    precision: float | None
    recall: float | None
    f1: float | None


class Dispersion(Result):
    """Mean and sample standard deviation over the folds in which a figure is defined."""

    folds: int
    mean: float | None
    std: float | None


class Latency(Result):
    """Seconds from onset to decision, over the detected events."""

    min: float
    p25: float
    median: float
    p75: float
    p90: float
    max: float
    mean: float


class Detections(Result):
    """Episodes on one signal, or events over all. Read them beside precision and AUC-ROC."""

    total: int
    detected: int
    rate: Estimate
    latency_seconds: dict[str, float]
    latency: Latency | None
    within: Share | None = Field(description="Detected within `within_seconds`, of all that count.")
    before_report: Share | None = Field(description="Detected before `reported_at`, of those that have one.")
    named_exactly: Share | None = Field(
        description="Every labelled dimension value named in full by a flag, of those that have dimensions."
    )
    missed: list[str]
    no_data: list[str] = Field(description="The missed ones that have no evaluated window.")
    already_firing: list[str] = Field(
        description="The detected ones whose first flag continues an alarm raised before onset."
    )
    coarse: list[str] = Field(
        description="The detected ones that only a series coarser than the label flagged."
    )


class FaultClass(Result):
    episodes: int
    detected: int
    anomalous_windows: int
    recall: float | None


class FalseAlarm(Result):
    dimensions: dict[str, str]
    start: str
    end: str
    windows: int
    highest_score: float | None


class FalseAlarms(Result):
    """Runs of consecutive false-positive windows on a series."""

    count: int
    overhanging: int = Field(description="Those that begin or end an alarm which also flags an event.")
    overhanging_windows: int
    days_watched: float = Field(
        description="The time that evaluated windows cover; gaps and the baseline do not count."
    )
    longest: list[FalseAlarm]


class Volumes(Result):
    roc: float | None
    pr: float | None
    max_buffer: int = Field(description="In windows.")


class SignalResult(Variant):
    assessment: Assessment
    f1_credited: bool = Field(
        description="False when the ranking is no better than chance, or F1 does not beat its floor."
    )
    has_scores: bool
    series: int
    event_blocks: int = Field(
        description="The independent stretches with events, on which the intervals rest."
    )
    threshold_selection: ThresholdSelection
    threshold_sensitivity: list[OperatingPoint]
    at_prevalences: list[AtPrevalence]
    folds: list[Fold]
    dispersion: dict[str, Dispersion]
    episodes: Detections
    by_fault: dict[str, FaultClass]
    false_alarms_per_day: Estimate
    false_alarms: FalseAlarms
    vus: Volumes | None
    neighbouring_windows: list[Rebinned]
    cooldown_excluded: Variant | None = Field(description="Given when cooldown windows were kept.")
    sign_reversed: Reversed | None = Field(description="Given when the score is inverted.")


class SignalSize(Result):
    windows: int
    prevalence: float


class Pooled(Headline):
    """All signals as one set, each at its own threshold."""

    signals: dict[str, SignalSize]


class Finding(Result):
    code: str
    level: Literal["warning", "info"]
    signal: str | None
    section: str
    message: str
    remedy: str


class Input(Result):
    source: str
    kind: Literal["windows", "alarms"]
    rows: int
    dimensions: list[str]
    ignored_columns: list[str]


class DetectorResult(Result):
    conclusion: str
    input: Input
    signals: dict[str, SignalResult]
    events: Detections
    false_alarms_per_day: float = Field(description="Summed over the signals.")
    pooled: Pooled | None
    findings: list[Finding]


class SignalSet(SignalSize):
    window_seconds: float
    series: int
    baseline_windows: int
    cooldown_windows: int


class EvaluatedSet(Result):
    fingerprint: str = Field(description="A hash of the series, windows and labels. It depends on no score.")
    labeling: Labeling
    cooldown: Cooldown
    start: str
    end: str
    signals: dict[str, SignalSet]
    series_from: Literal["outputs", "inventory", "outputs-and-truth"]
    window_rationale: str | None = Field(description="The user's reason for the window size.")
    folds_by: Literal["repetition", "blocks"]
    point_adjusted: Literal[False] = False


class EventRecord(Result):
    start: str
    end: str
    fault: str | None
    target: str | None
    title: str | None
    counted: bool = Field(description="False when the event lies outside the evaluated time.")


class DatasetRecord(Result):
    """The labelled history."""

    name: str | None
    version: str | None
    identifier: str | None
    content_hash: str = Field(
        description="Of the ground truth, whatever its file format. "
        "It pins the labels but is no persistent identifier."
    )
    origin: Literal["injection", "postmortem"]
    start: str | None
    end: str | None
    events: dict[str, EventRecord]


class Requirement(Result):
    id: str
    section: str
    level: Literal["MUST", "SHOULD"] = Field(
        description="MUST NOT and SHOULD NOT are listed under MUST and SHOULD."
    )
    requirement: str
    status: Status
    evidence: str
    remedy: str | None = Field(description="What to supply, where the status is unmet or unknown.")


class Measurement(Result):
    dataset: DatasetRecord
    evaluated_set: EvaluatedSet
    within_seconds: float | None
    detectors: dict[str, DetectorResult]
    methods: list[str]
    limits: list[str] = Field(description="Where the report's claims stop.")
