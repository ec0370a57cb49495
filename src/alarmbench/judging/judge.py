"""Builds the report, once, from the measurement and the record of the run."""

from collections.abc import Mapping

from alarmbench._version import __version__
from alarmbench.judging.bench.reruns import Changes, changes_at, failure_modes, omissions, rerun_of
from alarmbench.judging.bench.subgroups import explained
from alarmbench.judging.bench.totals import totals_lead, totals_of, totals_omissions
from alarmbench.judging.bench.transfer import Scope
from alarmbench.judging.comparison.standings import rank
from alarmbench.judging.comparison.verdict import compare_pair
from alarmbench.judging.comparison.wording import comparison_lead
from alarmbench.judging.conclusion import conclusion, detector_conclusion
from alarmbench.judging.conformance.checks import Conduct
from alarmbench.judging.conformance.table import conformance
from alarmbench.judging.facts import Facts
from alarmbench.judging.findings.registry import findings_of
from alarmbench.judging.gates import gates_of
from alarmbench.judging.methods import limits_of, methods_of
from alarmbench.model.time import SECOND
from alarmbench.results.bench import Bench
from alarmbench.results.findings import Finding
from alarmbench.results.report import DetectorResult, Input, ScoreReport
from alarmbench.results.runs import ProtocolRun
from alarmbench.results.subgroups import Chronological


def judge(facts: Facts, *, compares: bool = False, scope: Scope | None = None) -> ScoreReport:
    """In a comparison the two detectors are BEFORE and AFTER. `scope` comes with further data sets."""
    measured, run = facts.measured, facts.run
    ranking = rank(measured) if len(measured.detectors) > 2 else None
    reruns = {
        other.seconds: changes_at(other.measurement, facts, ranking or {})
        for other in (run.other_windows if run else ())
        if other.measurement
    }
    detectors = {name: _detector(name, facts, found) for name, found in findings_of(facts, reruns).items()}
    verdict, comparison = compare_pair(detectors, measured) if compares else (None, None)
    bench = _bench(facts, run, reruns) if run else None

    lead = comparison_lead(verdict, comparison, detectors) if verdict and comparison else None
    sentences = [
        conclusion(detectors, lead, facts.references, facts.all_signals),
        *(omissions(run) if run else ()),
    ]
    subgroups = None
    if run and (split := run.chronological) and bench and bench.chronological:
        sentences = [totals_lead(bench.chronological.totals, run, split), *totals_omissions(run, split)]
        subgroups = {
            name: explained(subgroup, run.having_role("candidate"), split.leading_score)
            for name, subgroup in split.subgroups.items()
        }
    settings = measured.settings
    return ScoreReport(
        alarmbench_version=__version__,
        conclusion=" ".join(sentences),
        dataset=measured.dataset,
        evaluated_set=measured.evaluated_set,
        within_seconds=settings.within and settings.within / SECOND,
        detectors=detectors,
        methods=[
            *(run.methods if run else ()),
            *methods_of(measured.evaluated_set, from_label_column=measured.labels.source is None),
        ],
        limits=limits_of(measured.dataset, measured.labels.watched_time, scope),
        conformance=conformance(
            Conduct(measured, facts.results, scope), settings.declarations, run.established if run else {}
        ),
        verdict=verdict,
        comparison=comparison,
        ranking=ranking,
        bench=bench,
        subgroups=subgroups,
        gates=list(gates_of(settings.rules, detectors, verdict, comparison)),
    )


def _detector(name: str, facts: Facts, findings: list[Finding]) -> DetectorResult:
    measured, signals = facts.measured.detectors[name], facts.results[name]
    output, within = measured.output, facts.measured.settings.within
    return DetectorResult(
        conclusion=detector_conclusion(
            signals, measured.events, measured.false_alarms_per_day, within, facts.all_signals
        ),
        input=Input(
            source=output.source.name,
            kind="alarms" if output.is_alarms else "windows",
            rows=measured.rows,
            dimensions=list(output.dimensions),
            ignored_columns=list(output.source.ignored_columns),
        ),
        signals=signals,
        events=measured.events,
        false_alarms_per_day=measured.false_alarms_per_day,
        pooled=measured.pooled,
        findings=findings,
    )


def _bench(facts: Facts, run: ProtocolRun, changes: Mapping[float, Changes]) -> Bench:
    reruns = [rerun_of(other, changes.get(other.seconds, {}), run) for other in run.other_windows]
    split = run.chronological
    return Bench(
        **dict(run.setup),
        reruns=reruns,
        failure_modes=list(failure_modes(facts, reruns)),
        chronological=split
        and Chronological(
            preset=split.preset,
            leading_score=split.leading_score,
            seeds=split.seeds,
            totals=totals_of(split.corpus, run.rivals, run.setup.seed, split.leading_score),
            left_out=list(split.left_out),
        ),
    )
