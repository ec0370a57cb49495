"""A NAB score in words."""

from collections.abc import Iterator

from alarmbench._version import __version__
from alarmbench.model.words import listing, plural
from alarmbench.results.nab import NabMeasurement, NabReport


def judge_nab(measured: NabMeasurement) -> NabReport:
    standard, name = measured.profiles["standard"], measured.detector
    size = f"{plural(len(standard.files), 'file')} with {plural(standard.anomaly_windows, 'anomaly window')}"
    return NabReport(
        alarmbench_version=__version__,
        detector=name,
        conclusion=f"{name} has no NAB score on {size}; its raw score is {standard.raw_score:.2f}."
        if standard.nab_score is None
        else f"{name} scores {standard.nab_score:.2f} of 100 under the standard profile, on {size}.",
        profiles=measured.profiles,
        notes=list(_notes(measured)),
    )


def _notes(measured: NabMeasurement) -> Iterator[str]:
    if measured.profiles["standard"].saw_labels:
        yield (
            "Each threshold was swept over these very labels, so the scores are a best case. "
            "--threshold fixes one."
        )
    if measured.unlabelled_files:
        yield f"Not in the label file, so not scored: {listing(measured.unlabelled_files)}."
    if profiles := measured.rewarding_all_flags:
        yield (
            f"On this corpus flagging every row beats flagging none under {listing(profiles)}. "
            "NAB's own scorer would take that as its zero, and so give a lower score."
        )
