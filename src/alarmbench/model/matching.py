"""Which series a label speaks of."""

from collections.abc import Sequence

import numpy as np

from alarmbench.model.arrays import Bools, Ints
from alarmbench.model.errors import refusal
from alarmbench.model.output import DEFAULT_SIGNAL, Series
from alarmbench.model.truth import Event, Place
from alarmbench.model.words import listing, quoted

_LACKING = -1


def is_on(place: Place, signal: str) -> bool:
    return signal == DEFAULT_SIGNAL or place.signal in (None, signal)


def is_observable(event: Event, signal: str) -> bool:
    return not event.symptoms or any(is_on(symptom, signal) for symptom in event.symptoms)


class Matcher:
    """Finds the series of one signal that agree with some dimension values."""

    def __init__(self, series: Sequence[Series]) -> None:
        self.signal, self.series = series[0].signal, series
        self.everything: Ints = np.arange(len(series))
        self.values: dict[str, dict[str, int]] = {}
        self.shapes = sorted({tuple(key for key, _ in member.dimensions) for member in series})
        self._codes: dict[str, Ints] = {}
        self._known: dict[tuple[tuple[str, str], ...], Ints] = {}
        self._numbers = {member.dimensions: number for number, member in enumerate(series)}
        for number, member in enumerate(series):
            for key, value in member.dimensions:
                if key not in self.values:
                    self.values[key], self._codes[key] = {}, np.full(len(series), _LACKING, dtype=np.int32)
                self._codes[key][number] = self.values[key].setdefault(value, len(self.values[key]))

    def agreeing(self, place: Place) -> Ints:
        """Return the series that are equal to it on every key that both name."""
        shared = tuple(pair for pair in place.dimensions.items() if pair[0] in self.values)
        if shared not in self._known:
            agrees = np.ones(len(self.everything), dtype=np.bool_)
            for key, value in shared:
                agrees &= (self._codes[key] == _LACKING) | (
                    self._codes[key] == self.values[key].get(value, _LACKING)
                )
            self._known[shared] = np.flatnonzero(agrees)
        return self._known[shared]

    def naming(self, place: Place, series: Ints) -> Bools:
        """Tell which of some series name one of its dimensions. All do, if it has none."""
        names = np.full(len(series), not place.dimensions)
        for key in place.dimensions.keys() & self._codes.keys():
            names |= self._codes[key][series] != _LACKING
        return names

    def lacking(self, places: Sequence[Place]) -> list[str]:
        """Return the keys that labels on this signal name and some series do not."""
        keys = {key for place in places if is_on(place, self.signal) for key in place.dimensions}
        return sorted(key for key in keys if any(key not in shape for shape in self.shapes))

    def exactly(self, place: Place) -> Ints:
        number = self._numbers.get(tuple(place.dimensions.items()))
        return (
            self.everything[:0]
            if number is None or place.signal != self.signal
            else self.everything[[number]]
        )

    def on_own_signal(self, place: Place, owner: str, *, among_alarms: bool = False) -> Ints:
        """Return the agreeing series, but refuse a label with no key in common, as all would agree.

        A list of alarms holds rules of many kinds, so there it is enough that some name one of the keys.
        """
        is_understood = among_alarms and not place.dimensions.keys().isdisjoint(self.values)
        for shape in self.shapes if place.dimensions and not is_understood else ():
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
