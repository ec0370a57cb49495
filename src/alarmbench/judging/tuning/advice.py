"""Whether the search's choice is to be advised. Only what it does on time that it did not see counts."""

from typing import NamedTuple

from alarmbench.judging import cutoffs
from alarmbench.judging.assessment import at_least
from alarmbench.model.time import DAY, SECOND
from alarmbench.model.words import listing, plural
from alarmbench.results.tuning import Advice, Search, Trial


class Decision(NamedTuple):
    advice: Advice
    reason: str = ""


def decide(search: Search, budget: float | None) -> Decision:
    now, held_out = search.now.figures, search.held_out.figures
    if budget is None:
        decision = _on_the_current(search)
    else:
        allowed = budget * search.watched_seconds * SECOND / (7 * DAY)
        decision = _on_the_budget(search, allowed)
        if not decision and now.false_alerts <= allowed and held_out.caught > now.caught:
            return _on_the_evidence(search.held_out) or Decision("change")
        if not decision and now.false_alerts > allowed:
            return (_on_the_evidence(search.held_out) if now.events else None) or _on_the_noise(search)
    if decision:
        return decision
    if len(held_out.lost) > cutoffs.BEARABLE_LOSS * now.caught:
        return Decision(
            "keep", f"A quieter setting, chosen without seeing them, loses {listing(held_out.lost, 3)}."
        )
    return _on_the_evidence(search.held_out) or _on_the_noise(search)


def _on_the_current(search: Search) -> Decision | None:
    now = search.now.figures
    if not now.false_alerts:
        return Decision("keep")
    if not now.caught:
        return Decision(
            "too-little-data",
            "Nothing shows how strict it may be. Drop it, or give a --budget and no --truth.",
        )
    if doubt := _on_the_evidence(search.now):
        return doubt
    if search.best.setting == search.current.setting:
        return Decision("keep", "No setting catches the same with clearly less noise.")
    return None


def _on_the_budget(search: Search, allowed: float) -> Decision | None:
    now, held_out = search.now.figures, search.held_out.figures
    if search.best.setting == search.current.setting:
        if now.false_alerts <= allowed:
            return Decision(
                "keep",
                "It meets the budget"
                + ", and no setting that does is better." * bool(now.events)
                + "." * (not now.events),
            )
        return Decision("keep", "No setting that ever fires meets the budget.")
    # A count at the budget passes it by chance half of the time.
    if held_out.false_alerts > allowed + 2 * allowed**0.5:
        return Decision("keep", "A setting that meets the budget on some of the time misses it on the rest.")
    if now.events and not held_out.caught:
        return Decision("keep", "No setting catches anything within the budget.")
    return None


def _on_the_evidence(trial: Trial) -> Decision | None:
    if trial.outages_caught < cutoffs.FEWEST_OUTAGES_TO_TUNE:
        return Decision(
            "too-little-data",
            f"{plural(trial.outages_caught, 'outage')} cannot show how weak the next may be; "
            f"wait for {cutoffs.FEWEST_OUTAGES_TO_TUNE}, or set an earlier --from.",
        )
    if (
        at_least(trial.outages_caught, trial.outages, trial.luck / trial.figures.events)
        >= cutoffs.STRICT_LEVEL
    ):
        return Decision("keep", "Luck could explain the catches, and no setting mends that.")
    return None


def _on_the_noise(search: Search) -> Decision:
    """A sign test over stretches of time, so that one storm is one piece of evidence."""
    differing = search.quieter_stretches + search.noisier_stretches
    is_real = at_least(search.quieter_stretches, differing, 0.5) < cutoffs.LEVEL
    if (
        is_real
        and search.held_out.figures.false_alerts <= cutoffs.WORTH_A_CHANGE * search.now.figures.false_alerts
    ):
        return Decision("change")
    return Decision("keep", "On time that the search did not see, no setting is clearly quieter.")


def moves(search: Search) -> bool:
    """Tell whether the choice on one half of the time fails on the other."""
    return any(
        half.lost > 1 or half.false_alerts > 3 * half.false_alerts_of_own_choice + cutoffs.FEWEST_FLAPS
        for half in search.halves
        if half.setting != search.current.setting
    )
