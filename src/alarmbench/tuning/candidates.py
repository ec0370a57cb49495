"""The settings that are tried. All are round numbers."""

import math
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

import numpy as np

from alarmbench.model.arrays import Floats
from alarmbench.model.time import HOUR, MINUTE, SECOND
from alarmbench.replaying.firing import steps_in

LONGEST_KEEP_FIRING = 30 * MINUTE
_HOLDS = (
    *(seconds * SECOND for seconds in (5, 10, 15, 30)),
    *(minutes * MINUTE for minutes in (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 45)),
    *(hours * HOUR for hours in (1, 2, 3, 4, 6, 12, 24)),
)
_KEEPS = (5 * MINUTE, 10 * MINUTE, 15 * MINUTE, LONGEST_KEEP_FIRING)
_MOST_THRESHOLDS, _FINEST_RATIO, _WIDEST_RATIO = 48, 1.08, 1e4
_SAMPLE, _LARGEST = 200_000, 1e300


def thresholds_for(values: Floats, current: float) -> list[float]:
    """Return rising thresholds from the top tenth of the values to the highest, the current one among them.

    They are spaced by their distance from the median, so that 0.02 and 99.9 are served alike.
    """
    values = values[np.abs(values) < _LARGEST]
    if not len(values):
        return [current]
    sample = (
        values[np.random.default_rng(0).integers(0, len(values), _SAMPLE)]
        if len(values) > _SAMPLE
        else values
    )
    usual, common = np.percentile(sample, [50, 90], method="lower").tolist()
    usual, highest = min(usual, current), float(values.max())
    if highest <= usual:
        return [current]
    to_common, to_current, to_next = (
        edge - usual for edge in (common, current, values[values > usual].min())
    )
    near = min(to_common, to_current or to_common) or max(to_next, (highest - usual) / _WIDEST_RATIO)
    far = min(highest - usual, near * _WIDEST_RATIO)
    cells = min(math.ceil(math.log(max(far / near, _FINEST_RATIO), _FINEST_RATIO)), _MOST_THRESHOLDS)
    edges = (usual + np.geomspace(near, max(far, near * _FINEST_RATIO), cells + 1)).tolist()
    found = {
        roundest(low, high) for low, high in pairwise(edges) if low < high and not low <= current <= high
    }
    if (sample == sample.round()).all():  # counts
        found = {float(math.floor(threshold)) for threshold in found}
    return sorted({current, *found})


def roundest(low: float, high: float) -> float:
    """
    >>> roundest(0.0138, 0.0162), roundest(91.2, 99), roundest(-7.3, -6.1)
    (0.015, 95.0, -7.0)
    """
    exponent = math.ceil(math.log10(high - low)) + 1
    while True:
        for digit in (10, 5, 2):
            unit = Decimal(digit).scaleb(exponent)
            if (multiple := float(math.ceil(Decimal(low) / unit) * unit)) <= high:
                return multiple + 0.0
        exponent -= 1


def holds_for(step: int, current: int, within: int) -> list[int]:
    return _durations(_HOLDS, step, current, current + within)


def keeps_for(step: int, current: int) -> list[int]:
    return _durations(_KEEPS, step, current, LONGEST_KEEP_FIRING)


def _durations(usual: Sequence[int], step: int, current: int, longest: int) -> list[int]:
    """Keep the longest of those that take equally many steps, as it is nearest to what happens."""
    by_steps = {
        steps_in(duration, step): duration
        for duration in (0, *usual)
        if duration <= longest and (not duration or duration >= step)
    }
    return sorted((by_steps | {steps_in(current, step): current}).values())
