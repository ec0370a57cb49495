"""Findings on labels and series that fail to meet. Each would silently move every figure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches

from alarmbench.judging.cutoffs import NEARLY_ALL
from alarmbench.judging.findings.registry import (
    DetectorFacts,
    SignalFacts,
    detector_check,
    finding,
    signal_check,
)
from alarmbench.model.matching import Matcher, is_on
from alarmbench.model.output import OutputHeader
from alarmbench.model.truth import Place
from alarmbench.model.words import assignments, listing, quoted
from alarmbench.results.findings import Finding

_SEPARATORS = re.compile(r" ?[,;|&+\n] ?| (?:and|/) ")
_RESPELL = "Spell them as the output does. If the detector does not watch them, their events count as missed."


@detector_check
def _on_matching(detector: DetectorFacts) -> Iterator[Finding]:
    if detector.facts.measured.labels.source is None:
        return
    truth = detector.facts.measured.labels.truth
    matchers = [signal.matcher for signal in detector.measured.signals.values()]
    places = list({(place.signal, *place.dimensions.items()): place for place in truth.places}.values())
    yield from _unknown_signals(places, sorted(detector.facts.all_signals))
    yield from _unknown_values(places, matchers)
    yield from _twins(places, matchers)
    yield from _lists(places, detector.measured.output)
    for matcher in matchers:
        if len(matcher.shapes) > 1 and truth.events:
            kinds = "; ".join(listing(shape) or "none" for shape in matcher.shapes[:4])
            message = (
                f"The series differ in their dimensions ({kinds}). "
                "One that lacks a dimension is labelled by the events on all its values."
            )
            yield finding(
                "mixed-grain", matcher.signal, message, "If the empty cells are an accident, fill them."
            )


@signal_check
def _on_fineness(signal: SignalFacts) -> Iterator[Finding]:
    truth, matcher, result = (
        signal.detector.facts.measured.labels.truth,
        signal.measured.matcher,
        signal.result,
    )
    named = {key for place in truth.places if is_on(place, matcher.signal) for key in place.dimensions}
    unnamed = sorted(key for key, values in matcher.values.items() if key not in named and len(values) > 1)
    is_split = len({series.projected(named) for series in matcher.series}) < len(matcher.series)
    if unnamed and is_split and result.episodes.detected and (result.recall.value or 0) < NEARLY_ALL:
        message = (
            f"No label names {listing(unnamed)}, "
            "so an event is missed on each such series that stays quiet, which lowers recall."
        )
        remedy = (
            f"Name it in the labels, or count a flag on any of them with --ignore-dimension {unnamed[0]}."
        )
        yield finding("finer-than-labels", matcher.signal, message, remedy)


def _unknown_signals(places: Sequence[Place], signals: Sequence[str]) -> Iterator[Finding]:
    unknown = {
        place.signal
        for place in places
        if place.signal and not any(is_on(place, signal) for signal in signals)
    }
    if unknown:
        yield finding(
            "unmatched-labels",
            None,
            f"The output has no signal {_with_nearest(sorted(unknown), signals)}.",
            _RESPELL,
        )


def _is_matched(place: Place, matcher: Matcher) -> bool:
    """A series without dimensions agrees with any spelling, so it counts only where there is no other."""
    if not place.dimensions or not matcher.values:
        return True
    return any(matcher.series[number].dimensions for number in matcher.agreeing(place)[:2].tolist())


def _unknown_values(places: Sequence[Place], matchers: Sequence[Matcher]) -> Iterator[Finding]:
    for signal in sorted({place.signal for place in places}, key=str):
        on_signal = [matcher for matcher in matchers if is_on(Place(signal=signal), matcher.signal)]
        lost = [
            place
            for place in places
            if place.signal == signal and not any(_is_matched(place, matcher) for matcher in on_signal)
        ]
        if on_signal and lost:
            wanted = sorted(assignments(place.dimensions.items()) for place in lost)
            known = [series.place for matcher in on_signal for series in matcher.series if series.dimensions]
            where = signal if signal == on_signal[0].signal else None
            yield finding(
                "unmatched-labels", where, f"No series has {_with_nearest(wanted, known)}.", _RESPELL
            )


def _twins(places: Sequence[Place], matchers: Sequence[Matcher]) -> Iterator[Finding]:
    """Beside an alarm list, a misspelt label becomes a silent series of its own."""
    labelled = {pair for place in places for pair in (("signal", place.signal), *place.dimensions.items())}
    present = {("signal", matcher.signal) for matcher in matchers}
    present |= {
        (key, value) for matcher in matchers for key, values in matcher.values.items() for value in values
    }
    spellings: dict[tuple[str, str], list[str]] = {}
    for key, value in sorted(present):
        spellings.setdefault(
            (key, "".join(filter(str.isalpha, value.casefold())) + _digits(value)), []
        ).append(value)
    twins = [
        f"{key} {listing(list(map(quoted, values)))}"
        for (key, _), values in spellings.items()
        if {(key, value) in labelled for value in values} == {True, False}
    ]
    if twins:
        message = (
            f"Labels and output spell a name in two ways, which count as different: {'; '.join(twins[:3])}."
        )
        yield finding("unmatched-labels", None, message, "If they are one, spell them alike.")


def _digits(value: str) -> str:
    """Keep 1/11 and 11/1 apart."""
    return " ".join(re.findall(r"\d+", value))


def _lists(places: Sequence[Place], output: OutputHeader) -> Iterator[Finding]:
    """Beside an alarm list, a cell such as "web, db" becomes a silent series of its own."""
    named = {pair for series in output.series for pair in series.dimensions}
    lists = {
        f"{key} {quoted(value)}"
        for place in places
        for key, value in place.dimensions.items()
        if (key, value) not in named and any((key, part) in named for part in _SEPARATORS.split(value))
    }
    if lists:
        message = (
            f"Labels list several names in a cell, which counts as one name: {listing(sorted(lists), 3)}."
        )
        yield finding("unmatched-labels", None, message, "Give each name a row, with the event's id in all.")


def _with_nearest(names: Sequence[str], known: Iterable[str]) -> str:
    spellings = {name.casefold()[:200]: name for name in known}

    def described(name: str) -> str:
        nearest = get_close_matches(name.casefold()[:200], spellings, n=2, cutoff=0)
        return f"{quoted(name)} (nearest: {', '.join(quoted(spellings[near]) for near in nearest)})"

    return "; ".join(map(described, names[:3])) + (f"; nor {len(names) - 3:,} more" if len(names) > 3 else "")
