"""Findings on how a benchmark ran a detector."""

from collections.abc import Iterator

from alarmbench.judging.findings.registry import DetectorFacts, finding, run_check
from alarmbench.model.source import NOT_CAUSAL
from alarmbench.model.words import duration, listing
from alarmbench.results.findings import Finding


@run_check
def _on_cells(detector: DetectorFacts) -> Iterator[Finding]:
    if not (run := detector.facts.run):
        return
    if detector.name in run.having_role("supervised"):
        message = "It learned from labelled anomalies, as no other detector did, so it is no rival."
        yield finding("supervised", None, message, "Read it as what labels can add on these features.")
    for cell in run.cells:
        if cell.detector != detector.name or cell.signal not in detector.facts.measured.evaluated_set.signals:
            continue
        if cell.status != "done":
            remedy = "Events that show only on this signal count as missed."
            yield finding("cell-failed", cell.signal, f"It has no figures here: {cell.reason}.", remedy)
        if cell.causal is False:
            yield finding("not-causal", cell.signal, NOT_CAUSAL.message, NOT_CAUSAL.remedy)
        for seconds, changes in detector.reruns.items():
            if changed := changes.get((detector.name, cell.signal)):
                message = f"Run again at {duration(seconds)}, {listing(changed)}."
                yield finding("window-unstable", cell.signal, message, "Claim only what holds at both sizes.")
