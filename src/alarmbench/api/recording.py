"""Keeps an evaluation's figures in the history that it was made on."""

from pathlib import Path

from alarmbench.api.truth import Truth, paths_of
from alarmbench.history.measurements import Measurement, SignalFigures
from alarmbench.history.store import is_store, now, transaction
from alarmbench.model.errors import refusal
from alarmbench.model.time import iso
from alarmbench.results.report import ScoreReport


def store_to_record_in(truth: Truth | None) -> Path:
    paths = paths_of(truth)
    if len(paths) != 1 or not is_store(paths[0]):
        raise refusal(
            "--record",
            "the ground truth is not one history",
            "Add the labels with alarmbench history add, and give that file as --truth",
        )
    return paths[0]


def record_in(path: Path, report: ScoreReport) -> None:
    moment, evaluated = iso(now()), report.evaluated_set
    with transaction(path, write=True) as store:
        for name, detector in report.detectors.items():
            signals = {
                signal: SignalFigures.model_validate(one, from_attributes=True)
                for signal, one in detector.signals.items()
            }
            store.record(
                Measurement(
                    detector=name,
                    recorded_at=moment,
                    alarmbench_version=report.alarmbench_version,
                    history_version=int(report.dataset.version or 0),
                    fingerprint=evaluated.fingerprint,
                    start=evaluated.start,
                    end=evaluated.end,
                    events=detector.events.total,
                    events_detected=detector.events.detected,
                    false_alarms_per_day=detector.false_alarms_per_day,
                    signals=signals,
                )
            )
