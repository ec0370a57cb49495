"""Decisions as a table of windows, which `score` reads."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from alarmbench.formats.caveats import caveat_column
from alarmbench.formats.columns import inert, label_columns
from alarmbench.model.errors import refusal
from alarmbench.model.source import Caveat
from alarmbench.replay.evaluation import Decisions
from alarmbench.replay.signals import Signal

_LARGEST = np.finfo(np.float64).max
_KINDS = (".parquet", ".csv", ".tsv", ".jsonl")
_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"


def require_writable(path: Path) -> None:
    if not path.name.lower().removesuffix(".gz").endswith(_KINDS) or path.name.lower().endswith(
        ".parquet.gz"
    ):
        raise refusal(
            "--out",
            "the extension names no format",
            "End it in .parquet, .csv, .tsv or .jsonl; the last three may add .gz",
        )


def write_windows(
    signals: Sequence[Signal], caveats: Mapping[str, Sequence[Caveat]], name: str, path: Path
) -> None:
    """`name` is the file's final name, whose extension gives the format."""
    plain = name.lower().removesuffix(".gz")
    table = _table(signals, caveats, inert if plain.endswith((".csv", ".tsv")) else str)
    if plain.endswith(".parquet"):
        table.sink_parquet(path)
        return
    compression: Literal["gzip", "uncompressed"] = "uncompressed" if plain == name.lower() else "gzip"
    table = table.with_columns(pl.col("time", "decided_at").dt.to_string(_TIME))
    if plain.endswith(".jsonl"):
        # JSON has no infinity, and polars would write it as no decision.
        table = table.with_columns(pl.selectors.float().clip(-_LARGEST, _LARGEST))
        table.sink_ndjson(path, compression=compression, check_extension=False)
    else:
        separator = "\t" if plain.endswith(".tsv") else ","
        table.sink_csv(path, separator=separator, compression=compression, check_extension=False)


def _table(
    signals: Sequence[Signal], caveats: Mapping[str, Sequence[Caveat]], text: Callable[[str], str]
) -> pl.LazyFrame:
    """Made one series at a time, so that the labels are never spelled out for all rows at once."""
    everything = [(signal, one) for signal in signals for one in signal.series]
    columns = label_columns({key for _, one in everything for key, _ in one.labels})
    has_signals = len(signals) > 1
    has_scores = any(one.score is not None for _, one in everything)

    def frame(signal: Signal, one: Decisions) -> pl.DataFrame:
        labels = dict(one.labels)
        names = {"signal": signal.name} if has_signals else {}
        names |= {column: labels.get(key, "") for key, column in columns.items()}
        time = pl.Series(signal.steps.start + signal.steps.step * np.arange(signal.steps.count)).cast(
            pl.Datetime("us", "UTC")
        )
        score = pl.lit(None, pl.Float64) if one.score is None else pl.Series(one.score).fill_nan(None)
        doubts = (
            [caveat_column(caveats[signal.name], np.arange(len(time)) == 0)] if any(caveats.values()) else []
        )
        return pl.select(
            time.alias("time"),
            *(pl.lit(text(value) or None, pl.String).alias(text(column)) for column, value in names.items()),
            *([score.alias("score")] if has_scores else []),
            flag=pl.Series(one.fires.astype(np.int8)).set(pl.Series(~(one.has_data | one.fires)), None),
            decided_at=time,
        ).with_columns(doubts)

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        return (frame(signal, one) for signal, one in everything)

    return register_io_source(frames, schema=frame(*everything[0]).schema)
