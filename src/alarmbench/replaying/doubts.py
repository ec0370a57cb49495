"""Whether a rule that stayed quiet had data, and what else its replay leaves in doubt."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from alarmbench.formats.prometheus.server import RefusedQueryError
from alarmbench.model.source import Caveat
from alarmbench.model.time import iso
from alarmbench.model.words import listing, percent, plural
from alarmbench.replaying.evaluation import Alerts
from alarmbench.replaying.outline import outline
from alarmbench.replaying.plans import Plan
from alarmbench.replaying.presence import Presence
from alarmbench.replaying.probes import ABSENT, needs

_NOTABLE_SHARE = 0.02
_MANY = 3
_ALERTS_CHECKED = 20


def examined(alerts: Alerts, plan: Plan, presence: Presence) -> Alerts:
    """Return the alerts with what the rule's metrics show, and with the caveats on its replay."""
    where, steps = plan.rule.where, plan.asked()
    probed = None
    while plan.probe and not probed:
        try:
            probed = presence.of(where, plan.probe.query, steps)
        except RefusedQueryError:
            plan = plan.with_simpler_probe()
    queries = plan.uses.stored | {selector: texts[:1] for selector, texts in plan.recorded.items()}
    lacking = [
        name for name, texts in queries.items() if all(presence.lacks(where, text, steps) for text in texts)
    ]
    missing = [selector for selector in lacking if selector in plan.uses.stored]
    has_data = probed.has_data | probed.is_partial if probed else None
    is_starved = needs(plan.outline, lacking) or 0 < len(missing) == len(plan.uses.stored)
    if is_starved and not len(alerts.holding.owner):
        has_data = np.zeros(steps.count, dtype=np.bool_)
    return replace(
        alerts,
        plan=plan,
        has_data=has_data,
        missing=missing or lacking,
        series=probed.series if probed else 0,
        caveats=[*alerts.caveats, *_on_fidelity(plan, presence), *_on_absence(alerts, plan, presence)],
    )


def needed_but_missing(alerts: Alerts) -> list[str]:
    """Return the missing selectors but those after `unless`, where nothing is the usual state."""
    terms = alerts.plan.outline.walk() if alerts.plan else ()
    exceptions = (
        part
        for term in terms
        for sign, part in zip(term.operators, term.parts[1:], strict=False)
        if sign == "unless"
    )
    excused = {term.instant for part in exceptions for term in part.walk()}
    return [selector for selector in alerts.missing if selector not in excused]


def on_data(rules: Sequence[Alerts]) -> Iterator[Caveat]:
    """Say once what holds for many rules, as in a stock rule set for programs that a team does not run."""
    alike = defaultdict[str, list[tuple[str, Caveat]]](list)
    for alerts in rules:
        for caveat in _on_data(alerts):
            alike[caveat.remedy].append((alerts.title, caveat))
    for (_, first), *others in alike.values():
        if len(others) < _MANY:
            yield from (first, *(caveat for _, caveat in others))
        else:
            names = listing([name for name, _ in others])
            yield first._replace(message=f"{first.message} The like holds for {names}.")


def _on_data(alerts: Alerts) -> Iterator[Caveat]:
    name, missing = alerts.title, listing(alerts.missing, 3)
    if alerts.is_without_data and alerts.is_known.any():
        cause = (
            f"no series matches {missing}" if missing else "its metrics exist, but give it nothing to compare"
        )
        remedy = "Check the names of its metrics and labels."
        yield Caveat(f"{name} had no data at any step: {cause}.", remedy)
        return
    if missing and alerts.is_known.any():
        yield Caveat(f"{name} reads {missing}, which no series matches.", "Check that this is intended.")
    if alerts.has_data is not None and len(seen := np.flatnonzero(alerts.has_data & alerts.is_known)):
        lacking = 1 - len(seen) / np.count_nonzero(alerts.is_known)
        if lacking > _NOTABLE_SHARE:
            first, last = (iso(alerts.steps.at(int(number))) for number in seen[[0, -1]])
            message = (
                f"{name} had no data for about {percent(float(lacking))} of the time, which lowers "
                f"its false alarms a day. Its data runs from {first} to {last}."
            )
            yield Caveat(message, "Replay it over the time that has data.")


def _on_fidelity(plan: Plan, presence: Presence) -> Iterator[Caveat]:
    rule, name = plan.rule, plan.rule.name
    for cause in plan.uses.inexact:
        yield Caveat(f"{name} {cause}.", "Write the recording's expression into the rule.", "unfaithful")
    for recording, query in plan.limited.items():
        limit, steps = recording.group.limit, plan.asked(plan.warm_up)
        if not presence.of(rule.where, f"count({query}) > {limit}", steps).is_missing:
            message = f"{name} reads {recording.name}, which at times exceeds its group's limit of {limit:,}."
            yield Caveat(f"{message} That was not applied.", "Raise the limit.", "unfaithful")
    for selector, recorded in plan.recorded.items():
        if presence.often_has(rule.where, f"count({' unless '.join([selector, *recorded])})", plan.asked()):
            message = f"{name} leaves out stored series of {selector} that the set's recordings do not give."
            remedy = "If another rule or an exporter writes them, leave these recordings out."
            # By convention only recordings have colons, so those series are likely the old version's.
            yield Caveat(message, remedy, "doubt" if ":" in outline(selector).name else "unfaithful")
    if left_out := plan.labeller.left_out:
        message = f"{name}: the templates in its labels {listing(left_out)} were not applied."
        yield Caveat(message, "Move those templates to annotations.", "unfaithful")
    if any("xternalLabels" in text for text in rule.labels.values()):
        yield Caveat(f"{name}: external labels count as empty.", "Write their values into its labels.")
    if keys := sorted({key for used in (rule, *plan.uses.recordings) for key in used.group.source_keys}):
        message = f"{name} was replayed without its group's {listing(keys)}, so it may have read other data."
        yield Caveat(message, "Give the same in --header or in the address.")


def _on_absence(alerts: Alerts, plan: Plan, presence: Presence) -> Iterator[Caveat]:
    """A server that was down has no data either, but raised no alarm."""
    starts = np.unique(alerts.firing.first)[:_ALERTS_CHECKED].tolist() if ABSENT.search(plan.query) else []
    if blind := [start for start in starts if not presence.holds_data(plan.asked().at(start))]:
        message = (
            f"{plan.rule.name} fires {plural(len(blind), 'time')} while the server has no data of any kind, "
            f"first at {iso(plan.steps.at(blind[0]))}. If the server was down then, it raised no alarm."
        )
        yield Caveat(message, "Replay it over the time that has data.")
