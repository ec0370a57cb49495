"""What a replay found, and what it could not do."""

import re
from collections.abc import Iterator
from functools import reduce
from operator import or_

import numpy as np
from pydantic import BaseModel

from alarmbench.model.source import Caveat
from alarmbench.model.time import SECOND, iso
from alarmbench.model.words import listing, percent
from alarmbench.replay.evaluation import Decisions, Plan
from alarmbench.replay.signals import Signal

_NOTABLE_SHARE = 0.02


class RuleSummary(BaseModel):
    name: str
    step_seconds: float
    series: int
    windows: int
    windows_without_data: int | None  # None where the expression cannot show it
    alarms: int
    score: str | None  # what it means


class Replay(BaseModel):
    out: str
    start: str
    end: str
    rules: list[RuleSummary]
    warnings: list[str]


def summarized(signal: Signal) -> RuleSummary:
    series = signal.series
    return RuleSummary(
        name=signal.name,
        step_seconds=signal.steps.step / SECOND,
        series=len(series),
        windows=len(series) * signal.steps.count,
        windows_without_data=sum(int(np.count_nonzero(~one.has_data)) for one in series)
        if signal.shows_no_data
        else None,
        alarms=sum(int(np.count_nonzero(np.diff(one.fires, prepend=False) & one.fires)) for one in series),
        score=signal.score,
    )


def on_rule(plan: Plan, decisions: list[Decisions], records: list[str]) -> Iterator[Caveat]:
    name, seen = plan.rule.name, np.flatnonzero(reduce(or_, (series.has_data for series in decisions)))
    if not len(seen):
        yield Caveat(f"{name} had no data at any step.", "Check the names of its metrics.")
    elif (lacking := 1 - len(seen) / plan.steps.count) > _NOTABLE_SHARE:
        message = (
            f"{name} had no data for {percent(lacking)} of the time, "
            "which will lower its false alarms a day. "
            f"Its data runs from {iso(plan.steps.at(int(seen[0])))} to {iso(plan.steps.at(int(seen[-1])))}."
        )
        yield Caveat(message, "Replay it over the time that has data.")
    if plan.probe is None:
        message = (
            f"{name} is no comparison, so no data counts as quiet, "
            "and only series on which it held are listed."
        )
        yield Caveat(message, "Check that its metrics exist throughout.")
    if used := [
        record
        for record in records
        if re.search(rf"(?<![\w:]){re.escape(record)}(?![\w:])", plan.rule.expression)
    ]:
        message = f"{name} reads {listing(used)} as it was stored; recording rules are not replayed."
        yield Caveat(message, "Write the recording's expression into the rule.", "unfaithful")
    if plan.unexpanded_labels:
        message = f"{name}: the templates in its labels {listing(plan.unexpanded_labels)} were not applied."
        yield Caveat(message, "Move those templates to annotations.", "unfaithful")
    if plan.rule.limit:
        message = f"{name}: its group's limit of {plan.rule.limit:,} alerts was not applied."
        yield Caveat(message, "Replay it without the limit.", "unfaithful")
