"""The cells and rows that several tables share."""

from collections.abc import Iterator

from alarmbench.model.words import UNDEFINED, figure
from alarmbench.report.tables.grid import Cell
from alarmbench.scoring.results import ESTIMATES, Detections, Estimate, Headline, Share, SignalResult
from alarmbench.scoring.score_report import ScoreReport

NAMES = ["AUC-ROC", "PR-AUC", "Precision", "Recall", "F1"]
WHO = ["Detector", "Signal"]


def pairs(report: ScoreReport) -> Iterator[tuple[str, str, SignalResult]]:
    """By signal first, so that the rows which compare stand together."""
    for signal in report.evaluated_set.signals:
        for name, detector in report.detectors.items():
            if signal in detector.signals:
                yield name, signal, detector.signals[signal]


def interval(one: Estimate) -> str:
    return "" if one.low is None else f"{figure(one.low)} to {figure(one.high)}"


def estimate(one: Estimate) -> Cell:
    return Cell(figure(one.value), interval(one))


def estimates(figures: Headline) -> list[str | Cell]:
    return [estimate(getattr(figures, name)) for name in ESTIMATES]


def share(one: Share | None) -> Cell:
    return Cell(f"{one.count:,} of {one.total:,}", interval(one)) if one else Cell(UNDEFINED)


def detected(found: Detections) -> Cell:
    return Cell(f"{found.detected:,} of {found.total:,}", interval(found.rate))


def starred_f1(result: SignalResult) -> str:
    return figure(result.f1.value) + "*" * (not result.f1_credited)


def qualifiers(result: SignalResult) -> str:
    return f"precision {figure(result.precision.value)}, AUC-ROC {figure(result.auc_roc.value)}"
