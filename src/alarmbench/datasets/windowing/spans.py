"""Spans, each in the window in which it ended: only then is it known."""

import polars as pl

from alarmbench.datasets.windowing.grid import WINDOW, Records
from alarmbench.model.dataset import TIME
from alarmbench.model.time import SECOND

_ENOUGH_TO_SHOW_AN_EDGE = 30  # spans


def span_windows(records: Records) -> pl.DataFrame:
    def quantile(column: str, among: pl.Expr, share: float) -> pl.Expr:
        return pl.col(column).filter(among).quantile(share, "linear") / SECOND

    is_request = pl.col("_is_request")
    features = {
        "spans": pl.len(),
        "requests": is_request.sum(),
        "error_share": pl.col("_failed").filter(is_request).mean(),
        **{
            f"latency_p{level}_seconds": quantile("_duration", is_request, level / 100)
            for level in (50, 95, 99)
        },
        "call_p95_seconds": quantile("_duration", pl.col("_is_call"), 0.95),
    }
    if "_transit" in records.rows.collect_schema():
        features["transit_p95_seconds"] = quantile("_transit", is_request, 0.95)
    windows = pl.concat(
        frame.group_by(records.keys).agg(**features, _first=pl.min(TIME), _last=pl.max(TIME))
        for frame in records.slices()
    )
    sender = [WINDOW, *records.signal.reporter]
    filled = records.with_silence(windows.drop("_first", "_last"), ["spans", "requests"])
    timed = filled.join(_seconds_recorded(windows, records), on=sender, nulls_equal=True)
    return timed.with_columns(request_rate=pl.col("requests") / pl.col("_seconds")).drop("_seconds")


def _seconds_recorded(windows: pl.DataFrame, records: Records) -> pl.DataFrame:
    """A recording starts and stops within a window, which must not read as a fall in the rate."""
    reporter, start = list(records.signal.reporter), pl.col(WINDOW)
    extents = (
        windows.group_by(WINDOW, *reporter)
        .agg(pl.min("_first"), pl.max("_last"), pl.sum("spans"))
        .sort(*reporter, WINDOW)
    )
    is_plain = (pl.col("spans") >= _ENOUGH_TO_SHOW_AN_EDGE) & (pl.col("_last") > pl.col("_first"))

    def is_edge(side: int) -> pl.Expr:
        follows = pl.all_horizontal(
            start.shift(side) == start - side * records.window,
            *(pl.col(key).shift(side).eq_missing(pl.col(key)) for key in reporter),
        )
        return is_plain & ~follows.fill_null(False)

    first = pl.when(is_edge(1)).then("_first").otherwise(start)
    last = pl.when(is_edge(-1)).then("_last").otherwise(start + records.window)
    return extents.select(WINDOW, *reporter, _seconds=(last - first) / SECOND)
