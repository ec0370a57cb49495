"""One detector's results on NAB's corpus. Rows keep their order, because NAB scores by position."""

from dataclasses import dataclass

from alarmbench.model.arrays import Floats


@dataclass(frozen=True)
class NabFile:
    name: str  # GROUP/FILE, as in the label file
    scores: Floats
    windows: tuple[tuple[int, int], ...]  # inclusive row ranges

    @property
    def group(self) -> str:
        return self.name.rpartition("/")[0]


@dataclass(frozen=True)
class NabResults:
    detector: str
    files: tuple[NabFile, ...]
    unlabelled: tuple[str, ...]  # result files that the label file does not name
