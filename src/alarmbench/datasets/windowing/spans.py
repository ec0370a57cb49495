"""Spans, each in the window in which it ended: only then is it known."""

import polars as pl

from alarmbench.datasets.windowing.grid import WINDOW, Records
from alarmbench.model.dataset import TIME
from alarmbench.model.time import SECOND

_ENOUGH_TO_SHOW_AN_EDGE = 30  # spans
_SLIVER = 10 * SECOND  # or a tenth of a window: less shows no rate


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
    sender, parts, extents = [WINDOW, *records.signal.reporter], [], []
    for frame in records.slices():
        parts.append(frame.group_by(records.keys).agg(**features))
        extents.append(
            frame.group_by(*sender, *records.recording).agg(
                _first=pl.min(TIME), _last=pl.max(TIME), _spans=pl.len()
            )
        )
    filled = records.with_silence(pl.concat(parts), ["spans", "requests"])
    timed = filled.join(_seconds_recorded(pl.concat(extents), records), on=sender, nulls_equal=True)
    return timed.with_columns(request_rate=pl.col("requests") / pl.col("_seconds")).drop("_seconds")


def _seconds_recorded(extents: pl.DataFrame, records: Records) -> pl.DataFrame:
    """A recording starts and stops within a window, which must not read as a fall in the rate."""
    start, size, first, last = pl.col(WINDOW), records.window, pl.col("_first"), pl.col("_last")
    owner = [*records.signal.reporter, *records.recording]
    opens = pl.any_horizontal(
        start.shift().is_null(),
        *(pl.col(key).ne_missing(pl.col(key).shift()) for key in owner),
        pl.lit(not records.signal.is_unbroken) & (start - start.shift() > size),
    )
    extents = extents.sort(*owner, WINDOW).with_columns(_part=opens.cum_sum())
    # Traffic that comes in bursts is silent at an edge as it is anywhere else.
    usual = (first - last.shift()).median().over("_part").fill_null(0)
    is_plain = pl.sum("_spans").over("_part") >= _ENOUGH_TO_SHOW_AN_EDGE
    starts = is_plain & (start == start.min().over("_part")) & (first - start > 2 * usual)
    stops = is_plain & (start == start.max().over("_part")) & (start + size - last > 2 * usual)
    low, high = pl.col("_low"), pl.col("_high")
    length = pl.min_horizontal((high - low).sum(), high.max() - low.min())
    return (
        extents.with_columns(
            _low=pl.when(starts).then(first).otherwise(start),
            _high=pl.when(stops).then(last).otherwise(start + size),
        )
        .group_by(WINDOW, *records.signal.reporter)
        .agg(_seconds=pl.when(length >= min(size / 10, _SLIVER)).then(length / SECOND))
    )
