"""Reads the files and frames of an evaluation. Each file's dimensions depend on the others'."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from alarmbench.api.truth import Truth, read_labels
from alarmbench.formats.columns import OUTPUT_ROLES
from alarmbench.formats.output import further_columns, lists_alarms, open_output, read_inventory, read_output
from alarmbench.formats.reading import Reading
from alarmbench.formats.tables import Tabular
from alarmbench.model.errors import refusal
from alarmbench.model.output import DetectorOutput
from alarmbench.model.truth import Baseline
from alarmbench.model.words import listing, quoted
from alarmbench.scoring.preparation import Inputs

Outputs: TypeAlias = Tabular | Sequence[Tabular] | Mapping[str, Tabular]

_ROLES = ("before", "after")
_EXTENSIONS = {".gz", ".csv", ".tsv", ".txt", ".parquet", ".pq", ".jsonl", ".ndjson", ".json", ".log"}


def read_inputs(
    outputs: Outputs,
    truth: Truth | None,
    inventory: Tabular | None,
    baselines: tuple[Baseline, ...],
    reading: Reading,
) -> Inputs:
    tables = {name: open_output(name, given, reading) for name, given in _named(outputs).items()}
    columns = {column for table in tables.values() for column in further_columns(table)}
    own_names = {name for table in tables.values() for name in table.own_names}
    _require("--column", reading.columns.values(), own_names, "no output has a column")
    _require("--dimension", reading.dimensions, columns, "no output has a further column")
    labels = read_labels(truth, columns, reading)
    _require(
        "--ignore-dimension",
        reading.ignored_dimensions,
        labels.dimensions | columns,
        "nothing has a dimension",
    )
    _require(
        "--column",
        reading.columns,
        {*OUTPUT_ROLES, *labels.dimensions, *reading.dimensions}
        | (columns if inventory is not None else set()),
        "nothing would read a column named",
    )

    named = (labels.dimensions - reading.ignored_dimensions) | reading.dimensions
    watched = None
    if inventory is not None:
        alarm_lists = [table for table in tables.values() if lists_alarms(table)]
        if not alarm_lists:
            raise refusal(
                "--inventory", "only alarm lists need one; windows show their own series", "Leave it out"
            )
        watched = read_inventory(
            inventory, {column for table in alarm_lists for column in further_columns(table)}, reading
        )
        named |= {key for series in watched for key, _ in series.dimensions}
    read: dict[str, DetectorOutput] = {}
    for name in sorted(tables, key=lambda name: lists_alarms(tables[name])):
        # Alarms cannot show which columns tell series apart, so they follow the outputs with rows.
        shown = {key for output in read.values() for key in output.dimensions if lists_alarms(tables[name])}
        read[name] = read_output(name, tables[name], named | shown, reading, use_labels=truth is None)
    ground, source = labels.fitted(
        [one for output in read.values() for one in output.series],
        {key for output in read.values() for key in output.dimensions},
    )
    ground = ground.without(reading.ignored_dimensions)
    if baselines:
        ground = ground.model_copy(update={"baseline": baselines})
    return Inputs([read[name] for name in tables], ground, source, watched, labels.manifest)


def before_and_after(before: Tabular, after: Tabular) -> dict[str, Tabular]:
    """Named as in `score`, unless that would not tell them apart."""
    pairs = _default_names([before, after])
    names = [
        name if isinstance(given, str | os.PathLike) else role
        for (name, given), role in zip(pairs, _ROLES, strict=True)
    ]
    return dict(zip(names if len(set(names)) == 2 else _ROLES, (given for _, given in pairs), strict=True))


def _require(option: str, wanted: Iterable[str], present: set[str], cause: str) -> None:
    """A misspelt option must not pass as if it had been followed."""
    if absent := sorted(set(wanted) - present):
        remedy = f"Choose among {listing(sorted(present), 12)}" if present else "Leave it out"
        raise refusal(option, f"{cause} {quoted(absent[0])}", remedy)


def _named(outputs: Outputs) -> dict[str, Tabular]:
    if isinstance(outputs, Mapping):
        pairs = [(str(name), given) for name, given in outputs.items()]
    else:
        pairs = _default_names(list(outputs) if isinstance(outputs, list | tuple) else [outputs])
    if not pairs:
        raise refusal("score", "no detector output", "Give at least one")
    for name, count in Counter(name for name, _ in pairs).items():
        if count > 1:
            raise refusal("score", f"two outputs would be named {quoted(name)}", "Name them, as NAME=FILE")
    return dict(pairs)


def _default_names(outputs: list[Any]) -> list[tuple[str, Tabular]]:
    """NAME=FILE, or the file's name less its extensions, with its folder where two would collide."""
    pairs: list[tuple[str, Tabular]] = []
    stems = Counter(
        _stem(Path(given)) for given in outputs if isinstance(given, str | os.PathLike) and not _split(given)
    )
    for number, given in enumerate(outputs, 1):
        if not isinstance(given, str | os.PathLike):
            pairs.append(("detector" if len(outputs) == 1 else f"detector-{number}", given))
        elif named := _split(given):
            pairs.append(named)
        else:
            stem = _stem(Path(given))
            pairs.append(
                (
                    stem if stems[stem] == 1 else f"{Path(given).absolute().parent.resolve().name}/{stem}",
                    given,
                )
            )
    return pairs


def _split(given: object) -> tuple[str, str] | None:
    """A path that exists is a path, even with an equals sign in it."""
    if not isinstance(given, str) or os.path.exists(given):  # noqa: PTH110
        return None
    name, _, path = given.partition("=")
    return (name, path) if name and path else None


def _stem(path: Path) -> str:
    while path.suffix.lower() in _EXTENSIONS:
        path = path.with_suffix("")
    return path.name
