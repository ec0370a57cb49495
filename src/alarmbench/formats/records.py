"""JSON Lines, a JSON array or one JSON object: as records, and as a table of text cells."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from alarmbench.formats.columns import normal
from alarmbench.formats.documents import Document, KeyPath, parse_json
from alarmbench.formats.nodes import Node
from alarmbench.formats.table import Table
from alarmbench.model import limits
from alarmbench.model.errors import refusal
from alarmbench.model.source import Source

JSON_LINES = {".jsonl", ".ndjson"}
Records = Iterator[tuple[int, Node]]  # each with its position in the file
_BATCH = 100_000


def json_records(source: Source, text: str) -> tuple[Source, Records]:
    """The source comes back with what its positions count."""
    if re.match(r"\s*\{.*\}[ \t]*\n\s*\{", text):
        return source, line_records(source, text, 1)
    document = Document(source, text, is_json=True)
    root = Node(document.content, document.at)
    if isinstance(root.value, list):
        return replace(source, unit="record"), enumerate(root.elements(), 1)
    return source, iter([(1, root)])


def line_records(source: Source, text: str, first_line: int) -> Records:
    return (
        (number, Node(parse_json(source, line[1], number), partial(_line, source, number)))
        for number, line in enumerate(re.finditer(r"(.*)\n?", text), first_line)
        if line[1].strip()
    )


def _line(source: Source, number: int, _: KeyPath) -> str:
    return source.at(number)


def table_of_records(source: Source, records: Records, only: Collection[str] | None = None) -> Table:
    """`only` holds the keys to read, in their normal spelling."""
    frames, positions = [], []
    while batch := [(number, record.value) for number, record in islice(records, _BATCH)]:
        for number, record in batch:
            if not isinstance(record, dict) or not record:
                raise refusal(
                    source.at(number), "not a JSON object with keys", "Write one object for each row"
                )
        keys = dict.fromkeys(key for _, record in batch for key in record)
        if only is not None:
            keys = {key: None for key in keys if normal(key) in only} or keys
        limits.enforce(source.path, len(keys), limits.COLUMNS, "columns")
        columns = {key: [_cell(record.get(key)) for _, record in batch] for key in keys}
        frames.append(pl.DataFrame(columns, schema=dict.fromkeys(keys, pl.String)))
        positions.append(np.array([number for number, _ in batch]))
    if not frames:
        raise refusal(source.path, "no records, so no columns", "Give an empty list as CSV with a header")
    frame = pl.concat(frames, how="diagonal")
    return Table.of(source, frame.columns, frame.lazy(), frame.height, np.concatenate(positions))


def _cell(value: object) -> str | None:
    if isinstance(value, str):
        return value.strip() or None
    return None if value is None else json.dumps(value, sort_keys=True)
