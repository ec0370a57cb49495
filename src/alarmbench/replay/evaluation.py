"""One rule's decisions on each of its series."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from alarmbench.formats.prometheus.rules import AlertRule
from alarmbench.formats.prometheus.server import Server, Steps
from alarmbench.model import limits
from alarmbench.model.arrays import Bools, Floats, Ints
from alarmbench.model.errors import refusal
from alarmbench.model.time import iso
from alarmbench.model.words import assignments
from alarmbench.replay.expressions import Probe
from alarmbench.replay.firing import firing, steps_in

Labels = tuple[tuple[str, str], ...]
_LABEL_TEMPLATE = re.compile(r"\{\{\s*(?:\$labels|\.Labels)\.(\w+)\s*\}\}")


@dataclass(frozen=True)
class Plan:
    rule: AlertRule
    probe: Probe | None
    steps: Steps

    @property
    def hold(self) -> int:
        return steps_in(self.rule.hold, self.steps.step)

    @property
    def keep_firing(self) -> int:
        return steps_in(self.rule.keep_firing, self.steps.step)

    @property
    def warm_up(self) -> int:
        """Steps before the first, so that an alert that was under way then is not lost."""
        return self.hold + self.keep_firing + 1

    @property
    def queried_steps(self) -> int:
        return self.warm_up + self.steps.count * (2 if self.probe else 1)

    @property
    def unexpanded_labels(self) -> list[str]:
        return [key for key, value in self.rule.labels.items() if "{{" in _LABEL_TEMPLATE.sub("", value)]


@dataclass(frozen=True)
class Decisions:
    labels: Labels
    fires: Bools
    has_data: Bools
    score: Floats | None


Points = Iterator[tuple[Labels, Ints, Floats]]  # an alert's labels, some step numbers and their values


def evaluate_rule(plan: Plan, server: Server, room: int, advance: Callable[[int], None]) -> list[Decisions]:
    """`room` is how many windows are left under the limit."""
    count = plan.steps.count
    seen: set[Labels] = set()

    def points(query: str, lead: int) -> Points:
        steps = Steps(plan.steps.at(-lead) - plan.rule.query_offset, plan.steps.step, lead + count)
        for covered, answer in server.chunks(plan.rule.where, query, steps):
            for samples in answer:
                seen.add(labels := _alert_labels(samples.labels, plan))
                _enforce_size(plan, len(seen), room)
                yield labels, (samples.time - steps.start) // steps.step, samples.value
            advance(covered)

    holds = _holds(plan, points(plan.rule.expression, plan.warm_up))
    values: dict[Labels, Floats] = defaultdict(lambda: np.full(count, np.nan))
    for labels, numbers, more in points(plan.probe.query, 0) if plan.probe else ():
        values[labels][numbers] = np.fmax(values[labels][numbers], more + 0.0)  # -0.0 becomes 0.0

    def decisions(labels: Labels) -> Decisions:
        fires = firing(holds[labels], plan.hold, plan.keep_firing)[plan.warm_up :]
        if plan.probe is None:
            return Decisions(labels, fires, np.ones_like(fires), None)
        has_data = ~np.isnan(values[labels]) | holds[labels][plan.warm_up :]
        return Decisions(labels, fires, has_data, values[labels] if plan.probe.score else None)

    # A series that ended during the warm-up must not set two versions of a rule apart.
    current = values.keys() | {labels for labels, held in holds.items() if held[plan.warm_up :].any()}
    return list(map(decisions, sorted(current) or [_alert_labels({}, plan)]))


def _holds(plan: Plan, points: Points) -> dict[Labels, Bools]:
    holds: dict[Labels, Bools] = defaultdict(
        lambda: np.zeros(plan.warm_up + plan.steps.count, dtype=np.bool_)
    )
    for labels, numbers, _ in points:
        if len(repeated := numbers[holds[labels][numbers]]):
            moment = iso(plan.steps.at(int(repeated[0]) - plan.warm_up))
            cause = (
                f"at {moment} two series have the labels {assignments(labels)}, so Prometheus would fail it"
            )
            raise refusal(plan.rule.where, cause, "Keep a label that tells them apart")
        holds[labels][numbers] = True
    return holds


def _enforce_size(plan: Plan, series: int, room: int) -> None:
    remedy = "Shorten the range, set a longer --step, choose rules with --rule, or aggregate the expression"
    windows = limits.WINDOWS - room + series * (plan.steps.count + plan.warm_up)
    limits.enforce(plan.rule.where, windows, limits.WINDOWS, "windows", remedy)
    limits.enforce(plan.rule.where, series, limits.SERIES, "series", remedy)


def _alert_labels(own: dict[str, str], plan: Plan) -> Labels:
    """The series' labels under the rule's, which is what tells one alert from another."""
    left_out = plan.unexpanded_labels
    added = {
        key: _LABEL_TEMPLATE.sub(lambda match: own.get(match[1], ""), value)
        for key, value in plan.rule.labels.items()
        if key not in left_out
    }
    labels = own | added | {"__name__": "", "alertname": plan.rule.name}
    return tuple(sorted((key, value) for key, value in labels.items() if value))
