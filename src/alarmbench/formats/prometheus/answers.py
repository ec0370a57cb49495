"""What a live server gave for a range query, as runs of consecutive steps."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import msgspec
import numpy as np
import polars as pl

from alarmbench.formats.columns import normal_value
from alarmbench.formats.prometheus.results import Samples
from alarmbench.model.arrays import Floats, Ints
from alarmbench.model.time import MILLISECOND

_COMMAS_TO_LINES = bytes.maketrans(b",", b"\n")


@dataclass(frozen=True)
class Steps:
    """The instants at which a query is evaluated."""

    start: int
    step: int
    count: int

    def at(self, number: int) -> int:
        return self.start + number * self.step

    def part(self, first: int, count: int) -> "Steps":
        return Steps(self.at(first), self.step, count)

    def before(self, moment: int) -> int:
        """Return how many of the steps lie before a moment."""
        return min(max(-((self.start - moment) // self.step), 0), self.count)


class Runs(NamedTuple):
    """Stretches of consecutive steps. Each belongs to a numbered series or alert."""

    owner: Ints
    first: Ints
    after: Ints

    @classmethod
    def of_points(cls, owner: Ints, numbers: Ints) -> Self:
        """Join points that are sorted by owner and then by step."""
        starts = np.flatnonzero((np.diff(owner, prepend=-1) != 0) | (np.diff(numbers, prepend=0) != 1))
        return cls(owner[starts], numbers[starts], numbers[starts] + np.diff(starts, append=len(numbers)))

    def points(self) -> tuple[Ints, Ints]:
        sizes = self.after - self.first
        return self.owner.repeat(sizes), (self.after - sizes.cumsum()).repeat(sizes) + np.arange(sizes.sum())

    def chosen(self, index: np.ndarray) -> "Runs":
        return Runs(*(column[index] for column in self))

    def within(self, first: int, after: int) -> "Runs":
        """Return what lies from one step until another, counted from the first."""
        cut = Runs(self.owner, self.first.clip(first, after) - first, self.after.clip(first, after) - first)
        return cut.chosen(cut.first < cut.after)


NO_RUNS = Runs(*np.zeros((3, 0), dtype=np.int64))


@dataclass(frozen=True)
class Answer:
    steps: Steps
    label_sets: list[dict[str, str]] = field(default_factory=list)
    runs: Runs = NO_RUNS  # their owners are numbers of label sets
    values: Floats = field(default_factory=lambda: np.zeros(0))  # of all runs, end to end
    remarks: tuple[str, ...] = ()  # the server's, on a whole answer
    failures: tuple[str, ...] = ()  # why the answer was partial; it then holds no data

    def part(self, first: int, count: int) -> "Answer":
        if (first, count) == (0, self.steps.count):
            return self
        numbers, runs = self.runs.points()[1], self.runs.within(first, first + count)
        present, owner = np.unique(runs.owner, return_inverse=True)
        return replace(
            self,
            steps=self.steps.part(first, count),
            label_sets=[self.label_sets[number] for number in present.tolist()],
            runs=runs._replace(owner=owner),
            values=self.values[(numbers >= first) & (numbers < first + count)],
        )

    def series(self) -> Iterator[tuple[dict[str, str], Runs, Floats]]:
        """Yield each series' labels, runs and values."""
        bounds = self.runs.owner.searchsorted(np.arange(len(self.label_sets) + 1))
        offsets = np.append(0, (self.runs.after - self.runs.first).cumsum())[bounds]
        for number, labels in enumerate(self.label_sets):
            runs = Runs(*(column[bounds[number] : bounds[number + 1]] for column in self.runs))
            yield labels, runs, self.values[offsets[number] : offsets[number + 1]]

    def samples(self) -> list[Samples]:
        return [
            Samples(
                {name: text for name, value in labels.items() if (text := normal_value(value))},
                self.steps.start + self.steps.step * runs.points()[1],
                values,
            )
            for labels, runs, values in self.series()
        ]


class _Series(msgspec.Struct):
    metric: dict[str, str] = {}
    values: msgspec.Raw = msgspec.Raw(b"[]")
    histograms: list[tuple[float, msgspec.Raw]] = []


class _Matrix(msgspec.Struct):
    result: list[_Series] | None


def read_answer(data: msgspec.Raw, steps: Steps) -> Answer:
    """Read the `data` of a response. A native histogram has no single value, and gives NaN.

    Raises ValueError, with the cause, if it is no answer for these steps.
    """
    found = msgspec.json.decode(data, type=_Matrix).result or []
    # Polars parses the numbers in one column, ten times as fast as a JSON parser builds their lists.
    columns = [
        bytes(series.values).translate(_COMMAS_TO_LINES, b'[]" \t\r\n').removesuffix(b"null").strip()
        + b"".join(b"\n%.3f\nNaN" % moment for moment, _ in series.histograms)
        for series in found
    ]
    filled = [(series.metric, text.lstrip()) for series, text in zip(found, columns, strict=True) if text]
    if not filled:
        return Answer(steps)
    try:
        cells = pl.read_csv(b"\n".join(text for _, text in filled), has_header=False, schema={"": pl.Float64})
    except pl.exceptions.PolarsError as error:
        raise ValueError("its values are not pairs of a time and a number") from error
    seconds, values = cells.to_series().to_numpy().reshape(-1, 2).T
    numbers = (np.rint(seconds * 1000) - steps.start // MILLISECOND) / (steps.step // MILLISECOND)
    if not ((numbers == np.floor(numbers)) & (numbers >= 0) & (numbers < steps.count)).all():
        raise ValueError(
            "it is for other times than were asked; a caching front end needs a --from that is a whole "
            "multiple of the step"
        )
    owner = np.arange(len(filled)).repeat([(text.count(b"\n") + 1) // 2 for _, text in filled])
    order = np.lexsort((numbers, owner)) if any(series.histograms for series in found) else slice(None)
    runs = Runs.of_points(owner, numbers[order].astype(np.int64))
    return Answer(steps, [labels for labels, _ in filled], runs, values[order].copy())
