"""Brings outputs to common series and windows, where the user or the kind of output calls for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from alarmbench.model import limits
from alarmbench.model.arrays import Ints
from alarmbench.model.errors import refusal
from alarmbench.model.output import DEFAULT_SIGNAL, DetectorOutput, Series
from alarmbench.scoring.windows.timeline import Timeline
from alarmbench.scoring.windows.track import NEVER, Track


def at_common_grain(outputs: Sequence[DetectorOutput]) -> list[DetectorOutput]:
    """Beside an alarm list finer series merge; else each output is charged with misses on the other's."""
    filled = [output for output in outputs if len(output.time)]
    if not filled or not any(output.is_alarms for output in filled):
        return list(outputs)
    keys = set(filled[0].dimensions).intersection(*(output.dimensions for output in filled))
    named = {series.signal for output in filled if output.has_signals for series in output.series}
    unnamed = next((output for output in filled if not output.has_signals), None)
    if unnamed and len(named) > 1:
        raise refusal(
            unnamed.source.path, "no signal column, while another output has several signals", "Add one"
        )
    return [_coarsened(output, keys, min(named, default=DEFAULT_SIGNAL)) for output in outputs]


def _coarsened(output: DetectorOutput, keys: set[str], only_signal: str) -> DetectorOutput:
    coarse = [
        Series(one.signal if output.has_signals else only_signal, one.projected(keys).dimensions)
        for one in output.series
    ]
    numbers = {series: number for number, series in enumerate(sorted(set(coarse)))}
    if tuple(coarse) == output.series:
        return output
    return replace(
        output,
        dimensions=tuple(sorted(keys)),
        merged_over=tuple(key for key in output.dimensions if key not in keys),
        series=tuple(numbers),
        series_of_row=np.array([numbers[series] for series in coarse], dtype=np.int32)[output.series_of_row],
    )


def with_missing_filled(tracks: Mapping[str, Sequence[Track]]) -> dict[str, list[Track]]:
    """Every output gets the windows of all, with no decision where it had none."""
    own = {name: {track.timeline.signal: track for track in signals} for name, signals in tracks.items()}
    filled: dict[str, list[Track]] = {name: [] for name in tracks}
    for signal in sorted({signal for signals in own.values() for signal in signals}):
        lines = {name: signals[signal].timeline for name, signals in own.items() if signal in signals}
        if len({line.window for line in lines.values()}) > 1:
            raise refusal(
                "--fill-missing", f"the outputs' windows on {signal} differ in length", "Set one --window"
            )
        union, places = _union(list(lines.values()))
        limits.enforce("--fill-missing", len(union), limits.WINDOWS, "windows")
        rows = dict(zip(lines, places, strict=True))
        for name, signals in own.items():
            filled[name].append(
                _spread(signals.get(signal), tracks[name][0], rows.get(name, places[0][:0]), union)
            )
    return filled


def _union(lines: list[Timeline]) -> tuple[Timeline, list[Ints]]:
    """The windows of all, and where each timeline's rows lie among them."""
    series = sorted({one for line in lines for one in line.series})
    numbers = {one: number for number, one in enumerate(series)}
    times, ranks = np.unique(np.concatenate([line.time for line in lines]), return_inverse=True)
    owners = np.concatenate(
        [np.repeat([numbers[one] for one in line.series], np.diff(line.bounds)) for line in lines]
    )
    keys, places = np.unique(owners * len(times) + ranks, return_inverse=True)
    bounds = keys.searchsorted(len(times) * np.arange(len(series) + 1))
    union = replace(lines[0], series=tuple(series), bounds=bounds, time=times[keys % len(times)])
    return union, list(np.split(places, np.cumsum([len(line) for line in lines])[:-1]))


def _spread(track: Track | None, like: Track, rows: Ints, union: Timeline) -> Track:
    """`like` shows which columns the detector has, where it lacks the whole signal."""
    columns: dict[str, Any] = {}
    for name, empty in (("score", np.nan), ("flag", False), ("raised_at", NEVER)):
        columns[name] = None
        if getattr(track or like, name) is not None:
            columns[name] = column = np.full(len(union), empty)
            column[rows] = getattr(track, name) if track else empty
    stamps = replace(track.stamps, window=rows[track.stamps.window]) if track and track.stamps else None
    return Track(
        union, columns["score"], columns["flag"], None, stamps, columns["raised_at"], len(union) - len(rows)
    )
