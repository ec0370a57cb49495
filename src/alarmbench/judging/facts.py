"""All that is known when judging begins."""

from dataclasses import dataclass
from functools import cached_property

from alarmbench.judging.assessment import assessed
from alarmbench.results.measurement import Measurement
from alarmbench.results.runs import ProtocolRun
from alarmbench.results.signals import SignalResult, ThresholdSelection


@dataclass(frozen=True)
class Facts:
    measured: Measurement
    run: ProtocolRun | None = None  # if the detectors were run here

    @cached_property
    def results(self) -> dict[str, dict[str, SignalResult]]:
        """Each detector's assessed figures on each signal."""
        return {
            name: {
                signal: assessed(measured, self._calibration_of(name))
                for signal, measured in detector.signals.items()
            }
            for name, detector in self.measured.detectors.items()
        }

    @cached_property
    def references(self) -> set[str]:
        """The yardsticks of a benchmark, of which nothing is concluded."""
        return set(self.run.having_role("reference", "supervised") if self.run else ())

    @property
    def all_signals(self) -> set[str]:
        """The evaluated signals, and those of the data set that were not run."""
        return {*self.measured.evaluated_set.signals, *(self.run.signals if self.run else ())}

    def _calibration_of(self, name: str) -> ThresholdSelection | None:
        if not self.run or not (run := self.run.chronological):
            return None
        calibrations = (subgroup.figures[name].calibration for subgroup in run.subgroups.values())
        if not (methods := {calibration.method for calibration in calibrations if calibration}):
            return None
        return ThresholdSelection(method="flags", saw_labels="search" in methods, description=run.calibration)
