"""What fired on a signal: the rows of a list, or the runs of flagged windows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from alarmbench.model.arrays import Bools, Ints
from alarmbench.model.output import SEVERITY_LABELS, SEVERITY_ORDER, DetectorOutput, Series
from alarmbench.model.settings import Settings
from alarmbench.scoring import spans
from alarmbench.scoring.alerts.cover import Cover, Spans
from alarmbench.scoring.figures.signal import Decided


class Fired(NamedTuple):
    label_sets: Sequence[Series]
    series: Sequence[int]  # of the grid, for each label set; a list has one watched time for all
    alerts: Spans  # grouped by label set
    decided: Callable[[Ints, Ints], Ints]  # when each of some alerts told of an event with the given start
    rows: Ints | None = None  # of each alert in a list


def listed(output: DetectorOutput, scored: Decided, watched: Cover) -> Fired:
    line, end = scored.labeled.timeline, np.maximum(np.asarray(output.end), output.time + 1)
    series = series_of_rows(output, scored)
    rows = np.flatnonzero((series >= 0) & (watched.within(Spans(0 * series, output.time, end)) > 0))
    if scored.track.flag is None:
        rows = rows[
            _passes(output, scored, rows, line.overlapping(series[rows], output.time[rows], end[rows])[0])
        ]
    present, label_set = np.unique(np.asarray(output.label_set_of_row)[rows], return_inverse=True)
    alerts = Spans(label_set, output.time[rows], end[rows])
    label_sets = [output.label_sets[number] for number in present.tolist()]
    return Fired(label_sets, [0] * len(present), alerts, lambda chosen, _: alerts.start[chosen], rows)


def flagged_runs(output: DetectorOutput, scored: Decided, settings: Settings) -> Fired:
    line, flags = scored.labeled.timeline, scored.decision.flags
    first, after, label_set = (
        _runs_of_label_sets(output, scored, settings) if output.label_sets else (*line.runs(flags), None)
    )
    is_seen = (scored.labeled.watched_rows & flags).within(first, after) > 0
    first, after = first[is_seen], after[is_seen]
    alerts = Spans(series := line.series_of(first), *line.span_of(first, after))

    def decided(chosen: Ints, onset: Ints) -> Ints:
        inside, _ = line.overlapping(series[chosen], onset, onset + 1)
        rows = inside.clip(first[chosen], after[chosen] - 1)
        return scored.track.decision_times(rows, scored.decision.limits)

    if label_set is None:
        return Fired(line.series, range(len(line.series)), alerts, decided)
    # Label sets that never fire stay, so that a quiet rule is still in the account.
    series_of = np.full(len(output.label_sets), -1)
    series_of[output.label_set_of_row] = series_of_rows(output, scored)
    present = np.flatnonzero(series_of >= 0)
    label_sets = [output.label_sets[number] for number in present.tolist()]
    alerts = alerts._replace(group=present.searchsorted(label_set[is_seen]))
    return Fired(label_sets, series_of[present].tolist(), alerts, decided)


def _runs_of_label_sets(
    output: DetectorOutput, scored: Decided, settings: Settings
) -> tuple[Ints, Ints, Ints]:
    """Return the windows of each run on an unmerged series, and its label set of the highest severity."""
    line, series = scored.labeled.timeline, series_of_rows(output, scored)
    rows = np.flatnonzero(series >= 0)
    moment = output.time[rows] - (settings.time_marks == "end")
    window = np.maximum(line.holding(series[rows], moment, moment)[0], line.bounds[series[rows]])
    is_flagged = scored.decision.flags.dense(len(line))[window] & (
        _passes(output, scored, rows, window) if scored.track.flag is None else np.asarray(output.flag)[rows]
    )
    window, label_set = window[is_flagged], np.asarray(output.label_set_of_row)[rows[is_flagged]]

    # A rule's tiers are alerts of their own. Any other detector's severity may change within one alert.
    has_tiers = "alertname" in (*output.source.ignored_columns, *output.dimensions)
    spare = set() if has_tiers else set(SEVERITY_LABELS).intersection(output.source.ignored_columns)
    numbers: dict[Series, int] = {}
    owners = (labels.projected(dict(labels.dimensions).keys() - spare) for labels in output.label_sets)
    owner = np.array([numbers.setdefault(labels, len(numbers)) for labels in owners])[label_set]
    order = np.lexsort((window, owner))
    window, owner, label_set = window[order], owner[order], label_set[order]
    step = np.diff(window, prepend=0)
    continues = (np.diff(owner, prepend=-1) == 0) & ((step == 0) | ((step == 1) & line.follows[window]))
    first, after = spans.runs(np.ones_like(continues), continues)
    by_severity = np.argsort(
        [severity_rank(severity_of(labels.dimensions)) for labels in output.label_sets], kind="stable"
    )
    return (
        window[first],
        window[after - 1] + 1,
        by_severity[np.minimum.reduceat(by_severity.argsort()[label_set], first)],
    )


def severity_rank(given: str | None) -> int:
    severity = (given or "").casefold()
    return (
        SEVERITY_ORDER.index(severity) if severity in SEVERITY_ORDER else len(SEVERITY_ORDER) + (not severity)
    )


def severity_of(labels: Sequence[tuple[str, str]]) -> str | None:
    return next(filter(None, map(dict(labels).get, SEVERITY_LABELS)), None)


def series_of_rows(output: DetectorOutput, scored: Decided) -> Ints:
    """Return each row's series on the signal's grid, or -1 for a row of another signal."""
    number_of = {series: number for number, series in enumerate(scored.labeled.timeline.series)}
    numbers = np.array([number_of.get(series, -1) for series in output.series], dtype=np.int64)
    return numbers[output.series_of_row]


def _passes(output: DetectorOutput, scored: Decided, rows: Ints, window: Ints) -> Bools:
    limits = np.broadcast_to(scored.decision.limits, len(scored.labeled.timeline)).take(window, mode="clip")
    return np.asarray(np.asarray(output.score)[rows] > limits)
