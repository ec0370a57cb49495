"""One detector's decisions on the windows of one signal."""

from dataclasses import dataclass, replace

import numpy as np

from alarmbench.model.arrays import Bools, Floats, Ints
from alarmbench.model.output import NO_TIME
from alarmbench.scoring import spans
from alarmbench.scoring.windows.timeline import Timeline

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
    flag: Bools | None  # None where a threshold decides
    label: Bools | None = None
    stamps: Stamps | None = None
    raised_at: Ints | None = None  # the start of the earliest alarm in each window
    filled: int = 0  # windows that only other outputs had

    def binned(self, window: int) -> "Track":
        """The rows on a grid of longer windows that starts at the Unix epoch."""
        return self.merged(self.timeline.time // window * window, window)

    def merged(self, time: Ints, window: int) -> "Track":
        """Rows of one series and time as one window: the highest score, any flag."""
        line = self.timeline
        firsts = np.flatnonzero(~line.continues_series | np.append(True, time[1:] != time[:-1]))
        if len(firsts) == len(line):
            return replace(self, timeline=replace(line, time=time, window=window))
        return Track(
            replace(line, bounds=firsts.searchsorted(line.bounds), time=time[firsts], window=window),
            None if self.score is None else np.fmax.reduceat(self.score, firsts),
            None if self.flag is None else np.logical_or.reduceat(self.flag, firsts),
            None if self.label is None else np.logical_or.reduceat(self.label, firsts),
            self.stamps and replace(self.stamps, window=firsts.searchsorted(self.stamps.window, "right") - 1),
        )

    def decision_times(self, rows: Ints, limits: Floats | float) -> Ints:
        """When each of some flagged windows was first flagged. `limits` is the threshold of every row."""
        line, stamps = self.timeline, self.stamps
        if stamps is None:
            return line.time[rows] + line.window
        passes = stamps.flag
        if passes is None:
            passes = np.broadcast_to(limits, len(line))[stamps.window] < np.asarray(stamps.score)
        decided = np.where(
            stamps.decided_at == NO_TIME, line.time[stamps.window] + line.window, stamps.decided_at
        )
        earliest = np.full(len(line), NEVER)
        np.minimum.at(earliest, stamps.window[passes], decided[passes])
        return earliest[rows]

    def was_firing(self, rows: Ints, flags: Bools, onset: Ints) -> Bools:
        """Whether each of some flagged windows continues an alarm that was raised before an onset."""
        if self.raised_at is not None:
            return self.raised_at[rows] < onset
        firsts, _ = spans.runs(flags, self.timeline.follows)
        began = firsts[firsts.searchsorted(rows, side="right") - 1]
        # The next window starts where the first one ends, even under jitter.
        return (began < rows) & (self.timeline.time.take(began + 1, mode="clip") <= onset)
