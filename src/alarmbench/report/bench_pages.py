"""The overview of a benchmark on several data sets."""

from dataclasses import replace

from alarmbench.report.rendering import plain_pages
from alarmbench.report.tables import bench, comparison, subgroups
from alarmbench.scoring.comparison.transfer import StudyReport


def study_pages(study: StudyReport) -> tuple[str, str]:
    grids, lines = [], [*study.transfer.reasons[1:12], *study.limits]
    for name, report in study.datasets.items():
        assert report.bench is not None
        lines.append(f"On {name}: {report.conclusion} Its whole report is {name}/report.html.")
        own = subgroups.leading(report) or [
            bench.standings(report, report.bench),
            comparison.paired_tests(report.ranking or {}, bench.roles(report)),
        ]
        own += [bench.failure_modes(report.bench), bench.remarks(report.bench)]
        grids += [replace(one, title=f"{name}: {one.title}") for one in own if one.rows]
    return plain_pages("Benchmark", study, lines, grids)
