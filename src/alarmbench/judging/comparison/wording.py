"""A comparison or a ranking in words. A gain and its price share one sentence."""

from collections.abc import Mapping

from alarmbench.judging.assessment import flags_everything
from alarmbench.model.words import amounts, figure, listing, plural
from alarmbench.results.comparisons import Comparison, PairedTest, Verdict
from alarmbench.results.figures import FIGURES
from alarmbench.results.report import DetectorResult


def comparison_lead(verdict: Verdict, comparison: Comparison, detectors: Mapping[str, DetectorResult]) -> str:
    old, new = comparison.before, comparison.after
    before, after = detectors[old], detectors[new]

    def described(test: PairedTest) -> str:
        values = (figure(getattr(one.signals[test.signal], test.figure).value) for one in (before, after))
        where = f" on {test.signal}" if len(before.signals) > 1 else ""
        return (
            f"{FIGURES[test.figure].label}{where} {'rises' if test.difference > 0 else 'falls'} from "
            f"{' to '.join(values)}"
        )

    real = listing([described(test) for test in comparison.tests if test.is_real], 4)
    gained, lost = comparison.events_gained, comparison.events_lost
    prices = [f"misses {plural(len(lost), 'event')} that {old} detects ({listing(lost, 3)})"] * bool(lost)
    if comparison.false_alarms_per_day > 0:
        why = ", as its alarms overhang events" * (_unrelated_alarms(after) <= _unrelated_alarms(before))
        prices.append(f"raises {amounts(comparison.false_alarms_per_day, 'more false alarm')} a day{why}")
    price = listing(prices)
    if verdict == "better":
        return f"{new} is better than {old}: {real}{price and f', but it {price}'}."
    if verdict == "worse":
        return f"{new} is worse than {old}: {real}{price and f', and it {price}'}."
    if verdict == "mixed":
        sides = listing([f"detects {plural(len(gained), 'event')} that {old} misses"] * bool(gained) + prices)
        return f"{new} against {old} is mixed: {real}{sides and f', while it {sides}'}."
    if real:  # a gain that the floor disqualifies
        hollow = [signal for signal, result in after.signals.items() if flags_everything(result)]
        where = f" on {listing(hollow, 3)}" if len(after.signals) > 1 else ""
        return (
            f"{new} does not count as better than {old}: {real}, "
            f"but it {listing([f'flags nearly everything{where}', *prices])}."
        )
    return (
        f"It cannot be told whether {new} is better than {old}{price and f', though it {price}'}. "
        f"{_what_would_settle(comparison, before.events.total)}"
    )


def _unrelated_alarms(detector: DetectorResult) -> int:
    return sum(one.false_alarms.count - one.false_alarms.overhanging for one in detector.signals.values())


def _what_would_settle(comparison: Comparison, events: int) -> str:
    if comparison.events_needed:
        rounded = int(float(f"{comparison.events_needed:.2g}"))
        return (
            f"If the difference seen holds, about {max(rounded, events + 1):,} events would settle it; "
            f"there are {events:,}."
        )
    if all(test.p_value is None for test in comparison.tests):
        return "A test needs at least two events on one signal that do not overlap."
    return "The tested figures are all but equal, so more events are unlikely to settle it."
