"""The result that the public functions return."""

import os
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alarmbench.api.run_files import write_run
from alarmbench.atomic import write_files
from alarmbench.formats.times import TimeRules
from alarmbench.report.files import as_json, write_report
from alarmbench.report.junit import junit
from alarmbench.results.comparisons import Gate
from alarmbench.results.measurement import Measurement
from alarmbench.results.report import ScoreReport, StudyReport
from alarmbench.results.review import ReviewReport
from alarmbench.results.tuning import TuningReport

if TYPE_CHECKING:
    from alarmbench.protocols.plan import Benchmarked


class Report:
    """An evaluation's result. `score`, `compare` and `bench` make one; `str(report)` is its summary."""

    def __init__(
        self,
        content: ScoreReport | StudyReport | ReviewReport | TuningReport,
        sources: "Sequence[Measurement | Benchmarked]",
    ) -> None:
        """There is a source for each data set, in their order."""
        self._content, self._sources = content, sources

    @property
    def _gates(self) -> list[Gate]:
        return [] if isinstance(self._content, StudyReport | TuningReport) else self._content.gates

    @property
    def _zone(self) -> tzinfo:
        return TimeRules(self._content.timezone if isinstance(self._content, ReviewReport) else "UTC").zone

    @property
    def passed(self) -> bool:
        """Whether every rule in `require` holds. True when there is none."""
        return all(gate.passed for gate in self._gates)

    def to_dict(self) -> dict[str, Any]:
        """Return the content of report.json."""
        return as_json(self._content)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write report.html, report.json and report.md, each whole or not at all. `bench` adds its scores."""
        from alarmbench.report.pages import score_pages, study_pages
        from alarmbench.report.review_pages import review_pages
        from alarmbench.report.tuning_pages import tuning_pages

        content = self._content
        if isinstance(content, ReviewReport):
            write_report(Path(folder), content, *review_pages(content, self._zone))
            return
        if isinstance(content, TuningReport):
            write_report(Path(folder), content, *tuning_pages(content))
            return
        reports = content.datasets if isinstance(content, StudyReport) else {"": content}
        for (name, report), source in zip(reports.items(), self._sources, strict=True):
            home = Path(folder, name)
            if isinstance(source, Measurement):
                write_report(home, report, *score_pages(report, source.curves))
            else:
                write_report(home, report, *score_pages(report, source.measurement.curves, source.traces))
                write_run(home, source, as_json(report))
        if isinstance(content, StudyReport):
            write_report(Path(folder), content, *study_pages(content))

    def write_junit(self, path: str | os.PathLike[str]) -> None:
        """Write the rules in `require` as JUnit XML."""
        write_files(Path(path).parent, {Path(path).name: junit(self._gates, self._content.conclusion)})

    def _summary(self, console: Any = None) -> Any:
        from alarmbench.report.terminal import bench, review, scores, tuning

        if isinstance(self._content, TuningReport):
            return tuning.tuning_summary(self._content)
        if isinstance(self._content, ReviewReport):
            return review.review_summary(self._content, self._zone)
        if isinstance(self._content, StudyReport):
            return bench.study_summary(self._content)
        return (
            bench.bench_summary(self._content)
            if self._content.bench
            else scores.score_summary(self._content, console)
        )

    def __str__(self) -> str:
        from alarmbench.report.terminal.widgets import as_text

        return as_text(self._summary())

    def __rich_console__(self, console: Any, options: object) -> Iterator[object]:
        yield self._summary(console)

    def __repr__(self) -> str:
        return f"<alarmbench.Report: {self._content.conclusion}>"
