"""Prometheus range queries: saved results, or a live server."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from alarmbench.datasets.importers.columns import files_in
from alarmbench.datasets.importers.points import Streams
from alarmbench.datasets.intake import Imported, Intake, Request
from alarmbench.formats.prometheus.results import Samples, read_matrix
from alarmbench.formats.prometheus.server import Server, Steps
from alarmbench.formats.records import json_records
from alarmbench.formats.text import read_text
from alarmbench.model import limits
from alarmbench.model.dataset import TIME, Description, Layout
from alarmbench.model.errors import refusal
from alarmbench.model.source import Source
from alarmbench.model.time import MILLISECOND, MINUTE, SECOND
from alarmbench.model.words import duration

_COUNTER = re.compile(r"_(total|count|sum|bucket)$")
_PARTS = ("le", "quantile")  # they name parts of one metric, not places
_STEPS = (
    "Metrics that end in _total, _count, _sum or _bucket, or that --counter named, are counters, "
    "and a fall is a restart. Times are those of the query's steps.",
)

Answer = tuple[
    Path | str, str, list[Samples]
]  # its source, the name of series that have none, and the series


def read(sources: Sequence[Path], request: Request, intake: Intake) -> Imported:
    if request.queries:
        raise refusal("--query", "saved results cannot be queried", "Give the server's address as the source")
    files = files_in(sources, r"\.(json|jsonl)(\.gz)?$", "saved query result")
    _add((answer for path in intake.each(files) for answer in _saved(path)), request, intake)
    return Imported(Description(preprocessing=_STEPS))


def _saved(path: Path) -> Iterator[Answer]:
    _, bodies = json_records(Source(str(path)), read_text(path, limits.TABLE_BYTES))
    return ((path, path.name.partition(".")[0], read_matrix(body)) for _, body in bodies)


def read_server(url: str, request: Request, intake: Intake) -> Imported:
    start, end = request.reading.watched
    if start is None or end is None or not request.queries:
        raise refusal("the server", "it needs to be told what to fetch", "Set --query, --from and --to")
    step = max((request.step or 15 * SECOND) // MILLISECOND, 1) * MILLISECOND
    steps = Steps(start - start % MILLISECOND, step, -((start - end) // step))
    limits.enforce("--step", steps.count, limits.WINDOWS, "steps", "Set a longer one")

    def answers() -> Iterator[Answer]:
        for name, query in request.queries.items():
            for covered, answer in server.chunks(f"--query {name}", query, steps):
                yield f"query {name}", name, answer
                intake.progress(covered / steps.count / len(request.queries))

    with closing(Server(url, 2 * MINUTE)) as server:
        _add(answers(), request, intake)
    intake.warnings += [f"Prometheus warned: {line}" for line in server.warnings]
    asked = (
        f"Prometheus was asked for {query}, every {duration(step / SECOND)}."
        for query in request.queries.values()
    )
    return Imported(Description(collection=tuple(asked), preprocessing=_STEPS))


def _add(answers: Iterator[Answer], request: Request, intake: Intake) -> None:
    """Without --dimension, every label is one."""
    streams, signal = Streams(), request.signal or "metrics"
    for source, fallback, answer in answers:
        names = {name for one in answer for name in one.labels} - {
            "__name__",
            *_PARTS,
            *request.dropped_labels,
        }
        columns = streams.columns_for(request.dimensions or sorted(names))
        parts = []
        for one in answer:
            metric = one.labels.get("__name__", fallback)
            place = {column: one.labels.get(name) for name, column in columns.items()}
            rest = {
                name: value
                for name, value in one.labels.items()
                if name not in columns and name not in ("__name__", *request.dropped_labels)
            }
            is_counter = metric in request.counters or bool(
                "__name__" in one.labels and _COUNTER.search(metric)
            )
            stream = streams.add((metric, *sorted(one.labels.items())), metric, place, rest)
            parts.append(
                pl.DataFrame(
                    {
                        "_stream": stream,
                        "_kind": "cumulative" if is_counter else "gauge",
                        TIME: one.time,
                        "_value": one.value,
                    }
                )
            )
        values = np.concatenate([np.zeros(0), *(one.value for one in answer)])
        intake.count(source, len(values), {"no finite value": int(np.count_nonzero(~np.isfinite(values)))})
        if len(values):
            records = streams.records(pl.concat(parts).filter(pl.col("_value").is_finite()))
            intake.add(signal, Layout(kind="metrics", dimensions=streams.dimensions), records)
