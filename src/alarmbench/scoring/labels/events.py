"""The ground truth's events as arrays, and the events that a label column implies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alarmbench.model import limits
from alarmbench.model.arrays import Ints
from alarmbench.model.output import NO_TIME, Series
from alarmbench.model.settings import Labeling
from alarmbench.model.time import to_datetime, to_micros
from alarmbench.model.truth import Event, GroundTruth, Symptom
from alarmbench.scoring import spans
from alarmbench.scoring.windows.timeline import Track


@dataclass(frozen=True)
class Events:
    truth: GroundTruth
    labeling: Labeling
    from_label_column: bool = False  # then a symptom means exactly one series

    def __len__(self) -> int:
        return len(self.truth.events)

    def _instants(self, field: str) -> Ints:
        moments = (getattr(event, field) for event in self.truth.events)
        return np.array([to_micros(moment) if moment else NO_TIME for moment in moments], dtype=np.int64)

    @cached_property
    def start(self) -> Ints:
        return self._instants("start")

    @cached_property
    def end(self) -> Ints:
        return self._instants("end")

    @cached_property
    def cooldown_end(self) -> Ints:
        return np.maximum(self._instants("cooldown_end"), self.end)

    @cached_property
    def reported_at(self) -> Ints:
        return self._instants("reported_at")

    def ids(self, chosen: Ints) -> list[str]:
        return [self.truth.events[number].id for number in chosen.tolist()]


def events_from_labels(where: str, tracks: Sequence[Track]) -> tuple[Event, ...]:
    """Each run of ones on a series is an event."""
    found: list[tuple[int, int, Series]] = []
    for track in tracks:
        line = track.timeline
        first, after = spans.runs(np.asarray(track.label), line.continues_series)
        limits.enforce(where, len(found) + len(first), limits.EVENTS, "runs of ones in the label column")
        # Jitter makes neighbouring windows overlap; the span must not reach into an unlabelled one.
        start, end = line.time[first], line.time[after - 1] + line.window
        has_next = np.append(line.continues_series, False)[after]
        end = np.where(has_next, np.minimum(end, line.time.take(after, mode="clip")), end)
        clear = np.minimum(line.time[first - 1] + line.window, end - 1)
        start = np.where(line.continues_series[first], np.maximum(start, clear), start)
        series = [line.series[number] for number in line.series_of(first).tolist()]
        found += list(zip(start.tolist(), end.tolist(), series, strict=True))
    return tuple(
        Event(
            id=f"event-{number}",
            start=to_datetime(start),
            end=to_datetime(end),
            symptoms=(Symptom(signal=series.signal, dimensions=dict(series.dimensions)),),
        )
        for number, (start, end, series) in enumerate(sorted(found), 1)
    )
