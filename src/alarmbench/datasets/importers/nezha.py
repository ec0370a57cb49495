"""Nezha: rca_data/DATE/ and construct_data/DATE/, each with metric/, log/ and trace/."""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import polars as pl

from alarmbench.datasets.importers import labels, services
from alarmbench.datasets.importers.columns import (
    feature_name,
    files_named,
    filled_times,
    numbers,
    one_of,
    texts,
    times,
)
from alarmbench.datasets.intake import Imported, Intake, Request
from alarmbench.formats.documents import Document
from alarmbench.formats.nodes import Node, Times
from alarmbench.formats.table import Table
from alarmbench.model.dataset import TIME, Description, Layout
from alarmbench.model.time import DAY, MINUTE, SECOND, to_micros
from alarmbench.model.truth import Event, Symptom
from alarmbench.model.words import duration

_FAULT = 3 * MINUTE
_POD_SUFFIX = r"-[a-z0-9]{6,10}-[a-z0-9]{5}$"
_BASELINE = (
    "The baseline runs from the first record until a minute before the first fault, for at most a day."
)
_NO_TIME = "-6795364578871345152"  # Go's zero time; such rows have their time in another column
_SERVICE = ("service",)


def read(sources: Sequence[Path], request: Request, intake: Intake) -> Imported:
    length = request.fault_duration or _FAULT
    events = [
        one
        for path in files_named(sources, r"fault_list\.json$", "DATE-fault_list.json")
        for one in _events(path, length, request, intake)
    ]
    files = files_named(sources, r"/(metric|log|trace)/[^/]+\.csv(\.gz)?$", "metric/, log/ or trace/ folder")
    calls: dict[str, set[str]] = {}
    seen: dict[str, pl.Series] = {}
    for folder, paths in groupby(intake.each(files), key=lambda path: path.parent):
        spans = []
        for path in paths:
            for table in intake.tables(path, ["podname", "servicename", "timestamp"]):
                if folder.name == "metric":
                    _add_metrics(table, request, intake, seen)
                elif folder.name == "log":
                    _add_logs(table, request, intake, seen)
                else:
                    spans.append(_spans(table, request, intake, seen))
        if spans:  # together, as a parent may lie in the next minute's file
            intake.add(
                "traces",
                Layout(kind="spans", dimensions=_SERVICE),
                services.span_records(pl.concat(spans), _SERVICE, calls),
            )

    starts = sorted({to_micros(signal.start) for signal in intake.signals().values()})
    onset = min((to_micros(one.start) for one in events), default=0)
    names = {place["service"] for _, place, _, _ in labels.stored_rows(intake) if place}
    description = Description(
        name="Nezha",
        licence="MIT",
        collected_by="IntelligentDDS",
        components=services.components(names, calls),
        collection=(
            "Pod metrics once a minute. Logs and traces only for a fault-free minute, "
            "and for about three minutes around each injected fault.",
        ),
        preprocessing=(
            "Pods are named by their service. Repeated rows are dropped.",
            services.LOG_METHOD,
            services.SPAN_METHOD,
        ),
    )
    assumptions = (
        f"No end time is given, so each fault lasts {duration(length / SECOND)}.",
        "No symptom is given, so each fault is labelled on its own service, in every signal.",
    )
    baseline = labels.period(max(starts[0], onset - DAY), onset - MINUTE) if starts else []
    return Imported(description, labels.labelled(events, baseline, "injection"), assumptions, _BASELINE)


def _events(path: Path, length: int, request: Request, intake: Intake) -> list[Event]:
    document = Document.of(path)
    faults = [
        fault for hour in Node(document.content, document.at).fields().values() for fault in hour.elements()
    ]
    instants = Times((fault["inject_timestamp"] for fault in faults), request.reading.times)
    intake.count(path, len(faults))
    events = []
    for fault in faults:
        start, pod = instants[fault["inject_timestamp"]], fault["inject_pod"].required()
        symptom = Symptom(dimensions={"service": re.sub(_POD_SUFFIX, "", pod)})
        events.append(
            labels.event(start, start + length, symptom, fault=fault["inject_type"].required(), target=pod)
        )
    return events


def _service(table: Table) -> pl.Series:
    return texts(table, one_of(table, "podname", "servicename")).str.replace(_POD_SUFFIX, "").alias("service")


def _fresh(table: Table, records: pl.DataFrame, intake: Intake, seen: dict[str, pl.Series]) -> pl.DataFrame:
    """Rows recur within a file, in the next minute's, and in both of the two top folders."""
    path = Path(table.source.path)
    hashes, key = (
        table.frame.collect().hash_rows(),
        path.name if path.parent.name == "metric" else path.parent.name,
    )
    earlier = seen.get(key, hashes.clear())
    seen[key] = pl.concat([earlier, hashes]).tail(1_000_000)
    return intake.kept(
        table, records, {"repeated": pl.lit(~hashes.is_first_distinct() | hashes.is_in(earlier.implode()))}
    )


def _add_metrics(table: Table, request: Request, intake: Intake, seen: dict[str, pl.Series]) -> None:
    if not {"podname", "servicename"}.intersection(table.names):
        intake.count(Path(table.source.path), table.height, {"names no pod or service": table.height})
        return
    names = {
        name: feature_name(name, _SERVICE)
        for name in table.names
        if name not in ("time", "timestamp", "podname", "servicename")
    }
    rows = pl.DataFrame([times(table, "timestamp", request.reading), _service(table)]).hstack(
        numbers(table, names)
    )
    intake.add("metrics", Layout(kind="rows", dimensions=_SERVICE), _fresh(table, rows, intake, seen))


def _add_logs(table: Table, request: Request, intake: Intake, seen: dict[str, pl.Series]) -> None:
    nanos = table.column(one_of(table, "timeunixnano"))
    written = table.column(one_of(table, "timestamp")).zip_with(nanos.eq_missing(_NO_TIME), nanos)
    time = filled_times(table, written, request.reading)
    counts = services.severity_counts(pl.lit(None, pl.String), pl.lit(table.column(one_of(table, "log"))))
    rows = pl.select(time, _service(table), *counts)
    intake.add("logs", Layout(kind="counts", dimensions=_SERVICE), _fresh(table, rows, intake, seen))


def _spans(table: Table, request: Request, intake: Intake, seen: dict[str, pl.Series]) -> pl.DataFrame:
    start, end = (times(table, name, request.reading) for name in ("starttimeunixnano", "endtimeunixnano"))
    ids = {
        name: table.column(one_of(table, f"{name}id")).replace("root", None)
        for name in ("trace", "span", "parent")
    }
    spans = pl.DataFrame(
        {TIME: end, "service": _service(table), **ids, "duration": end - start}
    ).with_columns(failed=pl.lit(None, pl.Boolean))
    return _fresh(table, spans, intake, seen)
