"""Rules of one name are one signal: a warning and its critical tier watch the same series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alarmbench.formats.prometheus.server import Steps
from alarmbench.replay.evaluation import Decisions, Labels, Plan

Replayed = Sequence[tuple[Plan, list[Decisions]]]


@dataclass(frozen=True)
class Signal:
    name: str
    steps: Steps
    series: list[Decisions]
    score: str | None  # what it means
    shows_no_data: bool


def signal_of(name: str, replayed: Replayed) -> Signal:
    """A series fires when any of the rules does. Scores of different quantities are dropped."""
    plans = [plan for plan, _ in replayed]
    settings = [plan.rule.labels | {"alertname": plan.rule.name} for plan in plans]
    own = {key for labels in settings for key in labels}
    differing = {key for key in own if len({labels.get(key) for labels in settings}) > 1}
    queries = {plan.probe and plan.probe.score and "".join(plan.probe.query.split()) for plan in plans}
    score = plans[0].probe.score if plans[0].probe and len(queries) == 1 else None

    merged: dict[Labels, Decisions] = {}
    for one in (one for _, decisions in replayed for one in decisions):
        # Where the expression leaves no label, the rule's own may be what names the place.
        dropped = differing if dict(one.labels).keys() - own else differing & {"alertname", "severity"}
        labels = tuple(pair for pair in one.labels if pair[0] not in dropped)
        other = merged.get(labels)
        fires, has_data = (
            (one.fires | other.fires, one.has_data | other.has_data) if other else (one.fires, one.has_data)
        )
        values = (
            one.score
            if other is None or one.score is None or other.score is None
            else np.fmax(one.score, other.score)
        )
        merged[labels] = Decisions(labels, fires, has_data, values if score else None)
    return Signal(
        name,
        plans[0].steps,
        [merged[labels] for labels in sorted(merged)],
        score,
        all(plan.probe for plan in plans),
    )
