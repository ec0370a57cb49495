"""Findings on columns that the labels and the output both have, but under two names."""

from collections.abc import Collection, Iterator, Mapping

from alarmbench.judging.findings.registry import DetectorFacts, detector_check, finding
from alarmbench.model.output import NAME_LABELS, SEVERITY_LABELS
from alarmbench.model.words import listing
from alarmbench.results.findings import Finding

Columns = Mapping[str, Collection[str]]  # each with its values


@detector_check
def _on_columns(detector: DetectorFacts) -> Iterator[Finding]:
    truth, labels = detector.facts.measured.labels.truth, detector.facts.measured.labels.source
    if labels is None:
        return
    output = detector.measured.output
    matchers = [signal.matcher for signal in detector.measured.signals.values()]
    labelled: dict[str, set[str]] = {}
    for place in truth.places:
        for key, value in place.dimensions.items():
            labelled.setdefault(key, set()).add(value)
    watched: dict[str, set[str]] = {}
    for matcher in matchers:
        for key, values in matcher.values.items():
            watched.setdefault(key, set()).update(values)

    theirs: Columns = {**labels.ignored_values, **labelled}
    ours: Columns = watched or output.source.ignored_values
    needed = 1 if watched else 2  # among all the columns of an alarm list, one word may recur by chance
    alike = [
        (column, key)
        for column in sorted(theirs.keys() - {*ours, *output.merged_over})
        for key in sorted(ours.keys() - labelled.keys())
        if _shared_names(theirs[column], ours[key]) >= needed
    ]
    for column, key in alike:
        message = (
            f"The ground truth's {column} seems to be the output's {key}, but was not matched to it, "
            f"so a flag on any {key} counts."
        )
        remedy = f"Add --column {column}={key}, or --ignore-dimension {key} if they differ."
        yield finding("unmatched-labels", None, message, remedy)

    ignored = [name for name in output.source.ignored_columns if name not in (*NAME_LABELS, *SEVERITY_LABELS)]
    if labelled and ignored and not (watched or alike or output.merged_over):
        keys = sorted(labelled)
        message = (
            f"The ground truth names {listing(keys)}, but the output has no such column"
            + ", so a flag anywhere counts" * (not detector.measured.alerts.unplaced)
            + f". Its ignored columns are {listing(ignored)}."
        )
        remedy = f"If one of them is the {keys[0]}, add --column {keys[0]}=NAME."
        yield finding("unmatched-labels", None, message, remedy)


def _shared_names(labelled: Collection[str], watched: Collection[str]) -> int:
    return sum(bool(value) and not value.isdigit() for value in set(labelled).intersection(watched))
