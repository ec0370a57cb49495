"""Options as users write them, parsed and checked. Errors use the command line's names."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from alarmbench.formats.calendar import DATE_ORDERS, fixed_offset
from alarmbench.formats.columns import normal, normal_value
from alarmbench.formats.durations import parse_duration
from alarmbench.formats.reading import Reading
from alarmbench.formats.times import STRAY_YEARS, TimeRules, parse_times
from alarmbench.metrics.volumes import MAX_BUFFER
from alarmbench.model.errors import refusal
from alarmbench.model.settings import Bound, Rule, ThresholdRule
from alarmbench.model.time import YEAR, to_datetime
from alarmbench.model.truth import Baseline
from alarmbench.model.words import listing, quoted
from alarmbench.scoring.gates import FIGURES

Time = str | float | datetime
Duration = str | float | timedelta
Period = str | tuple[Time, Time]
Columns = Mapping[str, str | Sequence[str]]
Thresholds = str | float | Mapping[str, str | float] | Sequence[str | float]
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_Choice = TypeVar("_Choice")


def choice(option: str, given: object, allowed: tuple[_Choice, ...]) -> _Choice:
    for one in allowed:
        if one == given:
            return one
    raise refusal(
        option,
        f"{quoted(given)} is not allowed",
        f"Use {listing([one for one in allowed if one], last='or')}",
    )


def time_rules(timezone: str | None, date_order: str | None) -> TimeRules:
    if timezone is not None and fixed_offset(timezone) is None:
        try:
            pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(ZoneInfo(timezone).key)
        except (ZoneInfoNotFoundError, ValueError, OSError, pl.exceptions.PolarsError) as error:
            raise refusal(
                "--timezone", f"{quoted(timezone)} is unknown", "Write it like Europe/Berlin or +05:30"
            ) from error
    return TimeRules(timezone or "UTC", choice("--date-order", date_order, (None, *DATE_ORDERS)))


def instant(option: str, given: Time | None, rules: TimeRules) -> int | None:
    return None if given is None else _instant(option, given, rules)


def _instant(option: str, given: Time, rules: TimeRules) -> int:
    (instants,), _ = parse_times([pl.Series([str(given)])], lambda _: option, rules)
    if instants[0] is None:
        raise refusal(option, "the time is empty", "Write it like 2026-03-01T10:00:00Z")
    return int(instants[0])


def span(start: Time | None, end: Time | None, rules: TimeRules) -> tuple[int | None, int | None]:
    if start is None or end is None:
        return instant("--from", start, rules), instant("--to", end, rules)
    return whole_span(start, end, rules)


def whole_span(start: Time, end: Time, rules: TimeRules) -> tuple[int, int]:
    first, last = _instant("--from", start, rules), _instant("--to", end, rules)
    if last <= first:
        raise refusal("--to", "it does not lie after --from", "Correct the times")
    if last - first > STRAY_YEARS * YEAR:
        raise refusal("--from", f"it lies more than {STRAY_YEARS} years before --to", "Correct the times")
    return first, last


def duration(option: str, given: Duration | None) -> int | None:
    if given is None:
        return None
    return parse_duration(
        option, f"{given.total_seconds():f}" if isinstance(given, timedelta) else str(given)
    )


def threshold_rule(given: str | float) -> ThresholdRule:
    text = str(given).strip().lower()
    if text == "best-f1":
        return ThresholdRule("best-f1")
    if re.fullmatch(r"p\d+(\.\d+)?", text) and float(text[1:]) <= 100:
        return ThresholdRule("percentile", float(text[1:]))
    if re.fullmatch(_NUMBER, text) and math.isfinite(float(text)):
        return ThresholdRule("fixed", float(text))
    raise refusal(
        "--threshold",
        f"{quoted(given)} is not a threshold",
        "Give a number, a percentile such as p99, or best-f1",
    )


def threshold_rules(given: Thresholds | None) -> dict[str | None, ThresholdRule]:
    """By signal. The rule under None is for all the others."""
    pairs: list[tuple[str, str | float]]
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = given if isinstance(given, list | tuple) else [] if given is None else [given]
        pairs = [(signal, rule) for signal, _, rule in (str(text).rpartition("=") for text in texts)]
    found = {normal_value(signal) or None: threshold_rule(rule) for signal, rule in pairs}
    if len(found) < len(pairs):
        raise refusal("--threshold", "a signal is given two", "Give one for all, or SIGNAL=RULE for each")
    return found


def prevalences(given: float | Iterable[float]) -> tuple[float, ...]:
    shares = tuple(given) if isinstance(given, Iterable) else (given,)
    for share in shares:
        if not 0 < share < 1:
            raise refusal("--prevalence", f"{share} is not between 0 and 1", "Write 5% as 0.05")
    return shares


def vus_buffer(wanted: bool, buffer: int | None) -> int | None:
    """Naming a buffer asks for the volumes too."""
    if buffer is not None and buffer not in range(MAX_BUFFER + 1):
        raise refusal("--vus-buffer", f"{buffer!r} is not allowed", f"Give 0 to {MAX_BUFFER} windows")
    return 100 if wanted and buffer is None else buffer


def baselines(given: Period | Iterable[Period] | None, rules: TimeRules) -> tuple[Baseline, ...]:
    is_pair = (
        isinstance(given, tuple | list)
        and len(given) == 2
        and not isinstance(given[0], tuple | list)
        and "/" not in str(given[0])
    )
    periods: list[object] = (
        [] if given is None else [given] if isinstance(given, str) or is_pair else list(given)
    )
    return tuple(_baseline(period, rules) for period in periods)


def _baseline(period: object, rules: TimeRules) -> Baseline:
    parts = [str(part) for part in period] if isinstance(period, tuple | list) else str(period).split("/")
    # Dates may hold slashes of their own, the same number on each side.
    halves = ("/".join(parts[: len(parts) // 2]), "/".join(parts[len(parts) // 2 :]))
    if len(parts) % 2 == 0:
        start, end = (instant("--baseline", half, rules) for half in halves)
        if start is not None and end is not None and start < end:
            return Baseline(start=to_datetime(start), end=to_datetime(end))
    raise refusal(
        "--baseline", f"{quoted(period)} is not a period", "Write START/END, with the end after the start"
    )


def rules(given: str | Iterable[str]) -> tuple[Rule, ...]:
    return tuple(map(_rule, [given] if isinstance(given, str) else given))


def _rule(text: str) -> Rule:
    if (plain := text.strip().lower()) in ("better", "not-worse"):
        return "better" if plain == "better" else "not-worse"
    bound = re.fullmatch(rf"(?:(.+)\.)?([\w-]+) *([<>]=?) *({_NUMBER})", text.strip())
    if not bound or normal(bound[2]) not in FIGURES:
        remedy = (
            "Use better, not-worse, or a bound such as 'recall>=0.8' (in quotes) on "
            f"{listing(FIGURES, 20, 'or')}"
        )
        raise refusal("--require", f"{quoted(text)} is not a rule", remedy)
    figure, limit = normal(bound[2]), float(bound[4])
    if figure not in ("false_alarms_per_day", "median_latency_seconds") and not 0 <= limit <= 1:
        raise refusal(
            "--require", f"{figure} lies between 0 and 1, so {quoted(text)} tests nothing", "Write 80% as 0.8"
        )
    return Bound(text.strip(), bound[1], figure, bound[3], limit)


def reading(
    *,
    timezone: str | None,
    date_order: str | None,
    columns: Columns | None = None,
    truth_columns: Mapping[str, str] | None = None,
    dimensions: str | Iterable[str] = (),
    ignore_dimensions: str | Iterable[str] = (),
    mapping: Mapping[str, str] | None = None,
    tags: str | Iterable[str] = (),
    close_at: Time | None = None,
    watched: tuple[int | None, int | None] = (None, None),
) -> Reading:
    times = time_rules(timezone, date_order)
    return Reading(
        times=times,
        columns=_renaming("--column", columns),
        truth_columns={new: old for new, (old,) in _renaming("--truth-column", truth_columns).items()},
        dimensions=_names(dimensions, normal),
        ignored_dimensions=_names(ignore_dimensions, normal),
        close_at=instant("--close-at", close_at, times),
        watched=watched,
        mapping={normal_value(old): normal_value(new) for old, new in (mapping or {}).items()},
        tags=_names(tags, lambda tag: normal_value(tag).casefold()),
    )


def _names(given: str | Iterable[str], spelt: Callable[[str], str]) -> frozenset[str]:
    return frozenset(map(spelt, [given] if isinstance(given, str) else given))


def _renaming(option: str, given: Columns | None) -> dict[str, tuple[str, ...]]:
    renamed = {
        normal(new): tuple(map(normal, old if isinstance(old, list | tuple) else [old]))
        for new, old in (given or {}).items()
    }
    if len(set().union(*renamed.values())) < sum(len(set(olds)) for olds in renamed.values()):
        raise refusal(option, "one column is given two names", "Give each column one")
    return renamed
