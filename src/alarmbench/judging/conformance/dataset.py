"""The rows of §5, on what a data set must hold. An evaluation and `dataset check` share them."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Protocol

from alarmbench.judging.conformance.checks import Outcome, met, met_unless, not_applicable, unknown
from alarmbench.model.dataset import MOVING_VERSIONS, Manifest
from alarmbench.model.truth import Event, GroundTruth
from alarmbench.model.words import listing, plural

_PERSISTENT = re.compile(
    r"(doi:\s*|https?://(dx\.)?doi\.org/)?10\.\d{4,}/\S+|(hdl|ark|swh|urn:nbn|arxiv):\S+"
    r"|https?://(hdl\.handle\.net|n2t\.net|purl\.org|w3id\.org)/\S+",
    re.IGNORECASE,
)
_SLACK = timedelta(minutes=1)
NO_BASELINE = Outcome(
    "unmet", "No baseline is recorded.", "Record normal operation first, and give it as baseline."
)


class Contents(Protocol):
    @property
    def truth(self) -> GroundTruth: ...

    @property
    def events(self) -> Sequence[Event]: ...

    @property
    def manifest(self) -> Manifest | None: ...


def _telemetry(contents: Contents) -> Outcome:
    if contents.manifest is None:
        return unknown("Say where the telemetry is kept.")
    signals = contents.manifest.signals
    apart = (
        name
        for name, signal in signals.items()
        if any(signal.start > other.end + _SLACK for other in signals.values())
    )
    return met_unless(
        apart,
        "These begin after another signal has ended",
        "Record all over the same time, and check their clocks.",
        f"It holds {listing(list(signals), 12)}, in UTC.",
    )


def _complete(contents: Contents) -> Outcome:
    if not contents.events:
        return (
            not_applicable("No event is evaluated.")
            if contents.manifest is None
            else Outcome("unmet", "It has no event.", "Give the labels with --truth.")
        )
    fields = ("fault", "target", "severity", "symptoms", "cooldown_end")
    lacking = [field for field in fields if not all(getattr(event, field) for event in contents.events)]
    if (
        contents.manifest
        and len(contents.manifest.signals) > 1
        and any(not symptom.signal for event in contents.events for symptom in event.symptoms)
    ):
        lacking.append("the signals in which they show")
    return met_unless(
        lacking, "Some events lack", "Record them for every event.", "Every event has all of them."
    )


def _baseline(contents: Contents) -> Outcome:
    if not contents.truth.baseline:
        return NO_BASELINE
    periods = plural(len(contents.truth.baseline), "period")
    if contents.manifest and contents.manifest.is_baseline_assumed:
        return Outcome(
            "unknown",
            f"The source names no baseline; the import assumed {periods}.",
            "Audit it, or give one with --baseline.",
        )
    return met(f"{periods} with start and end.")


def _topology(contents: Contents) -> Outcome:
    if contents.manifest is None:
        return unknown("Say where they are listed.")
    components = contents.manifest.components
    present = {
        "components": components,
        "dependencies": len(components) == 1 or any(component.depends_on for component in components),
        "each component's instrumentation": components
        and all(component.instrumentation for component in components),
    }
    lacking = (part for part, is_there in present.items() if not is_there)
    return met_unless(
        lacking,
        "The manifest lacks",
        "Give them with --components, or in manifest.json.",
        f"{plural(len(components), 'component')}.",
    )


def _pipeline(contents: Contents) -> Outcome:
    if contents.manifest is None:
        return unknown("Say where they are documented.")
    lacking = (part for part in ("collection", "preprocessing") if not getattr(contents.manifest, part))
    return met_unless(
        lacking,
        "The manifest does not describe its",
        "Give it with --collection, or in manifest.json.",
        "The manifest describes both.",
    )


def one_version(contents: Contents) -> Outcome:
    version = contents.truth.dataset.version
    if not version or version.strip().lower() in MOVING_VERSIONS:
        evidence = f"The version {version} moves." if version else "No version is given."
        return Outcome(
            "unmet",
            evidence,
            "Set a fixed one: in the manifest, or as dataset.version in a JSON or YAML ground truth.",
        )
    return met(f"Version {version}.")


def persistent_version(contents: Contents) -> Outcome:
    identifier = contents.truth.dataset.identifier
    if not identifier or not _PERSISTENT.fullmatch(identifier):
        evidence = (
            f"{identifier} is no persistent identifier."
            if identifier
            else "A content hash pins the labels, but is no persistent identifier."
        )
        return Outcome(
            "unmet", evidence, "Deposit the data set, and set its identifier to its version's DOI."
        )
    version = one_version(contents)
    return met(f"{identifier}. {version.evidence}") if version.status == "met" else version


CHECKS: dict[str, Callable[[Contents], Outcome]] = {
    "telemetry": _telemetry,
    "ground-truth": _complete,
    "baseline-delimited": _baseline,
    "topology": _topology,
    "pipeline": _pipeline,
    "deposited": persistent_version,
    "one-version": one_version,
}
