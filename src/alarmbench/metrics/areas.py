"""AUC-ROC and PR-AUC, from the two classes' scores sorted apart."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from alarmbench.metrics.inputs import Bools, Floats, Ints, checked

_RUN, _RUNS_WORTH_A_THREAD = 4096, 100
_CACHED = 16_384  # levels summed at a time, so that the intermediate arrays stay in the cache


@dataclass(frozen=True)
class Ranking:
    """Both areas are None unless both classes are present."""

    auc_roc: float | None
    pr_auc: float | None


def ranking(labels: ArrayLike, scores: ArrayLike) -> Ranking:
    """How well scores rank anomalous windows (label 1) above normal ones (label 0).

    AUC-ROC is the chance that an anomalous window outranks a normal one, a tie counting as half.
    PR-AUC is average precision, the sum of (R_k - R_(k-1)) * P_k over distinct scores. It is not the
    trapezoid, which flatters ties. Scores may have any range; NaN ranks below them all.

    >>> ranking([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    Ranking(auc_roc=0.75, pr_auc=0.8333333333333333)
    """
    anomalous, values = checked(labels, scores)

    def sorted_class(members: Bools) -> Floats:
        own = values.compress(members)
        own.sort()
        return own

    with ThreadPoolExecutor(1) as thread:  # numpy sorts without holding the interpreter's lock
        positives, negatives = thread.submit(sorted_class, anomalous), sorted_class(~anomalous)
    return Tally.of(positives.result(), negatives).ranking()


@dataclass(frozen=True)
class Tally:
    """Where each class lies against some score levels, which include every anomalous score.

    Tallies on the same levels subtract, so leaving a block out needs no new sort.
    """

    levels: Floats
    positives_below: Ints  # one more entry than levels: the total
    negatives_below: Ints
    negatives_not_above: Ints
    negatives: int

    @classmethod
    def of(cls, positives: Floats, negatives: Floats) -> "Tally":
        """From sorted scores, on the levels of the distinct anomalous ones."""
        is_new = np.ones(len(positives) + 1, dtype=np.bool_)
        np.not_equal(positives[1:], positives[:-1], out=is_new[1:-1])
        levels = positives if is_new.all() else positives[is_new[:-1]]
        return cls(levels, np.flatnonzero(is_new), *_positions(negatives, levels), len(negatives))

    def without(self, positives: Floats, negatives: Floats) -> "Tally":
        """The tally less some of its own scores, sorted."""
        below, not_above = _positions(negatives, self.levels)
        return Tally(
            self.levels,
            self.positives_below - _staircase(self.levels.searchsorted(positives) + 1, len(self.levels) + 1),
            self.negatives_below - below,
            self.negatives_not_above - not_above,
            self.negatives - len(negatives),
        )

    def ranking(self) -> Ranking:
        positives = int(self.positives_below[-1])
        if not positives or not self.negatives:
            return Ranking(None, None)
        half_wins, precision_sum = 0, 0.0
        for first in range(0, len(self.levels), _CACHED):
            own = slice(first, first + _CACHED)
            below, outranked = self.positives_below[:-1][own], self.negatives_below[own]
            at_level, hits = self.positives_below[1:][own] - below, positives - below
            half_wins += int(at_level @ (outranked + self.negatives_not_above[own]))
            flagged = np.maximum(hits + self.negatives - outranked, 1)
            precision_sum += float(np.sum(hits * at_level / flagged))
        return Ranking(half_wins / (2 * positives * self.negatives), precision_sum / positives)


def _positions(scores: Floats, levels: Floats) -> tuple[Ints, Ints]:
    """How many of the sorted scores lie below each level, and how many not above it."""
    if 2 * len(scores) < len(levels):  # far fewer searches pay for turning their results around
        left, right = _search(levels, scores)
        below = _staircase(right, len(levels))
        return below, below if left is right else _staircase(left, len(levels))
    return _search(scores, levels)


def _search(among: Floats, wanted: Floats) -> tuple[Ints, Ints]:
    """Both sides of `searchsorted`. Only ties are searched twice."""
    left, is_tied = np.zeros(len(wanted), dtype=np.int64), np.zeros(len(wanted), dtype=np.bool_)
    # Both are sorted, so each run of wanted scores searches a stretch short enough to stay in the cache.
    edges = [*among.searchsorted(wanted[::_RUN]).tolist(), len(among)]

    def search(runs: range) -> None:
        for run in runs:
            own = slice(run * _RUN, (run + 1) * _RUN)
            np.add(among[edges[run] : edges[run + 1]].searchsorted(wanted[own]), edges[run], out=left[own])
        own = slice(runs.start * _RUN, runs.stop * _RUN)
        np.equal(among.take(left[own], mode="clip"), wanted[own], out=is_tied[own])

    runs = range(len(edges) - 1)
    if len(runs) < _RUNS_WORTH_A_THREAD:
        search(runs)
    else:
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(search, (runs[: len(runs) // 2], runs[len(runs) // 2 :])))
    tied = np.flatnonzero(is_tied)
    if not len(tied):
        return left, left
    right = left.copy()
    right[tied] = among.searchsorted(wanted[tied], side="right")
    return left, right


def _staircase(steps: Ints, length: int) -> Ints:
    """For each index below `length`, how many of the steps lie at or before it."""
    return np.bincount(steps, minlength=length + 1)[:length].cumsum()
