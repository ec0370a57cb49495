"""The lines that every rendering opens with, and findings merged across detectors."""

from collections import Counter
from typing import NamedTuple

from alarmbench.model.words import amount, duration, listing, plural
from alarmbench.results.comparisons import Comparison, SignalRanking
from alarmbench.results.figures import FIGURES
from alarmbench.results.findings import Finding, gravity
from alarmbench.results.report import ScoreReport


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


def changes(comparison: Comparison) -> str:
    """What an operator would notice."""
    parts = [
        f"Events gained: {listing(comparison.events_gained) or 'none'}.",
        f"Events lost: {listing(comparison.events_lost) or 'none'}.",
    ]
    if (shift := comparison.median_latency_seconds) is not None:
        change = f"{duration(abs(shift))} {'later' if shift > 0 else 'sooner'}" if shift else "unchanged"
        parts.append(f"Median latency, on events that both detect: {change}.")
    per_day = comparison.false_alarms_per_day
    change = f"{amount(abs(per_day))} {'more' if per_day > 0 else 'fewer'}" if per_day else "unchanged"
    return " ".join([*parts, f"False alarms a day: {change}."])


def ranking_line(signal: str, ranking: SignalRanking) -> str:
    leader, *others = ranking.standings
    level = [one.detector for one in others if one.detector not in leader.beats]
    lead = f"by a real gap over {listing(leader.beats)}" if leader.beats else "by no real gap"
    rest = f", but not over {listing(level)}" if leader.beats and level else ""
    return f"On {signal}, {leader.detector} leads in {FIGURES[ranking.figure].label} {lead}{rest}."
