"""The windows of one signal, in all its series."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alarmbench.model.arrays import Bools, Ints
from alarmbench.model.output import Series
from alarmbench.scoring.windows.masks import Mask


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows sorted by series, then time. A row is the window [time, time + window)."""

    signal: str
    series: tuple[Series, ...]
    bounds: Ints  # series i has the rows bounds[i]:bounds[i + 1], and at least one
    time: Ints
    window: int

    def __len__(self) -> int:
        return int(self.bounds[-1])

    def time_of(self, rows: Ints) -> Ints:
        return self.time[rows]

    def times_between(self, first: int, after: int) -> Ints:
        """Return the times of some rows of one series, without copying them."""
        return self.time[first:after]

    def rows_at_each_time(self, mask: Mask) -> Ints | Bools:
        """Count the mask's rows for each entry of `time`."""
        return mask.dense(len(self))

    def equals(self, other: "Timeline") -> bool:
        return (
            (self.series, self.window) == (other.series, other.window)
            and np.array_equal(self.bounds, other.bounds)
            and np.array_equal(self.time, other.time)
        )

    @cached_property
    def continues_series(self) -> Bools:
        """Whether a row has the same series as the one before."""
        same = np.ones(len(self), dtype=np.bool_)
        same[self.bounds[:-1]] = False
        return same

    @cached_property
    def follows(self) -> Bools:
        """Whether a row is the next window of the same series, allowing for jitter."""
        is_near: Bools = np.append(False, np.diff(self.time) <= self.window * 3 // 2)
        return self.continues_series & is_near

    @cached_property
    def breaks(self) -> Ints:
        """The rows that do not follow the one before."""
        return np.flatnonzero(~self.follows)

    def runs(self, mask: Mask) -> tuple[Ints, Ints]:
        return mask.split(self.breaks)

    def span_of(self, first: Ints, after: Ints) -> tuple[Ints, Ints]:
        """Return the time that each of some runs covers."""
        return self.time_of(first), self.time_of(after - 1) + self.window

    def series_of(self, rows: Ints) -> Ints:
        return self.bounds.searchsorted(rows, side="right") - 1

    def overlapping(self, series: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """For each series and span, the span of rows whose windows overlap it."""
        first = self._first_from(series, start - self.window + 1)
        return first, np.where(end > start, self._first_from(series, end), first)

    def holding(self, series: Ints, first: Ints, last: Ints) -> tuple[Ints, Ints]:
        """The span of windows into which the rows from one time to another have gone."""
        return self._first_from(series, first + 1) - 1, self._first_from(series, last + 1)

    def _first_from(self, series: Ints, instant: Ints) -> Ints:
        """Search every series at once."""
        if len(self.time) == self.bounds[1]:  # one series, or a grid
            return np.asarray(self.bounds[series] + self.time.searchsorted(instant))
        low, high = self.bounds[series], self.bounds[series + 1]
        while (is_open := low < high).any():
            middle = (low + high) // 2
            before = is_open & (self.time.take(middle, mode="clip") < instant)
            low, high = np.where(before, middle + 1, low), np.where(before, high, middle)
        return low


class SharedTimeline(Timeline):
    """All series have the same windows, with no gap, so `time` lists them once. No array has every row."""

    @classmethod
    def of(cls, signal: str, series: tuple[Series, ...], time: Ints, window: int) -> "SharedTimeline":
        return cls(signal, series, len(time) * np.arange(len(series) + 1), time, window)

    def spelled_out(self) -> Timeline:
        return Timeline(
            self.signal, self.series, self.bounds, np.tile(self.time, len(self.series)), self.window
        )

    def time_of(self, rows: Ints) -> Ints:
        return self.time[rows % len(self.time)]

    def times_between(self, first: int, after: int) -> Ints:
        return self.time[first % len(self.time) :][: after - first]

    def rows_at_each_time(self, mask: Mask) -> Ints:
        (first, after), length = self.runs(mask), len(self.time)
        begun, ended = (
            np.bincount(row, minlength=length + 1) for row in (first % length, (after - 1) % length + 1)
        )
        return (begun - ended).cumsum()[:length]

    @cached_property
    def breaks(self) -> Ints:
        return self.bounds[:-1]
