"""Metric points. An increase belongs to the window in which it was reported, so none reads later data."""

from collections.abc import Iterator

import polars as pl

from alarmbench.datasets.windowing.grid import LONGER, WINDOW, Records
from alarmbench.datasets.windowing.histograms import quantiles
from alarmbench.model import limits
from alarmbench.model.dataset import TIME
from alarmbench.model.time import MINUTE, SECOND

_POINTS_AT_ONCE = 400_000
_RECENT = 2 * MINUTE  # twice the SDKs' default interval between exports
_BUCKETS = ("_lowers", "_uppers", "_counts")
_LONG = ("_feature", "_value")


def metric_windows(records: Records) -> pl.DataFrame:
    firsts = (
        records.rows.group_by("_source", "_metric").agg(_metric_first=pl.min(TIME).to_physical()).collect()
    )
    firsts = firsts.with_columns(_source_first=pl.min("_metric_first").over("_source"))
    counters = records.rows.filter(pl.col("_kind").is_in(["delta", "cumulative"]))
    known = counters.select(*records.signal.dimensions, "_source", "_metric", "_feature").unique().collect()
    scales = records.rows.group_by("_feature").agg(pl.min("_scale")).collect()

    parts: list[pl.DataFrame] = []
    carried = None
    for frame in records.slices(_POINTS_AT_ONCE):
        points = frame.unique(
            ["_stream", TIME, "_start", "_value"], maintain_order=True
        )  # an export that was sent twice
        totals = points.filter(_kind="cumulative").with_columns(_is_carried=False)
        totals = pl.concat([totals] if carried is None else [carried, totals]).sort(
            "_stream", "_start", TIME, maintain_order=True
        )
        carried = totals.unique(["_stream", "_start"], keep="last").with_columns(_is_carried=True)
        deltas = points.filter(_kind="delta").with_columns(_since=pl.col("_start"), _from=pl.col("_start"))
        increases = pl.concat([_increases(totals, firsts), deltas], how="diagonal")
        long = pl.concat(
            part.select(*records.keys, *_LONG)
            for part in _features(points, increases, known, scales, records)
        )
        parts.append(_wide(long, points, records))
        _enforce_cells(records, sum(part.height for part in parts), max(part.width for part in parts))
    return pl.concat(parts, how="diagonal")


def _increases(totals: pl.DataFrame, firsts: pl.DataFrame) -> pl.DataFrame:
    """What each cumulative point adds. A new start time is a restart; without one, a fall is."""
    time, start, value = pl.col(TIME), pl.col("_start"), pl.col("_value")
    follows = (pl.col("_stream") == pl.col("_stream").shift()).fill_null(False) & start.eq_missing(
        start.shift()
    )
    rises = follows & (value >= value.shift())
    # A total that had been growing before the recording began says nothing of this window.
    is_new = (
        ~follows
        & (start < time)
        & ((start >= pl.col("_source_first") - _RECENT) | (time > pl.col("_metric_first") + SECOND))
    )
    return (
        totals.join(firsts, on=["_source", "_metric"], maintain_order="left")
        .with_columns(
            *(
                pl.when(rises).then(pl.col(name) - pl.col(name).shift()).otherwise(name).alias(name)
                for name in ("_value", "_sum")
            ),
            *(pl.when(rises).then(pl.col(name).shift()).alias(f"{name}_before") for name in _BUCKETS),
            _since=pl.when(follows).then(time.shift()).when(time - start <= _RECENT).then(start),
            _from=pl.when(follows).then(time.shift()).otherwise(start),
            _counts_here=(follows | is_new.fill_null(False)) & ~pl.col("_is_carried"),
        )
        .filter("_counts_here")
    )


def _features(
    points: pl.DataFrame, increases: pl.DataFrame, known: pl.DataFrame, scales: pl.DataFrame, records: Records
) -> Iterator[pl.DataFrame]:
    keys, feature, value = records.keys, pl.col("_feature"), pl.col("_value")
    for kind, combined in (("gauge", value.mean()), ("level", value.sum())):
        streams = points.filter(_kind=kind).group_by(*keys, "_feature", "_stream").agg(value.mean())
        yield streams.group_by(*keys, "_feature").agg(combined)
    yield _rates(increases, known, records).with_columns(feature + ".rate")
    summed = (
        increases.filter(pl.col("_sum").is_not_null())
        .group_by(*keys, "_feature")
        .agg(pl.sum("_sum"), value.sum())
    )
    yield summed.filter(value > 0).with_columns(feature + ".mean", _value=pl.col("_sum") / value)
    yield from quantiles(increases, scales, keys)


def _rates(increases: pl.DataFrame, known: pl.DataFrame, records: Records) -> pl.DataFrame:
    """Per second of the time that the reports cover, summed over the instances."""
    own = [WINDOW, "_source", "_metric"]
    covered = increases.group_by(own).agg(_last=pl.max(TIME), _since=pl.min("_since"), _from=pl.min("_from"))
    # A delta metric is left out of exports while it is idle, which the instance's other metrics show.
    instance = (pl.max("_last") - pl.min("_since")).over(WINDOW, "_source").clip(upper_bound=records.window)
    length = pl.coalesce(
        pl.max_horizontal(pl.col("_last") - pl.col("_since"), instance), pl.col("_last") - pl.col("_from")
    )
    covered = covered.select(
        *own, _seconds=pl.when(length > 0).then(length).otherwise(records.window) / SECOND
    )
    amounts = increases.group_by(*records.keys, "_source", "_metric", "_feature").agg(pl.sum("_value"))
    # While a metric is exported, a set of attributes that it lacks has counted nothing.
    rates = covered.join(known, on=["_source", "_metric"]).join(
        amounts, on=[*records.keys, "_source", "_metric", "_feature"], how="left", nulls_equal=True
    )
    return rates.group_by(*records.keys, "_feature").agg(
        (pl.col("_value").fill_null(0) / pl.col("_seconds")).sum()
    )


def _wide(long: pl.DataFrame, points: pl.DataFrame, records: Records) -> pl.DataFrame:
    rows = points.select(records.keys).unique()
    _enforce_cells(records, rows.height, long["_feature"].n_unique())
    wide = (
        long.pivot("_feature", index=records.keys, values="_value", aggregate_function="mean")
        if long.height
        else rows
    )
    return rows.join(wide, on=records.keys, how="left", nulls_equal=True)


def _enforce_cells(records: Records, rows: int, features: int) -> None:
    where = f"the signal {records.name}"
    limits.enforce(
        where,
        features,
        limits.COLUMNS,
        "features",
        "Sum over a label with --drop-label, or make it a --dimension",
    )
    limits.enforce(where, rows * features, limits.CELLS, "values in its windows", LONGER)
