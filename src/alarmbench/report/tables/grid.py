"""A table of text cells, which every rendering can lay out."""

from dataclasses import dataclass, replace

from alarmbench.model.words import UNDEFINED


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

    def without_empty_columns(self) -> "Grid":
        def is_filled(cell: str | Cell) -> bool:
            return (cell if isinstance(cell, str) else cell.text) not in ("", UNDEFINED)

        kept = [
            number for number in range(len(self.header)) if any(is_filled(row[number]) for row in self.rows)
        ]
        rows = [[row[number] for number in kept] for row in self.rows]
        return replace(self, header=[self.header[number] for number in kept], rows=rows)
