"""The lines that every rendering opens with, and findings merged across detectors."""

from collections import Counter
from typing import NamedTuple

from alarmbench.model.words import duration, listing, plural
from alarmbench.scoring.findings.catalog import gravity
from alarmbench.scoring.results import Finding
from alarmbench.scoring.score_report import ScoreReport


class Remark(NamedTuple):
    finding: Finding
    subject: str  # the detectors and signal; empty where it holds for all


def remarks(report: ScoreReport) -> list[Remark]:
    owners: dict[Finding, list[str]] = {}
    for name, detector in report.detectors.items():
        for finding in detector.findings:
            owners.setdefault(finding, []).append(name)

    def subject(finding: Finding) -> str:
        who = listing(owners[finding], 3) if len(owners[finding]) < len(report.detectors) else None
        where = finding.signal if len(report.evaluated_set.signals) > 1 else None
        return " on ".join(filter(None, (who, where)))

    return [Remark(finding, subject(finding)) for finding in sorted(owners, key=gravity)]


def scope(report: ScoreReport) -> str:
    evaluated, signals = report.evaluated_set, report.evaluated_set.signals.values()
    events = plural(sum(event.counted for event in report.dataset.events.values()), "event")
    sizes = listing([duration(size) for size in sorted({signal.window_seconds for signal in signals})])
    windows = plural(sum(signal.windows for signal in signals), "window")
    cooldown = "excluded" if evaluated.cooldown == "exclude" else f"as {evaluated.cooldown}"
    dataset = report.dataset
    name = f"Data: {dataset.name}. " if dataset.name else ""
    if dataset.origin == "postmortem" and dataset.start and dataset.end:
        name += (
            f"History: {plural(len(dataset.events), 'event')}, "
            f"{dataset.start[:10]} to {dataset.end[:10]}. Evaluated: "
        )
    return f"{name}{events}, {windows} of {sizes}, {evaluated.labeling} labeling, cooldown {cooldown}."


def conformance_tally(report: ScoreReport) -> str:
    counts = Counter(row.status for row in report.conformance if row.level == "MUST")
    parts = [
        f"{counts[status]} {status}" for status in ("met", "declared", "unmet", "unknown") if counts[status]
    ]
    return f"Of the draft's MUST requirements that apply: {', '.join(parts)}."
