"""All that can be settled about a rule before the server is asked."""

import math
from dataclasses import dataclass, replace
from functools import partial

from alarmbench.formats.prometheus.answers import Steps
from alarmbench.formats.prometheus.rules import Rule
from alarmbench.model import limits
from alarmbench.model.errors import refusal
from alarmbench.model.time import MILLISECOND, SECOND
from alarmbench.replaying.firing import steps_in
from alarmbench.replaying.labels import Labeller
from alarmbench.replaying.outline import Term, outline
from alarmbench.replaying.probes import ABSENT, Probe, Spelling, probe_of, unfiltered
from alarmbench.replaying.recordings import Recordings, Uses

_STEPS_KEPT_ALIVE = 1440  # how long keep_firing_for may have bridged short runs before the range


@dataclass(frozen=True, eq=False)
class Plan:
    rule: Rule
    steps: Steps
    outline: Term
    query: str
    probe: Probe | None
    labeller: Labeller
    uses: Uses
    recorded: dict[str, list[str]]  # the rule's selectors of recordings, unfiltered: now, and a while ago
    limited: dict[Rule, str]  # each recording under a group's limit, and its query
    spelled: Spelling  # gives the query for a part of the expression
    lead: int = 0  # a further warm-up, for trying longer durations

    @property
    def hold(self) -> int:
        return steps_in(self.rule.hold, self.steps.step)

    @property
    def keep_firing(self) -> int:
        return steps_in(self.rule.keep_firing, self.steps.step)

    @property
    def warm_up(self) -> int:
        """Steps before the first, so that an alert that was under way then is not lost."""
        kept_alive = _STEPS_KEPT_ALIVE * bool(self.lead or (self.hold and self.keep_firing))
        return self.hold + self.keep_firing + 1 + steps_in(self.lead, self.steps.step) + kept_alive

    def with_simpler_probe(self) -> "Plan":
        """Without its filters, a join may match too many series."""
        return replace(self, probe=self.probe and self.probe.fallback)

    def asked(self, lead: int = 0) -> Steps:
        """Return the instants that the rule's queries read, with some more before them."""
        start = self.steps.at(-lead) - self.rule.group.query_offset
        return Steps(start, self.steps.step, lead + self.steps.count)


def steps_of(span: tuple[int, int], step: int) -> Steps:
    if step % MILLISECOND:
        raise refusal("--step", "Prometheus counts in whole milliseconds", "Round it")
    start = span[0] - span[0] % MILLISECOND
    steps = Steps(start, step, steps_in(span[1] - start, step))
    limits.enforce("--from and --to", steps.count, limits.WINDOWS, "steps", "Set a longer --step")
    return steps


def plan_of(rule: Rule, steps: Steps, recordings: Recordings) -> Plan:
    root, uses = recordings.outline_of(rule), Uses()
    spelled = partial(recordings.query, rule, step=steps.step)
    query = spelled(root, uses=uses)
    if uses.has_subqueries and (phase := (steps.start - rule.group.query_offset) % steps.step):
        # Subqueries count their steps from 1970, so all of the rule's recordings must.
        spelled = partial(spelled, step=math.gcd(steps.step, phase))
        query = spelled(root, uses=uses)
    terms = [term for used in (rule, *uses.recordings) for term in recordings.outline_of(used).walk()]
    if any(term.at.replace(".", "", 1).isdigit() and float(term.at) * SECOND > steps.start for term in terms):
        cause = "its @ reads a time after --from, which a replay has and a live rule had not"
        raise refusal(rule.where, cause, "Set a later --from")
    selectors = [
        term.instant for term in root.walk() if term.kind == "selector" and recordings.definitions(term)
    ]
    recorded = {
        selector: [spelled(outline(selector + lag), edit=unfiltered) for lag in ("", " offset 10m")]
        for selector in selectors
    }
    plan = Plan(
        rule=rule,
        steps=steps,
        outline=root,
        query=query,
        probe=probe_of(root, spelled),
        labeller=Labeller(rule),
        uses=uses,
        spelled=spelled,
        recorded={selector: texts for selector, texts in recorded.items() if not ABSENT.search(texts[0])},
        limited={
            used: recordings.query(used, recordings.outline_of(used), steps.step)
            for used in uses.recordings
            if used.group.limit and not recordings.outline_of(used).is_scalar
        },
    )
    if plan.warm_up > limits.WINDOWS:
        limits.enforce(
            rule.where, plan.warm_up, limits.WINDOWS, "steps in its durations", "Set a longer --step"
        )
    return plan
