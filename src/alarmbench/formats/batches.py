"""A table of any length, a batch of rows at a time."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from alarmbench.formats.delimited import find_header, read_rows
from alarmbench.formats.records import line_records, table_of_records
from alarmbench.formats.table import IsHeader, Table
from alarmbench.formats.tables import PARQUET, open_table
from alarmbench.formats.text import Advance, decoded, extension, read_blocks
from alarmbench.model.errors import refusal
from alarmbench.model.source import Source

_CELLS = 4_000_000
_BYTES = 24_000_000  # a wide table costs time for each column of each batch


def table_batches(
    path: Path,
    is_header: IsHeader,
    advance: Advance,
    *,
    keys: Collection[str] | None = None,
    trimmed: Callable[[str], str] = str,
) -> Iterator[Table]:
    """Of JSON records only the `keys` are read, if given. `trimmed` takes a footer off a text's end."""
    if extension(path) in PARQUET:
        yield from _sliced(open_table(path, is_header, ""))
        return
    source, texts = Source(str(path)), _texts(path, advance)
    _, first = next(texts, (1, ""))
    if not first.strip():
        raise refusal(source.path, "the file is empty", "Export it again")
    if re.match(r"\s*\{.*\}[ \t]*$", first, re.MULTILINE):
        for line, text in chain([(1, first)], texts):
            if text.strip():
                yield table_of_records(source, line_records(source, text, line), keys)
    elif re.match(r'\s*(\[\s*[{\]]|\{\s*")', first) or extension(path) in (".xlsx", ".xls", ".ods"):
        yield open_table(path, is_header, "", partial(table_of_records, only=keys))
    else:
        header = find_header(source, first, is_header)
        for line, text in chain([(header.line + 1, first[header.end :])], texts):
            yield read_rows(source, trimmed(text), header, line)


def _texts(path: Path, advance: Advance) -> Iterator[tuple[int, str]]:
    line = 1
    for block in read_blocks(path, advance, size=_BYTES, has_quotes=True):
        yield line, (text := decoded(path, block, line))
        line += text.count("\n")


def _sliced(table: Table) -> Iterator[Table]:
    size = max(_CELLS // len(table.names), 1)
    for first in range(0, table.height, size):
        height = min(size, table.height - first)
        yield replace(
            table, frame=table.frame.slice(first, height), height=height, lines=first + 1 + np.arange(height)
        )
