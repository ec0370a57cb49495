"""Flawed rows, and what may explain a poor threshold."""

import numpy as np

from alarmbench.metrics.counts import share
from alarmbench.model.arrays import Bools, Ints
from alarmbench.model.output import DetectorOutput, Series
from alarmbench.results.measurement import FalseFlags, RowCount, RowFlaws
from alarmbench.scoring import spans
from alarmbench.scoring.figures.signal import ScoredSignal
from alarmbench.scoring.preparation import PreparedSignal
from alarmbench.scoring.windows.masks import Mask
from alarmbench.scoring.windows.track import NEVER

_LINES_SHOWN = 5


def flaws_of(output: DetectorOutput, prepared: PreparedSignal) -> RowFlaws:
    def counted(rows: Ints) -> RowCount:
        if not len(rows):
            return RowCount()
        source = output.source_of(rows[0])
        first = np.array([row for row in rows[:_LINES_SHOWN] if output.source_of(row) is source])
        return RowCount(len(rows), source, tuple(output.lines_of(first).tolist()))

    blemishes, track = prepared.blemishes, prepared.track
    undecided = track.score is not None and Mask.of(np.isnan(track.score)) & prepared.sample.labeled.evaluated
    return RowFlaws(
        undecided=counted(blemishes.undecided),
        repeated=counted(blemishes.repeated),
        after_gap=counted(blemishes.after_gap),
        outside=counted(blemishes.outside),
        absent_windows=blemishes.absent_windows,
        filled_windows=track.filled,
        undecided_windows=undecided.count if undecided else 0,
        decided_share=_decided_share(output, prepared),
        flags_decide=track.flag is not None,
    )


def _decided_share(output: DetectorOutput, prepared: PreparedSignal) -> float:
    track, labeled = prepared.track, prepared.sample.labeled
    if output.is_alarms or not (len(prepared.blemishes.undecided) or track.filled):
        return 1.0
    if track.flag is None:
        times = track.timeline.time[~np.isnan(np.asarray(track.score))]
    else:
        is_decided = _is_on(output, labeled.timeline.signal)
        times = output.time[is_decided if output.empty_flag is None else is_decided & ~output.empty_flag]
    (start, end), (opens, closes) = spans.merged(times, times + track.timeline.window), labeled.watched
    undecided = spans.covered(np.append(start, opens), np.append(end, closes)) - spans.covered(start, end)
    return 1 - undecided / spans.covered(opens, closes)


def _is_on(output: DetectorOutput, signal: str) -> Bools:
    return np.array([series.signal == signal for series in output.series])[output.series_of_row]


def stuck_series(scored: ScoredSignal) -> list[Series]:
    """Return the series whose baseline never dips below the threshold, unless that is all of them."""
    line, threshold = scored.labeled.timeline, scored.decision.threshold
    if threshold is None or scored.decision.choice.method != "baseline-percentile":
        return []
    scores = np.where(scored.labeled.baseline.dense(len(line)), np.asarray(scored.track.score), np.nan)
    lowest = np.fmin.reduceat(scores, line.bounds[:-1])
    stuck = np.flatnonzero((lowest >= threshold) & (np.nanmin(lowest) < threshold))
    return [line.series[number] for number in stuck.tolist()]


def false_flags(scored: ScoredSignal) -> FalseFlags:
    labeled, line = scored.labeled, scored.labeled.timeline
    if scored.decision.choice.method != "baseline-percentile":
        return FalseFlags(None, None)
    series = np.flatnonzero(labeled.baseline.within(line.bounds[:-1], line.bounds[1:]))
    normal = labeled.normal & Mask.covering(line.bounds[series], line.bounds[series + 1])
    start, end = spans.merged(labeled.reach.start, labeled.reach.end)
    is_open = np.append(start, NEVER)[end.searchsorted(line.time, side="right")] < line.time + line.window
    during = normal & Mask.of(is_open)
    return FalseFlags(
        *(share((rows & scored.decision.flags).count, rows.count) for rows in (during, normal - during))
    )


def is_without_data(output: DetectorOutput, prepared: PreparedSignal) -> bool:
    """Tell whether the output has rows on the signal, but no decision in the evaluated time."""
    labeled, undecided = prepared.sample.labeled, prepared.blemishes.undecided
    if output.is_alarms or not len(undecided):
        return False
    is_decided = _is_on(output, labeled.timeline.signal)
    is_decided[undecided] = False
    return not (
        is_decided & (output.time >= labeled.watched[0][0]) & (output.time < labeled.watched[1][-1])
    ).any()
