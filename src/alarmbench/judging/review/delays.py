"""What a change does to the time until someone is called. A lesser alert that is as soon must not hide it."""

import statistics

from alarmbench.judging.cutoffs import NOTABLE_DELAY
from alarmbench.judging.words.counts import spoken
from alarmbench.model.words import listing, plural
from alarmbench.results.tallies import AlertMeasurement


def urgent_delays(alerts: AlertMeasurement) -> dict[str, float]:
    """Return each event's delay until its first page, or without pages until its highest severity."""
    if alerts.pages:
        return {
            name: paged.delay_seconds
            for name, paged in alerts.pages.events.items()
            if paged.delay_seconds is not None
        }
    return dict(alerts.profiles.urgent_delays) if alerts.profiles else {}


def later_words(before: AlertMeasurement, after: AlertMeasurement) -> str:
    old, new = urgent_delays(before), urgent_delays(after)
    later = {
        name: new[name] - old[name] for name in old if new.get(name, old[name]) - old[name] >= NOTABLE_DELAY
    }
    if not later:
        return ""
    what = "the first page" if after.pages else "the most severe alert"
    return (
        f"With this change {what} comes typically {spoken(statistics.median(later.values()))} later for "
        f"{plural(len(later), 'incident')}: {listing(list(later), 3)}."
    )
