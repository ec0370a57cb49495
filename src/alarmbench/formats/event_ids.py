"""Ids in a table of incidents that cannot mean one event: placeholders, and ids that were used twice."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from alarmbench.model.source import Caveat
from alarmbench.model.words import listing, plural, quoted

_PLACEHOLDER = re.compile(
    r"\W+|xx+|n/?\.?a\.?|#n/a|nan|null|none|tb[acd]|todo|unknown|pending|no ?(id|ticket)", re.IGNORECASE
)
_FAR_APART = timedelta(hours=1)


def settle_ids(rows: list[dict[str, Any]]) -> Iterator[Caveat]:
    """Change the rows' ids so that only those of one event share one, and say what was changed."""
    by_id: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        if "id" in row:
            by_id.setdefault(row["id"], []).append(row)
    if placeholders := [name for name in by_id if _PLACEHOLDER.fullmatch(name)]:
        unnamed = [row for name in placeholders for row in by_id.pop(name)]
        for row in unnamed:
            del row["id"]
        message = (
            f"The id {listing(list(map(quoted, placeholders)), last='or')} of {plural(len(unnamed), 'row')} "
            "is a placeholder, so each such row is an event of its own."
        )
        yield Caveat(message, "Give those rows ids, or leave the cells empty.")
    taken = set(by_id)
    if reused := [name for name, sharing in by_id.items() if _split(name, sharing, taken)]:
        message = (
            f"Rows that lie hours or more apart share the id {listing(list(map(quoted, reused)))}. "
            f"They count as separate events, the later ones named like '{reused[0]} (2)'."
        )
        yield Caveat(message, "Give each incident an id of its own.")


def _split(name: str, rows: list[dict[str, Any]], taken: set[str]) -> bool:
    """Number the ids of rows that start long after all earlier ones ended. Tell whether any did."""
    current, number, until = name, 1, None
    # A row without an end lasts as long as any other.
    last_end = max((row["end"] for row in rows if "end" in row), default=None)
    for row in sorted((row for row in rows if "start" in row), key=lambda row: row["start"]):
        if until and row["start"] - until > _FAR_APART:
            while current in taken:
                number += 1
                current = f"{name} ({number})"
            taken.add(current)
        row["id"] = current
        until = max(until or row["start"], row.get("end", last_end or row["start"]))
    return current != name
