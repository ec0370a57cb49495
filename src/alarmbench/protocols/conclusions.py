"""Whether conclusions hold at other windows, and which of Appendix A's failure modes occur."""

from collections.abc import Iterator, Mapping, Sequence

from alarmbench.model.words import duration, figure, listing
from alarmbench.scoring.bench_results import CellRecord, Rerun
from alarmbench.scoring.findings.catalog import finding
from alarmbench.scoring.findings.figures import changed_conclusions
from alarmbench.scoring.results import Finding
from alarmbench.scoring.score_report import ScoreReport

_LARGE = 0.1  # a change of AUC-ROC that matters by itself
_SWAP = 0.05  # the lead that each of two detectors must have at its window
_REAL_SWAP = 0.01  # the same, if the first lead was called real
Changes = dict[tuple[str, str], list[str]]  # by detector and signal


def changes_between(first: ScoreReport, second: ScoreReport, candidates: Sequence[str]) -> Changes:
    changes: Changes = {}
    areas: dict[str, dict[str, tuple[float, float]]] = {}
    for name in (name for name in candidates if name in first.detectors and name in second.detectors):
        for signal, before in first.detectors[name].signals.items():
            if after := second.detectors[name].signals.get(signal):
                own = changes[name, signal] = list(changed_conclusions(before, after))
                if (old := before.auc_roc.value) is not None and (new := after.auc_roc.value) is not None:
                    areas.setdefault(signal, {})[name] = old, new
                    own += [f"AUC-ROC goes from {figure(old)} to {figure(new)}"] * (
                        not own and abs(new - old) >= _LARGE
                    )
    for signal, by_name in areas.items():
        gaps = first.ranking[signal].gaps if first.ranking and signal in first.ranking else []
        real = {(gap.ahead, gap.behind) for gap in gaps if gap.is_real}
        for name, (old, new) in by_name.items():
            if passed_by := [
                other
                for other, (was, now) in by_name.items()
                if min(old - was, now - new) >= (_REAL_SWAP if (name, other) in real else _SWAP)
            ]:
                changes[name, signal].append(f"it falls behind {listing(passed_by, 3)}")
    return changes


def rerun_of(seconds: float, report: ScoreReport, changes: Changes, cells: Sequence[CellRecord]) -> Rerun:
    """`cells` are those that ran at the primary size and not at this one."""
    detectors = report.detectors
    protocol = (
        "Windowed anew from the records, fitted anew with the same seed and settings, "
        "and scored on all folds."
    )
    lacking = listing(list(dict.fromkeys(f"{cell.detector} on {cell.signal}" for cell in cells)), 4)
    return Rerun(
        window_seconds=seconds,
        protocol=protocol + (f" Without {lacking}: {cells[0].reason}." if cells else ""),
        auc_roc={
            name: {signal: one.auc_roc.value for signal, one in own.signals.items()}
            for name, own in detectors.items()
        },
        f1={
            name: {signal: one.f1.value for signal, one in own.signals.items()}
            for name, own in detectors.items()
        },
        conclusions_hold=not any(changes.values()) if changes else None,
        changes=[f"{name} on {signal}: {listing(own)}" for (name, signal), own in changes.items() if own],
    )


def not_rerun(seconds: float, reason: str) -> Rerun:
    return Rerun(
        window_seconds=seconds,
        protocol=f"It could not be run at {duration(seconds)}: {reason}",
        auc_roc={},
        f1={},
        conclusions_hold=None,
        changes=[],
    )


def findings_on(
    name: str, cells: Sequence[CellRecord], reruns: Mapping[float, Changes], *, is_supervised: bool
) -> Iterator[Finding]:
    """`cells` are the detector's at the primary size."""
    if is_supervised:
        message = "It learned from labelled anomalies, as no other detector did, so it is no rival."
        yield finding("supervised", None, message, "Read it as what labels can add on these features.")
    for cell in cells:
        if cell.status != "done":
            yield finding(
                "cell-failed",
                cell.signal,
                f"It has no figures here: {cell.reason}.",
                "Events that show only on this signal count as missed.",
            )
        if cell.causal is False:
            message = (
                "Its scores changed when later data did, "
                "so it could not give them live and its figures are too good."
            )
            yield finding(
                "not-causal",
                cell.signal,
                message,
                "Score each window from that window and earlier ones alone.",
            )
        for seconds, changes in reruns.items():
            if own := changes.get((name, cell.signal)):
                yield finding(
                    "window-unstable",
                    cell.signal,
                    f"Run again at {duration(seconds)}, {listing(own)}.",
                    "Claim only what holds at both sizes.",
                )


def failure_modes(report: ScoreReport, candidates: Sequence[str], reruns: Sequence[Rerun]) -> Iterator[str]:
    results = {
        f"{name} on {signal}": one
        for name in candidates
        if name in report.detectors
        for signal, one in report.detectors[name].signals.items()
        if one.assessment != "one-class"
    }
    if floored := [
        name for name, one in results.items() if (one.f1.value or 0) <= 1.05 * one.flag_everything_f1
    ]:
        yield f"F1 is at the flag-everything floor, or below it, for {listing(floored)}."
    if inverted := [name for name, one in results.items() if one.assessment == "inverted-score"]:
        yield f"The score is inverted for {listing(inverted)}."
    if unstable := [duration(rerun.window_seconds) for rerun in reruns if rerun.conclusions_hold is False]:
        yield f"Conclusions change with the window: at {listing(unstable)}."
