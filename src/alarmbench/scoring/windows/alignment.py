"""Brings outputs to common series and windows, where the user or the kind of output calls for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from alarmbench.model import limits
from alarmbench.model.arrays import Ints
from alarmbench.model.errors import refusal
from alarmbench.model.output import DEFAULT_SIGNAL, DetectorOutput, Series
from alarmbench.model.settings import Settings
from alarmbench.scoring.windows.masks import NO_ROWS, Mask
from alarmbench.scoring.windows.rows import Blemishes, tracks_from_rows
from alarmbench.scoring.windows.timeline import Timeline
from alarmbench.scoring.windows.track import Track

Windows = dict[str, list[tuple[Track, Blemishes]]]  # by detector, one for each signal


class Grain:
    """What all outputs can name. Beside an alarm list, or where windows are filled in, finer series merge
    to it; else each output would be charged with misses on series that only another has."""

    def __init__(self, outputs: Sequence[DetectorOutput], *, fills: bool) -> None:
        filled = [output for output in outputs if len(output.time)]
        self._applies = (
            bool(filled) and len(outputs) > 1 and (fills or any(output.is_alarms for output in outputs))
        )
        self._has_signals = all(output.has_signals for output in filled)
        self._columns = {
            key
            for output in filled
            for key in output.dimensions
            if all(key in other.dimensions for other in filled)
        }
        self._keys: dict[str, set[str]] = {}
        for output in filled if self._applies else ():
            if (
                not self._has_signals
                and not output.is_alarms
                and len({series.signal for series in output.series}) > 1
            ):
                cause = "it has several signals, while another output has no signal column"
                raise refusal(
                    output.source.path,
                    cause,
                    "Add one there, or name one as with --column signal=alertname; "
                    "or replay rules with --combine",
                )
            named_keys: dict[str, set[str]] = {}
            for series in output.series:
                named_keys.setdefault(self._signal(series), set()).update(key for key, _ in series.dimensions)
            self._keys |= {
                signal: keys & self._keys.get(signal, self._columns) for signal, keys in named_keys.items()
            }

    def _signal(self, series: Series) -> str:
        return series.signal if self._has_signals else DEFAULT_SIGNAL

    def of_series(self, series: Series) -> Series:
        if not self._applies:
            return series
        signal = self._signal(series)
        return Series(signal, series.dimensions).projected(self._keys.get(signal, self._columns))

    def of_output(self, output: DetectorOutput) -> DetectorOutput:
        if not self._applies:
            return output
        coarse = list(map(self.of_series, output.series))
        numbers = {series: number for number, series in enumerate(sorted(set(coarse)))}
        lost = {
            key
            for old, new in zip(output.series, coarse, strict=True)
            for key, _ in set(old.dimensions) - set(new.dimensions)
        }
        lost |= {"signal"} if output.has_signals and coarse and not self._has_signals else set()
        if lost and not output.label_sets:
            output = replace(output, label_sets=output.series, label_set_of_row=output.series_of_row)
        return replace(
            output,
            dimensions=tuple(sorted(self._columns)),
            has_signals=self._has_signals,
            merged_over=tuple(sorted(lost)),
            series=tuple(numbers),
            series_of_row=np.array([numbers[series] for series in coarse], dtype=np.int32)[
                output.series_of_row
            ],
        )


def rows_at_grain(
    given: DetectorOutput, merged: DetectorOutput, settings: Settings
) -> list[tuple[Track, Blemishes]]:
    """Merging series that are stamped at different offsets would shorten their step."""
    tracks = tracks_from_rows(merged, settings)
    if merged.merged_over and not settings.window:
        before, after = (
            [track.timeline.window for track, _ in signals]
            for signals in (tracks_from_rows(given, settings), tracks)
        )
        if before != after:
            cause = "its series must merge, but are stamped at different offsets"
            raise refusal(given.source.path, cause, "Set --window")
    return tracks


def at_window(windows: Windows, window: int | None, *, beside_alarms: bool) -> Windows:
    if not window:
        return windows
    snaps = _needs_one_grid(
        [track for signals in windows.values() for track, _ in signals], window, beside_alarms=beside_alarms
    )
    return {
        name: [
            (track.binned(window) if snaps or window > track.timeline.window else track, flaws)
            for track, flaws in signals
        ]
        for name, signals in windows.items()
    }


def _needs_one_grid(tracks: Sequence[Track], window: int, *, beside_alarms: bool) -> bool:
    """Whether several outputs' windows start at differing offsets, so that only binning makes them meet."""
    by_signal: dict[str, list[Timeline]] = {}
    for track in tracks:
        by_signal.setdefault(track.timeline.signal, []).append(track.timeline)
    return any(
        np.ptp(np.concatenate([line.time for line in lines]) % window) > 0
        and (beside_alarms or not all(map(lines[0].equals, lines)))
        for lines in by_signal.values()
    )


