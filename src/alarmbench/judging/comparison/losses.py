"""What one detector loses against another, event by event. No test is needed to see it."""

from alarmbench.model.output import SEVERITY_ORDER
from alarmbench.model.words import listing
from alarmbench.results.alerts import OUTCOMES, AlertAccount, Catch, EventOutcome, Outcome
from alarmbench.results.tallies import AlertMeasurement

_FALLS_TO = {"missed": "missed", "already-firing": "already firing", "unplaced": "unplaced"}


def losses(before: AlertMeasurement, after: AlertMeasurement) -> dict[str, str]:
    """Return what became of each event that AFTER does worse on."""
    found = {name: _loss(event, after.account.events[name]) for name, event in before.account.events.items()}
    if before.pages and after.pages:
        for name, old in before.pages.events.items():
            new = after.pages.events.get(name)
            if new and new.unpaged and (not old.unpaged or new.paged_nobody > old.paged_nobody):
                who = "nobody" if new.paged_nobody else "only by unplaced alerts"
                found[name] = f"pages {who}: {new.unpaged.replace('-', ' ')}"
    return {name: loss for name, loss in found.items() if loss}


def _loss(old: EventOutcome, new: EventOutcome) -> str | None:
    if _falls(old.outcome, new.outcome):
        return _FALLS_TO[new.outcome]
    if signals := [signal for signal, outcome in old.signals.items() if _falls(outcome, new.signals[signal])]:
        return listing([f"{_FALLS_TO[new.signals[signal]]} on {signal}" for signal in signals], 3)
    if isinstance(old, Catch) and isinstance(new, Catch):
        for severity in old.severities:
            if not any(is_at_least(other.casefold(), severity.casefold()) for other in new.severities):
                return f"caught as {listing(new.severities, 3) or 'no severity'}, not as {severity}"
    return None


def gains(before: AlertAccount, after: AlertAccount) -> list[str]:
    """Return the events that only AFTER catches, overall or on a signal."""

    def is_gained(old: EventOutcome, new: EventOutcome) -> bool:
        outcomes = zip(
            (old.outcome, *old.signals.values()), (new.outcome, *new.signals.values()), strict=True
        )
        return any(now == "caught" != was for was, now in outcomes)

    return [name for name, event in before.events.items() if is_gained(event, after.events[name])]


def _falls(old: Outcome, new: Outcome) -> bool:
    return OUTCOMES.index(new) < OUTCOMES.index(old)


def is_at_least(severity: str, other: str) -> bool:
    """Words that we do not know have no order, so only the highest is surely no lower than one of them."""
    if severity in SEVERITY_ORDER and other in SEVERITY_ORDER:
        return SEVERITY_ORDER.index(severity) <= SEVERITY_ORDER.index(other)
    return severity in (other, SEVERITY_ORDER[0])
