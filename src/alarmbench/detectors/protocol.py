"""What a detector is given, and what it must do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Stretch:
    """Consecutive windows of one series, with no gap. Its arrays are read-only."""

    time: NDArray[np.datetime64]  # each window's start, in UTC
    values: NDArray[np.float64]  # windows by features, unscaled; NaN is missing
    features: tuple[str, ...]
    dimensions: Mapping[str, str]

    def __len__(self) -> int:
        return len(self.time)


class Detector(Protocol):
    """Any object with these two methods."""

    def fit(self, stretches: Sequence[Stretch]) -> object:
        """Learn from normal windows. What it returns is ignored."""

    def score(self, stretches: Sequence[Stretch]) -> Sequence[ArrayLike]:
        """For each stretch a score for each window: higher is more anomalous, and NaN is no decision."""


class TooLittleDataError(Exception):
    """A detector raises it to say why it cannot be fitted."""
