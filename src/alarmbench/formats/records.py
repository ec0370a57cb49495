"""JSON Lines, or one JSON array of objects, as a table of text cells."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from alarmbench.formats.documents import parse_json
from alarmbench.formats.table import Table
from alarmbench.model import limits
from alarmbench.model.errors import refusal
from alarmbench.model.source import Source

_BATCH = 100_000


def read_records(source: Source, text: str) -> Table:
    numbered: Iterator[tuple[int, Any]]
    if re.match(r"\s*\[", text):
        numbered = enumerate(parse_json(source, text), 1)
        source = replace(source, unit="record")
    else:
        lines = enumerate(re.finditer(r"(.*)\n?", text), 1)
        numbered = (
            (number, parse_json(source, line[1], number)) for number, line in lines if line[1].strip()
        )

    frames, positions = [], []
    while batch := list(islice(numbered, _BATCH)):
        for number, record in batch:
            if not isinstance(record, dict) or not record:
                raise refusal(
                    source.at(number), "not a JSON object with keys", "Write one object for each row"
                )
        keys = dict.fromkeys(key for _, record in batch for key in record)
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
