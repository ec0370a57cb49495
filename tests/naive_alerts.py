"""The account by incidents and alerts, as plain loops over whole minutes."""

from collections import namedtuple

Event = namedtuple("Event", "id start end cooldown_end place")
Alert = namedtuple("Alert", "rule labels start end")


def minutes(start, end):
    return set(range(start, end))


def agrees(alert, event):
    return all(alert.labels.get(key, value) == value for key, value in event.place.items())


def is_placed(alert, event, global_rules):
    names_nothing = set(alert.labels) <= {"severity"}
    names_it = any(key in alert.labels for key in event.place)
    return agrees(alert, event) and (
        not event.place or names_it or names_nothing or alert.rule in global_rules
    )


def account(alerts, events, watched, *, slack=0, lead=60, global_rules=(), has_from=True):
    """Returns outcomes, catches as (event, alert), the false alerts, and the always-on ones."""
    active = {event.id: minutes(event.start - slack, event.end) for event in events}

    def excused(alert):
        agreeing = [event for event in events if agrees(alert, event)]
        return set().union(*(minutes(event.start - slack, event.cooldown_end) for event in agreeing))

    def is_always_on(alert):
        alike = [other for other in alerts if (other.rule, other.labels) == (alert.rule, alert.labels)]
        quiet = minutes(0, watched) - excused(alert)
        return 2 * len(quiet & set().union(*(minutes(other.start, other.end) for other in alike))) > len(
            quiet
        )

    always_on = list(filter(is_always_on, alerts))
    outcomes, catches, false = dict.fromkeys(active, "missed"), [], []
    for alert in (alert for alert in alerts if alert not in always_on):
        fired = minutes(alert.start, alert.end)
        false += [alert] * (not fired & excused(alert))
        met = [event for event in events if agrees(alert, event) and fired & active[event.id]]
        placed = [event for event in met if is_placed(alert, event, global_rules)]
        has_start = alert.start > 0 or not has_from
        timely = [event for event in met if has_start and alert.start >= event.start - slack - lead]
        for _ in met:
            caught = set().union(*(active[event.id] for event in timely if event in placed))
            timely += [event for event in met if event not in timely and active[event.id] & caught]
        for event in met:
            outcome = (
                ("unplaced", "caught")[event in placed]
                if event in timely
                else ("missed", "already-firing")[event in placed]
            )
            outcomes[event.id] = max(
                outcomes[event.id], outcome, key=["missed", "already-firing", "unplaced", "caught"].index
            )
            catches += [(event, alert)] * (outcome == "caught")
    return outcomes, catches, false, always_on


def luck(alerts, events, watched, lead=60):
    """Shifts by every half minute, so that no edge of an alert meets that of an event."""
    total = 0
    for shift in (minute + 0.5 for minute in range(watched)):
        starts = [
            ((alert.start + shift) % watched + turn, alert) for alert in alerts for turn in (-watched, 0)
        ]
        total += sum(
            any(
                is_placed(alert, event, ())
                and event.start - min(lead, alert.end - alert.start) < start < event.end
                for start, alert in starts
            )
            for event in events
        )
    return total / watched
