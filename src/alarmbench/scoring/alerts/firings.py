"""A signal's alerts: the rows of a list, or the runs of flagged windows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alarmbench.model.arrays import Bools, Ints
from alarmbench.model.matching import Matcher
from alarmbench.model.output import NO_TIME, RULE_LABELS, SEVERITY_LABELS, DetectorOutput, Series
from alarmbench.model.settings import Settings
from alarmbench.model.time import HOUR
from alarmbench.scoring import spans
from alarmbench.scoring.alerts.cover import Cover, Spans
from alarmbench.scoring.figures.signal import ScoredSignal
from alarmbench.scoring.labels.events import Events
from alarmbench.scoring.labels.reach import Reach, reach_of
from alarmbench.scoring.windows.track import NEVER

_USUAL_LEAD = HOUR


class LabelSet(NamedTuple):
    rule: str
    labels: tuple[tuple[str, str], ...]

    @property
    def severity(self) -> str | None:
        return next(filter(None, map(dict(self.labels).get, SEVERITY_LABELS)), None)

    def speaks_of_everything(self, settings: Settings) -> bool:
        names_no_place = all(key in (*SEVERITY_LABELS, *RULE_LABELS) for key, _ in self.labels)
        return names_no_place or self.rule in settings.global_rules


@dataclass(frozen=True)
class Firings:
    """Label sets that are alike to every event share a place. Spans are grouped by place."""

    label_sets: list[LabelSet]
    place_of_label_set: Ints
    is_global: Bools  # for each place
    reach: Reach  # of the events, over the places
    watched: Spans
    alerts: Spans
    label_set: Ints  # of each alert
    lead: int
    decided: Callable[[Ints, Ints], Ints]  # when each of some alerts told of an event with the given start


def firings_of(output: DetectorOutput, scored: ScoredSignal, events: Events, settings: Settings) -> Firings:
    labeled, line = scored.labeled, scored.labeled.timeline
    is_watched = labeled.in_range & ~labeled.baseline
    first, after = spans.runs(is_watched, line.follows)
    watched = Spans(
        line.series_of(first),
        np.maximum(line.time[first], NO_TIME if settings.start is None else settings.start),
        np.minimum(line.time[after - 1] + line.window, NEVER if settings.end is None else settings.end),
    )
    usual = line.window if events.are_exact else _USUAL_LEAD
    lead = usual if settings.lead is None else settings.lead
    if output.is_alarms:
        return _listed(output, scored, Cover(watched.as_one_group()), events, settings, lead)

    first, after = spans.runs(scored.decision.flags, line.follows)
    is_seen = spans.count_within(np.flatnonzero(is_watched & scored.decision.flags), first, after) > 0
    first, after = first[is_seen], after[is_seen]
    alerts = Spans(line.series_of(first), line.time[first], line.time[after - 1] + line.window)

    def decided(chosen: Ints, onset: Ints) -> Ints:
        inside, _ = line.overlapping(alerts.group[chosen], onset, onset + 1)
        rows = inside.clip(first[chosen], after[chosen] - 1)
        return scored.track.decision_times(rows, scored.decision.limits)

    label_sets = [LabelSet(line.signal, series.dimensions) for series in line.series]
    is_global = np.array([labels.speaks_of_everything(settings) for labels in label_sets])
    places = np.arange(len(label_sets))
    return Firings(label_sets, places, is_global, labeled.reach, watched, alerts, alerts.group, lead, decided)


def _listed(
    output: DetectorOutput,
    scored: ScoredSignal,
    watched: Cover,
    events: Events,
    settings: Settings,
    lead: int,
) -> Firings:
    """A list keeps its own labels and times, whatever grid and grain the draft's figures needed."""
    line, end = scored.labeled.timeline, np.maximum(np.asarray(output.end), output.time + 1)
    number_of = {series: number for number, series in enumerate(line.series)}
    series = np.array([number_of.get(series, -1) for series in output.series], dtype=np.int64)[
        output.series_of_row
    ]
    rows = np.flatnonzero((series >= 0) & (watched.within(Spans(0 * series, output.time, end)) > 0))
    if scored.track.flag is None and output.score is not None:
        window, _ = line.overlapping(series[rows], output.time[rows], end[rows])
        limits = np.broadcast_to(scored.decision.limits, len(line)).take(window, mode="clip")
        rows = rows[output.score[rows] > limits]

    present, label_set = np.unique(np.asarray(output.label_set_of_row)[rows], return_inverse=True)
    label_sets = [_label_set(output.label_sets[number]) for number in present.tolist()]
    # The grid's series come first, because an event reaches all series if it agrees with none.
    places = {(series, False): number for series, number in number_of.items()}
    dimensions = events.truth.dimensions
    keys = (
        (
            Series(line.signal, output.label_sets[number].dimensions).projected(dimensions),
            labels.speaks_of_everything(settings),
        )
        for number, labels in zip(present.tolist(), label_sets, strict=True)
    )
    place_of = np.array([places.setdefault(key, len(places)) for key in keys], dtype=np.int64)
    alerts = Spans(place_of[label_set], output.time[rows], end[rows])
    return Firings(
        label_sets=label_sets,
        place_of_label_set=place_of,
        is_global=np.array([is_global for _, is_global in places]),
        reach=reach_of(events, Matcher([series for series, _ in places])),
        watched=Spans(
            np.arange(len(places)).repeat(len(watched.spans.start)),
            *(np.tile(edge, len(places)) for edge in watched.spans[1:]),
        ),
        alerts=alerts,
        label_set=label_set,
        lead=lead,
        decided=lambda chosen, _: alerts.start[chosen],
    )


def _label_set(series: Series) -> LabelSet:
    labels = dict(series.dimensions)
    key = next((key for key in RULE_LABELS if key in labels), "")
    return LabelSet(labels.pop(key, series.signal), tuple(labels.items()))
