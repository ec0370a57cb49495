"""One detector's decisions on the windows of one signal."""

from dataclasses import dataclass, replace

import numpy as np

from alarmbench.model.arrays import Bools, Floats, Ints
from alarmbench.model.output import NO_TIME
from alarmbench.scoring.windows.masks import Mask, RowValues
from alarmbench.scoring.windows.timeline import SharedTimeline, Timeline

NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Stamps:
    """Each original row's `decided_at`. Which row first flags a merged window depends on the threshold."""

    window: Ints
    decided_at: Ints
    score: Floats | None
    flag: Bools | None


@dataclass(frozen=True, eq=False)
class Track:
    timeline: Timeline
    score: Floats | None
    flag: Mask | None  # None where a threshold decides
    label: Bools | None = None
    stamps: Stamps | None = None
    raised_at: RowValues | None = None  # the start of the earliest alarm in each window that has one
    filled: int = 0  # windows that only other outputs had

    def binned(self, window: int) -> "Track":
        """The rows on a grid of longer windows that starts at the Unix epoch."""
        line, time = self.timeline, self.timeline.time // window * window
        if not isinstance(line, SharedTimeline) or self.flag is None:
            return self.merged(time, window)
        coarse = SharedTimeline.of(line.signal, line.series, np.arange(time[0], time[-1] + 1, window), window)
        first, after = line.runs(self.flag)
        flagged = coarse.holding(line.series_of(first), line.time_of(first), line.time_of(after - 1))
        return Track(coarse, None, Mask.covering(*flagged))

    def merged(self, time: Ints, window: int) -> "Track":
        """Rows of one series and time as one window: the highest score, any flag."""
        line = self.timeline
        firsts = np.flatnonzero(~line.continues_series | np.append(True, time[1:] != time[:-1]))
        if len(firsts) == len(line):
            return replace(self, timeline=replace(line, time=time, window=window))
        return Track(
            replace(line, bounds=firsts.searchsorted(line.bounds), time=time[firsts], window=window),
            None if self.score is None else np.fmax.reduceat(self.score, firsts),
            self.flag and Mask.of(np.logical_or.reduceat(self.flag.dense(len(line)), firsts)),
            None if self.label is None else np.logical_or.reduceat(self.label, firsts),
            self.stamps and replace(self.stamps, window=firsts.searchsorted(self.stamps.window, "right") - 1),
        )

    def decision_times(self, rows: Ints, limits: Floats | float) -> Ints:
        """When each of some flagged windows was first flagged. `limits` is the threshold of every row."""
        line, stamps = self.timeline, self.stamps
        if stamps is None:
            return line.time_of(rows) + line.window
        passes = stamps.flag
        if passes is None:
            passes = np.broadcast_to(limits, len(line))[stamps.window] < np.asarray(stamps.score)
        decided = np.where(
            stamps.decided_at == NO_TIME, line.time[stamps.window] + line.window, stamps.decided_at
        )
        earliest = np.full(len(line), NEVER)
        np.minimum.at(earliest, stamps.window[passes], decided[passes])
        return earliest[rows]

    def first_decisions(self, flags: Mask, low: Ints, high: Ints, limits: Floats | float) -> Ints:
        """Return the earliest decision in each span of flagged windows, given by ranks among `flags`."""
        if self.stamps is None:
            return self.decision_times(flags.members(low), limits)
        decided = np.append(self.decision_times(flags.rows(), limits), NEVER)
        return np.minimum.reduceat(decided, np.column_stack([low, high]).ravel())[::2]

    def was_firing(self, rows: Ints, flags: Mask, onset: Ints) -> Bools:
        """Whether each of some flagged windows continues an alarm that was raised before an onset."""
        if self.raised_at is not None:
            return self.raised_at.at(rows) < onset
        firsts, _ = self.timeline.runs(flags)
        began = firsts[firsts.searchsorted(rows, side="right") - 1]
        # The next window starts where the first one ends, even under jitter.
        return (began < rows) & (self.timeline.time.take(began + 1, mode="clip") <= onset)
