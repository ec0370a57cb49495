"""Findings on labels and series that fail to meet. Each would silently move every figure."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from difflib import get_close_matches

from alarmbench.model.output import DetectorOutput
from alarmbench.model.truth import GroundTruth, Place
from alarmbench.model.words import assignments, listing, quoted
from alarmbench.scoring.findings.catalog import finding
from alarmbench.scoring.labels.reach import Matcher, is_on
from alarmbench.scoring.results import Finding, SignalResult

_FULL_RECALL = 0.9
_SEPARATORS = re.compile(r" ?[,;|&+\n] ?| (?:and|/) ")
_RESPELL = "Spell them as the output does. If the detector does not watch them, their events count as missed."


def on_matching(
    truth: GroundTruth, matchers: Sequence[Matcher], unwatched: Set[str], output: DetectorOutput
) -> Iterator[Finding]:
    """`unwatched` are signals that are known to have no output."""
    places = list({(place.signal, *place.dimensions.items()): place for place in truth.places}.values())
    yield from _unknown_signals(places, [*(matcher.signal for matcher in matchers), *unwatched])
    yield from _unknown_values(places, matchers)
    yield from _twins(places, matchers)
    yield from _lists(places, output)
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


def on_fineness(truth: GroundTruth, matcher: Matcher, result: SignalResult) -> Iterator[Finding]:
    named = {key for place in truth.places if is_on(place, matcher.signal) for key in place.dimensions}
    unnamed = sorted(key for key, values in matcher.values.items() if key not in named and len(values) > 1)
    is_split = len({series.projected(named) for series in matcher.series}) < len(matcher.series)
    if unnamed and is_split and result.episodes.detected and (result.recall.value or 0) < _FULL_RECALL:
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
        own = [matcher for matcher in matchers if is_on(Place(signal=signal), matcher.signal)]
        lost = [
            place
            for place in places
            if place.signal == signal and not any(_is_matched(place, one) for one in own)
        ]
        if own and lost:
            wanted = sorted(assignments(place.dimensions.items()) for place in lost)
            known = [series.place for matcher in own for series in matcher.series if series.dimensions]
            where = signal if signal == own[0].signal else None
            yield finding(
                "unmatched-labels", where, f"No series has {_with_nearest(wanted, known)}.", _RESPELL
            )


def _twins(places: Sequence[Place], matchers: Sequence[Matcher]) -> Iterator[Finding]:
    """Beside an alarm list, a misspelt label becomes a silent series of its own."""
    labelled = {pair for place in places for pair in (("signal", place.signal), *place.dimensions.items())}
    present = {("signal", one.signal) for one in matchers}
    present |= {(key, value) for one in matchers for key, values in one.values.items() for value in values}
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
    """Keeps 1/11 and 11/1 apart."""
    return " ".join(re.findall(r"\d+", value))


def _lists(places: Sequence[Place], output: DetectorOutput) -> Iterator[Finding]:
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
        return f"{quoted(name)} (nearest: {', '.join(quoted(spellings[one]) for one in nearest)})"

    return "; ".join(map(described, names[:3])) + (f"; nor {len(names) - 3:,} more" if len(names) > 3 else "")
