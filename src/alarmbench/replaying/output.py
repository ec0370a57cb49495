"""The two tables that `score` reads: a row for each window, or one for each alert."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from alarmbench.formats.caveats import caveat_column, replay_column
from alarmbench.formats.columns import inert, label_columns
from alarmbench.model.errors import refusal
from alarmbench.model.source import Caveat, ReplayRecord
from alarmbench.replaying.evaluation import Alerts
from alarmbench.replaying.labels import implied_severity
from alarmbench.replaying.signals import Decisions, Signal

_LARGEST = np.finfo(np.float64).max
_KINDS = (".parquet", ".csv", ".tsv", ".jsonl")
_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"
_INSTANT = pl.Datetime("us", "UTC")

Spelling = Callable[[str], str]


class Notes(NamedTuple):
    """What travels in the file beside some rules' rows."""

    caveats: Sequence[Caveat]
    record: ReplayRecord


def require_writable(path: Path) -> None:
    name = path.name.lower()
    if not name.removesuffix(".gz").endswith(_KINDS) or name.endswith(".parquet.gz"):
        remedy = "End it in .parquet, .csv, .tsv or .jsonl; the last three may add .gz"
        raise refusal("--out", "the extension names no format", remedy)


def write_table(table_of: Callable[[Spelling], pl.LazyFrame], name: str, path: Path) -> None:
    """`name` is the file's final name, whose extension gives the format."""
    plain = name.lower().removesuffix(".gz")
    table = table_of(inert if plain.endswith((".csv", ".tsv")) else str)
    if plain.endswith(".parquet"):
        table.sink_parquet(path, compression_level=1)
        return
    compression: Literal["gzip", "uncompressed"] = "uncompressed" if plain == name.lower() else "gzip"
    table = table.with_columns(pl.selectors.datetime().dt.to_string(_TIME))
    if plain.endswith(".jsonl"):
        # JSON has no infinity, and polars would write it as no decision.
        table = table.with_columns(pl.selectors.float().clip(-_LARGEST, _LARGEST))
        table.sink_ndjson(path, compression=compression, check_extension=False)
    else:
        separator = "\t" if plain.endswith(".tsv") else ","
        table.sink_csv(path, separator=separator, compression=compression, check_extension=False)


def windows_table(
    signals: Sequence[Signal], notes: Mapping[str, Notes], text: Spelling, *, has_signals: bool
) -> pl.LazyFrame:
    """Made one series at a time, so that the labels are never spelled out for all rows at once."""
    everything = [(signal, series) for signal in signals for series in signal.series]
    columns = label_columns({key for _, series in everything for key, _ in series.labels})
    has_scores = any(series.score is not None for _, series in everything)
    has_caveats = any(noted.caveats for noted in notes.values())
    has_records = any(noted.record != ReplayRecord() for noted in notes.values())

    def frame(signal: Signal, series: Decisions) -> pl.DataFrame:
        labels, steps = dict(series.labels), signal.steps
        names = {"signal": signal.name} if has_signals else {}
        names |= {column: labels.get(key, "") for key, column in columns.items()}
        time = pl.Series(steps.start + steps.step * np.arange(steps.count)).cast(_INSTANT)
        score = pl.lit(None, pl.Float64) if series.score is None else pl.Series(series.score).fill_nan(None)
        is_first, (caveats, record) = np.arange(steps.count) == 0, notes[signal.name]
        return pl.select(
            time.alias("time"),
            *(pl.lit(text(value) or None, pl.String).alias(text(column)) for column, value in names.items()),
            *([score.alias("score")] if has_scores else []),
            flag=pl.Series(series.fires.astype(np.int8)).set(
                pl.Series(~(series.has_data | series.fires)), None
            ),
            decided_at=time,
        ).with_columns(
            *([caveat_column(caveats, is_first)] if has_caveats else []),
            *([replay_column(record, is_first)] if has_records else []),
        )

    def frames(*_: object) -> Iterator[pl.DataFrame]:
        return (frame(*pair) for pair in everything)

    return register_io_source(frames, schema=frame(*everything[0]).schema)


def alerts_table(rules: Sequence[Alerts], until: int, notes: Notes, text: Spelling) -> pl.LazyFrame:
    """Each rule's first row carries the notes. With no alert, one row holds nothing else."""
    label_sets: list[dict[str, str]] = []
    pieces = [np.zeros((4, 0), dtype=np.int64)]
    for alerts in rules:
        owners, owner = np.unique(alerts.firing.owner, return_inverse=True)
        start, end = alerts.steps.start + alerts.steps.step * np.array(alerts.firing[1:])
        is_first = np.arange(len(owner)) == 0
        pieces.append(np.array([len(label_sets) + owner, start, np.minimum(end, until), is_first]))
        severity = implied_severity(alerts.plan.rule.labels) if alerts.plan else {}
        label_sets += [severity | dict(alerts.label_sets[number]) for number in owners.tolist()]
    label_set, start, end, is_first = np.concatenate(pieces, axis=1)
    columns = label_columns({"alertname", *(key for labels in label_sets for key in labels if labels[key])})
    cells = {
        text(column): pl.Series([text(labels.get(key, "")) or None for labels in label_sets], dtype=pl.String)
        for key, column in columns.items()
    }
    times = {"start": pl.Series(start).cast(_INSTANT), "end": pl.Series(end).cast(_INSTANT)}
    table = pl.DataFrame(times | {column: values.gather(label_set) for column, values in cells.items()})
    table, carries = (table, is_first == 1) if table.height else (table.clear(1), np.ones(1, dtype=np.bool_))
    caveats = [caveat_column(notes.caveats, carries)] if notes.caveats else []
    return table.with_columns(replay_column(notes.record, carries), *caveats).lazy()
