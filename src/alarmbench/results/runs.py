"""What a protocol hands to judging beside the measurement: the record of its run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from alarmbench.model.arrays import Floats
from alarmbench.results.bench import BenchSetup, CellRecord
from alarmbench.results.measurement import Measurement
from alarmbench.results.subgroups import DraftFigures, Scorer, SubgroupFigures


@dataclass(frozen=True)
class OtherWindow:
    """A run at another window size, or the reason why there was none."""

    seconds: float
    measurement: Measurement | None = None
    reason: str = ""
    cells: Sequence[CellRecord] = ()


@dataclass(frozen=True)
class SubgroupRun:
    figures: Mapping[str, SubgroupFigures]  # by detector
    failures: Mapping[str, tuple[str, str | None]]  # the first series that a detector failed on, and why
    draft: Mapping[str, DraftFigures]


@dataclass(frozen=True)
class CorpusTally:
    """Raw NAB points above those of silence, for each block of series that share no event."""

    most: Floats
    points: Mapping[str, Mapping[int, Mapping[Scorer, Floats]]]  # by detector, seed and scorer


@dataclass(frozen=True)
class ChronologicalRun:
    preset: Literal["paper"] | None
    leading_score: Scorer
    seeds: list[int]
    subgroups: Mapping[str, SubgroupRun]
    corpus: CorpusTally
    calibration: str  # how the flags came about
    left_out: Mapping[str, str]  # each series with too few training rows, and its short name
    fewest_training_rows: int
    failed_on_any_seed: list[str]


@dataclass(frozen=True)
class ProtocolRun:
    setup: BenchSetup
    cells: Sequence[CellRecord]  # those at the primary window size
    methods: list[str]
    established: Mapping[str, str]  # the conformance rows that the protocol meets, each with its evidence
    signals: frozenset[str]  # all that the data set holds, run or not
    violated: Mapping[str, tuple[str, str]]  # those that this run breaks, each with its evidence and remedy
    other_windows: Sequence[OtherWindow] = ()
    chronological: ChronologicalRun | None = None

    def having_role(self, *roles: str) -> list[str]:
        return [name for name, detector in self.setup.detectors.items() if detector.role in roles]

    @property
    def not_causal(self) -> list[str]:
        return list(dict.fromkeys(cell.detector for cell in self.cells if cell.causal is False))

    @property
    def rivals(self) -> list[str]:
        """The candidates, and the reference that stands for chance."""
        chance = (name for name, detector in self.setup.detectors.items() if detector.use == "random")
        return [*self.having_role("candidate"), *chance]
