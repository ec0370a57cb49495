"""Durations such as 30s, 5m or 1h30m."""

import re

from alarmbench.model.errors import refusal
from alarmbench.model.time import DAY, HOUR, MILLISECOND, MINUTE, SECOND, YEAR
from alarmbench.model.words import quoted

_UNITS = {
    "ms": MILLISECOND,
    **dict.fromkeys(("s", "S", "sec", "second", "seconds"), SECOND),
    **dict.fromkeys(("m", "min", "minute", "minutes"), MINUTE),  # M could be months
    **dict.fromkeys(("h", "H", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "D", "day", "days"), DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * DAY),
}
_PART = r"(\d+(?:\.\d+)?) ?([a-zA-Z]+) ?"


def parse_duration(where: str, text: str, *, allows_zero: bool = False) -> int:
    """A bare number is seconds.

    >>> parse_duration("--within", "1h30m") // SECOND
    5400
    """
    spelled = re.sub(r"^([\d.]+)$", r"\1s", text.strip())
    parts = re.findall(_PART, spelled)
    if re.fullmatch(f"(?:{_PART})+", spelled) and all(unit in _UNITS for _, unit in parts):
        total = sum(float(number) * _UNITS[unit] for number, unit in parts)
        if (0 if allows_zero else 1) <= total <= 100 * YEAR:
            return round(total)
    raise refusal(where, f"{quoted(text)} is not a positive duration", "Write it like 30s, 5m or 2h")
