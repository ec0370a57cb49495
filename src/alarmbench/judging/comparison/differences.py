"""The paired jackknife: both detectors lose the same block at once, so what they share cancels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from alarmbench.judging.cutoffs import LEVEL
from alarmbench.model.jackknife import standard_error
from alarmbench.results.base import Estimate
from alarmbench.results.measurement import SignalMeasurement

_POWER = 0.8
_MOST_BLOCKS = 10**6


@dataclass(frozen=True)
class Difference:
    value: float
    error: float | None  # None where the blocks are too few
    blocks: int

    def estimate(self, most: float = math.inf) -> Estimate:
        if self.error is None:
            return Estimate(value=self.value)
        margin = float(stdtrit(self.blocks - 1, 1 - LEVEL / 2)) * self.error
        return Estimate(
            value=self.value, low=max(self.value - margin, -most), high=min(self.value + margin, most)
        )

    @property
    def p_value(self) -> float | None:
        if self.error is None:
            return None
        if abs(self.value) < 1e-12:
            return 1.0
        return float(2 * stdtr(self.blocks - 1, -abs(self.value) / max(self.error, 1e-15)))

    def blocks_needed(self, tests: int) -> int | None:
        """How many blocks like these would show a difference of this size."""
        if self.error is None or abs(self.value) < 1e-12:
            return None
        level = LEVEL / tests
        blocks = np.unique(np.geomspace(self.blocks + 1, _MOST_BLOCKS, 2000).round())
        reach = (
            (stdtrit(blocks - 1, 1 - level / 2) + ndtri(_POWER)) * self.error * np.sqrt(self.blocks / blocks)
        )
        enough = blocks[reach <= abs(self.value)]
        return int(enough[0]) if len(enough) else None


def difference(figure: str, before: SignalMeasurement, after: SignalMeasurement) -> Difference | None:
    """AFTER minus BEFORE; None where either lacks the figure."""
    old, new = (getattr(side.figures, figure).value for side in (before, after))
    if old is None or new is None:
        return None
    paired = np.array(after.left_out[figure], dtype=float) - np.array(before.left_out[figure], dtype=float)
    blocks = len(paired) if figure == "false_alarms_per_day" else before.figures.event_blocks
    is_known = blocks > 1 and not np.isnan(paired).any()
    return Difference(new - old, standard_error(paired) if is_known else None, blocks)


def corrected(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction, which holds whatever the tests' dependence.

    >>> corrected([0.01, None, 0.04, 0.03])
    [0.03, None, 0.06, 0.06]
    """
    known = sorted((value, number) for number, value in enumerate(p_values) if value is not None)
    results: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (value, number) in enumerate(known):
        results[number] = highest = min(max(highest, value * (len(known) - rank)), 1.0)
    return results


def is_real(p_value: float | None) -> bool:
    return p_value is not None and p_value < LEVEL
