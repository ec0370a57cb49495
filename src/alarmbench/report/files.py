"""Writes files whole or not at all."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from alarmbench.model.errors import refusal

_FIRST_KEYS = ("format_version", "alarmbench_version", "conclusion", "verdict")


def as_json(report: BaseModel) -> dict[str, Any]:
    content = report.model_dump(mode="json")
    return {key: content[key] for key in _FIRST_KEYS if key in content} | content


def write_report(folder: Path, report: BaseModel, html: str, markdown: str) -> None:
    content = json.dumps(as_json(report), indent=2) + "\n"
    write_files(folder, {"report.json": content, "report.md": markdown, "report.html": html})


def write_files(folder: Path, texts: Mapping[str, str]) -> None:
    """No file is replaced until all are on disk."""
    staged = {folder / f".{name}.{os.getpid()}.tmp": folder / name for name in texts}
    if taken := [path for path in staged.values() if os.path.isdir(path)]:  # noqa: PTH112 - never raises
        raise refusal(str(taken[0]), "a folder is in the way", "Move it, or choose another place")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for temporary, text in zip(staged, texts.values(), strict=True):
            with temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
        for temporary, final in staged.items():
            temporary.replace(final)
    except OSError as error:
        raise refusal(str(folder), f"cannot be written ({error.strerror})", "Choose another place") from error
    finally:
        for temporary in staged:
            with suppress(OSError):
                temporary.unlink()
