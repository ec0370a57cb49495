"""Which series of a signal each event reaches, and over what span (draft §4.3.1)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from alarmbench.model import limits
from alarmbench.model.arrays import Bools, Ints
from alarmbench.model.errors import refusal
from alarmbench.model.output import DEFAULT_SIGNAL, Series
from alarmbench.model.time import to_micros
from alarmbench.model.truth import Event, Place
from alarmbench.model.words import listing, quoted
from alarmbench.scoring.labels.events import Events

_LACKING = -1


def is_on(place: Place, signal: str) -> bool:
    return signal == DEFAULT_SIGNAL or place.signal in (None, signal)


class Matcher:
    """Finds the series of one signal that agree with some dimension values."""

    def __init__(self, series: Sequence[Series]) -> None:
        self.signal, self.series = series[0].signal, series
        self.everything: Ints = np.arange(len(series))
        self.values: dict[str, dict[str, int]] = {}
        self.shapes = sorted({tuple(key for key, _ in one.dimensions) for one in series})
        self._codes: dict[str, Ints] = {}
        self._known: dict[tuple[tuple[str, str], ...], Ints] = {}
        self._numbers = {one.dimensions: number for number, one in enumerate(series)}
        for number, one in enumerate(series):
            for key, value in one.dimensions:
                if key not in self.values:
                    self.values[key], self._codes[key] = {}, np.full(len(series), _LACKING, dtype=np.int32)
                self._codes[key][number] = self.values[key].setdefault(value, len(self.values[key]))

    def agreeing(self, place: Place) -> Ints:
        """The series that are equal to it on every key that both name."""
        shared = tuple(pair for pair in place.dimensions.items() if pair[0] in self.values)
        if shared not in self._known:
            agrees = np.ones(len(self.everything), dtype=np.bool_)
            for key, value in shared:
                agrees &= (self._codes[key] == _LACKING) | (
                    self._codes[key] == self.values[key].get(value, _LACKING)
                )
            self._known[shared] = np.flatnonzero(agrees)
        return self._known[shared]

    def lacking(self, places: Sequence[Place]) -> list[str]:
        """The keys that labels on this signal name and some series do not."""
        keys = {key for place in places if is_on(place, self.signal) for key in place.dimensions}
        return sorted(key for key in keys if any(key not in shape for shape in self.shapes))

    def exactly(self, place: Place) -> Ints:
        number = self._numbers.get(tuple(place.dimensions.items()))
        return (
            self.everything[:0]
            if number is None or place.signal != self.signal
            else self.everything[[number]]
        )

    def on_own_signal(self, place: Place, owner: str) -> Ints:
        """Like `agreeing`, but two vocabularies with no key in common would agree on everything."""
        for shape in self.shapes if place.dimensions else ():
            if shape and place.dimensions.keys().isdisjoint(shape):
                theirs = sorted(place.dimensions)
                remedy = (
                    f"Map one to the other with --column {theirs[0]}={shape[0]} or --map, "
                    f"drop one with --ignore-dimension {theirs[0]}, or make them separate signals"
                )
                cause = (
                    f"it names {listing(theirs)}, but series of the signal {quoted(self.signal)} have only "
                    f"{listing(shape)}"
                )
                raise refusal(f"the ground truth's {owner}", cause, remedy)
        return self.agreeing(place)


@dataclass(frozen=True)
class Reach:
    """One entry for each event, series and span. The last two arrays have one for each event."""

    event: Ints
    series: Ints
    start: Ints
    end: Ints  # after start, even for an event of no length
    labels_signal: Bools
    observable: Bools


def reach_of(events: Events, matcher: Matcher) -> Reach:
    entries, reached, pairs = [], [matcher.everything[:0]], 0
    observable = np.array(
        [is_observable(event, matcher.signal) for event in events.truth.events], dtype=np.bool_
    )
    for number, event in enumerate(events.truth.events):
        for series, start, end in _reached(event, events, matcher):
            entries.append((number, to_micros(start), to_micros(end), len(series)))
            reached.append(series)
            pairs += len(series)
        limits.enforce("the ground truth", pairs, limits.EVENT_SERIES_PAIRS, "pairs of an event and a series")
    table = np.array(entries, dtype=np.int64).reshape(-1, 4)
    event_of, start_of, end_of = (np.repeat(table[:, column], table[:, 3]) for column in range(3))
    labels_signal = observable | (events.labeling == "schedule")
    return Reach(
        event_of,
        np.concatenate(reached),
        start_of,
        np.maximum(end_of, start_of + 1),
        labels_signal,
        observable,
    )


def is_observable(event: Event, signal: str) -> bool:
    return not event.symptoms or any(is_on(symptom, signal) for symptom in event.symptoms)


def _reached(event: Event, events: Events, matcher: Matcher) -> Iterator[tuple[Ints, datetime, datetime]]:
    by_schedule = events.labeling == "schedule"
    own = [symptom for symptom in event.symptoms if is_on(symptom, matcher.signal)]
    for symptom in own:
        exact = events.from_label_column
        series = (
            matcher.exactly(symptom) if exact else matcher.on_own_signal(symptom, f"event {quoted(event.id)}")
        )
        yield series, *((event.start, event.end) if by_schedule else event.span_of(symptom))
    if not own and (by_schedule or not event.symptoms):
        agreeing = [series for symptom in event.symptoms if len(series := matcher.agreeing(symptom))]
        yield np.unique(np.concatenate(agreeing)) if agreeing else matcher.everything, event.start, event.end
