"""The subgroup-by-detector table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from alarmbench.detectors.catalog import OWN_THRESHOLDS
from alarmbench.detectors.spec import Spec
from alarmbench.metrics.nab_variants import row_score
from alarmbench.protocols.chronological.calibration import STANDARD, Rules, Setting
from alarmbench.protocols.chronological.measuring import Measured
from alarmbench.protocols.chronological.splits import UNSCORED
from alarmbench.protocols.chronological.testing import Subgroup, Tested, calibrated, with_own_flags
from alarmbench.protocols.plan import Plan
from alarmbench.results.subgroups import Calibration, Scorer, Spread, Stability, SubgroupFigures


@dataclass(frozen=True)
class Contest:
    """Every detector on one subgroup."""

    subgroup: Subgroup
    tested: dict[str, dict[int, Tested]]  # by detector and seed; without what failed on a series
    figures: dict[str, SubgroupFigures]
    failures: dict[str, tuple[str, str | None]]


def contest_of(measured: Measured, name: str, plan: Plan, rules: Rules) -> Contest:
    subgroup = Subgroup(measured.subgroups[name])
    contest = Contest(subgroup, {}, {}, {})
    for spec in plan.specs:
        outcomes = {
            measured.name_of(recording.series): measured.outcomes[spec.name, plan.seed, recording.series]
            for recording in subgroup.recordings
        }
        figures = {}
        if failed := [series for series, outcome in outcomes.items() if outcome.status == "failed"]:
            contest.failures[spec.name] = failed[0], outcomes[failed[0]].reason
        else:
            by_seed = contest.tested[spec.name] = _by_seed(measured, subgroup, spec, plan, rules)
            figures = _figures(subgroup, list(by_seed.values()), rules)
            figures["silent_series"] = [
                measured.name_of(recording.series)
                for recording, likelihood in zip(
                    subgroup.recordings, by_seed[plan.seed].likelihood, strict=True
                )
                if np.isnan(likelihood[recording.test]).all()
            ]
        windows = subgroup.ledger("nab_score").windows
        contest.figures[spec.name] = SubgroupFigures(
            series=len(subgroup.splits), anomaly_windows=windows, **figures
        )
    return contest


def _by_seed(
    measured: Measured, subgroup: Subgroup, spec: Spec, plan: Plan, rules: Rules
) -> dict[int, Tested]:
    tested: dict[int, Tested] = {}
    known: dict[bytes, Tested] = {}  # most detectors draw nothing at random
    for seed in plan.all_seeds:
        outcomes = [measured.outcomes[spec.name, seed, recording.series] for recording in subgroup.recordings]
        if any(outcome.status == "failed" for outcome in outcomes):
            continue
        errors = [
            np.full(len(recording.whole), np.nan) if outcome.scores is None else outcome.scores
            for recording, outcome in zip(subgroup.recordings, outcomes, strict=True)
        ]
        if (key := np.concatenate(errors).tobytes()) not in known:
            known[key] = (
                with_own_flags(subgroup, errors, OWN_THRESHOLDS[spec.use])
                if spec.use in OWN_THRESHOLDS
                else calibrated(subgroup, errors, rules)
            )
        tested[seed] = known[key]
    return tested


def _score(subgroup: Subgroup, tested: Tested, scorer: Scorer) -> float | None:
    raw = float(subgroup.raw_by_series(tested.flags, scorer).sum())
    return STANDARD.normalized(raw, subgroup.ledger(scorer).windows)


def _figures(subgroup: Subgroup, by_seed: list[Tested], rules: Rules) -> dict[str, Any]:
    first, ledger = by_seed[0], subgroup.ledger(rules.scorer)
    flags = np.concatenate(first.flags) & ~np.concatenate([split.excused for split in subgroup.splits])
    anomalous = np.concatenate([split.anomalous for split in subgroup.splits])
    scores = [score for tested in by_seed if (score := _score(subgroup, tested, rules.scorer)) is not None]
    return {
        "calibration": first.setting and _calibration(first.setting),
        "nab_score": _score(subgroup, first, "nab_score"),
        "authors_score": _score(subgroup, first, "authors_score") or 0.0,
        "row_score": row_score(flags, anomalous),
        "anomaly_windows_detected": len(ledger.earned(flags)),
        "anomaly_windows_too_early": _too_early(subgroup, first.setting, rules) if first.setting else 0,
        "false_alarm_rows": int(np.count_nonzero(np.delete(flags, ledger.rows))),
        "false_alarm_cost": subgroup.ledger("nab_score").cost(flags, STANDARD),
        "stability": Stability(
            near_best=Spread.of(first.near_best, fewest=1), seeds=Spread.of(scores, fewest=2)
        ),
    }


def _too_early(subgroup: Subgroup, setting: Setting, rules: Rules) -> int:
    """The windows that end before the long window has filled."""
    count = 0
    for recording, ledger in zip(subgroup.recordings, subgroup.ledgers[rules.scorer], strict=True):
        first = setting.long_window - rules.is_warm * (recording.cut - UNSCORED)
        count += ledger.windows - len(np.unique(ledger.window[ledger.rows >= first]))
    return count


def _calibration(setting: Setting) -> Calibration:
    return Calibration(**vars(setting), method="label-free" if setting.training_score is None else "search")
