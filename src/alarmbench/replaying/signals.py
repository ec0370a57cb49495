"""Alerts as a decision at every step of every series. Rules of one name are one signal."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from alarmbench.formats.prometheus.answers import Steps
from alarmbench.formats.prometheus.server import RefusedQueryError, Server
from alarmbench.model import limits
from alarmbench.model.arrays import Bools, Floats
from alarmbench.model.output import SEVERITY_LABELS
from alarmbench.replaying.evaluation import Advance, Alerts, Fetch
from alarmbench.replaying.labels import Labels, as_labels, implied_severity
from alarmbench.replaying.plans import Plan
from alarmbench.replaying.probes import Probe


class TooManyRowsError(Exception):
    """`score` could not read that many rows, or series."""


@dataclass(frozen=True)
class Decisions:
    labels: Labels
    fires: Bools
    has_data: Bools
    score: Floats | None


@dataclass(frozen=True)
class Signal:
    name: str
    steps: Steps
    series: list[Decisions]
    score: str | None  # what it means


Replayed = Sequence[tuple[Plan, Alerts]]


def signals_of(by_name: Mapping[str, Replayed], server: Server, advance: Advance) -> list[Signal]:
    """Fetch each rule's quantity, which also settles where the rule had data."""
    grids = {name: _common_steps(replayed) for name, replayed in by_name.items()}
    lengths = {alerts: grids[name].count for name, replayed in by_name.items() for _, alerts in replayed}
    sizes = {alerts: max(alerts.series, 1) for alerts in lengths}

    def count(alerts: Alerts, series: int) -> None:
        sizes[alerts] = max(sizes[alerts], series)
        rows = sum(sizes[rule] * length for rule, length in lengths.items())
        if rows > limits.WINDOWS or sum(sizes.values()) > limits.SERIES:
            raise TooManyRowsError

    def decided(plan: Plan, alerts: Alerts) -> tuple[Plan, list[Decisions]]:
        try:
            return plan, list(_decisions(plan, alerts, server, advance, partial(count, alerts)))
        except RefusedQueryError:  # at a step that no glance met
            return decided(plan.with_simpler_probe(), alerts)

    return [_signal(name, grids[name], [decided(*pair) for pair in rules]) for name, rules in by_name.items()]


def _common_steps(replayed: Replayed) -> Steps:
    grids = [plan.steps for plan, _ in replayed]
    step = math.gcd(*(steps.step for steps in grids))
    return Steps(grids[0].start, step, min(steps.count * steps.step for steps in grids) // step)


def _decisions(
    plan: Plan, alerts: Alerts, server: Server, advance: Advance, count: Callable[[int], None]
) -> Iterator[Decisions]:
    """A label that moves with the value is left out, as it names no series, unless it is the severity."""
    moving, length = plan.labeller.moving, plan.steps.count

    def without(labels: Labels, names: set[str]) -> Labels:
        return tuple(pair for pair in labels if pair[0] not in names)

    # A series that ended during the warm-up must not set two versions of a rule apart.
    owners = np.union1d(alerts.holding.owner, alerts.firing.owner).tolist()
    series_of = {owner: without(alerts.label_sets[owner], moving - {*SEVERITY_LABELS}) for owner in owners}
    count(len(set(series_of.values())))
    fires, holds = (defaultdict[Labels, Bools](lambda: np.zeros(length, dtype=np.bool_)) for _ in range(2))
    for marks, runs in ((fires, alerts.firing), (holds, alerts.holding)):
        for owner, first, after in np.array(runs).T.tolist():
            marks[series_of[owner]][first:after] = True

    values: dict[Labels, Floats] = {}
    is_starved, is_scored = alerts.is_without_data, bool(plan.probe and plan.probe.direction)
    if plan.probe:
        values = _scores(plan, plan.probe, alerts, server, advance, count)
    seen = np.zeros(length, dtype=np.bool_)
    for labels in sorted({*values, *series_of.values()}) or [plan.labeller.labels({})]:
        score = values.get(without(labels, moving), np.broadcast_to(np.nan, length))
        is_judged = ~np.isnan(score) | holds.pop(labels, False) if plan.probe else True
        seen |= (has_data := alerts.is_known & is_judged & (not is_starved))
        yield Decisions(labels, fires[labels], has_data, score if is_scored else None)
    alerts.has_data = seen if plan.probe else alerts.has_data


def _scores(
    plan: Plan,
    probe: Probe,
    alerts: Alerts,
    server: Server,
    advance: Advance,
    count: Callable[[int], None],
) -> dict[Labels, Floats]:
    where, constant = plan.rule.where, 0.0
    if probe.direction in ("=", "!"):
        (answer,) = server.answers(where, f"vector({probe.constant})", plan.asked().part(0, 1))
        constant = float(next(iter(answer.values), np.nan))
    values: dict[Labels, Floats] = defaultdict(lambda: np.full(plan.steps.count, np.nan))
    fetch = Fetch(server, plan.asked(), advance)
    for first, answer in fetch.answers(where, probe.query):
        label_sets = list(map(plan.labeller.labels, answer.label_sets))
        count(len(values) + len(set(label_sets) - values.keys()))
        for labels, (_, runs, more) in zip(label_sets, answer.series(), strict=True):
            numbers = first + runs.points()[1]
            scores = probe.scores(more, constant) if probe.direction else more
            values[labels][numbers] = np.fmax(values[labels][numbers], scores)
    alerts.is_known &= fetch.is_known
    alerts.caveats += fetch.caveats
    return dict(values)


def _signal(name: str, steps: Steps, replayed: list[tuple[Plan, list[Decisions]]]) -> Signal:
    """Each severity keeps its own rows. Scores of different quantities are dropped."""
    plans = [plan for plan, _ in replayed]
    settings = [plan.rule.labels for plan in plans]
    set_by_rules = {"alertname", *(key for labels in settings for key in labels)}
    differing = {key for key in set_by_rules if len({labels.get(key) for labels in settings}) > 1}
    probes = {plan.probe and (plan.probe.query.replace(" ", ""), plan.probe.meaning) for plan in plans}
    meaning = plans[0].probe.meaning if plans[0].probe and len(probes) == 1 else None

    merged: dict[Labels, Decisions] = {}
    for plan, series in replayed:
        for decided in series:
            labels = dict(decided.labels)
            # Where the expression leaves no label, the rule's own may be what names the place.
            dropped = differing - {*SEVERITY_LABELS} if labels.keys() - set_by_rules else set()
            labels |= dict.fromkeys(dropped, "") | {"alertname": name}
            key = as_labels(implied_severity(plan.rule.labels) | labels)
            merged[key] = _either(key, merged.get(key), _on_grid(decided, plan.steps, steps, meaning))
    return Signal(name, steps, [merged[labels] for labels in sorted(merged)], meaning)


def _on_grid(decided: Decisions, steps: Steps, grid: Steps, meaning: str | None) -> Decisions:
    """A state lasts until the rule's next evaluation."""
    index = slice(None) if steps == grid else np.arange(grid.count) // (steps.step // grid.step)
    score = decided.score[index] if meaning and decided.score is not None else None
    return Decisions(decided.labels, decided.fires[index], decided.has_data[index], score)


def _either(labels: Labels, earlier: Decisions | None, later: Decisions) -> Decisions:
    if earlier is None:
        return Decisions(labels, later.fires, later.has_data, later.score)
    score = None if earlier.score is None or later.score is None else np.fmax(earlier.score, later.score)
    return Decisions(labels, earlier.fires | later.fires, earlier.has_data | later.has_data, score)
