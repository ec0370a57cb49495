"""A table of the user's: wide, with a column for each metric, or long, with a name and a value."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from alarmbench.datasets.importers import labels
from alarmbench.datasets.importers.columns import feature_name, files_in, numbers, one_of, texts, times
from alarmbench.datasets.importers.points import Streams
from alarmbench.datasets.intake import Imported, Intake, Request
from alarmbench.formats import cells
from alarmbench.formats.batches import table_batches
from alarmbench.formats.columns import FREE_TEXT, OUTPUT_ROLES, Roles, candidates, normal
from alarmbench.formats.table import Table
from alarmbench.model.dataset import LABEL, TIME, Description, Layout
from alarmbench.model.errors import refusal
from alarmbench.model.words import listing

_ROLES: Roles = {
    TIME: (*OUTPUT_ROLES["time"], "interval_start"),
    "signal": (),
    LABEL: ("is_anomaly", "anomaly"),
    "metric": ("metric_name", "__name__", "variable", "feature", "kpi", "_field"),
    "value": ("_value", "metric_value"),
}


def read(sources: Sequence[Path], request: Request, intake: Intake) -> Imported:
    chosen = request.reading.columns
    reader = _Reader(request, intake)
    for path in intake.each(
        files_in(sources, r"\.(csv|tsv|jsonl|parquet|pq)(\.gz)?$", "CSV or Parquet file")
    ):
        dimensions = None
        for table in table_batches(
            path,
            lambda names: chosen.get(TIME) in names or bool(candidates(names, TIME, _ROLES)),
            intake.advance,
        ):
            for column in {*chosen.values(), *map(normal, request.dimensions)}.difference(chosen):
                one_of(table, column)
            table = table.with_roles(_ROLES, chosen, "--column")
            if TIME not in table.names:
                raise refusal(
                    str(path),
                    f"no time column among {listing(table.names, 12)}",
                    "Name it with --column time=NAME",
                )
            dimensions = _dimensions(table, request) if dimensions is None else dimensions
            reader.add(table, dimensions)

    events, repeated = [], 0
    for signal, place, time, rows in labels.stored_rows(intake):
        events += labels.runs_of_labels(signal, place, time, rows) if LABEL in rows else []
        repeated += len(time) - rows[TIME].n_unique()
    if repeated:
        intake.warnings.append(
            f"{repeated:,} rows repeat a time of their series. If a column of numbers tells them apart, "
            "add it with --dimension."
        )
    steps = [f"These columns were not read: {listing(sorted(reader.unread), 50)}."] * bool(reader.unread)
    intake.warnings += steps
    return Imported(
        Description(
            preprocessing=tuple(steps + ["Each run of ones in the label column is an event."] * bool(events))
        ),
        labels.labelled(events, []),
    )


def _is_long(table: Table) -> bool:
    return "metric" in table.names and "value" in table.names


def _further(table: Table) -> list[str]:
    return [
        name
        for name in table.names
        if name not in (TIME, "signal", LABEL, *(("metric", "value") if _is_long(table) else ()))
    ]


def _dimensions(table: Table, request: Request) -> list[str]:
    """Columns of text; in a long table, all. One that is mostly numbers is a metric with a slip in it."""
    is_long, named = _is_long(table), set(map(normal, request.dimensions))
    usable = (name for name in _further(table) if name not in FREE_TEXT and not name.startswith("unnamed_"))
    return sorted(named | {name for name in usable if is_long or cells.is_mostly_text(table, name)})


class _Reader:
    def __init__(self, request: Request, intake: Intake) -> None:
        self._request, self._intake, self._streams = request, intake, Streams()
        self._counters = set(map(normal, request.counters))
        self.unread: set[str] = set()

    def add(self, table: Table, dimensions: list[str]) -> None:
        columns = self._streams.columns_for(dimensions)
        keys = pl.DataFrame(
            [
                times(table, TIME, self._request.reading),
                *(texts(table, name).alias(column) for name, column in columns.items()),
            ]
        )
        signals = texts(table, "signal").fill_null(self._request.signal or "metrics").alias("_signal")
        further = [name for name in _further(table) if name not in dimensions]
        is_long = _is_long(table)
        metrics = (
            []
            if is_long
            else [name for name in further if name not in FREE_TEXT and not name.startswith("unnamed_")]
        )
        if is_long:
            rows = keys.with_columns(
                signals, _metric=texts(table, "metric"), _value=numbers(table, {"value": "value"})["value"]
            )
            rows = self._intake.kept(
                table,
                rows,
                {"no metric or no value": pl.col("_metric").is_null() | pl.col("_value").is_null()},
            )
        else:
            names = self._request.selected(
                Path(table.source.path), {name: feature_name(name, columns.values()) for name in metrics}
            )
            rows = self._intake.kept(table, keys.hstack(numbers(table, names)).with_columns(signals), {})
            if LABEL in table.names and not self._counters:
                rows = rows.with_columns(pl.Series(LABEL, cells.flags(table, LABEL)[0]))
        self.unread |= {
            name
            for name in (*further, *{LABEL}.intersection(table.names).difference(rows.columns))
            if name not in metrics and table.column(name).is_not_null().any()
        }
        for (signal,), own in rows.partition_by("_signal", as_dict=True, include_key=False).items():
            if is_long or self._counters:
                self._add_points(str(signal), own, list(columns.values()))
            else:
                self._intake.add(str(signal), Layout(kind="rows", dimensions=self._streams.dimensions), own)

    def _add_points(self, signal: str, rows: pl.DataFrame, dimensions: list[str]) -> None:
        if "_metric" not in rows:
            rows = rows.unpivot(
                index=[TIME, *dimensions], variable_name="_metric", value_name="_value"
            ).drop_nulls("_value")
        records = self._streams.of_rows(
            rows, lambda metric: "cumulative" if normal(metric) in self._counters else "gauge"
        )
        self._intake.add(signal, Layout(kind="metrics", dimensions=self._streams.dimensions), records)
