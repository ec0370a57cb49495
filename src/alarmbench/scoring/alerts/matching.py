"""Which of a signal's alerts are always on, which are false, and what the others make of each event."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alarmbench.model.arrays import Bools, Floats, Ints
from alarmbench.model.time import DAY, MINUTE
from alarmbench.results.alerts import OUTCOMES
from alarmbench.scoring.alerts.cover import Cover, Spans, overlaps, together
from alarmbench.scoring.alerts.firings import Firings
from alarmbench.scoring.labels.events import Events
from alarmbench.scoring.windows.track import NEVER

_, ALREADY_FIRING, UNPLACED, CAUGHT = range(len(OUTCOMES))
_JUST_BEFORE = 30 * MINUTE


class EventSpans(NamedTuple):
    """The events as the account takes them: with the slack, and a dominant one for its first day."""

    start: Ints
    end: Ints
    cooldown_end: Ints
    latest: Ints  # which no symptom may run past
    open_until: Ints  # through the cooldown, even for a dominant one
    slack: int


def event_spans(events: Events, is_dominant: Bools, slack: int) -> EventSpans:
    latest = np.where(is_dominant, events.start + DAY, NEVER)
    end = np.minimum(np.maximum(events.end, events.start + 1), latest)
    return EventSpans(
        events.start - slack, end, events.cooldown_end.clip(end, latest), latest, events.cooldown_end, slack
    )


class Meetings(NamedTuple):
    """Pairs of an event and an alert that overlaps it."""

    event: Ints
    alert: Ints
    outcome: Ints  # an index into OUTCOMES
    told: Ints


@dataclass(frozen=True)
class Matched:
    firings: Firings
    is_always_on: Bools  # for each label set
    takes_part: Bools  # for each alert, like the next three
    is_false: Bools
    time_outside: Ints
    fresh: Spans  # the time in which an event may start and still be caught; empty if none can be
    label_set_time_outside: int  # with the overlapping alerts of a label set counted once
    meetings: Meetings
    placed: tuple[Ints, Ints]  # pairs of an event and a place whose alerts can catch it
    early: tuple[Ints, Ints]  # events, and the slack with which a false alert would overlap them

    @property
    def is_false_page(self) -> Bools:
        pages = np.array([labels.pages for labels in self.firings.label_sets], dtype=np.bool_)
        return self.is_false & pages[self.firings.label_set]


def match(firings: Firings, events: EventSpans, watched_from: int | None) -> Matched:
    reach, alerts = firings.reach, firings.alerts
    # A symptom may begin before its event, or outlast it.
    start = np.minimum(events.start[reach.event], reach.start - events.slack)
    end = np.maximum(events.end[reach.event], np.minimum(reach.end, events.latest[reach.event]))
    active = Spans(reach.series, start, end)
    excusing = active._replace(end=np.maximum(end, events.cooldown_end[reach.event]))
    quiet = _Quiet(excusing, firings.watched)
    excused_time, time_outside = quiet.times_of(alerts)

    # The alerts of one label set count once where they overlap.
    label_set, fired, outside = firings.label_set, alerts, time_outside
    if len((merged := Cover(alerts._replace(group=label_set)).spans).group) < len(label_set):
        label_set, fired = merged.group, merged._replace(group=firings.place_of_label_set[merged.group])
        outside = quiet.times_of(fired)[1]
    # A dominant event excuses alerts for a day, but none is always on while it is open.
    open_until, calm, in_calm = events.open_until[reach.event], quiet, outside
    if (open_until > excusing.end).any():
        calm = _Quiet(excusing._replace(end=np.maximum(excusing.end, open_until)), firings.watched)
        in_calm = calm.times_of(fired)[1]
    place_of = firings.place_of_label_set
    is_always_on = 2 * np.bincount(label_set, in_calm, len(place_of)) > calm.totals(firings.places)[place_of]
    takes_part = ~is_always_on[firings.label_set]
    is_false = takes_part & (excused_time == 0)

    has_start = takes_part if watched_from is None else takes_part & (alerts.start > watched_from)
    fresh_end = np.where(has_start, np.minimum(alerts.end, alerts.start + firings.lead + 1), alerts.start)
    is_placed = firings.is_placed

    entry, alert = _pairs(active, alerts, takes_part & ~is_false)
    is_timely = has_start[alert] & (fresh_end[alert] > start[entry])
    _spread_timeliness(is_timely, is_placed[entry], alert, active.where(entry))
    outcome = np.where(
        is_timely, np.where(is_placed[entry], CAUGHT, UNPLACED), is_placed[entry] * ALREADY_FIRING
    )

    before, early = _pairs(
        Spans(reach.series, start - _JUST_BEFORE * is_placed, start), alerts, is_false & has_start
    )
    return Matched(
        firings=firings,
        is_always_on=is_always_on,
        takes_part=takes_part,
        is_false=is_false,
        time_outside=time_outside * takes_part,
        fresh=alerts._replace(end=fresh_end),
        label_set_time_outside=int(outside[~is_always_on[label_set]].sum()),
        meetings=Meetings(reach.event[entry], alert, outcome, firings.decided(alert, start[entry])),
        placed=(reach.event[is_placed], reach.series[is_placed]),
        early=(reach.event[before], start[before] + events.slack - alerts.start[early]),
    )


class _Quiet:
    """The watched time in which none of a place's events is open."""

    def __init__(self, events: Spans, watched: Spans) -> None:
        self._events, self._everything = Cover(events), Cover(together(events, watched))

    def times_of(self, alerts: Spans) -> tuple[Ints, Ints]:
        """Return each alert's time in events, and its time in the quiet."""
        inside = self._events.within(alerts)
        return inside, self._everything.within(alerts) - inside

    def totals(self, places: int) -> Floats:
        return self._everything.totals(places) - self._events.totals(places)


def _pairs(events: Spans, alerts: Spans, among: Bools) -> tuple[Ints, Ints]:
    real, chosen = np.flatnonzero(events.end > events.start), np.flatnonzero(among)
    event, alert = overlaps(events.where(real), alerts.where(chosen))
    return real[event], chosen[alert]


def _spread_timeliness(is_timely: Bools, is_placed: Bools, alert: Ints, events: Spans) -> None:
    """Make an alert timely for its later events too, where they overlap one that it caught."""
    concerned = np.flatnonzero(
        np.isin(alert, np.intersect1d(alert[is_timely & is_placed], alert[~is_timely]))
    )
    caught_until: dict[int, int] = {}
    for pair in concerned[events.start[concerned].argsort(kind="stable")].tolist():
        until = caught_until.get(alert[pair], events.start[pair])
        is_timely[pair] |= events.start[pair] < until
        if is_timely[pair] and is_placed[pair]:
            caught_until[alert[pair]] = max(until, events.end[pair])
