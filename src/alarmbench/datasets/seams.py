"""Where the records of data sets meet: streams that run from one into the next, and series that overlap."""

from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from alarmbench.datasets.bundle import Bundle
from alarmbench.datasets.tables import features_of, scan
from alarmbench.model.dataset import TIME
from alarmbench.model.time import iso

_SET = "_set"


def _records_of(bundles: Sequence[Bundle], name: str) -> dict[int, pl.LazyFrame]:
    """By the number of each set that has the signal."""
    return {
        number: scan(bundle.folder, signal.records.files[0])
        for number, bundle in enumerate(bundles)
        if (signal := bundle.manifest.signals.get(name))
    }


def _dimensions(bundles: Sequence[Bundle], name: str) -> list[str]:
    signals = (bundle.manifest.signals.get(name) for bundle in bundles)
    return sorted({key for signal in signals if signal for key in signal.dimensions})


def _summary(records: Mapping[int, pl.LazyFrame], keys: Sequence[str], **values: pl.Expr) -> pl.DataFrame:
    time = pl.col(TIME).to_physical()
    parts = (
        rows.with_columns(pl.lit(number, pl.Int64).alias(_SET))
        .group_by(pl.selectors.by_name(_SET, *keys, require_all=False))
        .agg(_first=time.min(), _last=time.max(), **values)
        .collect(engine="streaming")
        for number, rows in records.items()
    )
    return pl.concat(parts, how="diagonal")


def overlaps(bundles: Sequence[Bundle], name: str) -> Iterator[str]:
    """A warning, if two sets hold one series at one time."""
    records = _records_of(bundles, name)
    if len(records) < 2:
        return
    kind, dimensions = bundles[min(records)].manifest.signals[name].kind, _dimensions(bundles, name)
    columns = [
        key for rows in records.values() for key in features_of(rows.collect_schema().names(), dimensions)
    ]
    if kind == "rows" and len(set(columns)) == len(columns):
        return
    keys = ["_all", *dimensions, *["_feature"] * (kind == "metrics")]
    twice = (
        _summary(records, keys)
        .with_columns(_all=True)
        .sort("_first", _SET)
        .with_columns(_until=pl.min_horizontal("_last", pl.col("_last").cum_max().shift().over(keys)))
        .filter(pl.col("_first") < pl.col("_last").cum_max().shift().over(keys))
    )
    if twice.height:
        start, end = twice.select(pl.min("_first"), pl.max("_until")).row(0)
        count = twice.n_unique(["_all", *dimensions])
        yield (
            f"In {name}, {count:,} series {'is' if count == 1 else 'are'} in several data sets at once, "
            f"between {iso(start)} and {iso(end)}. A record that two of them hold counts twice."
        )


def stream_numbers(bundles: Sequence[Bundle], name: str) -> pl.DataFrame:
    """For each set's streams of metric points, their numbers in the merge: _new_stream and _new_source.

    Each set numbered its own from 0. A stream goes on in a later set where that has its start time.
    """
    dimensions, start, value = _dimensions(bundles, name), pl.col("_start"), pl.col("_value")
    streams = _summary(
        _records_of(bundles, name),
        ["_stream", "_source", "_kind", "_feature", *dimensions],
        _head=start.min(),
        _tail=start.max(),
        _head_value=value.min_by(TIME),
        _tail_value=value.max_by(TIME),
    ).with_columns((pl.col("_stream", "_source") * len(bundles) + pl.col(_SET)).name.prefix("_new"))
    alike = [*dimensions, "_feature", "_kind", "_start"]

    def ends(side: str, start: pl.Expr) -> pl.DataFrame:
        """Totals that nothing tells apart are paired by size, which keeps the sum of their increases."""
        return (
            streams.with_columns(_start=start)
            .filter(pl.col("_start").is_not_null())
            .sort(f"{side}_value", "_stream", descending=True)
            .with_columns(_rank=pl.int_range(pl.len()).over(_SET, *alike))
        )

    tails = ends("_tail", pl.when(_kind="delta").then("_last").otherwise("_tail"))
    pairs = (
        ends("_head", pl.col("_head"))
        .join(tails, on=[*alike, "_rank"], suffix="_before", nulls_equal=True)
        .filter(pl.col("_last_before") <= pl.col("_first"), pl.col("_first_before") < pl.col("_first"))
        .sort("_first", -pl.col("_last_before"), "_new_stream", "_new_stream_before")
        .unique("_new_stream", keep="first", maintain_order=True)
        .unique("_new_stream_before", keep="first", maintain_order=True)
    )
    origins: dict[int, tuple[int, int]] = {}
    sources: dict[int, int] = {}
    for stream, source, before, its_source in pairs.select(
        "_new_stream", "_new_source", "_new_stream_before", "_new_source_before"
    ).iter_rows():
        origins[stream] = origins.get(before, (before, its_source))
        sources.setdefault(source, sources.get(its_source, its_source))
    numbers = [
        origins.get(stream, (stream, source))
        for stream, source in streams.select("_new_stream", "_new_source").iter_rows()
    ]
    return streams.select(
        _SET,
        "_stream",
        _new_stream=pl.Series([stream for stream, _ in numbers]),
        _new_source=pl.Series([sources.get(source, source) for _, source in numbers]),
    ).unique([_SET, "_stream"])
