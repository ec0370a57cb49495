"""False alarms: runs of consecutive false-positive windows on a series."""

from typing import NamedTuple

import numpy as np

from alarmbench.model.arrays import Bools, Floats, Ints
from alarmbench.model.jackknife import LeftOut
from alarmbench.model.time import DAY, iso
from alarmbench.results.base import Estimate
from alarmbench.results.signals import FalseAlarm, FalseAlarms
from alarmbench.scoring import spans
from alarmbench.scoring.figures.intervals import rate, rates_left_out
from alarmbench.scoring.figures.sample import Sample
from alarmbench.scoring.labels.evaluated import Labeled
from alarmbench.scoring.windows.masks import Mask

_LISTED = 10


class FalseRuns(NamedTuple):
    first: Ints  # rows
    after: Ints
    overhangs: Bools  # it begins or ends an alarm that also flags an event


def false_runs(labeled: Labeled, flags: Mask) -> FalseRuns:
    first, after = labeled.timeline.runs(flags & labeled.normal)
    raised, cleared = labeled.timeline.runs(flags)
    is_true = (flags & labeled.anomalous).within(raised, cleared) > 0
    return FalseRuns(first, after, is_true[raised.searchsorted(first, side="right") - 1])


def false_alarms(
    sample: Sample, scores: Floats | None, runs: FalseRuns
) -> tuple[Estimate, LeftOut, FalseAlarms]:
    """Return the rate per day watched, that rate without each block, and the longest runs."""
    line, (first, after, overhangs) = sample.labeled.timeline, runs
    days = spans.covered(*sample.labeled.watched) / DAY
    windows = (sample.anomalous + sample.normal)[sample.filled]
    counts = np.bincount(sample.group_of_row.at(first), minlength=len(sample.normal))[sample.filled]

    def described(start: int, end: int) -> FalseAlarm:
        highest = np.nan if scores is None else np.fmax.reduce(scores[start:end])
        time = line.times_between(start, end)
        return FalseAlarm(
            dimensions=dict(line.series[line.series_of(np.array([start]))[0]].dimensions),
            start=iso(time[0]),
            end=iso(time[-1] + line.window),
            windows=end - start,
            highest_score=float(highest) if np.isfinite(highest) else None,
        )

    longest = (first - after).argsort(kind="stable")[:_LISTED]
    listed = [described(int(first[run]), int(after[run])) for run in longest]
    exposure = days * windows / windows.sum()
    return (
        rate(counts, exposure),
        rates_left_out(counts, exposure).tolist(),
        FalseAlarms(
            count=len(first),
            overhanging=int(overhangs.sum()),
            overhanging_windows=int((after - first)[overhangs].sum()),
            days_watched=days,
            longest=listed,
        ),
    )
