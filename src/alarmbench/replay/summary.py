"""What a replay found, and what it could not do."""

from collections.abc import Iterator

import numpy as np
from pydantic import BaseModel

from alarmbench.model.time import SECOND
from alarmbench.model.words import listing
from alarmbench.replay.evaluation import Decisions, Plan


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


def summarized(plan: Plan, decisions: list[Decisions]) -> RuleSummary:
    return RuleSummary(
        name=plan.rule.name,
        step_seconds=plan.steps.step / SECOND,
        series=len(decisions),
        windows=len(decisions) * plan.steps.count,
        windows_without_data=sum(int(np.count_nonzero(~one.has_data)) for one in decisions)
        if plan.probe
        else None,
        alarms=sum(int(np.count_nonzero(np.diff(one.fires, prepend=False) & one.fires)) for one in decisions),
        score=plan.probe and plan.probe.score,
    )


def warnings_on(plan: Plan, summary: RuleSummary, records: list[str]) -> Iterator[str]:
    name = plan.rule.name
    if summary.windows_without_data == summary.windows:
        yield f"{name} had no data at any step."
    if plan.probe is None:
        yield (
            f"{name} is no comparison, so no data counts as quiet, "
            "and only series on which it held are listed."
        )
    if used := [record for record in records if record in plan.rule.expression]:
        yield f"{name} reads {listing(used)} as it was stored; recording rules are not replayed."
    if plan.unexpanded_labels:
        yield f"{name}: the templates in its labels {listing(plan.unexpanded_labels)} were not applied."
    if plan.rule.limit:
        yield f"{name}: its group's limit of {plan.rule.limit:,} alerts was not applied."
