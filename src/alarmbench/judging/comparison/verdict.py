"""Better, worse, mixed or inconclusive."""

import math
import statistics
from collections.abc import Mapping
from typing import Literal

from alarmbench.judging.assessment import flags_everything
from alarmbench.judging.comparison.differences import Difference, corrected, difference, is_real
from alarmbench.results.base import Estimate
from alarmbench.results.comparisons import Comparison, PairedTest, SignalChange, Verdict
from alarmbench.results.figures import FIGURES
from alarmbench.results.measurement import Measurement, SignalMeasurement
from alarmbench.results.report import DetectorResult


def compare_pair(
    detectors: Mapping[str, DetectorResult], measured: Measurement
) -> tuple[Verdict, Comparison]:
    """The first detector is BEFORE and the second AFTER."""
    (old_name, before), (new_name, after) = detectors.items()
    pairs = {
        signal: (measured.detectors[old_name].signals[signal], measured.detectors[new_name].signals[signal])
        for signal in before.signals
    }
    tested = [
        (signal, figure, found)
        for signal, pair in pairs.items()
        for figure in _tested_figures(pair, has_threshold=measured.settings.threshold_on(signal) is not None)
        if (found := difference(figure, *pair))
    ]
    p_values = corrected([found.p_value for _, _, found in tested])
    tests = [
        PairedTest(
            signal=signal, figure=figure, difference=found.value, p_value=p_value, is_real=is_real(p_value)
        )
        for (signal, figure, found), p_value in zip(tested, p_values, strict=True)
    ]
    verdict = _verdict(tests, before, after)
    old, new = before.events.latency_seconds, after.events.latency_seconds
    latency = {event: new[event] - old[event] for event in old if event in new}
    return verdict, Comparison(
        before=old_name,
        after=new_name,
        signals={signal: _changes(pair) for signal, pair in pairs.items()},
        tests=tests,
        events_gained=[event for event in new if event not in old],
        events_lost=[event for event in old if event not in new],
        latency_seconds=latency,
        median_latency_seconds=statistics.median(latency.values()) if latency else None,
        false_alarms_per_day=after.false_alarms_per_day - before.false_alarms_per_day,
        events_needed=None
        if any(test.is_real for test in tests)
        else _events_needed([found for _, _, found in tested], before.events.total),
    )


def _tested_figures(
    pair: tuple[SignalMeasurement, SignalMeasurement], *, has_threshold: bool
) -> list[Literal["auc_roc", "f1"]]:
    """F1 counts only at an operating point that somebody chose, and on a signal with events."""
    is_chosen = has_threshold or any(one.threshold_choice.method == "flags" for one in pair)
    return ["auc_roc", "f1"] if is_chosen and pair[0].figures.prevalence else ["auc_roc"]


def _changes(pair: tuple[SignalMeasurement, SignalMeasurement]) -> SignalChange:
    bounds = {key: FIGURES[key].highest for key in SignalChange.model_fields}
    found = {figure: difference(figure, *pair) for figure in bounds}
    return SignalChange(
        **{figure: one.estimate(bounds[figure]) if one else Estimate() for figure, one in found.items()}
    )


def _verdict(tests: list[PairedTest], before: DetectorResult, after: DetectorResult) -> Verdict:
    real = [test for test in tests if test.is_real]
    gains, losses = any(test.difference > 0 for test in real), any(test.difference < 0 for test in real)
    more_detected = after.events.detected - before.events.detected
    if (gains and losses) or any(
        test.figure == "f1" and test.difference * more_detected < 0 for test in real
    ):
        return "mixed"
    if gains and not any(map(flags_everything, after.signals.values())):
        return "better"
    return "worse" if losses else "inconclusive"


def _events_needed(differences: list[Difference], events: int) -> int | None:
    needed = (
        math.ceil(events * blocks / one.blocks)
        for one in differences
        if (blocks := one.blocks_needed(len(differences)))
    )
    return min(needed, default=None)
