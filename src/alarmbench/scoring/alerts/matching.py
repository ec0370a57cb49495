"""Which of a signal's alerts are always on, which are false, and what the others make of each event."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alarmbench.model.arrays import Bools, Ints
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
    excused, everything = Cover(excusing), Cover(together(excusing, firings.watched))

    def outside(asked: Spans) -> Ints:
        return everything.within(asked) - excused.within(asked)

    fired = Cover(alerts._replace(group=firings.label_set)).spans
    fired_outside = outside(fired._replace(group=firings.place_of_label_set[fired.group]))
    is_always_on = _always_on(
        firings, fired, excusing._replace(end=np.maximum(excusing.end, events.open_until[reach.event]))
    )
    takes_part = ~is_always_on[firings.label_set]
    is_false = takes_part & (excused.within(alerts) == 0)

    has_start = takes_part if watched_from is None else takes_part & (alerts.start > watched_from)
    fresh_end = np.where(has_start, np.minimum(alerts.end, alerts.start + firings.lead + 1), alerts.start)
    is_placed = firings.is_placed

    entry, alert = _pairs(active, alerts, takes_part)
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
        time_outside=outside(alerts) * takes_part,
        fresh=alerts._replace(end=fresh_end),
        label_set_time_outside=int(fired_outside[~is_always_on[fired.group]].sum()),
        meetings=Meetings(reach.event[entry], alert, outcome, firings.decided(alert, start[entry])),
        placed=(reach.event[is_placed], reach.series[is_placed]),
        early=(reach.event[before], start[before] + events.slack - alerts.start[early]),
    )


def _always_on(firings: Firings, fired: Spans, open_events: Spans) -> Bools:
    """Tell which label sets fire for over half of the watched time in which none of their events is open."""
    place_of, places = firings.place_of_label_set, firings.places
    busy, everything = Cover(open_events), Cover(together(open_events, firings.watched))
    by_place = fired._replace(group=place_of[fired.group])
    firing = np.bincount(fired.group, everything.within(by_place) - busy.within(by_place), len(place_of))
    return 2 * firing > (everything.totals(places) - busy.totals(places))[place_of]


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
