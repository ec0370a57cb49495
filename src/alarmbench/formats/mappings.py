"""A table of the ground truth's names, each beside the name that the outputs use."""

from pathlib import Path

from alarmbench.formats import cells
from alarmbench.formats.tables import open_table
from alarmbench.model.errors import refusal
from alarmbench.model.words import quoted

_COLUMNS = ("old", "new")


def read_mapping(path: Path) -> dict[str, str]:
    table = open_table(path, lambda names: {*_COLUMNS} <= {*names}, "the mapping")
    if not {*_COLUMNS} <= {*table.names}:
        raise refusal(str(path), "it lacks the columns old and new", "Head it with the line old,new")
    olds, news = (
        [values[code] for code in codes.tolist()]
        for values, codes in (cells.names(table, name) for name in _COLUMNS)
    )
    mapping: dict[str, str] = {}
    for row, (old, new) in enumerate(zip(olds, news, strict=True)):
        if not old or not new:
            raise refusal(table.at(row), "a name is empty", "Fill it in, or remove the row")
        if mapping.setdefault(old, new) != new:
            raise refusal(table.at(row), f"{quoted(old)} is mapped twice", "Keep one of the rows")
    return mapping
