"""The checks that give findings, by what each of them looks at."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from alarmbench.judging.bench.reruns import Changes
from alarmbench.judging.facts import Facts
from alarmbench.results.findings import CATALOG, Finding, Level, gravity
from alarmbench.results.measurement import DetectorMeasurement, Measurement, SignalMeasurement
from alarmbench.results.signals import SignalResult

_Subject = TypeVar("_Subject")
_ON_WINDOWS = (
    "below-floor",
    "already-firing",
    "overhanging-alarms",
    "window-unstable",
    "finer-than-labels",
    "coarse-detection",
)


@dataclass(frozen=True)
class DetectorFacts:
    facts: Facts
    name: str
    measured: DetectorMeasurement
    reruns: Mapping[float, Changes]  # by the seconds of the other window


@dataclass(frozen=True)
class SignalFacts:
    detector: DetectorFacts
    name: str
    measured: SignalMeasurement
    result: SignalResult

    def finding(self, code: str, message: str, remedy: str, level: Level | None = None) -> Finding:
        """For a list of alarms the account says better what windows show, so such findings only inform."""
        is_secondary = code in _ON_WINDOWS and self.detector.measured.output.is_alarms
        return finding(code, self.name, message, remedy, "info" if is_secondary else level)


class Checks(list[Callable[[_Subject], Iterator[Finding]]]):
    """Decorates a check, and so registers it."""

    def __call__(self, check: Callable[[_Subject], Iterator[Finding]]) -> None:
        self.append(check)

    def on(self, subject: _Subject) -> list[Finding]:
        return [found for check in self for found in check(subject)]


label_check = Checks[Measurement]()  # its findings hold for every detector
run_check = Checks[DetectorFacts]()  # on every detector of a benchmark, the references too
detector_check = Checks[DetectorFacts]()
signal_check = Checks[SignalFacts]()


def finding(code: str, signal: str | None, message: str, remedy: str, level: Level | None = None) -> Finding:
    usual, section = CATALOG[code]
    return Finding(
        code=code, level=level or usual, signal=signal, section=section, message=message, remedy=remedy
    )


def findings_of(facts: Facts, reruns: Mapping[float, Changes]) -> dict[str, list[Finding]]:
    """Return each detector's findings, the gravest first."""
    shared, findings = label_check.on(facts.measured), {}
    for name, measured in facts.measured.detectors.items():
        detector, found = DetectorFacts(facts, name, measured, reruns), list(shared)
        if name not in facts.references:
            found += detector_check.on(detector)
            for signal, result in facts.results[name].items():
                found += signal_check.on(SignalFacts(detector, signal, measured.signals[signal], result))
        findings[name] = sorted([*found, *run_check.on(detector)], key=gravity)
    return findings
