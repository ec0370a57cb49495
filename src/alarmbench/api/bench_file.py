"""A TOML file whose keys are the keywords of `alarmbench.bench`."""

import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, StrictBool, StrictInt, WrapValidator

from alarmbench.datasets.bundle import DEMO
from alarmbench.formats.toml import Section, Texts, read_toml
from alarmbench.model.lists import listed


def _or_flag(given: Any, validate: Callable[[Any], Any]) -> Any:
    return given if isinstance(given, bool) else validate(given)


def _as_tables(given: Any) -> list[Any]:
    return [{"use": one} if isinstance(one, str) else one for one in listed(given)]


class _Detector(Section):
    use: str
    name: str | None = None
    parameters: dict[str, Any] = {}
    search: dict[str, list[Any]] = {}


class BenchFile(Section):
    """Only the keys that a file sets count, so the defaults are those of `bench`."""

    format_version: Literal[1] = 1
    datasets: Texts
    detectors: Annotated[list[_Detector], BeforeValidator(_as_tables)] = []
    protocol: str | None = None
    preset: str | None = None
    signals: Texts = []
    window: str | None = None
    window_rationale: str | None = None
    neighbours: Annotated[Texts, WrapValidator(_or_flag)] = []
    fit_per: str | None = None
    tune: StrictBool | None = None
    threshold: str | None = None
    labeling: str | None = None
    cooldown: str | None = None
    within: str | None = None
    prevalences: Annotated[list[float], BeforeValidator(listed)] = []
    declare: dict[str, str] = {}
    seed: StrictInt | None = None
    seeds: StrictInt | None = None
    workers: StrictInt | None = None
    scheduler: str | None = None
    time_limit: str | None = None
    cache: Annotated[str, WrapValidator(_or_flag)] = ""


def read_bench_file(path: Path) -> dict[str, Any]:
    """Its data sets, its cache and its detectors' files lie relative to it."""
    file = read_toml(path, BenchFile)
    keywords = {key: getattr(file, key) for key in file.model_fields_set - {"format_version"}}
    keywords["datasets"] = [name if name == DEMO else _place(path, name) for name in file.datasets]
    keywords["detectors"] = [
        one.model_dump(exclude_unset=True) | {"use": _beside(path.parent, one.use)} for one in file.detectors
    ]
    if file.cache and isinstance(file.cache, str):
        keywords["cache"] = _place(path, file.cache)
    return keywords


def _place(path: Path, name: str) -> Path:
    return path.parent / os.path.expanduser(name)  # noqa: PTH111 (pathlib's raises for an unknown user)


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
