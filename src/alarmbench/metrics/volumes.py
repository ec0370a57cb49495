"""VUS-ROC and VUS-PR (Paparrizos et al., 2022), with the values that TSB-AD gives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from alarmbench.metrics.inputs import Bools, Floats, Ints, checked

MAX_BUFFER = 10_000
_STEPS = 250


@dataclass(frozen=True)
class Vus:
    """Both volumes are None unless both classes are present."""

    roc: float | None
    pr: float | None
    max_buffer: int


def vus(labels: ArrayLike, scores: ArrayLike, *, max_buffer: int = 100) -> Vus:
    """Range-aware ROC and PR areas of one series in time order, averaged over buffers 0..max_buffer.

    A buffer gives partial credit to flags just outside an anomalous range. Report `max_buffer` with
    the result, and do not read 0.5 as chance: random scores can reach 0.8 when anomalies are rare.

    >>> vus([0, 0, 1, 1, 0, 0], [0.1, 0.2, 0.9, 0.8, 0.3, 0.1], max_buffer=2)
    Vus(roc=1.0, pr=1.0, max_buffer=2)
    """
    anomalous, values = checked(labels, scores)
    if not isinstance(max_buffer, int | np.integer) or not 0 <= max_buffer <= MAX_BUFFER:
        raise ValueError(f"max_buffer must be a whole number from 0 to {MAX_BUFFER}; got {max_buffer!r}")
    return vus_at_positions(anomalous, values, np.arange(len(values)), int(max_buffer))


def vus_at_positions(anomalous: Bools, scores: Floats, positions: Ints, max_buffer: int) -> Vus:
    """Distances are taken between positions, so a jump in them keeps buffers from crossing a gap."""
    total, positives = len(scores), int(np.count_nonzero(anomalous))
    if not 0 < positives < total:
        return Vus(None, None, max_buffer)
    ordered = np.sort(scores)
    # The ranks must be rounded exactly as TSB-AD rounds them.
    rising = ordered[total - 1 - np.linspace(0, total - 1, _STEPS).astype(np.int64)][::-1]
    flagged = (total - ordered.searchsorted(rising))[::-1]
    ranges = _Ranges(anomalous, scores, positions, rising, max_buffer // 2)

    roc = pr = 0.0
    for credit, existence in ranges.buffers(max_buffer):
        hits, weight = ranges.flagged_inside + credit, positives + credit / 2
        tpr = np.concatenate([[0.0], np.minimum(hits / weight, 1) * existence, [1.0]])
        fpr = np.concatenate([[0.0], (flagged - hits) / (total - weight), [1.0]])
        roc += float((fpr[1:] - fpr[:-1]) @ (tpr[1:] + tpr[:-1])) / 2
        pr += float((tpr[1:-1] - tpr[:-2]) @ (hits / flagged))
    return Vus(roc / (max_buffer + 1), pr / (max_buffer + 1), max_buffer)


def _by_step(steps: Ints) -> Ints:
    return np.bincount(steps, minlength=_STEPS).cumsum()


class _Ranges:
    """The anomalous ranges and the normal rows near them, by the step at which each is first flagged.

    One range gives a row at least sqrt(1/2), so a row within reach of two has the full weight of 1.
    The distances to the two nearest ranges therefore settle a row's weight under every buffer.
    """

    def __init__(self, anomalous: Bools, scores: Floats, positions: Ints, rising: Floats, reach: int) -> None:
        inside = positions[anomalous]
        firsts = np.flatnonzero(np.diff(inside, prepend=inside[0] - 2) > 1)
        starts, ends = inside[firsts], inside[np.append(firsts[1:], len(inside)) - 1]
        steps_inside = _STEPS - rising.searchsorted(scores[anomalous], side="right")
        self.flagged_inside = _by_step(steps_inside)
        self._first_step = np.minimum.reduceat(steps_inside, firsts)
        self._gap_before = np.append(np.iinfo(np.int64).max, starts[1:] - ends[:-1])

        edges = np.zeros(len(scores) + 1, dtype=np.int32)
        np.add.at(edges, positions.searchsorted(starts - reach), 1)
        np.add.at(edges, positions.searchsorted(ends + reach, side="right"), -1)
        near = np.flatnonzero((edges.cumsum()[:-1] > 0) & ~anomalous)
        where, far = positions[near], np.full(2, 2**60)
        following = starts.searchsorted(where)
        before, after = np.concatenate([-far, ends]), np.concatenate([starts, far])
        left, right = where - before[following + 1], after[following] - where
        beyond = np.minimum(where - before[following], after[following + 1] - where)
        self._nearest_range = following - (left <= right)
        self._distance = np.minimum(left, right)
        self._second_distance = np.minimum(np.maximum(left, right), beyond)
        self._steps = _STEPS - rising.searchsorted(scores[near], side="right")

    def buffers(self, max_buffer: int) -> Iterator[tuple[Floats, Floats]]:
        """For each buffer and step: the weight of flagged buffer rows, and the share of zones hit."""
        most = max_buffer // 2
        first_step = self._first_step.copy()
        near_one, near_two = np.zeros((most + 1, _STEPS)), np.zeros(_STEPS)
        arrivals = zip(_rows_at(self._distance, most), _rows_at(self._second_distance, most), strict=True)
        for reach, (entering, doubling) in enumerate(arrivals):
            np.add.at(near_one[reach], self._steps[entering], 1)
            np.subtract.at(near_one, (self._distance[doubling], self._steps[doubling]), 1)
            np.add.at(near_two, self._steps[doubling], 1)
            np.minimum.at(first_step, self._nearest_range[entering], self._steps[entering])
            zones = np.minimum.reduceat(first_step, np.flatnonzero(self._gap_before > 2 * reach))
            existence = _by_step(zones) / len(zones)
            for buffer in range(2 * reach, min(2 * reach + 1, max_buffer) + 1):
                weights = np.sqrt(1 - np.arange(1, reach + 1) / max(buffer, 1))
                yield (weights @ near_one[1 : reach + 1] + near_two).cumsum(), existence


def _rows_at(distances: Ints, most: int) -> list[Ints]:
    """The rows at each distance from 0 to `most`."""
    capped = np.minimum(distances, most + 1).astype(np.uint16)
    order = capped.argsort(kind="stable")
    return np.split(order, np.bincount(capped, minlength=most + 2).cumsum()[:-1])[:-1]
