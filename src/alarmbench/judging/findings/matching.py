"""Findings on labels and series that fail to meet. Each would silently move every figure."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import islice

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
_MOST_NAMES = 200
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
    if detector.measured.output.is_alarms:
        yield from _near_misses(
            places, [other.output for other in detector.facts.measured.detectors.values()]
        )
    yield from _lists(places, detector.measured.output)
    for matcher in matchers:
        if len(matcher.shapes) > 1 and truth.events:
            kinds = "; ".join(listing(shape) or "none" for shape in matcher.shapes[:4])
            message = (
                f"The series differ in their dimensions ({kinds}). "
                "One that lacks a dimension is labelled by the events on all its values."
            )
            yield finding(
                "mixed-grain",
                matcher.signal,
                message,
                "If the empty cells are an accident, fill them.",
                "info" if detector.measured.output.is_alarms else None,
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
        spellings.setdefault((key, "".join(filter(str.isalpha, _folded(value))) + _digits(value)), []).append(
            value
        )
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


def _near_misses(places: Sequence[Place], outputs: Sequence[OutputHeader]) -> Iterator[Finding]:
    """Look for labelled names that no alarm has, and that are nearly one that some alarm does have."""
    labelled = {pair for place in places for pair in place.dimensions.items()}
    named = {pair for output in outputs for series in output.series for pair in series.dimensions}
    by_key: dict[str, list[str]] = {}
    for key, value in sorted(named):
        by_key.setdefault(key, []).append(value)
    misses = [
        f"{key} {quoted(value)} (alerts have {quoted(near)})"
        for key, value in sorted(labelled - named)[:_MOST_NAMES]
        for near in islice(
            (
                other
                for other in by_key.get(key, [])[: 10 * _MOST_NAMES]
                if _is_near(value, other, (key, other) in labelled)
            ),
            1,
        )
    ]
    if misses:
        message = f"No alert has the {listing(misses, 3, 'or')}, so those events count as missed."
        yield finding("unmatched-labels", None, message, "If they are one, spell them alike.")


def _is_near(name: str, other: str, is_other_labelled: bool) -> bool:
    """Names that differ in their digits are siblings. `_twins` and `_lists` report two of the other cases."""
    words, others = (re.findall(r"[^\W_]+", _folded(text)) for text in (name, other))
    joined, other_joined = "".join(words), "".join(others)
    if _digits(name) != _digits(other) or other in _SEPARATORS.split(name) or not (words and others):
        return False
    if joined == other_joined:
        return is_other_labelled
    shorter, longer = sorted((joined, other_joined), key=len)
    has_affix = len(shorter) > 2 and (longer.startswith(shorter) or longer.endswith(shorter))
    is_within = set(words) < set(others) or set(others) < set(words)
    odd, other_odd = (
        " ".join(sorted(set(first) - set(second))) for first, second in ((words, others), (others, words))
    )
    is_typo = len(odd) > 4 and bool(get_close_matches(odd[:200], [other_odd[:200]], cutoff=0.8))
    return has_affix or is_within or is_typo


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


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
