"""All subgroups as one corpus: the points that each detector earns in each independent block."""

from collections.abc import Sequence

import numpy as np

from alarmbench.model.arrays import Floats, Ints
from alarmbench.protocols.chronological.calibration import STANDARD
from alarmbench.protocols.chronological.splits import Recording
from alarmbench.protocols.chronological.subgroups import Contest
from alarmbench.protocols.plan import Plan
from alarmbench.results.runs import CorpusTally
from alarmbench.results.subgroups import SCORE_NAMES, Scorer
from alarmbench.scoring.labels.outages import components


def corpus_of(contests: Sequence[Contest], plan: Plan) -> CorpusTally:
    """A detector that failed on a series, or scored none, has no points."""
    subgroups = [contest.subgroup for contest in contests]
    block = _blocks([recording for subgroup in subgroups for recording in subgroup.recordings])
    ledgers = [ledger for subgroup in subgroups for ledger in subgroup.ledgers["nab_score"]]
    windows = np.bincount(block, [ledger.windows for ledger in ledgers]).astype(np.float64)

    def earned(name: str, seed: int, scorer: Scorer) -> Floats:
        raw = [
            contest.subgroup.raw_by_series(contest.tested[name][seed].flags, scorer) for contest in contests
        ]
        return np.bincount(block, np.concatenate(raw)) + STANDARD.false_negative * windows

    tally = {}
    for name in (spec.name for spec in plan.specs):
        seeds = [
            seed
            for seed in plan.all_seeds
            if all(seed in contest.tested.get(name, {}) for contest in contests)
        ]
        figures = (contest.figures[name] for contest in contests)
        if plan.seed in seeds and any(len(subgroup.silent_series) < subgroup.series for subgroup in figures):
            tally[name] = {
                seed: {scorer: earned(name, seed, scorer) for scorer in SCORE_NAMES} for seed in seeds
            }
    return CorpusTally((1 + STANDARD.false_negative) * windows, tally)


def _blocks(recordings: Sequence[Recording]) -> Ints:
    """Series that share an event are no independent evidence, so they are left out together."""
    series = np.repeat(np.arange(len(recordings)), [len(recording.tested_events) for recording in recordings])
    events = len(recordings) + np.concatenate([recording.tested_events for recording in recordings])
    size = int(events.max(initial=len(recordings))) + 1
    block = components(np.column_stack([series, events]), size)
    return np.unique(block[: len(recordings)], return_inverse=True)[1]
