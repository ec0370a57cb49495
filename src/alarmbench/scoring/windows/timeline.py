"""The windows of one signal, and a detector's decisions on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alarmbench.model.arrays import Bools, Floats, Ints
from alarmbench.model.output import NO_TIME, Series

NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows sorted by series, then time. A row is the window [time, time + window)."""

    signal: str
    series: tuple[Series, ...]
    bounds: Ints  # series i has the rows bounds[i]:bounds[i + 1], and at least one
    time: Ints
    window: int

    def __len__(self) -> int:
        return len(self.time)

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

    def series_of(self, rows: Ints) -> Ints:
        return self.bounds.searchsorted(rows, side="right") - 1

    def overlapping(self, series: Ints, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """For each series and span, the span of rows whose windows overlap it."""
        first = self._first_from(series, start - self.window + 1)
        return first, np.where(end > start, self._first_from(series, end), first)

    def _first_from(self, series: Ints, instant: Ints) -> Ints:
        """A binary search in every series at once."""
        low, high = self.bounds[series], self.bounds[series + 1]
        while (is_open := low < high).any():
            middle = (low + high) // 2
            before = is_open & (self.time.take(middle, mode="clip") < instant)
            low, high = np.where(before, middle + 1, low), np.where(before, high, middle)
        return low


@dataclass(frozen=True, eq=False)
class Track:
    """One detector's output on one signal, aligned with a timeline."""

    timeline: Timeline
    score: Floats | None
    flag: Bools | None  # None where a threshold decides
    decided_at: Ints | None = None
    label: Bools | None = None

    def binned(self, window: int) -> "Track":
        """The rows on a grid of longer windows that starts at the Unix epoch."""
        return self.merged(self.timeline.time // window * window, window)

    def merged(self, time: Ints, window: int) -> "Track":
        """Rows of one series and time as one window: the highest score, any flag."""
        line = self.timeline
        firsts = np.flatnonzero(~line.continues_series | np.append(True, time[1:] != time[:-1]))
        if len(firsts) == len(line):
            return replace(self, timeline=replace(line, time=time, window=window))
        score = None if self.score is None else np.fmax.reduceat(self.score, firsts)
        flag = None if self.flag is None else np.logical_or.reduceat(self.flag, firsts)
        return Track(
            replace(line, bounds=firsts.searchsorted(line.bounds), time=time[firsts], window=window),
            score,
            flag,
            self._decisive_times(firsts, score, time + window),
            None if self.label is None else np.logical_or.reduceat(self.label, firsts),
        )

    def _decisive_times(self, firsts: Ints, highest: Floats | None, ends: Ints) -> Ints | None:
        """A merged window was decided with its first flag, or else with its highest score."""
        if self.decided_at is None:
            return None
        decisive = self.flag
        if decisive is None and highest is not None:
            decisive = np.repeat(highest, np.diff(firsts, append=len(ends))) == np.asarray(self.score)
        decided = np.where(self.decided_at == NO_TIME, ends, self.decided_at)
        return np.minimum.reduceat(np.where(np.asarray(decisive), decided, NEVER), firsts)

    def decision_times(self, rows: Ints) -> Ints:
        ends = self.timeline.time[rows] + self.timeline.window
        return (
            ends
            if self.decided_at is None
            else np.where(self.decided_at[rows] == NO_TIME, ends, self.decided_at[rows])
        )
