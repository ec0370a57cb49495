"""The fewest rules that still tell of every incident as soon, and as loudly."""

from collections.abc import Mapping

import numpy as np

from alarmbench.judging.comparison.losses import is_at_least
from alarmbench.results.tallies import Told

Catching = Mapping[str, Mapping[str, Told]]  # by rule, and then by event
_SECONDS_TO_SOLVE = 10


def duties_of(done: Catching, candidates: Catching, patience: float = 0) -> list[frozenset[str]]:
    """Return, for each thing that some rules did, the candidates that would do it too.

    One duty is to tell of an event at most `patience` seconds later, and to page for it if they did.
    Another is to reach each severity.
    """
    duties = set[frozenset[str]]()
    offers = _by_event(candidates)
    for event, catches in _by_event(done).items():
        offered = offers.get(event, {})
        for pages in {False, *(told.pages for told in catches.values())}:
            latest = min(told.delay_seconds for told in catches.values() if told.pages >= pages) + patience
            soon = (
                rule for rule, told in offered.items() if told.delay_seconds <= latest and told.pages >= pages
            )
            duties.add(frozenset(soon))
        for needed in {severity for told in catches.values() for severity in told.severities}:
            loud = (rule for rule, told in offered.items() if reaches(told.severities, needed))
            duties.add(frozenset(loud))
    return sorted(duties, key=sorted)


def reaches(severities: frozenset[str], needed: str) -> bool:
    return not needed or any(is_at_least(severity.casefold(), needed.casefold()) for severity in severities)


def _by_event(catching: Catching) -> dict[str, dict[str, Told]]:
    events: dict[str, dict[str, Told]] = {}
    for rule, catches in catching.items():
        for event, told in catches.items():
            events.setdefault(event, {})[rule] = told
    return events


def cheapest_cover(duties: list[frozenset[str]], costs: Mapping[str, float]) -> list[str]:
    """Return rules that do all the duties at the least cost, or none if a duty has no rule."""
    rules = sorted({rule for duty in duties for rule in duty})
    if not all(duties) or len(rules) < 2:
        return rules * all(duties)
    from scipy.optimize import Bounds, LinearConstraint, milp

    does = np.array([[rule in duty for rule in rules] for duty in duties], dtype=np.float64)
    found = milp(
        np.array([costs[rule] for rule in rules]),
        constraints=LinearConstraint(does, lb=1),
        integrality=np.ones(len(rules)),
        bounds=Bounds(0, 1),
        options={"time_limit": _SECONDS_TO_SOLVE, "mip_rel_gap": 0},
    )
    return (
        rules
        if found.x is None
        else [rule for rule, taken in zip(rules, found.x, strict=True) if taken > 0.5]
    )
