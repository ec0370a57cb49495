"""The report of `alarmbench nab`."""

from typing import Literal

from pydantic import Field

from alarmbench.results.base import Counts, Result


class NabTotal(Result):
    anomaly_windows: int
    raw_score: float
    nab_score: float | None = Field(
        description="0 is a detector that never flags and 100 a perfect one. Null without windows."
    )


class NabProfile(NabTotal):
    threshold: float = Field(description="Scores at or above it are flagged.")
    saw_labels: bool
    counts: Counts = Field(description="Of rows after the probation.")
    subgroups: dict[str, NabTotal]
    files: dict[str, float] = Field(description="Raw scores.")


class NabReport(Result):
    """One detector's NAB score. Later versions may add keys."""

    format_version: Literal[1] = 1
    alarmbench_version: str
    detector: str
    conclusion: str
    profiles: dict[str, NabProfile]
    notes: list[str]


class NabMeasurement(Result):
    detector: str
    profiles: dict[str, NabProfile]
    unlabelled_files: tuple[str, ...]
    rewarding_all_flags: list[str] = Field(description="The profiles under which flagging every row pays.")
