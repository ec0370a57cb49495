"""Signs that the output and the ground truth keep different clocks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from alarmbench.model.time import HOUR, iso
from alarmbench.model.words import percent
from alarmbench.scoring import spans
from alarmbench.scoring.figures.signal import Scored
from alarmbench.scoring.findings.catalog import finding
from alarmbench.scoring.labels.events import Events
from alarmbench.scoring.results import Finding

_ZONE_HOURS = sorted([*range(1, 15), 2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5])
_REMEDY = "Check both files' time zones and units. --timezone names the zone of times that have none."
_BARELY = 0.1
_MOST_ENTRIES = 2000


def on_overlap(events: Events, begin: int, finish: int) -> Iterator[Finding]:
    if not len(events):
        return
    first, last = int(events.start.min()), int(np.maximum(events.end, events.start + 1).max())
    if min(last, finish) - max(first, begin) < _BARELY * min(last - first, finish - begin):
        message = (
            f"The two files barely overlap: the output runs from {iso(begin)} to {iso(finish)}, "
            f"the events from {iso(first)} to {iso(int(events.end.max()))}."
        )
        yield finding("clock-offset", None, message, _REMEDY)


@dataclass(frozen=True)
class _Fit:
    hits: int  # flagged windows inside the shifted events
    inside: int
    flagged: int
    events_hit: int

    @property
    def f1(self) -> float:
        return 2 * self.hits / (self.inside + self.flagged)


def on_shift(signal: str, scored: Scored) -> Iterator[Finding]:
    """Tries the events at every zone offset. Dozens of tries find luck, so the bar is high."""
    line, reach = scored.labeled.timeline, scored.labeled.reach
    if (scored.result.precision.value or 0) > 0.8:
        return
    # Among very many series, every n-th shows a shift as well as all do.
    stride = min(len(reach.event) // _MOST_ENTRIES + 1, len(line.series))
    is_tried = np.repeat(np.arange(len(line.series)) % stride == 0, np.diff(line.bounds))
    flagged, windows = np.flatnonzero(scored.decision.flags & is_tried), np.count_nonzero(is_tried)
    event, series, start, end = (
        column[reach.series % stride == 0] for column in (reach.event, reach.series, reach.start, reach.end)
    )
    if not len(flagged) or not len(event):
        return

    def fit(hours: float) -> _Fit:
        rows = line.overlapping(series, start + round(hours * HOUR), end + round(hours * HOUR))
        first, after = spans.merged(*rows)
        events_hit = np.count_nonzero(np.bincount(event[spans.count_within(flagged, *rows) > 0]))
        return _Fit(
            int(spans.count_within(flagged, first, after).sum()),
            int((after - first).sum()),
            len(flagged),
            int(events_hit),
        )

    fits = {sign * hours: fit(sign * hours) for hours in _ZONE_HOURS for sign in (1, -1)}
    hours = max(fits, key=lambda hours: fits[hours].f1)
    now, best = fit(0), fits[hours]
    if not best.hits:
        return
    is_far_better = best.f1 >= min(3 * now.f1, now.f1 + 0.3)
    is_good = (
        best.hits >= min(best.inside, best.flagged) / 2
        and best.hits / best.flagged >= 2 * best.inside / windows
    )
    is_no_luck = best.events_hit >= 3 or (best.f1 >= 0.8 and best.hits >= 3)
    # Events on a regular schedule make a detector that is merely slow look hours off.
    if (
        is_far_better
        and is_good
        and is_no_luck
        and all(fit(minutes / 60).f1 < best.f1 for minutes in range(1, 46))
    ):
        message = (
            f"The flags fit the events far better if they are taken as {abs(hours):g} h "
            f"{'late' if hours > 0 else 'early'}: "
            f"{percent(best.hits / best.flagged)} of them then fall inside events, "
            f"not {percent(now.hits / now.flagged)}."
        )
        yield finding("clock-offset", signal, message, _REMEDY)
