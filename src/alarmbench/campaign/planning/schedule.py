"""A plan spelled out: every run in its order, with its targets by name."""

import hashlib
import json
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from alarmbench.campaign.planning.plan import Plan, Scenario, Strike
from alarmbench.campaign.planning.plan_file import BUILT_IN, read_plan
from alarmbench.campaign.planning.topology import Topology
from alarmbench.formats.columns import normal
from alarmbench.model import limits
from alarmbench.model.errors import refusal
from alarmbench.model.time import MILLISECOND
from alarmbench.model.topology import POSITIONS
from alarmbench.model.words import listing, quoted


@dataclass(frozen=True)
class Injection:
    fault: str
    severity: str
    amount: str
    target: str
    symptoms: tuple[tuple[str, str], ...]  # a signal and a component

    def __str__(self) -> str:
        return f"{self.severity} {self.fault} on {self.target}"


@dataclass(frozen=True)
class Run:
    id: str
    scenario: str
    repetition: int
    rest: int  # before it
    injections: tuple[Injection, ...]  # two in a cascade


@dataclass(frozen=True)
class Schedule:
    path: Path
    plan: Plan
    topology: Topology
    runs: list[Run]

    @property
    def last_rest(self) -> int:
        return self.plan.rest or self.plan.active

    @property
    def injections(self) -> list[Injection]:
        return list(dict.fromkeys(one for run in self.runs for one in run.injections))

    def length_of(self, run: Run) -> int:
        return run.rest + self.plan.active + self.plan.cooldown

    @property
    def digest(self) -> str:
        """Of all that the labels depend on. A command may be mended between two starts.

        Journals store it, so it must stay the same in every release.
        """
        runs = [
            [run.id, run.scenario, run.repetition, run.rest]
            + [[one.fault, one.severity, one.amount, one.target, one.symptoms] for one in run.injections]
            for run in self.runs
        ]
        content = [self.plan.has_commands, self.plan.baseline, self.plan.active, self.plan.cooldown, runs]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def read_schedule(name: str) -> Schedule:
    path = BUILT_IN.get(name, Path(name))
    plan = read_plan(path)
    limits.enforce(name, len(plan.scenarios) * plan.repetitions, limits.RUNS, "runs", "Split the plan")
    topology = Topology(f"{name}, components", plan.components)
    expanded = [
        _injections(f"{name}, scenarios {number}", one, plan, topology)
        for number, one in enumerate(plan.scenarios, 1)
    ]
    names = [
        one.name or ", then ".join(map(str, own)) for one, own in zip(plan.scenarios, expanded, strict=True)
    ]
    if twice := [one for one, count in Counter(names).items() if count > 1]:
        raise refusal(name, f"two scenarios are {quoted(twice[0])}", "Remove one, or give it another name")

    # Only random() is promised to repeat in every version of Python.
    draw, runs, digits = random.Random(plan.seed).random, list[Run](), len(str(len(names) * plan.repetitions))
    for repetition in range(1, plan.repetitions + 1):
        for scenario, injections in sorted(zip(names, expanded, strict=True), key=lambda _: draw()):
            # A fixed rhythm would tell a detector when the next fault is due.
            rest = round((plan.rest or plan.active) * (0.5 + draw()) / MILLISECOND) * MILLISECOND
            runs.append(Run(f"run-{len(runs) + 1:0{digits}}", scenario, repetition, rest, injections))
    return Schedule(path, plan, topology, runs)


def _injections(where: str, scenario: Scenario, plan: Plan, topology: Topology) -> tuple[Injection, ...]:
    first = _injection(where, scenario, list(topology.callees), plan, topology)
    if not scenario.cascade:
        return (first,)
    if not (dependents := topology.upstream_of(first.target)):
        raise refusal(where, f"nothing depends on {first.target}, so it starts no cascade", "Choose another")
    return first, _injection(f"{where}, cascade", scenario.cascade, dependents, plan, topology)


def _injection(where: str, strike: Strike, among: list[str], plan: Plan, topology: Topology) -> Injection:
    """A position means the first component that stands there."""
    positions = {
        position: there[0]
        for position in POSITIONS
        if (there := [name for name in among if topology.positions[name] == position])
    }
    targets = positions | {name: name for name in among}
    target = targets[_chosen(where, "target", strike.target or among[0], targets)]
    fault = _chosen(where, "fault", strike.fault, plan.faults)
    amounts = plan.faults[fault].severities or {strike.severity: strike.severity}
    severity = _chosen(where, "severity", strike.severity, amounts)
    signals = ["metrics"] if plan.telemetry.prometheus else ["metrics", "logs", "traces"]
    places = [(signal, target) for signal in strike.signals]
    places += [(signal, name) for signal in strike.upstream_signals for name in topology.upstream_of(target)]
    symptoms = sorted({(_chosen(where, "signal", signal, signals), name) for signal, name in places})
    return Injection(fault, severity, amounts[severity], target, tuple(symptoms))


def _chosen(where: str, noun: str, given: str, known: Iterable[str]) -> str:
    names = list(known)
    if given in names:
        return given
    if len(alike := [name for name in names if normal(name) == normal(given)]) != 1:
        raise refusal(where, f"the {noun} cannot be {quoted(given)}", f"Use {listing(names, 15, 'or')}")
    return alike[0]
