"""One written time taken apart: ISO 8601 and the spellings of spreadsheets and dashboards."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from alarmbench.model.time import HOUR, MINUTE, SECOND

DateOrder = Literal["dmy", "mdy", "ymd"]
DATE_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_ZONE = r"(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hours>\d\d?)(?::?(?P<zone_minutes>[0-5]\d))?)?"
_WRITTEN = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>.+?)"
    r"(?:(?:t|,? (?:at |@ )?)(?P<hour>\d\d?):(?P<minute>[0-5]\d)"
    rf"(?::(?P<second>[0-5]\d|60)(?:[.,](?P<fraction>\d+))?)? ?(?P<half>[ap]m)? ?(?P<zone>{_ZONE}))?"
)
_RESPELLINGS = [  # rarer spellings, and the usual ones that they stand for
    (re.compile(pattern), usual)
    for pattern, usual in {
        r"^(\d{8})t?(\d\d)(\d\d)?(\d\d)?(?!\d)": lambda at: (
            f"{at[1]}t{at[2]}:{at[3] or '00'}:{at[4] or '00'}"
        ),
        r"([ap])\. ?m\.": lambda at: f"{at[1]}m",
        r"( \d\d?)( ?[ap]m)$|(\dt\d\d)$": lambda at: f"{at[1] or at[3]}:00{at[2] or ''}",
        r"(\d \d\d?)\.(\d\d)(?:\.(\d\d))?$": lambda at: f"{at[1]}:{at[2]}:{at[3] or '00'}",
        r"^(.+) (\d\d:\d\d:\d\d(?: utc| gmt)?) (\d{4})$": lambda at: f"{at[1]} {at[3]} {at[2]}",
        r"([+-]\d{4}) [a-z]{3,4}$": lambda at: at[1],
    }.items()
]
_EPOCH_DAY = date(1970, 1, 1).toordinal()


class Written(NamedTuple):
    date: str
    clock: int  # since midnight
    offset: int | None  # None without a zone


def split(text: str) -> Written | None:
    plain = " ".join(unicodedata.normalize("NFKC", text[:100]).lower().split())
    for pattern, usual in _RESPELLINGS:
        plain = pattern.sub(usual, plain)
    match = _WRITTEN.fullmatch(plain)
    if not match:
        return None
    hour = int(match["hour"] or 0)
    if match["half"]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + (12 if match["half"] == "pm" else 0)
    seconds = int(match["minute"] or 0) * 60 + int(match["second"] or 0)
    clock = hour * HOUR + seconds * SECOND + int((match["fraction"] or "").ljust(6, "0")[:6])
    offset = _offset(match) if match["zone"] else None
    return (
        Written(match["date"], clock, offset) if clock <= 24 * HOUR and abs(offset or 0) < 24 * HOUR else None
    )


def fixed_offset(zone: str) -> int | None:
    """
    >>> fixed_offset("+05:30") // MINUTE, fixed_offset("Asia/Kolkata")
    (330, None)
    """
    match = re.fullmatch(_ZONE, zone.lower())
    return _offset(match) if match and zone and abs(_offset(match)) < 24 * HOUR else None


def _offset(match: re.Match[str]) -> int:
    size = int(match["zone_hours"] or 0) * HOUR + int(match["zone_minutes"] or 0) * MINUTE
    return -size if match["sign"] == "-" else size


def likely_orders(dates: list[str]) -> tuple[DateOrder, ...]:
    """A two-digit year may come first in 26-03-01, or where the last number changes like a day."""
    is_daily = len({date[-2:] for date in dates}) > len({date[:2] for date in dates})
    return DATE_ORDERS if is_daily or any("-" in date for date in dates) else DATE_ORDERS[:2]


@lru_cache(maxsize=1 << 16)
def days(text: str, order: DateOrder) -> int | None:
    """Days since the Unix epoch. The order counts only where the spelling leaves it open."""
    if re.fullmatch(r"[0-9]{8}", text):
        return _day(text[:4], text[4:6], text[6:])
    parts = re.split(r"[-/., ]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text).rstrip("."))
    if len(parts) != 3:
        return None
    first, second, third = parts
    if first.isalpha():
        return _day(third, first, second)
    if len(first) == 4:
        return _day(first, second, third)
    if second.isalpha() or order == "dmy":
        return _day(third, second, first)
    if order == "mdy":
        return _day(third, first, second)
    return _day(first, second, third) if len(first) == 2 else None


def _day(year: str, month: str, day: str) -> int | None:
    named = [number for number, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month)]
    try:
        century = {2: 2000 if year < "69" else 1900, 4: 0}[len(year)]
        return date(century + int(year), named[0] if named else int(month), int(day)).toordinal() - _EPOCH_DAY
    except (KeyError, ValueError, OverflowError):
        return None
