"""The result that the public functions return."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alarmbench.report.files import as_json, write_report
from alarmbench.scoring.engine import Evaluation


class Report:
    """An evaluation's result. `alarmbench.score` makes one; `str(report)` is the terminal's summary."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation

    def to_dict(self) -> dict[str, Any]:
        """The content of report.json."""
        return as_json(self._evaluation.report)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write report.html, report.json and report.md, each whole or not at all."""
        from alarmbench.report.pages import score_pages

        write_report(Path(folder), self._evaluation.report, *score_pages(self._evaluation))

    def __str__(self) -> str:
        from alarmbench.report.terminal import as_text, score_summary

        return as_text(score_summary(self._evaluation.report))

    def __rich_console__(self, console: Any, options: object) -> Iterator[object]:
        from alarmbench.report.terminal import score_summary

        yield score_summary(self._evaluation.report, console)

    def __repr__(self) -> str:
        return f"<alarmbench.Report: {self._evaluation.report.conclusion}>"
