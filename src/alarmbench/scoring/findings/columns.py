"""Findings on columns that the labels and the output both have, but under two names."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from alarmbench.model.output import DetectorOutput
from alarmbench.model.source import Source
from alarmbench.model.truth import GroundTruth
from alarmbench.model.words import listing
from alarmbench.scoring.findings.catalog import finding
from alarmbench.scoring.labels.reach import Matcher
from alarmbench.scoring.results import Finding

Columns = Mapping[str, Collection[str]]  # each with its values


def on_columns(
    truth: GroundTruth, matchers: Sequence[Matcher], output: DetectorOutput, labels: Source | None
) -> Iterator[Finding]:
    labelled: dict[str, set[str]] = {}
    for place in truth.places:
        for key, value in place.dimensions.items():
            labelled.setdefault(key, set()).add(value)
    watched: dict[str, set[str]] = {}
    for matcher in matchers:
        for key, values in matcher.values.items():
            watched.setdefault(key, set()).update(values)

    theirs: Columns = {**(labels.ignored_values if labels else {}), **labelled}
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

    ignored = output.source.ignored_columns
    if labelled and ignored and not (watched or alike or output.merged_over):
        keys = sorted(labelled)
        message = (
            f"The ground truth names {listing(keys)}, but the output has no such column, "
            f"so a flag anywhere counts. Its ignored columns are {listing(ignored)}."
        )
        remedy = f"If one of them is the {keys[0]}, add --column {keys[0]}=NAME."
        yield finding("unmatched-labels", None, message, remedy)


def _shared_names(labelled: Collection[str], watched: Collection[str]) -> int:
    return sum(bool(value) and not value.isdigit() for value in set(labelled).intersection(watched))
