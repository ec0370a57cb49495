"""Windows from a table of rows: sorted, at each signal's own step, with repeats merged."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from alarmbench.model.arrays import Ints
from alarmbench.model.dataset import size_name
from alarmbench.model.errors import refusal
from alarmbench.model.output import DetectorOutput
from alarmbench.model.settings import Settings
from alarmbench.model.words import quoted
from alarmbench.scoring.windows.masks import Mask
from alarmbench.scoring.windows.timeline import Timeline
from alarmbench.scoring.windows.track import Stamps, Track

_Column = TypeVar("_Column", bound=NDArray[Any])
_POINT = 1  # the length of a row that has no regular step
STEPS_OF_A_PACE = 10  # fewer could be equal by chance


def _no_rows() -> Ints:
    return np.zeros(0, dtype=np.int64)


@dataclass(frozen=True)
class Blemishes:
    """Rows of an output, by their position in it, that a finding should point at."""

    undecided: Ints = field(default_factory=_no_rows)
    repeated: Ints = field(default_factory=_no_rows)
    after_gap: Ints = field(default_factory=_no_rows)
    absent_windows: int = 0
    outside: Ints = field(default_factory=_no_rows)  # alarms that miss the watched time


def tracks_from_rows(output: DetectorOutput, settings: Settings) -> list[tuple[Track, Blemishes]]:
    """One track for each signal, not yet binned to a longer `--window`."""
    order = _by_series_and_time(output)
    bounds = np.append(0, np.bincount(output.series_of_row).cumsum())
    tracks, first = [], 0
    for signal, members in groupby(output.series, key=lambda series: series.signal):
        series = tuple(members)
        signal_bounds = bounds[first : first + len(series) + 1]
        rows = order[signal_bounds[0] : signal_bounds[-1]]
        tracks.append(
            _track(
                output,
                rows,
                Timeline(signal, series, signal_bounds - signal_bounds[0], output.time[rows], _POINT),
                settings,
            )
        )
        first += len(series)
    return tracks


def _by_series_and_time(output: DetectorOutput) -> Ints:
    order = output.series_of_row.argsort(kind="stable")
    backward = np.flatnonzero(np.diff(output.time[order]) < 0)
    if (output.series_of_row[order[backward]] != output.series_of_row[order[backward + 1]]).all():
        return order
    by_time = output.time.argsort()
    return by_time[output.series_of_row[by_time].argsort(kind="stable")]


def _track(
    output: DetectorOutput, rows: Ints, points: Timeline, settings: Settings
) -> tuple[Track, Blemishes]:
    def taken(column: _Column | None) -> _Column | None:
        return None if column is None else column.take(rows)  # type: ignore[return-value]

    steps = np.diff(points.time, prepend=points.time[0]) * points.continues_series
    length = _row_length(output, points, steps, settings.window)
    score = taken(output.score)
    if score is not None and output.flag is not None and np.isnan(score).all():
        score = None  # this signal gives flags alone
    flags_decide = score is None or (
        output.flag is not None and (settings.threshold_on(points.signal) is None or output.keeps_flags)
    )
    flag = taken(output.flag) if flags_decide else None
    stamps = (
        None
        if output.decided_at is None
        else Stamps(np.arange(len(rows)), output.decided_at[rows], score, flag)
    )
    start = points.time - length if settings.time_marks == "end" else points.time
    track = Track(points, score, None if flag is None else Mask.of(flag), taken(output.label), stamps)
    track = track.merged(start, length)

    undecided = np.zeros(len(rows), dtype=np.bool_) if score is None else np.isnan(score)
    if flags_decide and output.empty_flag is not None:
        undecided |= output.empty_flag[rows]
    is_repeat = points.continues_series & (steps == 0)
    if output.label_set_of_row is not None:  # the tiers of a rule repeat nothing
        label_set = output.label_set_of_row[rows]
        is_repeat &= label_set == np.roll(label_set, 1)
    blemishes = Blemishes(
        np.sort(rows[undecided]), np.sort(rows[is_repeat | np.append(is_repeat[1:], False)])
    )
    return track, _with_gaps(blemishes, rows, start, steps, length, settings.window or length)


def _with_gaps(
    blemishes: Blemishes, rows: Ints, time: Ints, steps: Ints, length: int, window: int
) -> Blemishes:
    wide = np.flatnonzero(steps > window)
    if window > length:
        absent = time[wide] // window - time[wide - 1] // window - 1
    else:
        absent = (steps[wide] - 1 - window // 2) // window
    return replace(blemishes, after_gap=np.sort(rows[wide[absent > 0]]), absent_windows=int(absent.sum()))


def _row_length(output: DetectorOutput, points: Timeline, all_steps: Ints, window: int | None) -> int:
    """The commonest step, unless the user's window is shorter, or is that step but for jitter."""
    steps = all_steps[all_steps > 0]
    if not len(steps) and window:
        return window
    if len(steps):
        sizes, counts = np.unique(steps, return_counts=True)
        step = int(sizes[counts.argmax()])
        if (
            window
            and abs(np.median(steps) - window) <= window / 100
            and _would_merge(points, all_steps, window)
        ):
            return window
        if 2 * counts[np.abs(sizes - step) * 10 <= step].sum() >= len(steps):
            if not window:
                _require_one_step(output, points, all_steps, step)
            return min(step, window or step)
    if window:
        return _POINT
    cause = "have no regular step" if len(steps) else "show no step, as no series has two"
    raise refusal(
        output.source.path, f"the times of the signal {quoted(points.signal)} {cause}", "Set --window"
    )


def _require_one_step(output: DetectorOutput, points: Timeline, steps: Ints, step: int) -> None:
    """An hourly series scored as minutes would count a sixtieth of its time, and no run as one alarm."""
    paces = [step]
    for series_steps in np.split(steps, points.bounds[1:-1]):
        series_steps = series_steps[series_steps > 0]
        if len(series_steps) >= STEPS_OF_A_PACE:
            usual = int(np.median(series_steps))
            paces += [usual] * bool(np.mean(np.abs(series_steps - usual) * 10 <= usual) >= 0.9)
    if max(paces) > 1.5 * min(paces):
        shortest, longest = (size_name(pace) for pace in (min(paces), max(paces)))
        raise refusal(
            output.source.path,
            f"the series of the signal {quoted(points.signal)} have steps from {shortest} to {longest}",
            f"Set --window to {longest} or more, or give each step a signal of its own",
        )


def _would_merge(points: Timeline, steps: Ints, window: int) -> bool:
    return bool(((np.diff(points.time // window) == 0) & (steps[1:] > 0)).any())
