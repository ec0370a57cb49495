"""report.html and report.md, from the same tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from markupsafe import Markup

from alarmbench.report import charts, digest
from alarmbench.report.charts import Figure
from alarmbench.report.rendering import plain_pages, render
from alarmbench.report.tables import alerts, bench, cells, comparison, data, events, figures, nab, subgroups
from alarmbench.results.curves import Curves, SeriesTrace
from alarmbench.results.nab import NabReport
from alarmbench.results.report import ScoreReport, StudyReport
from alarmbench.results.signals import ASSESSMENTS

MOST_BYTES = 10_000_000


@dataclass(frozen=True)
class _SignalCharts:
    shared: list[Figure]
    by_detector: dict[str, list[Figure]]  # the timeline comes first


def _charts(report: ScoreReport, curves: Mapping[tuple[str, str], Curves]) -> dict[str, _SignalCharts]:
    panels: dict[str, dict[str, Any]] = {}
    for name, signal, result in cells.pairs(report):
        if (name, signal) in curves:
            panels.setdefault(signal, {})[name] = (curves[name, signal], result)
    own_charts = (charts.timeline, charts.distributions, charts.f1_by_threshold)
    return {
        signal: _SignalCharts(
            list(
                filter(
                    None,
                    [*charts.roc_and_pr(by_detector), charts.latency(by_detector, report.within_seconds)],
                )
            ),
            {
                name: list(filter(None, (chart(*panel) for chart in own_charts)))
                for name, panel in by_detector.items()
            },
        )
        for signal, by_detector in panels.items()
    }


def score_pages(
    report: ScoreReport, curves: Mapping[tuple[str, str], Curves], traces: Sequence[SeriesTrace] = ()
) -> tuple[str, str]:
    from plotly.offline import get_plotlyjs

    checks = (figures.thresholds, figures.prevalences, figures.variants, figures.folds, figures.volumes)
    context = {
        "report": report,
        "scope": digest.scope(report),
        "tally": digest.conformance_tally(report),
        "remarks": digest.remarks(report),
        "assessments": ASSESSMENTS,
        "answers": [grid for grid in (comparison.gates(report), alerts.totals(report)) if grid.rows],
        "outcomes": [grid for grid in (alerts.rules(report), *comparison.statistics(report)) if grid.rows],
        "warnings": digest.warnings(report),
        "standings": [*subgroups.leading(report), *bench.grids(report)],
        "subgroups": subgroups.details(report),
        "roles": bench.roles(report),
        "headline": figures.headline(report),
        "detections": events.detections(report),
        "fault_maps": list(events.fault_maps(report)),
        "errors": [alerts.not_caught(report), events.false_alarms(report)],
        "checks": [grid for table in checks if (grid := table(report)).rows],
        "data": [data.evaluated_set(report), data.provenance(report)],
    }
    uncharted = sum(len(detector.signals) for detector in report.detectors.values()) - len(curves)
    page = {
        "charts": _charts(report, curves),
        "uncharted": uncharted,
        "traces": list(map(charts.series_data, traces)),
        "plotly": Markup(get_plotlyjs()),
    }
    # The charts have a fixed size. Lists are cut until the page fits; report.json has them whole.
    most = 256
    while (
        len((html := render("score.html", most=most, **context, **page)).encode()) >= MOST_BYTES and most > 1
    ):
        most //= 4
    return html, render("score.md", most=256, **context)


def nab_pages(report: NabReport) -> tuple[str, str]:
    return plain_pages("NAB score", report, report.notes, [nab.nab_profiles(report), nab.nab_groups(report)])


def study_pages(study: StudyReport) -> tuple[str, str]:
    grids, lines = [], [*study.transfer.reasons[1:12], *study.limits]
    for name, report in study.datasets.items():
        assert report.bench is not None
        lines.append(f"On {name}: {report.conclusion} Its whole report is {name}/report.html.")
        tables = subgroups.leading(report) or [
            bench.standings(report, report.bench),
            comparison.paired_tests(report.ranking or {}, bench.roles(report)),
        ]
        tables += [bench.failure_modes(report.bench), bench.remarks(report.bench)]
        grids += [replace(grid, title=f"{name}: {grid.title}") for grid in tables if grid.rows]
    return plain_pages("Benchmark", study, lines, grids)
