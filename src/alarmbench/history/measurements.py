"""What a history keeps of an evaluation. Stored as JSON, so a field may be added but never changed."""

from pydantic import BaseModel


class Estimate(BaseModel):
    value: float | None
    low: float | None
    high: float | None


class SignalFigures(BaseModel):
    auc_roc: Estimate
    pr_auc: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate


class Measurement(BaseModel):
    """One detector in one evaluation."""

    detector: str
    recorded_at: str
    alarmbench_version: str
    history_version: int
    fingerprint: str  # of the evaluated set
    start: str  # of the evaluated time
    end: str
    events: int  # those that counted
    events_detected: int
    false_alarms_per_day: float
    signals: dict[str, SignalFigures]
