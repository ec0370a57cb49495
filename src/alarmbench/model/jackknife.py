"""What intervals and tests share of the delete-one-block jackknife."""

import math
from collections.abc import Sequence

from alarmbench.model.arrays import Floats

LeftOut = Sequence[float | None]  # a figure without each block in turn
TAIL = 0.025  # on each side of a 95% interval


def standard_error(left_out: Floats) -> float:
    return math.sqrt((len(left_out) - 1) * left_out.var())


def least_share(blocks: int) -> float:
    """Return the least share of all blocks that can be alike, when each of those seen is."""
    return float(TAIL ** (1 / blocks))
