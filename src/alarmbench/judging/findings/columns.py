"""Findings on columns that the labels and the output both have, but under two names."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping

from alarmbench.judging.findings.registry import DetectorFacts, detector_check, finding
from alarmbench.model.output import NAME_LABELS, SEVERITY_LABELS
from alarmbench.model.words import listing, quoted
from alarmbench.results.findings import Finding

Columns = Mapping[str, Collection[str]]  # each with its values
_GENERIC_WORDS = {"api", "service", "svc", "app", "backend", "prod", "production", "the"}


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

    ignored = [
        name
        for name in output.source.ignored_columns
        if name not in (*NAME_LABELS, *SEVERITY_LABELS, "receiver")
    ]
    if labelled and ignored and not (watched or alike or output.merged_over):
        keys = sorted(labelled)
        message = (
            f"The ground truth names {listing(keys)}, but the output has no such column"
            + ", so a flag anywhere counts" * (not detector.measured.alerts.unplaced)
            + f". Its ignored columns are {listing(ignored)}."
        )
        remedy = f"If one of them is the {keys[0]}, add --column {keys[0]}=NAME."
        yield finding("unmatched-labels", None, message, remedy)


@detector_check
def _on_spellings(detector: DetectorFacts) -> Iterator[Finding]:
    """A tracker's `Checkout API` is the alerts' `checkout`, but matches nothing until the user says so."""
    by_words: dict[tuple[str, frozenset[str]], set[str]] = {}
    known = {pair for series in detector.measured.output.series for pair in series.dimensions}
    for key, value in known:
        by_words.setdefault((key, _words(value)), set()).add(value)
    labelled = {
        pair for place in detector.facts.measured.labels.truth.places for pair in place.dimensions.items()
    }
    guesses = {}
    for key, value in sorted(labelled - known):
        if len(alike := by_words.get((key, _words(value)), set())) == 1 and _words(value):
            (guesses[value],) = alike
    if guesses:
        message = (
            f"No alert is on the ground truth's {listing(list(map(quoted, guesses)), 3)}, "
            f"which may be the output's {listing(list(map(quoted, guesses.values())), 3)}."
        )
        options = " ".join(f"--map {shlex.quote(f'{old}={new}')}" for old, new in list(guesses.items())[:3])
        yield finding("unmatched-labels", None, message, f"If so, add {options}, or list them in --map-file.")


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", name.casefold())) - _GENERIC_WORDS


def _shared_names(labelled: Collection[str], watched: Collection[str]) -> int:
    return sum(bool(value) and not value.isdigit() for value in set(labelled).intersection(watched))
