"""NAB's optimise, score and normalise steps, under NAB's own rules."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from alarmbench._version import __version__
from alarmbench.metrics.counts import Confusion
from alarmbench.metrics.ledger import Profile
from alarmbench.metrics.numenta import PROFILES, NabSeries, best_threshold
from alarmbench.model.nab import NabResults
from alarmbench.model.words import listing, plural
from alarmbench.scoring.result_base import Counts, Result


class NabTotal(Result):
    anomaly_windows: int
    raw_score: float
    nab_score: float | None = Field(
        description="0 is a detector that never flags and 100 a perfect one. Null without windows."
    )


class NabProfile(NabTotal):
    threshold: float = Field(description="Scores at or above it are flagged.")
    saw_labels: bool
    counts: Counts = Field(description="Of rows after the probation.")
    subgroups: dict[str, NabTotal]
    files: dict[str, float] = Field(description="Raw scores.")


class NabReport(Result):
    """One detector's NAB score. Later versions may add keys."""

    format_version: Literal[1] = 1
    alarmbench_version: str
    detector: str
    conclusion: str
    profiles: dict[str, NabProfile]
    notes: list[str]


def score_nab(results: NabResults, threshold: float | None) -> NabReport:
    corpus = [NabSeries(file.scores, file.windows) for file in results.files]
    profiles = {name: _profile(results, corpus, profile, threshold) for name, profile in PROFILES.items()}
    standard = profiles["standard"]
    size = f"{plural(len(corpus), 'file')} with {plural(standard.anomaly_windows, 'anomaly window')}"
    if standard.nab_score is None:
        conclusion = (
            f"{results.detector} has no NAB score on {size}; its raw score is {standard.raw_score:.2f}."
        )
    else:
        conclusion = (
            f"{results.detector} scores {standard.nab_score:.2f} of 100 under the standard "
            f"profile, on {size}."
        )
    return NabReport(
        alarmbench_version=__version__,
        detector=results.detector,
        conclusion=conclusion,
        profiles=profiles,
        notes=_notes(results, corpus, swept=threshold is None),
    )


def _profile(
    results: NabResults, corpus: Sequence[NabSeries], profile: Profile, fixed: float | None
) -> NabProfile:
    threshold = best_threshold(corpus, profile) if fixed is None else fixed
    raws = {
        file.name: series.raw(threshold, profile) for file, series in zip(results.files, corpus, strict=True)
    }

    def total(group: str | None) -> NabTotal:
        files = [file for file in results.files if group in (None, file.group)]
        raw, windows = sum(raws[file.name] for file in files), sum(len(file.windows) for file in files)
        return NabTotal(anomaly_windows=windows, raw_score=raw, nab_score=profile.normalized(raw, windows))

    return NabProfile(
        **dict(total(None)),
        threshold=threshold,
        saw_labels=fixed is None,
        counts=Counts(**vars(sum((series.counts(threshold) for series in corpus), Confusion()))),
        subgroups={group: total(group) for group in dict.fromkeys(file.group for file in results.files)},
        files=raws,
    )


def _notes(results: NabResults, corpus: Sequence[NabSeries], *, swept: bool) -> list[str]:
    notes = []
    if swept:
        notes.append(
            "Each threshold was swept over these very labels, so the scores are a best case. "
            "--threshold fixes one."
        )
    if results.unlabelled:
        notes.append(f"Not in the label file, so not scored: {listing(results.unlabelled)}.")

    def flagging_all_pays(profile: Profile) -> bool:
        return (
            sum(series.raw(-float("inf"), profile) - series.raw(float("inf"), profile) for series in corpus)
            > 0
        )

    if paying := [name for name, profile in PROFILES.items() if flagging_all_pays(profile)]:
        notes.append(
            f"On this corpus flagging every row beats flagging none under {listing(paying)}. "
            "NAB's own scorer would take that as its zero, and so give a lower score."
        )
    return notes
