"""A detector's folder of NAB results, and NAB's file of label windows."""

from pathlib import Path

import numpy as np
import polars as pl

from alarmbench.formats import cells
from alarmbench.formats.columns import OUTPUT_ROLES, candidates
from alarmbench.formats.documents import Document
from alarmbench.formats.reading import Reading
from alarmbench.formats.tables import open_table
from alarmbench.formats.times import parse_times
from alarmbench.model.arrays import Ints
from alarmbench.model.errors import refusal
from alarmbench.model.nab import NabFile, NabResults
from alarmbench.model.time import iso
from alarmbench.model.words import listing, plural, quoted

_EXTENSIONS = (".csv", ".csv.gz")


def read_nab_results(folder: Path, labels: Path, reading: Reading) -> NabResults:
    if not folder.is_dir():
        raise refusal(str(folder), "not a folder", "Give one detector's folder, such as results/numenta")
    document = Document.of(labels)
    windows = label_windows(document, reading)
    detector = folder.resolve().name
    present = sorted(path for path in folder.glob("*/*") if path.name.lower().endswith(_EXTENSIONS))
    paths = _results_files(detector, present, list(windows))
    if missing := [name for name, path in paths.items() if path is None]:
        cause = f"no results for {plural(len(missing), 'labelled file')}: {listing(missing, 3)}"
        raise refusal(
            str(folder), cause, "Give one detector's folder, laid out as SUBGROUP/DETECTOR_FILE.csv"
        )
    files = tuple(_read(name, path, windows[name], reading) for name, path in paths.items() if path)
    unlabelled = (path.relative_to(folder).as_posix() for path in present if path not in paths.values())
    return NabResults(detector, files, tuple(unlabelled))


def label_windows(document: Document, reading: Reading) -> dict[str, list[tuple[int, int]]]:
    remedy = "Give a file like labels/combined_windows.json, which maps each file to [start, end] pairs"
    content = document.content
    if not isinstance(content, dict) or not content:
        raise refusal(document.source.path, "not a mapping of files to windows", remedy)
    for name, spans in content.items():
        if not isinstance(spans, list) or any(not isinstance(span, list) or len(span) != 2 for span in spans):
            raise refusal(document.at((name,)), f"{quoted(name)} has no list of [start, end] pairs", remedy)
    owners = [name for name, spans in content.items() for _ in spans]
    spelled = [
        pl.Series([str(span[side]) for spans in content.values() for span in spans], dtype=pl.String)
        for side in (0, 1)
    ]
    (starts, ends), _ = parse_times(
        spelled, lambda row: f"{document.source.path}, {owners[row]}", reading.times
    )
    windows: dict[str, list[tuple[int, int]]] = {str(name): [] for name in sorted(content, key=str)}
    for name, start, end in zip(owners, starts, ends, strict=True):
        if start is None or end is None:
            raise refusal(document.source.path, f"a window of {quoted(name)} has an empty time", remedy)
        windows[str(name)].append((start, end))
    return windows


def _results_files(detector: str, present: list[Path], names: list[str]) -> dict[str, Path | None]:
    """All files share one prefix: the folder's name, unless another fits more of the labelled files."""
    by_name: dict[str, Path] = {}
    for path in present:
        if by_name.setdefault(f"{path.parent.name}/{path.name}".lower().removesuffix(".gz"), path) != path:
            raise refusal(
                str(path), "the same results are also there in another spelling or compression", "Keep one"
            )
    labelled = [name.lower().rpartition("/") for name in names]
    prefixes = {
        stored.removeprefix(f"{group}/").removesuffix(file)
        for group, _, file in labelled
        for stored in by_name
        if stored.startswith(f"{group}/") and stored.endswith(f"_{file}")
    }
    readings = (
        [by_name.get(f"{group}/{prefix}{file}") for group, _, file in labelled]
        for prefix in (f"{detector.lower()}_", "", *sorted(prefixes))
    )
    return dict(zip(names, min(readings, key=lambda paths: paths.count(None)), strict=True))


def _read(name: str, path: Path, windows: list[tuple[int, int]], reading: Reading) -> NabFile:
    table = open_table(path, lambda names: bool(candidates(names, "time", OUTPUT_ROLES)), name)
    times, outputs = (candidates(table.names, role, OUTPUT_ROLES) for role in ("time", "score"))
    if len(times) != 1 or len(outputs) != 1 or not table.height:
        raise refusal(
            str(path), "no rows of timestamp and anomaly_score", "Write the results in NAB's layout"
        )
    scores = cells.numbers(table, outputs[0])
    if (unscored := np.flatnonzero(~np.isfinite(scores))).size:
        raise refusal(table.at(int(unscored[0])), "no finite score", "The NAB score needs one on every row")
    (instants,), _ = parse_times([table.column(times[0])], table.at, reading.times)
    table.refuse_first(instants.is_null(), instants, "is empty", "Give every row a time")
    time = instants.to_numpy()
    rows = sorted((_row_at(path, time, start), _row_at(path, time, end)) for start, end in windows)
    for (first, last), (_, before) in zip(rows, [(-1, -1), *rows], strict=False):
        if last < first or first <= before:
            cause = "a label window runs backward" if last < first else "two label windows overlap"
            raise refusal(table.at(first), cause, "Correct the label file")
    return NabFile(name, scores, tuple(rows))


def _row_at(path: Path, time: Ints, instant: int) -> int:
    rows = np.flatnonzero(time == instant)
    if len(rows) != 1:
        cause = f"the label window's edge {iso(instant)} matches {len(rows)} rows"
        raise refusal(
            str(path), cause, "NAB needs exactly one; check that these results belong to these labels"
        )
    return int(rows[0])
