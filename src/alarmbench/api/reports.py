"""The result that the public functions return."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alarmbench.atomic import write_files
from alarmbench.report.files import as_json, write_report
from alarmbench.report.junit import junit
from alarmbench.scoring.engine import Evaluation


class Report:
    """An evaluation's result. `score`, `compare` and `bench` make one; `str(report)` is its summary."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation

    @property
    def passed(self) -> bool:
        """Whether every rule in `require` holds. True when there is none."""
        return all(gate.passed for gate in self._evaluation.report.gates)

    def to_dict(self) -> dict[str, Any]:
        """The content of report.json."""
        return as_json(self._evaluation.report)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write report.html, report.json and report.md, each whole or not at all."""
        from alarmbench.report.pages import score_pages

        write_report(Path(folder), self._evaluation.report, *score_pages(self._evaluation))

    def write_junit(self, path: str | os.PathLike[str]) -> None:
        """Write the rules in `require` as JUnit XML."""
        write_files(Path(path).parent, {Path(path).name: junit(self._evaluation.report)})

    def _summary(self, console: Any = None) -> Any:
        from alarmbench.report.terminal.scores import score_summary

        return score_summary(self._evaluation.report, console)

    def __str__(self) -> str:
        from alarmbench.report.terminal.widgets import as_text

        return as_text(self._summary())

    def __rich_console__(self, console: Any, options: object) -> Iterator[object]:
        yield self._summary(console)

    def __repr__(self) -> str:
        return f"<alarmbench.Report: {self._evaluation.report.conclusion}>"
