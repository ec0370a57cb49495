"""Where a recording starts or stops within a window. Such a window's counts are low, and its means noisy."""

from typing import Any

import polars as pl

from alarmbench.datasets.bundle import Bundle
from alarmbench.datasets.tables import scan
from alarmbench.model.arrays import Bools, Ints
from alarmbench.model.dataset import TIME, size_of
from alarmbench.model.output import Series

_USUAL = 0.9  # of the windows within a recording have their first and last record this near their bounds


class Edges:
    """The windows of a signal that lack a neighbour, for each sender."""

    def __init__(self, bundle: Bundle, name: str, size: str) -> None:
        signal, self._length = bundle.manifest.signals[name], size_of(size)
        shared = {*signal.reporter, *bundle.manifest.timelines_by}
        self._sender = [
            key for key in signal.dimensions if signal.kind in ("rows", "metrics") or key in shared
        ]
        keys, time = [TIME, *self._sender], pl.col(TIME).to_physical()
        begun = pl.col("_start").to_physical() if signal.kind == "flows" else time
        records = scan(bundle.folder, signal.records.files[0])
        firsts, lasts = (
            records.group_by((instant // self._length * self._length).alias(TIME), *self._sender).agg(offset)
            for instant, offset in (
                (begun, (begun % self._length).min().alias("_first")),
                (time, (time % self._length).max().alias("_last")),
            )
        )
        windows = (
            scan(bundle.folder, bundle.telemetry(name, size).files[0])
            .select(time, *self._sender)
            .unique()
            .join(firsts, on=keys, how="left", nulls_equal=True)
            .join(lasts, on=keys, how="left", nulls_equal=True)
            .sort(TIME)
            .collect(engine="streaming")
        )
        edges = self._measured(windows, are_rows=signal.kind == "rows")
        self._edges: dict[Any, pl.DataFrame] = (
            edges.partition_by(self._sender, as_dict=True) if self._sender else {(): edges}
        )

    def _measured(self, windows: pl.DataFrame, *, are_rows: bool) -> pl.DataFrame:
        def own(value: pl.Expr) -> pl.Expr:
            return value.over(self._sender) if self._sender else value

        time, first, last = pl.col(TIME), pl.col("_first"), pl.col("_last")
        opens, closes = pl.col("_opens"), pl.col("_closes")
        within = ~opens & ~closes
        windows = windows.with_columns(
            _opens=own(time.shift(1)).ne_missing(time - self._length),
            _closes=own(time.shift(-1)).ne_missing(time + self._length),
        ).with_columns(
            _usual_first=own(first.filter(within).quantile(_USUAL, "higher")).cast(pl.Int64),
            _usual_last=own(last.filter(within).quantile(1 - _USUAL, "lower")).cast(pl.Int64),
        )
        # A row stands for the time until the next; any other record tells only of the past.
        step = self._length - pl.col("_usual_last").fill_null(0) if are_rows else 1
        is_partial = (opens & (first > pl.col("_usual_first"))) | (closes & (last < pl.col("_usual_last")))
        return windows.filter(~within).select(
            *self._sender,
            TIME,
            _start=time + pl.when(opens).then(first).fill_null(0),
            _end=time + pl.when(closes).then(last + step).fill_null(self._length).clip(0, self._length),
            _is_partial=is_partial.fill_null(False),
        )

    def of(self, series: Series, time: Ints) -> tuple[Ints, Ints, Bools]:
        """From when until when each of its windows was recorded, and whether that is all of it."""
        place = dict(series.dimensions)
        starts, ends, is_whole = time.copy(), time + self._length, time == time
        if (edges := self._edges.get(tuple(place.get(key) for key in self._sender))) is not None:
            edge = edges[TIME].to_numpy()
            rows = time.searchsorted(edge).clip(max=len(time) - 1)
            is_own = time[rows] == edge
            starts[rows[is_own]], ends[rows[is_own]] = (
                edges[key].to_numpy()[is_own] for key in ("_start", "_end")
            )
            is_whole[rows[is_own]] = ~edges["_is_partial"].to_numpy()[is_own]
        return starts, ends, is_whole
