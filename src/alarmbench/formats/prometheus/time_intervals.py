"""Alertmanager's named times, such as nights and weekends."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from alarmbench.formats.nodes import Node
from alarmbench.model.words import quoted

_NAMES = {
    "weekdays": "sunday monday tuesday wednesday thursday friday saturday",
    "months": "january february march april may june july august september october november december",
    "days_of_month": "",
    "years": "",
}


@dataclass(frozen=True)
class TimeInterval:
    zone: str
    ranges: Mapping[str, list[tuple[int, int]]]  # by unit; both ends are included

    def holds(self, instant: pl.Expr) -> pl.Expr:
        """Some range of each unit must hold. Negative days count from the month's end."""
        local = instant.dt.convert_time_zone(self.zone).dt
        values = {
            "times": local.hour().cast(pl.Int32) * 60 + local.minute(),
            "weekdays": local.weekday() % 7 + 1,
            "days_of_month": local.day(),
            "months": local.month(),
            "years": local.year(),
        }
        holding = instant.is_not_null()
        for unit, ranges in self.ranges.items():
            edges = [
                [edge if edge >= 0 else local.days_in_month() + edge + 1 for edge in pair] for pair in ranges
            ]
            holding &= pl.any_horizontal(
                pl.lit(value=False), *(values[unit].is_between(low, high) for low, high in edges)
            )
        return holding


def read_time_intervals(config: Node) -> dict[str, tuple[TimeInterval, ...]]:
    return {
        named["name"].required(): tuple(map(_interval, named["time_intervals"].elements()))
        for key in ("mute_time_intervals", "time_intervals")
        for named in config[key].elements()
    }


def _interval(node: Node) -> TimeInterval:
    node.require_known(("times", "location", *_NAMES))
    zone = node["location"].text() or "UTC"
    try:
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(zone)
    except pl.exceptions.PolarsError as error:
        cause = f"{quoted(zone)} is not a time zone that is known here"
        raise node["location"].refusal(cause, "Name one such as Europe/Berlin") from error
    ranges = {
        unit: [
            _minutes(text) if unit == "times" else _range(text, _NAMES[unit].split())
            for text in given.elements()
        ]
        for unit, given in node.fields().items()
        if unit != "location" and given.value is not None
    }
    return TimeInterval(zone, ranges)


def _minutes(node: Node) -> tuple[int, int]:
    clocks = [
        re.fullmatch(r"([0-2]\d):([0-5]\d)", node[key].required()) for key in ("start_time", "end_time")
    ]
    minutes = [int(clock[1]) * 60 + int(clock[2]) for clock in clocks if clock]
    if len(minutes) < 2 or not minutes[0] < minutes[1] <= 24 * 60:
        remedy = "Write them like 09:00 and 24:00, and split a range that crosses midnight"
        raise node.refusal("start_time and end_time are not two times of one day, in order", remedy)
    return minutes[0], minutes[1] - 1


def _range(node: Node, names: list[str]) -> tuple[int, int]:
    """Names count from 1."""
    words = node.required().casefold().split(":")
    with suppress(ValueError):
        edges = [names.index(word) + 1 if word in names else int(word) for word in words]
        if len(edges) <= 2 and all(edges) and (edges[0] <= edges[-1] or edges[-1] < 0 < edges[0]):
            return edges[0], edges[-1]
    raise node.refusal(
        f"{quoted(node.required())} is not a rising range", "Write it like monday:friday or 1:5"
    )
