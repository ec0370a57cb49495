"""Saved results of a range query for ALERTS. An alert fires from one step until the next."""

import numpy as np

from alarmbench.formats.alarms.listing import Alarm, Records, tabulated
from alarmbench.formats.prometheus.results import caveats_of, read_matrix, saved_notices
from alarmbench.formats.reading import Reading
from alarmbench.formats.table import Table
from alarmbench.model.arrays import Ints
from alarmbench.model.source import Caveat, Source
from alarmbench.model.time import MINUTE, SECOND
from alarmbench.model.words import duration

_USUAL_STEP = 5 * MINUTE
_NOT_DIMENSIONS = ("__name__", "alertstate")


def read_alerts(source: Source, records: Records, reading: Reading) -> Table:
    pieces: dict[tuple[tuple[str, str], ...], list[Ints]] = {}
    positions: dict[tuple[tuple[str, str], ...], int] = {}
    for position, body in records:
        for samples in read_matrix(body):
            if samples.labels.get("__name__", "ALERTS") != "ALERTS" or "alertstate" not in samples.labels:
                remedy = "Query ALERTS and keep its label alertstate, or use alarmbench replay"
                raise body.refusal("this is not the result of a query for ALERTS", remedy)
            key = tuple(sorted(samples.labels.items()))
            pieces.setdefault(key, []).append(samples.time)
            positions.setdefault(key, position)
    series = {key: np.unique(np.concatenate(times)) for key, times in pieces.items()}
    grid = _grid(list(series.values()))

    alarms, unsure = [], False
    for key, time in series.items():
        if ("alertstate", "firing") in key and len(time):
            step = grid or _own_step(time)
            unsure |= not step
            labels = {name: value for name, value in key if name not in _NOT_DIMENSIONS}
            runs = np.split(time, np.flatnonzero(np.diff(time) > step * 3 // 2) + 1)
            alarms += [Alarm(positions[key], int(run[0]), int(run[-1]) + step, labels) for run in runs]
    caveat = Caveat(
        "Too few points show the query's step, so some count as instants.", "Query with a shorter step."
    )
    coarse = Caveat(
        f"The query's step seems to be {duration(grid / SECOND)}, so each point is taken to fire that long.",
        "Query with a shorter step.",
    )
    noticed = dict.fromkeys(caveat for _, body in records for caveat in caveats_of(*saved_notices(body)))
    return tabulated(
        source, alarms, reading, [*noticed, *[caveat] * unsure, *[coarse] * (grid > _USUAL_STEP)]
    )


def _grid(series: list[Ints]) -> int:
    """A range query's step, which its result does not state; 0 for raw samples, which share no grid."""
    step = min(filter(None, map(_own_step, series)), default=0)
    return step if step and np.ptp(np.concatenate(series) % step) == 0 else 0


def _own_step(time: Ints) -> int:
    """The shortest gap, if it occurs twice in a row; else it may lie between two alarms."""
    gaps = np.diff(time)
    is_short = gaps <= gaps.min(initial=2**62) * 1.1
    step = int(np.median(gaps[is_short])) if (is_short[1:] & is_short[:-1]).any() else 0
    return step if step <= _USUAL_STEP * is_short.sum() else 0  # a long step needs more points to show it
