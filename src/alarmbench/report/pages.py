"""report.html and report.md, from the same tables."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from alarmbench.report import charts, digest
from alarmbench.report.charts import Figure
from alarmbench.report.rendering import plain_pages, render
from alarmbench.report.tables import bench, cells, comparison, data, events, figures, nab, subgroups
from alarmbench.scoring.conclusion import ASSESSMENTS
from alarmbench.scoring.engine import Evaluation
from alarmbench.scoring.nab import NabReport

MOST_BYTES = 10_000_000


@dataclass(frozen=True)
class _SignalCharts:
    shared: list[Figure]
    by_detector: dict[str, list[Figure]]  # the timeline comes first


def _charts(evaluation: Evaluation) -> dict[str, _SignalCharts]:
    report = evaluation.report
    panels: dict[str, dict[str, Any]] = {}
    for name, signal, result in cells.pairs(report):
        if (name, signal) in evaluation.curves:
            panels.setdefault(signal, {})[name] = (evaluation.curves[name, signal], result)
    own_charts = (charts.timeline, charts.distributions, charts.f1_by_threshold)
    return {
        signal: _SignalCharts(
            list(filter(None, [*charts.roc_and_pr(own), charts.latency(own, report.within_seconds)])),
            {
                name: list(filter(None, (chart(*panel) for chart in own_charts)))
                for name, panel in own.items()
            },
        )
        for signal, own in panels.items()
    }


def score_pages(evaluation: Evaluation) -> tuple[str, str]:
    from plotly.offline import get_plotlyjs

    report = evaluation.report
    checks = (figures.thresholds, figures.prevalences, figures.variants, figures.folds, figures.volumes)
    context = {
        "report": report,
        "scope": digest.scope(report),
        "tally": digest.conformance_tally(report),
        "remarks": digest.remarks(report),
        "assessments": ASSESSMENTS,
        "outcomes": list(comparison.outcomes(report)),
        "standings": [*subgroups.leading(report), *bench.grids(report)],
        "subgroups": subgroups.details(report),
        "roles": bench.roles(report),
        "headline": figures.headline(report),
        "detections": events.detections(report),
        "fault_maps": list(events.fault_maps(report)),
        "errors": [events.missed(report), events.false_alarms(report)],
        "checks": [grid for table in checks if (grid := table(report)).rows],
        "data": [data.evaluated_set(report), data.provenance(report)],
    }
    uncharted = sum(len(one.signals) for one in report.detectors.values()) - len(evaluation.curves)
    page = {
        "charts": _charts(evaluation),
        "uncharted": uncharted,
        "traces": list(map(charts.series_data, evaluation.traces)),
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
