"""Flawed rows, and series that spoil a baseline."""

import numpy as np

from alarmbench.model.arrays import Ints
from alarmbench.model.output import DetectorOutput, Series
from alarmbench.results.measurement import RowCount, RowFlaws
from alarmbench.scoring.figures.signal import ScoredSignal
from alarmbench.scoring.preparation import PreparedSignal

_LINES_SHOWN = 5


def flaws_of(output: DetectorOutput, prepared: PreparedSignal) -> RowFlaws:
    def counted(rows: Ints) -> RowCount:
        if not len(rows):
            return RowCount()
        source = output.source_of(rows[0])
        first = np.array([row for row in rows[:_LINES_SHOWN] if output.source_of(row) is source])
        return RowCount(len(rows), source, tuple(output.lines_of(first).tolist()))

    blemishes, track = prepared.blemishes, prepared.track
    is_undecided = np.False_ if track.score is None else np.isnan(track.score)
    return RowFlaws(
        undecided=counted(blemishes.undecided),
        repeated=counted(blemishes.repeated),
        after_gap=counted(blemishes.after_gap),
        outside=counted(blemishes.outside),
        absent_windows=blemishes.absent_windows,
        filled_windows=track.filled,
        undecided_windows=int(np.count_nonzero(is_undecided & prepared.sample.labeled.evaluated)),
        flags_decide=track.flag is not None,
    )


def stuck_series(scored: ScoredSignal) -> list[Series]:
    """Return the series whose baseline never dips below the threshold, unless that is all of them."""
    line, threshold = scored.labeled.timeline, scored.decision.threshold
    if threshold is None or scored.decision.choice.method != "baseline-percentile":
        return []
    scores = np.where(scored.labeled.baseline, np.asarray(scored.track.score), np.nan)
    lowest = np.fmin.reduceat(scores, line.bounds[:-1])
    stuck = np.flatnonzero((lowest >= threshold) & (np.nanmin(lowest) < threshold))
    return [line.series[number] for number in stuck.tolist()]
