"""Whether a ranking carries over from one data set to another (draft §5). No figure is pooled across them."""

from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import Literal, NamedTuple

from pydantic import Field

from alarmbench._version import __version__
from alarmbench.model.words import figure, listing, points
from alarmbench.scoring.conclusion import ONE_DATA_SET
from alarmbench.scoring.result_base import Result
from alarmbench.scoring.score_report import ScoreReport
from alarmbench.scoring.subgroup_results import SCORE_NAMES

_CHANCE = 0.6


class Transfer(Result):
    verdict: Literal["transfers", "does-not-transfer", "inconclusive"]
    reasons: list[str]


class StudyReport(Result):
    """A benchmark on several data sets."""

    format_version: Literal[1] = 1
    alarmbench_version: str
    conclusion: str
    transfer: Transfer
    limits: list[str]
    datasets: dict[str, ScoreReport] = Field(
        description="Each is the report that the data set would get alone."
    )


def candidates_of(report: ScoreReport) -> list[str]:
    return (
        [
            name
            for name, one in report.bench.detectors.items()
            if one.role == "candidate" and name in report.detectors
        ]
        if report.bench
        else []
    )


def best_areas(report: ScoreReport) -> dict[str, float]:
    """Each candidate's AUC-ROC on its best signal, the highest first."""
    areas = {
        name: [
            one.auc_roc.value
            for one in report.detectors[name].signals.values()
            if one.auc_roc.value is not None
        ]
        for name in candidates_of(report)
    }
    return dict(sorted(((name, max(own)) for name, own in areas.items() if own), key=lambda pair: -pair[1]))


class _Ranking(NamedTuple):
    """Of one data set's candidates, by the figure that its protocol leads with."""

    measure: str
    figures: dict[str, str]  # the best first
    near_chance: set[str]
    gaps: dict[tuple[str, str], str]  # the first really beats the second; and where, if only on some signals

    @property
    def leads(self) -> set[tuple[str, str]]:
        own = {pair for pair in self.gaps if set(pair) <= set(self.figures)}
        return {pair for pair in own if pair[::-1] not in own}


def _ranking_of(report: ScoreReport) -> _Ranking:
    if report.bench and (run := report.bench.chronological):
        totals = {name: getattr(one, run.leading_score).value for name, one in run.totals.items()}
        chance = max([0, *(totals[name] for name in totals if report.bench.detectors[name].use == "random")])
        return _Ranking(
            SCORE_NAMES[run.leading_score],
            {name: points(total) for name, total in totals.items() if name in candidates_of(report)},
            {name for name, total in totals.items() if total <= chance},
            {(name, other): "" for name, one in run.totals.items() for other in one.beats},
        )
    areas = best_areas(report)
    rankings = report.ranking or {}
    signals: dict[tuple[str, str], list[str]] = {}
    for signal, own in rankings.items():
        for gap in own.gaps:
            if gap.is_real:
                signals.setdefault((gap.ahead, gap.behind), []).append(signal)
    return _Ranking(
        "AUC-ROC",
        {name: figure(area) for name, area in areas.items()},
        {name for name, area in areas.items() if area <= _CHANCE},
        {pair: f" (only {listing(own, 3)})" * (len(own) < len(rankings)) for pair, own in signals.items()},
    )


def _reversals(rankings: Mapping[str, _Ranking]) -> Iterator[str]:
    for (here, own), (there, other) in permutations(rankings.items(), 2):
        if here < there:
            yield from (
                f"{first} is really ahead of {second} on {here}{own.gaps[first, second]}, "
                f"and really behind it on {there}{other.gaps[second, first]}."
                for first, second in sorted(own.leads)
                if (second, first) in other.leads
            )
        best = next(iter(own.figures), None)
        if best and best in other.near_chance - own.near_chance:
            yield (
                f"{best} leads on {here} ({own.measure} {own.figures[best]}), "
                f"and is near chance or worse on {there} ({other.figures[best]})."
            )


def _transfer(reports: Mapping[str, ScoreReport]) -> Transfer:
    rankings = {name: _ranking_of(one) for name, one in reports.items()}
    if reversals := list(_reversals(rankings)):
        return Transfer(verdict="does-not-transfer", reasons=reversals)
    leads = [one.leads for one in rankings.values()]
    shared, elsewhere = set.intersection(*leads), set.union(*leads)
    reasons = [
        f"{first} is really ahead of {second} on "
        f"{listing([name + one.gaps[first, second] for name, one in rankings.items()], 12)}."
        for first, second in sorted(shared)
    ]
    if shared and shared == elsewhere:
        return Transfer(verdict="transfers", reasons=reasons)
    leaders = listing([f"{next(iter(one.figures), 'none')} on {name}" for name, one in rankings.items()])
    measure = next(iter(rankings.values())).measure
    unshown = (
        f"No real gap is reversed, but not every data set shows {len(elsewhere - shared):,} of them."
        if elsewhere
        else "No gap between the detectors is real on any data set."
    )
    return Transfer(
        verdict="inconclusive", reasons=[unshown, *reasons, f"The highest {measure} is that of {leaders}."]
    )


def study_of(reports: Mapping[str, ScoreReport]) -> StudyReport:
    transfer = _transfer(reports)
    lead = {
        "transfers": "The ranking transfers",
        "does-not-transfer": "The ranking does not transfer",
        "inconclusive": "It cannot be told whether the ranking transfers",
    }[transfer.verdict]
    teams = {
        one.bench.collected_by.strip().casefold()
        for one in reports.values()
        if one.bench and one.bench.collected_by
    }
    scope = (
        f"The data sets come from {len(teams)} teams. The claims still hold for their faults only."
        if len(teams) > 1
        else "The data sets are not known to come from more than one team, "
        "so the claims stop at that team's systems and pipeline."
    )
    limits = [scope, "Each data set is ranked alone. No figure is pooled across them."]
    backed = {name: _backed(one, scope, has_two_teams=len(teams) > 1) for name, one in reports.items()}
    return StudyReport(
        alarmbench_version=__version__,
        conclusion=f"{lead} between {listing(list(reports))}. {transfer.reasons[0]}",
        transfer=transfer,
        limits=limits,
        datasets=backed,
    )


def _backed(report: ScoreReport, scope: str, *, has_two_teams: bool) -> ScoreReport:
    outcome = {
        "status": "met" if has_two_teams else "unmet",
        "evidence": scope,
        "remedy": None if has_two_teams else "Add a data set from another team.",
    }
    rows = [
        row.model_copy(update=outcome) if row.id == "second-dataset" else row for row in report.conformance
    ]
    limits = [scope if limit == ONE_DATA_SET else limit for limit in report.limits]
    return report.model_copy(update={"conformance": rows, "limits": limits})
