"""What a benchmark run adds to a report."""

from typing import Any, Literal

from pydantic import Field

from alarmbench.results.base import Result
from alarmbench.results.subgroups import Chronological


class CellRecord(Result):
    """One detector on one signal at one window size."""

    detector: str
    signal: str
    window_seconds: float | None = Field(description="Null for rows as they came.")
    status: Literal["done", "failed", "too-little-data"]
    reason: str | None = Field(description="Why it did not run, or was not tuned.")
    fit_seconds: float | None = Field(
        default=None, description="With the imports and the compiling, and over all settings tried."
    )
    score_seconds: float | None = None
    cached: bool = False
    causal: bool | None = Field(default=None, description="Null where it could not be told.")
    tuned: dict[str, dict[str, Any]] | None = Field(
        default=None, description="The parameters chosen for each fold."
    )


class DetectorRecord(Result):
    use: str
    parameters: dict[str, Any]
    role: Literal["candidate", "reference", "supervised"]


class Rerun(Result):
    """The headline at another window size."""

    window_seconds: float
    protocol: str
    auc_roc: dict[str, dict[str, float | None]] = Field(description="By detector and signal.")
    f1: dict[str, dict[str, float | None]]
    conclusions_hold: bool | None = Field(description="Null where nothing could be run.")
    changes: list[str]


class BenchSetup(Result):
    protocol: Literal["episodes", "chronological"]
    seed: int
    versions: dict[str, str]
    collected_by: str | None
    detectors: dict[str, DetectorRecord]
    cells: list[CellRecord]


class Bench(BenchSetup):
    reruns: list[Rerun]
    failure_modes: list[str] = Field(description="Those of the draft's Appendix A that occur here.")
    chronological: Chronological | None = None
