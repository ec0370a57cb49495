"""Every figure of one detector on one signal."""

from dataclasses import dataclass, replace

import numpy as np

from alarmbench.metrics.inputs import rankable
from alarmbench.metrics.volumes import vus_at_positions
from alarmbench.model.errors import InputError
from alarmbench.model.settings import DEFAULT_THRESHOLD, Settings, ThresholdRule
from alarmbench.model.time import SECOND
from alarmbench.scoring.figures import assessment, thresholds
from alarmbench.scoring.figures.detections import Hits, Referee, find_hits
from alarmbench.scoring.figures.false_alarms import false_alarms
from alarmbench.scoring.figures.headline import Evidence, dispersion
from alarmbench.scoring.figures.intervals import LeftOut
from alarmbench.scoring.figures.sample import Sample
from alarmbench.scoring.figures.thresholds import Decision
from alarmbench.scoring.labels.evaluated import Labeled, label
from alarmbench.scoring.results import Rebinned, Reversed, SignalResult, Variant, Volumes
from alarmbench.scoring.windows.track import Track


@dataclass(frozen=True)
class Scored:
    """A signal's result, with what findings and charts need beyond it."""

    result: SignalResult
    labeled: Labeled
    track: Track
    decision: Decision
    evidence: Evidence
    hits: Hits
    left_out: dict[str, LeftOut]


def score_signal(track: Track, sample: Sample, referee: Referee, settings: Settings) -> Scored:
    labeled, rule = sample.labeled, settings.threshold_on(track.timeline.signal) or DEFAULT_THRESHOLD
    decision, evidence, figures = _measure(track, sample, rule)
    points = (
        []
        if track.score is None or not evidence.scores
        else thresholds.sensitivity(track.score, evidence.scores, sample)
    )
    folds = [evidence.fold(sample.blocks.fold_names[fold], groups) for fold, groups in sample.folds.items()]
    hits = find_hits(labeled, track, decision, referee.events)
    per_day, per_day_left_out, alarms = false_alarms(sample, track.score, decision.flags)
    keeps_cooldown = settings.cooldown != "exclude"
    result = SignalResult(
        **dict(figures),
        assessment=assessment.assess(figures, points),
        f1_credited=assessment.is_credited(figures),
        has_scores=track.score is not None,
        series=labeled.series_count,
        event_blocks=sample.event_blocks,
        threshold_selection=decision.selection,
        threshold_sensitivity=points,
        at_prevalences=[evidence.at_prevalence(prevalence) for prevalence in settings.prevalences],
        folds=folds,
        dispersion=dispersion(folds),
        episodes=referee.episodes(hits),
        by_fault=referee.by_fault(hits, decision.flags),
        false_alarms_per_day=per_day,
        false_alarms=alarms,
        vus=_volumes(track, labeled, settings.vus_buffer),
        neighbouring_windows=_neighbours(track, sample, referee, settings, rule),
        cooldown_excluded=_variant(track, labeled.without_cooldown(), sample, rule)
        if keeps_cooldown
        else None,
        sign_reversed=_reversed(track, sample, rule) if assessment.is_inverted(figures) else None,
    )
    left_out = evidence.left_out() | {"false_alarms_per_day": per_day_left_out}
    return Scored(result, labeled, track, decision, evidence, hits, left_out)


def _measure(track: Track, sample: Sample, rule: ThresholdRule) -> tuple[Decision, Evidence, Variant]:
    arranged = None if track.score is None else sample.arranged(track.score)
    if track.flag is None and track.score is not None and arranged:
        decision = thresholds.apply_rule(rule, track.score, arranged, sample)
    else:
        decision = thresholds.own_flags(np.asarray(track.flag), has_scores=arranged is not None)
    evidence = Evidence(sample.counted(decision.flags), arranged, sample.event_blocks)
    figures = Variant(
        **dict(evidence.headline()),
        window_seconds=track.timeline.window / SECOND,
        threshold=decision.threshold,
    )
    return decision, evidence, figures


def _variant(track: Track, labeled: Labeled, sample: Sample, rule: ThresholdRule) -> Variant | None:
    """The headline under other labels, unless they leave nothing to evaluate or to set a threshold on."""
    if not labeled.evaluated.any():
        return None
    try:
        return _measure(track, Sample(labeled, sample.blocks), rule)[2]
    except InputError:
        return None


def _neighbours(
    track: Track, sample: Sample, referee: Referee, settings: Settings, rule: ThresholdRule
) -> list[Rebinned]:
    neighbours, binned = [], replace(track, stamps=None, label=None)
    for factor in assessment.NEIGHBOUR_FACTORS:
        binned = binned.binned(factor * track.timeline.window)
        labeled = label(binned.timeline, referee.events, settings, like=sample.labeled)
        if figures := _variant(binned, labeled, sample, rule):
            neighbours.append(Rebinned(**dict(figures)))
    return neighbours


def _reversed(track: Track, sample: Sample, rule: ThresholdRule) -> Reversed:
    """A fixed threshold and the detector's flags belong to the old sign, so the default rule stands in."""
    flipped = replace(track, score=-np.asarray(track.score), flag=None)
    try:
        decision, _, figures = _measure(flipped, sample, DEFAULT_THRESHOLD if rule.kind == "fixed" else rule)
    except InputError:  # no normal score is finite, as in a list of alarms
        decision, _, figures = _measure(flipped, sample, ThresholdRule("fixed", 0))
    return Reversed(**dict(figures), threshold_selection=decision.selection)


def _volumes(track: Track, labeled: Labeled, max_buffer: int | None) -> Volumes | None:
    if max_buffer is None or track.score is None:
        return None
    rows = np.flatnonzero(labeled.evaluated)
    # No buffer reaches across a gap in the data or into another series.
    positions = rows + (max_buffer + 1) * np.cumsum(~labeled.timeline.follows)[rows]
    volumes = vus_at_positions(labeled.anomalous[rows], rankable(track.score[rows]), positions, max_buffer)
    return Volumes(roc=volumes.roc, pr=volumes.pr, max_buffer=max_buffer)
