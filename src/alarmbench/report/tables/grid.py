"""A table of text cells, which every rendering can lay out."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # an interval, or a caveat, in smaller type
    shade: float | None = None  # from 0 to 1, in a heat map


Rows = list[list[str | Cell]]


@dataclass(frozen=True)
class Grid:
    title: str
    note: str
    header: list[str]
    rows: Rows
