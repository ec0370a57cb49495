"""A TOML file whose keys are the keywords of `alarmbench.bench`."""

import inspect
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from alarmbench.api.benchmarking import bench
from alarmbench.formats.text import read_text
from alarmbench.model import limits
from alarmbench.model.errors import refusal
from alarmbench.model.words import listing, quoted

_KINDS: dict[str, Any] = {
    **dict.fromkeys(("datasets", "signals"), str | list[str]),
    "detectors": str | list[str | dict[str, Any]],
    "neighbours": bool | list[str | float],
    "prevalences": list[float],
    "declare": dict[str, str],
    "tune": bool,
    "cache": bool | str,
    **dict.fromkeys(("seed", "workers"), int),
}


def read_bench_file(path: Path) -> dict[str, Any]:
    """Its data sets and its cache lie relative to the file."""
    try:
        content = tomllib.loads(read_text(path, limits.DOCUMENT_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise refusal(str(path), f"not valid TOML ({error})", "Correct it") from error
    known = [name for name in inspect.signature(bench).parameters if name != "progress"]
    planned = {key.lower().replace("-", "_"): value for key, value in content.items()}
    for key, value in planned.items():
        if key not in known:
            raise refusal(
                str(path),
                f"{quoted(key)} is not a known key",
                f"Use {listing(get_close_matches(key, known) or known, 25, 'or')}",
            )
        try:
            TypeAdapter(_KINDS.get(key, str | float), config=ConfigDict(strict=True)).validate_python(value)
        except ValidationError as error:
            raise refusal(
                str(path), f"{key}: {error.errors()[0]['msg']}, not {quoted(value)}", "Correct it"
            ) from error
    if not (datasets := planned.get("datasets")):
        raise refusal(str(path), "it names no data set", 'Add datasets = ["FOLDER"]')
    planned["datasets"] = [
        name if name == "demo" else path.parent / name
        for name in ([datasets] if isinstance(datasets, str) else datasets)
    ]
    return planned | (
        {"cache": path.parent / planned["cache"]} if isinstance(planned.get("cache"), str) else {}
    )
