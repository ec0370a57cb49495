"""Stretches of time, cut where every detector is quiet, so that a storm is one piece of evidence."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from alarmbench.model.arrays import Floats, Ints
from alarmbench.model.jackknife import TAIL
from alarmbench.model.time import DAY, HOUR, SECOND
from alarmbench.results.base import Estimate
from alarmbench.results.tallies import Tallies
from alarmbench.scoring.alerts.cover import Cover, Spans
from alarmbench.scoring.alerts.matching import Matched
from alarmbench.scoring.figures.signal import ScoredSignal

_USUAL_LENGTH = 6 * HOUR
_FEWEST, _MOST = 16, 200
_QUIET_SHARE = 1 / 6  # of a stretch; a longer gap between false alerts makes no better cut
_UNSEEN_STORM = 12  # alerts


def cut_stretches(watched: Cover, noise: Spans) -> Ints:
    """Return the cuts. Each moves from its place on an even grid to the nearest quiet moment."""
    count = int(np.clip(round(watched.total / _USUAL_LENGTH), _FEWEST, _MOST))
    length, (_, start, end) = watched.total // count, watched.spans
    elapsed = (end - start).cumsum()
    into = length * np.arange(1, count)
    span = elapsed.searchsorted(into, side="right")
    cuts = end[span] - (elapsed[span] - into)

    busy = Cover(noise.as_one_group()).spans
    opens, closes = np.append(start[0] - length, busy.end), np.append(busy.start, end[-1] + length)
    for number, cut in enumerate(cuts.tolist()):
        near = slice(closes.searchsorted(cut - length // 2), opens.searchsorted(cut + length // 2))
        if near.start < near.stop:
            nearest = np.clip(cut, opens[near], closes[near])
            quiet = np.minimum(closes[near] - opens[near], length * _QUIET_SHARE)
            cuts[number] = nearest[np.lexsort((np.abs(nearest - cut), -quiet))[0]]
    return np.unique(cuts)


def weekly_rate(false_alerts: Spans, watched: Cover) -> Estimate:
    """Return the false alerts a week, with the gamma interval of Fay and Feuer (1997).

    The variance is that between stretches, and at least a Poisson count's. The upper end allows for one
    more storm than was seen, as large as the largest.
    """
    cuts, count = cut_stretches(watched, false_alerts), len(false_alerts.start)
    counts = np.bincount(cuts.searchsorted(false_alerts.start, side="right"), minlength=len(cuts) + 1)
    excess = (
        counts - count * np.diff(watched.before(0, cuts), prepend=0, append=watched.total) / watched.total
    )
    variance = max(float(excess @ excess) * len(counts) / max(len(cuts), 1), count)
    storm, weeks = max(float(excess.max()), _UNSEEN_STORM), watched.total / (7 * DAY)

    def quantile(mean: float, variance: float, share: float) -> float:
        return float(gammaincinv(mean**2 / variance, share)) * variance / mean / weeks if mean else 0.0

    return Estimate(
        value=round(count / weeks, 12),
        low=quantile(count, variance, TAIL),
        high=quantile(count + storm, variance + storm**2, 1 - TAIL),
    )


@dataclass(frozen=True)
class Noise:
    """One detector's errors on one signal, which wait for the stretches that all detectors share."""

    true_windows: Floats  # for each block
    overhanging_windows: Floats
    false_runs: tuple[Ints, Ints]  # the start of each run of false-positive windows, and their number
    false_alerts: Spans
    false_pages: Ints  # their starts
    outside: tuple[Ints, Ints]  # the start of each alert, and its time outside events

    def tallies(self, cuts: Ints) -> Tallies:
        blocks = len(self.true_windows)

        def by_stretch(start: Ints, amounts: Ints | None = None) -> Floats:
            units = blocks + cuts.searchsorted(start, side="right")
            return np.bincount(units, amounts, blocks + len(cuts) + 1).astype(np.float64)

        after_blocks = (0, len(cuts) + 1)
        return Tallies(
            true_windows=np.pad(self.true_windows, after_blocks),
            false_windows=np.pad(self.overhanging_windows, after_blocks) + by_stretch(*self.false_runs),
            false_alerts=by_stretch(self.false_alerts.start),
            false_pages=by_stretch(self.false_pages),
            seconds_outside_events=by_stretch(*self.outside) / SECOND,
        )


def noise_of(scored: ScoredSignal, matched: Matched) -> Noise:
    sample, (first, after, overhangs) = scored.sample, scored.false_runs
    unit_of_group, alerts = sample.blocks.unit_of_group, matched.firings.alerts
    units = int(unit_of_group.max()) + 2  # the last holds the events that have no windows
    overhanging = unit_of_group[sample.group_of_row.at(first[overhangs])]
    return Noise(
        true_windows=np.bincount(
            unit_of_group, [counts.tp for counts in scored.evidence.counts], units
        ).astype(np.float64),
        overhanging_windows=np.bincount(overhanging, (after - first)[overhangs], units).astype(np.float64),
        false_runs=(scored.labeled.timeline.time_of(first[~overhangs]), (after - first)[~overhangs]),
        false_alerts=alerts.where(matched.is_false),
        false_pages=alerts.start[matched.is_false_page],
        outside=(alerts.start, matched.time_outside),
    )
