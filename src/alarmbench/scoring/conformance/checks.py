"""What a conformance check sees, and what it can answer."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Literal, NamedTuple, TypeVar

from alarmbench.model.dataset import Manifest
from alarmbench.model.source import Source
from alarmbench.model.truth import Event, GroundTruth
from alarmbench.model.words import listing
from alarmbench.scoring.results import Measurement, Requirement, SignalResult, Status


class Outcome(NamedTuple):
    status: Status
    evidence: str
    remedy: str | None = None


@dataclass(frozen=True)
class Facts:
    report: Measurement
    truth: GroundTruth
    baseline_starts: Mapping[str, int]  # of the signals that have baseline windows
    truth_source: Source | None
    manifest: Manifest | None

    @cached_property
    def signals(self) -> dict[str, SignalResult]:
        """Each detector on each signal, under a name fit for a sentence."""
        return {
            f"{name} on {signal}" if self.several_signals else name: result
            for name, detector in self.report.detectors.items()
            for signal, result in detector.signals.items()
        }

    @cached_property
    def scored(self) -> dict[str, SignalResult]:
        return {name: result for name, result in self.signals.items() if result.has_scores}

    @cached_property
    def scoreless(self) -> dict[str, SignalResult]:
        return {name: result for name, result in self.signals.items() if not result.has_scores}

    @cached_property
    def events(self) -> list[Event]:
        return [event for event in self.truth.events if self.report.dataset.events[event.id].counted]

    @property
    def several_signals(self) -> bool:
        return len(self.report.evaluated_set.signals) > 1

    @property
    def has_dimensions(self) -> bool:
        return any(detector.input.dimensions for detector in self.report.detectors.values())


Check = Callable[[Facts], Outcome]


_Seen = TypeVar("_Seen", contravariant=True)


@dataclass(frozen=True)
class Row(Generic[_Seen]):
    id: str
    section: str
    level: Literal["MUST", "SHOULD"]
    requirement: str
    check: Callable[[_Seen], Outcome]
    declarable: bool = False  # the user's word can settle it, where the evaluation cannot

    def judged(self, outcome: Outcome) -> Requirement:
        return Requirement(
            id=self.id,
            section=self.section,
            level=self.level,
            requirement=self.requirement,
            **outcome._asdict(),
        )


def met(evidence: str) -> Outcome:
    return Outcome("met", evidence)


def not_applicable(evidence: str) -> Outcome:
    return Outcome("not-applicable", evidence)


def met_unless(failing: Iterable[str], fault: str, remedy: str, evidence: str) -> Outcome:
    names = list(failing)
    return Outcome("unmet", f"{fault}: {listing(names)}.", remedy) if names else met(evidence)


def by_design(evidence: str) -> Check:
    """For what the engine does in every evaluation, and no option changes."""
    return lambda _: met(evidence)


def unknown(remedy: str) -> Outcome:
    return Outcome("unknown", "The output and the ground truth do not show it.", remedy)


def unseen(remedy: str) -> Check:
    return lambda _: unknown(remedy)


def only_if(applies: Callable[[Facts], object], otherwise: str, check: Check) -> Check:
    return lambda facts: check(facts) if applies(facts) else not_applicable(otherwise)
