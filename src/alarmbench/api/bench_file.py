"""A TOML file whose keys are the keywords of `alarmbench.bench`."""

import inspect
import os
import re
import shlex
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from alarmbench.api.benchmarking import bench
from alarmbench.datasets.bundle import DEMO
from alarmbench.formats.text import read_toml
from alarmbench.model.errors import refusal
from alarmbench.model.lists import listed
from alarmbench.model.words import listing, quoted

Kinds = dict[str, tuple[Any, str]]  # each key's type, and that in words

_TEXT, _TEXT_OR_NUMBER = (str, "text in quotes"), (str | float, "text in quotes, or a number")
_KINDS: Kinds = {
    **dict.fromkeys(("datasets", "signals"), (str | list[str], "a name, or a list of names")),
    **dict.fromkeys(("seed", "seeds", "workers"), (int, "a whole number")),
    **dict.fromkeys(("window_rationale", "scheduler"), _TEXT),
    "detectors": (str | list[str | dict[str, Any]], 'a list like ["zscore", "mine=mine.py:Class"]'),
    "neighbours": (bool | str | float | list[str | float], 'false, or a list like ["30s", "2m"]'),
    "prevalences": (float | list[float], "a list like [0.01, 0.05]"),
    "declare": (dict[str, str], "a table of texts"),
    "tune": (bool, "true or false"),
    "cache": (bool | str, "false, or a folder"),
}
_DETECTOR_KINDS: Kinds = {
    **dict.fromkeys(("use", "name"), _TEXT),
    "parameters": (dict[str, Any], "a table like {memory = 3}"),
    "search": (dict[str, list[Any]], "a table like {memory = [3, 10]}"),
}


def read_bench_file(path: Path) -> dict[str, Any]:
    """Its data sets, its cache and its detectors' files lie relative to it."""
    content = read_toml(path)
    keywords = (name for name in inspect.signature(bench).parameters if name != "progress")
    planned = _checked(str(path), content, {name: _KINDS.get(name, _TEXT_OR_NUMBER) for name in keywords})
    if not planned.get("datasets"):
        raise refusal(str(path), "it names no data set", 'Add datasets = ["FOLDER"]')
    planned["datasets"] = [name if name == DEMO else _place(path, name) for name in listed(planned["datasets"])]
    if isinstance(planned.get("cache"), str):
        planned["cache"] = _place(path, planned["cache"])
    if planned.get("neighbours") in ("none", ["none"]):
        planned["neighbours"] = False
    if "detectors" in planned:
        planned["detectors"] = [
            _detector(path, number, one) for number, one in enumerate(listed(planned["detectors"]), 1)
        ]
    return planned


def _place(path: Path, name: str) -> Path:
    return path.parent / os.path.expanduser(name)  # noqa: PTH111 (pathlib's raises for an unknown user)


def _checked(where: str, table: dict[str, Any], kinds: Kinds) -> dict[str, Any]:
    """The table with its keys spelled as keywords."""
    checked = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key not in kinds:
            near = get_close_matches(key, kinds) or list(kinds)
            raise refusal(where, f"{quoted(written)} is not a known key", f"Use {listing(near, 25, 'or')}")
        if key in checked:
            raise refusal(where, f"{key} is given twice", "Keep one")
        kind, words = kinds[key]
        try:
            TypeAdapter(kind, config=ConfigDict(strict=True)).validate_python(value)
        except ValidationError as error:
            raise refusal(where, f"{written} cannot be {quoted(value)}", f"Give {words}") from error
        checked[key] = value
    return checked


def _detector(path: Path, number: int, given: str | dict[str, Any]) -> str | dict[str, Any]:
    if isinstance(given, str):
        return _beside(path.parent, given)
    where = f"{path}, detector {number}"
    table = _checked(where, given, _DETECTOR_KINDS)
    if "use" not in table:
        raise refusal(where, "it does not say which detector it is", 'Add a line like use = "cusum"')
    return table | {"use": _beside(path.parent, table["use"])}


def _beside(folder: Path, use: str) -> str:
    """The detector's text, with the files that lie in `folder` named so that they are found from here."""

    def found(name: str) -> str:
        # A bare word is a program on the path or an argument, even if a file has its name.
        is_file = re.search(r"[./]", name) and os.path.isfile(folder / name)  # noqa: PTH113 (takes any text)
        return str(folder / name) if is_file else name

    if folder == Path():
        return use
    if command := re.fullmatch(r"((?:[\w. -]+=)?\s*command:)(.+)", use, re.DOTALL):
        with suppress(ValueError):  # unclosed quotes are refused later
            words = (word.rpartition("=") for word in shlex.split(command[2]))
            return command[1] + shlex.join(option + sign + found(name) for option, sign, name in words)
    elif file := re.fullmatch(r"((?:[\w. -]+=)?\s*)([^(]+\.py)(:.+)", use, re.DOTALL):
        return file[1] + found(file[2]) + file[3]
    return use
