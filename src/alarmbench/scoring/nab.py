"""NAB's optimise, score and normalise steps, under NAB's own rules."""

import math
from collections.abc import Sequence

from alarmbench.metrics.counts import Confusion
from alarmbench.metrics.ledger import Profile
from alarmbench.metrics.numenta import PROFILES, NabSeries, best_threshold
from alarmbench.model.nab import NabResults
from alarmbench.results.base import Counts
from alarmbench.results.nab import NabMeasurement, NabProfile, NabTotal


def measure_nab(results: NabResults, threshold: float | None) -> NabMeasurement:
    corpus = [NabSeries(file.scores, file.windows) for file in results.files]
    return NabMeasurement(
        detector=results.detector,
        profiles={name: _profile(results, corpus, profile, threshold) for name, profile in PROFILES.items()},
        unlabelled_files=results.unlabelled,
        rewarding_all_flags=[
            name
            for name, profile in PROFILES.items()
            if sum(series.raw(-math.inf, profile) - series.raw(math.inf, profile) for series in corpus) > 0
        ],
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
