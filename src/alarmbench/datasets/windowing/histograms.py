"""Quantiles of what a histogram gained within a window."""

from collections.abc import Iterator, Sequence

import polars as pl

_LEVELS = (50, 95, 99)


def quantiles(increases: pl.DataFrame, scales: pl.DataFrame, keys: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Interpolated within a bucket; the outermost buckets end at their one finite bound, or at zero."""
    group = [*keys, "_feature"]
    lower, upper, count = pl.col("_lower"), pl.col("_upper"), pl.col("_count")
    gained = pl.concat([_buckets(increases, group, "", 1), _buckets(increases, group, "_before", -1)])
    counts = (
        _coarsened(gained.join(scales, on="_feature"))
        .group_by(*group, "_lower", "_upper")
        .agg(count.sum())
        .filter(count > 0, lower.is_finite() | upper.is_finite())
    )
    buckets = counts.sort(*group, "_upper", "_lower").with_columns(
        _reached=count.cum_sum().over(group),
        _total=count.sum().over(group),
        _lower=pl.when(lower.is_finite()).then(lower).otherwise(upper.clip(upper_bound=0)),
        _upper=pl.when(upper.is_finite()).then(upper).otherwise(lower),
    )
    # A quantile among these values stops at the last bound, however far beyond it they lie.
    is_beyond = upper.is_infinite() | (lower.is_infinite() & (upper < 0))
    yield (
        counts.join(scales.filter(pl.col("_scale").is_null()), on="_feature")
        .group_by(group)
        .agg(_value=count.filter(is_beyond).sum() / count.sum())
        .with_columns(pl.col("_feature") + ".overflow_share")
    )
    for level in _LEVELS:
        beyond = pl.col("_reached") - pl.col("_total") * level / 100
        holding = buckets.filter(beyond >= 0).unique(group, keep="first")
        yield holding.with_columns(
            pl.col("_feature") + f".p{level}", _value=upper - (upper - lower) * beyond / count
        )


def _buckets(increases: pl.DataFrame, group: list[str], suffix: str, sign: int) -> pl.DataFrame:
    lists = {f"_{name}": pl.col(f"_{name}s{suffix}") for name in ("lower", "upper", "count")}
    filled = increases.filter(lists["_count"].list.len() > 0).select(*group, **lists)
    return filled.explode(list(lists)).with_columns(pl.col("_count") * sign)


def _coarsened(buckets: pl.DataFrame) -> pl.DataFrame:
    """An exponential histogram may lower its scale. Its buckets nest, so all fit into the coarsest."""
    lower, upper, per_doubling = pl.col("_lower"), pl.col("_upper"), 2.0 ** pl.col("_scale").cast(pl.Float64)
    index = ((lower.abs().log(2) + upper.abs().log(2)) / 2 * per_doubling).floor()
    inner, outer = (2.0 ** ((index + step) / per_doubling) for step in (0, 1))
    is_exponential = pl.col("_scale").is_not_null() & lower.is_finite() & upper.is_finite()
    is_above, is_below = is_exponential & (lower > 0), is_exponential & (upper < 0)
    return buckets.with_columns(
        _lower=pl.when(is_above).then(inner).when(is_below).then(-outer).otherwise(lower),
        _upper=pl.when(is_above).then(outer).when(is_below).then(-inner).otherwise(upper),
    )