def with_missing_filled(tracks: Mapping[str, Sequence[Track]]) -> dict[str, list[Track]]:
    """Every output gets the windows of all, with no decision where it had none."""
    by_detector = {
        name: {track.timeline.signal: track for track in signals} for name, signals in tracks.items()
    }
    filled: dict[str, list[Track]] = {name: [] for name in tracks}
    for signal in sorted({signal for signals in by_detector.values() for signal in signals}):
        lines = {name: signals[signal].timeline for name, signals in by_detector.items() if signal in signals}
        if len({line.window for line in lines.values()}) > 1:
            raise refusal(
                "--fill-missing", f"the outputs' windows on {signal} differ in length", "Set one --window"
            )
        union, places = _union(list(lines.values()))
        limits.enforce("--fill-missing", len(union), limits.WINDOWS, "windows")
        if (
            len(union) > min(map(len, places))
            and (union.continues_series[1:] & (np.diff(union.time) <= union.window // 2)).any()
        ):
            raise refusal(
                "--fill-missing",
                f"the outputs' windows on {signal} start at different offsets",
                "Set --window to put them on one grid",
            )
        rows = dict(zip(lines, places, strict=True))
        for name, signals in by_detector.items():
            filled[name].append(
                _spread(signals.get(signal), tracks[name][0], rows.get(name, places[0][:0]), union)
            )
    return filled


def _union(lines: list[Timeline]) -> tuple[Timeline, list[Ints]]:
    """The windows of all, and where each timeline's rows lie among them."""
    series = sorted({member for line in lines for member in line.series})
    numbers = {member: number for number, member in enumerate(series)}
    times, ranks = np.unique(np.concatenate([line.time for line in lines]), return_inverse=True)
    owners = np.concatenate(
        [np.repeat([numbers[member] for member in line.series], np.diff(line.bounds)) for line in lines]
    )
    keys, places = np.unique(owners * len(times) + ranks, return_inverse=True)
    bounds = keys.searchsorted(len(times) * np.arange(len(series) + 1))
    union = replace(lines[0], series=tuple(series), bounds=bounds, time=times[keys % len(times)])
    return union, list(np.split(places, np.cumsum([len(line) for line in lines])[:-1]))


def _spread(track: Track | None, like: Track, rows: Ints, union: Timeline) -> Track:
    """`like` shows which columns the detector has, where it lacks the whole signal."""
    filled = len(union) - len(rows)
    score = None if (track or like).score is None else np.full(len(union), np.nan)
    if track is None:
        return Track(union, score, like.flag and NO_ROWS, filled=filled)
    if score is not None:
        score[rows] = track.score
    flagged = None if track.flag is None else rows[track.flag.rows()]
    return Track(
        union,
        score,
        None if flagged is None else Mask.covering(flagged, flagged + 1),
        stamps=track.stamps and replace(track.stamps, window=rows[track.stamps.window]),
        raised_at=track.raised_at and replace(track.raised_at, firsts=rows[track.raised_at.firsts]),
        filled=filled,
    )
