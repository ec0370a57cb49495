"""Whether conclusions hold at other windows, and which of Appendix A's failure modes occur."""

from collections.abc import Iterator, Mapping, Sequence

from alarmbench.judging.assessment import changed_conclusions
from alarmbench.judging.cutoffs import LARGE_CHANGE, REAL_RERUN_LEAD, RERUN_LEAD
from alarmbench.judging.facts import Facts
from alarmbench.model.words import duration, figure, listing, plural
from alarmbench.results.bench import Rerun
from alarmbench.results.comparisons import SignalRanking
from alarmbench.results.measurement import Measurement
from alarmbench.results.runs import OtherWindow, ProtocolRun

Changes = dict[tuple[str, str], list[str]]  # by detector and signal
_PROTOCOL = (
    "Windowed anew from the records, fitted anew with the same seed and settings, and scored on all folds."
)


def changes_at(second: Measurement, facts: Facts, ranking: Mapping[str, SignalRanking]) -> Changes:
    changes: Changes = {}
    areas: dict[str, dict[str, tuple[float, float]]] = {}
    for name in (name for name in facts.results if name not in facts.references and name in second.detectors):
        for signal, before in facts.results[name].items():
            if after := second.detectors[name].signals.get(signal):
                changed = changes[name, signal] = list(changed_conclusions(before, after.figures))
                old, new = before.auc_roc.value, after.figures.auc_roc.value
                if old is not None and new is not None:
                    areas.setdefault(signal, {})[name] = old, new
                    if not changed and abs(new - old) >= LARGE_CHANGE:
                        changed.append(f"AUC-ROC goes from {figure(old)} to {figure(new)}")
    for signal, by_name in areas.items():
        gaps = ranking[signal].gaps if signal in ranking else []
        real = {(gap.ahead, gap.behind) for gap in gaps if gap.is_real}
        for name, (old, new) in by_name.items():
            if passed_by := [
                other
                for other, (was, now) in by_name.items()
                if min(old - was, now - new) >= (REAL_RERUN_LEAD if (name, other) in real else RERUN_LEAD)
            ]:
                changes[name, signal].append(f"it falls behind {listing(passed_by, 3)}")
    return changes


def rerun_of(other: OtherWindow, changes: Changes, run: ProtocolRun) -> Rerun:
    ran = {(cell.detector, cell.signal) for cell in run.cells if cell.status == "done"}
    lacking = [cell for cell in other.cells if cell.status != "done" and (cell.detector, cell.signal) in ran]
    protocol = _PROTOCOL
    if not other.measurement:
        protocol = f"It could not be run at {duration(other.seconds)}: {other.reason}"
    elif lacking:
        names = list(dict.fromkeys(f"{cell.detector} on {cell.signal}" for cell in lacking))
        protocol += f" Without {listing(names, 4)}: {lacking[0].reason}."

    def values(key: str) -> dict[str, dict[str, float | None]]:
        return {
            name: {
                signal: getattr(measured.figures, key).value for signal, measured in detector.signals.items()
            }
            for name, detector in (other.measurement.detectors if other.measurement else {}).items()
        }

    return Rerun(
        window_seconds=other.seconds,
        protocol=protocol,
        auc_roc=values("auc_roc"),
        f1=values("f1"),
        conclusions_hold=not any(changes.values()) if changes else None,
        changes=[f"{name} on {signal}: {listing(said)}" for (name, signal), said in changes.items() if said],
    )


def failure_modes(facts: Facts, reruns: Sequence[Rerun]) -> Iterator[str]:
    results = {
        f"{name} on {signal}": result
        for name, signals in facts.results.items()
        for signal, result in signals.items()
        if name not in facts.references and result.assessment != "one-class"
    }
    if floored := [
        name for name, result in results.items() if (result.f1.value or 0) <= 1.05 * result.flag_everything_f1
    ]:
        yield f"F1 is at the flag-everything floor, or below it, for {listing(floored)}."
    if inverted := [name for name, result in results.items() if result.assessment == "inverted-score"]:
        yield f"The score is inverted for {listing(inverted)}."
    if unstable := [duration(rerun.window_seconds) for rerun in reruns if rerun.conclusions_hold is False]:
        yield f"Conclusions change with the window: at {listing(unstable)}."


def omissions(run: ProtocolRun) -> Iterator[str]:
    if short := sum(cell.status == "too-little-data" for cell in run.cells):
        yield f"That leaves out {plural(short, 'cell')} with too little data."
    if failed := sum(cell.status == "failed" for cell in run.setup.cells):
        yield f"{plural(failed, 'cell')} failed."
