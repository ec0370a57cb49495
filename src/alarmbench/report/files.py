"""A report as JSON, and as the three files of a folder."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from alarmbench.atomic import write_files

_FIRST_KEYS = ("format_version", "alarmbench_version", "conclusion", "verdict")


def as_json(report: BaseModel) -> dict[str, Any]:
    content = report.model_dump(mode="json")
    return {key: content[key] for key in _FIRST_KEYS if key in content} | content


def write_report(folder: Path, report: BaseModel, html: str, markdown: str) -> None:
    content = json.dumps(as_json(report), indent=2) + "\n"
    write_files(folder, {"report.json": content, "report.md": markdown, "report.html": html})
