"""The NAB score (Lavin and Ahmad, 2015), as the scorer in numenta/NAB computes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alarmbench.metrics.counts import Confusion
from alarmbench.metrics.inputs import Floats


@dataclass(frozen=True)
class Profile:
    """The weights of a false positive and a missed window. A true positive weighs 1."""

    false_positive: float
    false_negative: float

    def normalized(self, raw: float, windows: int) -> float | None:
        null = -windows * self.false_negative
        return 100 * (raw - null) / (windows - null) if windows else None


PROFILES = {
    "standard": Profile(0.11, 1),
    "reward_low_FP_rate": Profile(0.22, 1),
    "reward_low_FN_rate": Profile(0.11, 2),
}
_FLAG_NOTHING = 1.1


def _curve(position: Floats) -> Floats:
    return np.where(position > 3, -1.0, -np.tanh(2.5 * position))


class NabSeries:
    """One file's scores, with what each row after the probation would earn or cost if flagged."""

    def __init__(self, scores: Floats, windows: Sequence[tuple[int, int]]) -> None:
        """Windows are inclusive row ranges, sorted and disjoint."""
        rows = np.arange(len(scores), dtype=np.float64)
        probation = min(int(0.15 * len(scores)), 750)
        worth, normal = np.full(len(scores), -1.0), rows >= probation
        self.windows = len(windows)
        self._inside: list[tuple[Floats, Floats]] = []
        limits = [first for first, _ in windows[1:]] + [len(scores)]
        for (first, last), limit in zip(windows, limits, strict=False):
            normal[first : last + 1] = False
            if last > first:  # after a one-row window the curve's limit, -1, stands
                worth[last + 1 : limit] = _curve((rows[last + 1 : limit] - last) / (last - first))
            if last >= probation:
                scored = slice(max(first, probation), last + 1)
                rewards = _curve((rows[scored] - last - 1) / (last - first + 1)) / np.tanh(2.5)
                self._inside.append((scores[scored], rewards))
        self._normal_scores, self._costs = scores[normal], worth[normal]

    def raw(self, threshold: float, profile: Profile) -> float:
        total = profile.false_positive * self._costs[self._normal_scores >= threshold].sum()
        for scores, rewards in self._inside:
            total += rewards[scores >= threshold].max(initial=-profile.false_negative)
        return float(total)

    def counts(self, threshold: float) -> Confusion:
        tp = sum(int(np.count_nonzero(scores >= threshold)) for scores, _ in self._inside)
        fp = int(np.count_nonzero(self._normal_scores >= threshold))
        anomalous = sum(len(scores) for scores, _ in self._inside)
        return Confusion(tp, fp, anomalous - tp, len(self._normal_scores) - fp)

    def changes(self, profile: Profile) -> list[tuple[Floats, Floats]]:
        """The scores at which the raw score changes as the threshold falls, and by how much."""
        changes = [(self._normal_scores, profile.false_positive * self._costs)]
        for scores, rewards in self._inside:
            # Only a row that beats all before it is ever the window's earliest flag.
            record = np.append(True, scores[1:] > np.maximum.accumulate(scores)[:-1])
            changes.append((scores[record], -np.diff(rewards[record], append=-profile.false_negative)))
        return changes


def best_threshold(corpus: Sequence[NabSeries], profile: Profile) -> float:
    """The one threshold with the greatest raw score over the corpus, the highest on a tie."""
    changes = [change for series in corpus for change in series.changes(profile)]
    scores, gains = (np.concatenate(column) for column in zip(*changes, strict=True))
    # Only a score that brings a gain can be the best; every other row counts from the next such score down.
    candidates = np.unique(scores[gains > 0])
    slots = np.bincount(candidates.searchsorted(scores, side="right"), gains, len(candidates) + 1)
    totals = np.append(0.0, slots[:0:-1].cumsum())
    nothing = max(_FLAG_NOTHING, float(np.nextafter(scores.max(initial=0), np.inf)))
    return float(np.append(nothing, candidates[::-1])[totals.argmax()])
