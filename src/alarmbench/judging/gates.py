"""`--require`: rules that a build can pass or fail. When in doubt a gate fails, and says why."""

from collections.abc import Iterator, Mapping, Sequence

from alarmbench.judging.assessment import is_inverted
from alarmbench.judging.bounds import GateCheck, bounded
from alarmbench.judging.comparison.pairs import is_gain
from alarmbench.judging.comparison.verdict import Judgement
from alarmbench.judging.cutoffs import ENDLESS
from alarmbench.judging.facts import Facts
from alarmbench.model.errors import refusal
from alarmbench.model.settings import Bound
from alarmbench.model.words import duration, listing
from alarmbench.results.comparisons import Comparison, Gate
from alarmbench.results.findings import Finding


def gates_of(
    facts: Facts, judgement: Judgement | None, findings: Mapping[str, Sequence[Finding]]
) -> Iterator[Gate]:
    """Bounds apply to every detector, or in a comparison to AFTER."""
    names = list(facts.measured.detectors)
    for rule in facts.measured.settings.rules:
        if not isinstance(rule, Bound) and judgement is None:
            raise refusal("--require", f"{rule} needs two detectors to compare", "Use alarmbench compare")
        for name in names[1:] if judgement else names:
            if isinstance(rule, Bound):
                text, (holds, measured, objections) = rule.text, bounded(rule, name, facts)
            else:
                assert judgement is not None
                text, (holds, measured, objections) = rule, _by_verdict(rule, judgement)
                if all(facts.is_mismatched(side, findings[side]) for side in names):
                    objections.append(
                        "The alerts hardly match the events' times or names, so a loss may be unseen."
                    )
            for doubted in names if judgement else [name]:
                objections += [
                    f"{doubted} is in doubt: {caveat}" for caveat in facts.grave_doubts[doubted][:2]
                ]
            yield Gate(
                rule=text,
                detector=name,
                passed=holds and not objections,
                message=" ".join(
                    [measured, *objections] if isinstance(rule, Bound) else [*objections, measured]
                ),
            )


def _by_verdict(rule: str, judgement: Judgement) -> GateCheck:
    verdict, comparison, pair = judgement.verdict_after_waivers, judgement.comparison, judgement.pair
    measured = f"The verdict is {verdict}"
    measured += f", with the loss of {listing(comparison.waived)} accepted." if comparison.waived else "."
    lost = [
        f"{event} ({loss})" for event, loss in comparison.losses.items() if event not in comparison.waived
    ]
    loses = [f"It loses {listing(lost, 3)}. To allow a loss, add --accept ID."] * bool(lost)
    objections = []
    if stuck := comparison.newly_always_on:
        objections.append(f"Newly always on: {listing(stuck, 3)}.")
    if blind := comparison.newly_without_data:
        objections.append(f"Newly without data: {listing(blind, 3)}.")
    if stale := comparison.no_longer_recorded:
        objections.append(f"No rule records {listing(stale, 3)} any more, so its old series were read.")
    if blindness := pair.blindness(pair.after):
        objections.append(f"{blindness}.")
    results = pair.facts.results
    if any(
        is_inverted(result) and not is_inverted(results[pair.before][signal])
        for signal, result in results[pair.after].items()
    ):
        objections.append("Its score is inverted; reverse the sign.")
    if pair.signals:
        old, new = (float(tallies.seconds_outside_events.sum()) for tallies in pair.tallies)
        watched = pair.sides[1].alerts.account.totals.watched_seconds
        if new - old > max(old, ENDLESS * watched) and verdict != "worse" and not _gains_f1(comparison):
            objections.append(f"It fires for {duration(new)} outside events, not {duration(old)}.")
    if rule == "better":
        return GateCheck(verdict == "better", " ".join([measured, *loses]), objections)
    return GateCheck(verdict in ("better", "inconclusive"), measured, [*loses, *objections])


def _gains_f1(comparison: Comparison) -> bool:
    return any(test.figure == "f1" and test.is_real and is_gain(test) for test in comparison.tests)
