"""Each series' value, errors, likelihoods, labels and flags, thinned for the page."""

from collections.abc import Mapping

import numpy as np

from alarmbench.model.arrays import Bools, Floats, Ints
from alarmbench.protocols.chronological.measuring import Measured
from alarmbench.protocols.chronological.subgroups import Contest
from alarmbench.results.curves import DetectorTrace, SeriesTrace

MOST_SERIES = 200
_POINTS = 200_000  # over all series and detectors
_FEWEST_BUCKETS, _MOST_BUCKETS = 60, 1000


def traces_of(measured: Measured, contests: Mapping[str, Contest], seed: int) -> list[SeriesTrace]:
    places = [(name, number) for name, own in contests.items() for number in range(len(own.subgroup.splits))]
    drawn = places[:MOST_SERIES]
    panels = sum(len(contests[name].tested) + 1 for name, _ in drawn)
    buckets = int(np.clip(_POINTS // panels, _FEWEST_BUCKETS, _MOST_BUCKETS))
    return [_trace(measured, name, contests[name], number, seed, buckets) for name, number in drawn]


def _trace(
    measured: Measured, subgroup: str, contest: Contest, number: int, seed: int, buckets: int
) -> SeriesTrace:
    one = contest.subgroup.recordings[number]
    whole, (feature, values) = one.whole, measured.drawn[one.series]
    # No bucket lies across the split.
    starts = np.union1d(np.linspace(0, len(whole), buckets, endpoint=False).astype(np.int64), [one.cut])

    def highest(column: Floats) -> Floats:
        return np.fmax.reduceat(column, starts)

    def holding(rows: Bools) -> Ints:
        """`rows` are of the test split."""
        return np.unique(starts.searchsorted(one.cut + np.flatnonzero(rows), side="right") - 1)

    detectors = {}
    for name, by_seed in contest.tested.items():
        tested, errors = by_seed[seed], measured.outcomes[name, seed, one.series].scores
        if tested.setting and errors is not None:
            flags = tested.flags[number]
            detectors[name] = DetectorTrace(
                error=highest(errors),
                likelihood=highest(tested.likelihood[number]),
                threshold=tested.setting.threshold,
                true_flags=holding(flags & whole.anomalous[one.test]),
                false_flags=holding(flags & ~(whole.anomalous | whole.excused)[one.test]),
            )
    return SeriesTrace(
        subgroup=subgroup,
        name=measured.name_of(one.series),
        feature=feature,
        time=whole.time[starts],
        split=int(starts.searchsorted(one.cut)),
        lowest=np.fmin.reduceat(values, starts),
        highest=highest(values),
        anomalous=np.flatnonzero(np.logical_or.reduceat(whole.anomalous, starts)),
        detectors=detectors,
    )
