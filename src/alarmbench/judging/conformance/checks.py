"""What a conformance check sees, and what it can answer."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from alarmbench.judging.bench.transfer import Scope
from alarmbench.model.dataset import Manifest
from alarmbench.model.truth import Event, GroundTruth
from alarmbench.model.words import listing
from alarmbench.results.measurement import Measurement
from alarmbench.results.report import Requirement, Status
from alarmbench.results.signals import SignalResult


class Outcome(NamedTuple):
    status: Status
    evidence: str
    remedy: str | None = None


@dataclass(frozen=True)
class Conduct:
    """How the evaluation was conducted."""

    measured: Measurement
    results: Mapping[str, Mapping[str, SignalResult]]
    scope: Scope | None

    @property
    def truth(self) -> GroundTruth:
        return self.measured.labels.truth

    @property
    def manifest(self) -> Manifest | None:
        return self.measured.labels.manifest

    @cached_property
    def signals(self) -> dict[str, SignalResult]:
        """Each detector on each signal, under a name fit for a sentence."""
        return {
            f"{name} on {signal}" if self.several_signals else name: result
            for name, signals in self.results.items()
            for signal, result in signals.items()
        }

    @cached_property
    def scored(self) -> dict[str, SignalResult]:
        return {name: result for name, result in self.signals.items() if result.has_scores}

    @cached_property
    def scoreless(self) -> dict[str, SignalResult]:
        return {name: result for name, result in self.signals.items() if not result.has_scores}

    @property
    def events(self) -> list[Event]:
        return self.measured.counted_events

    @property
    def several_signals(self) -> bool:
        return len(self.measured.evaluated_set.signals) > 1

    @property
    def has_dimensions(self) -> bool:
        return any(detector.output.dimensions for detector in self.measured.detectors.values())


Check = Callable[[Conduct], Outcome]


class Row(NamedTuple):
    """A line of requirements.tsv, which has the draft's requirements in its order and in our words."""

    id: str
    section: str
    level: str
    declarable: str  # "yes" if the user's word can settle it, where the evaluation cannot
    requirement: str

    def judged(self, outcome: Outcome) -> Requirement:
        return Requirement.model_validate(self._asdict() | outcome._asdict())


_LINES = Path(__file__).with_name("requirements.tsv").read_text(encoding="utf-8").splitlines()
ROWS = [Row(*line.split("\t")) for line in _LINES[1:]]


def met(evidence: str) -> Outcome:
    return Outcome("met", evidence)


def not_applicable(evidence: str) -> Outcome:
    return Outcome("not-applicable", evidence)


def met_unless(failing: Iterable[str], fault: str, remedy: str, evidence: str) -> Outcome:
    names = list(failing)
    return Outcome("unmet", f"{fault}: {listing(names)}.", remedy) if names else met(evidence)


def by_design(evidence: str) -> Check:
    """Make a check for what the engine does in every evaluation, and no option changes."""
    return lambda _: met(evidence)


def unknown(remedy: str) -> Outcome:
    return Outcome("unknown", "The output and the ground truth do not show it.", remedy)


def unseen(remedy: str) -> Check:
    return lambda _: unknown(remedy)


def only_if(applies: Callable[[Conduct], object], otherwise: str, check: Check) -> Check:
    return lambda conduct: check(conduct) if applies(conduct) else not_applicable(otherwise)
