"""A detector's folder of NAB results, and NAB's file of label windows."""

from pathlib import Path, PurePosixPath

import numpy as np
import polars as pl

from alarmbench.formats import cells
from alarmbench.formats.documents import Document
from alarmbench.formats.output import lists_alarms, open_output
from alarmbench.formats.reading import Reading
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
    document = Document(labels)
    windows = _label_windows(document, reading)
    detector = folder.resolve().name
    present = sorted(path for path in folder.glob("*/*") if path.name.lower().endswith(_EXTENSIONS))
    paths = {name: _results_file(folder, detector, present, name) for name in windows}
    if missing := [name for name, path in paths.items() if path is None]:
        cause = f"no results for {plural(len(missing), 'labelled file')}: {listing(missing, 3)}"
        raise refusal(str(folder), cause, "Give one detector's folder, laid out as GROUP/DETECTOR_FILE.csv")
    files = tuple(_read(name, path, windows[name], reading) for name, path in paths.items() if path)
    unlabelled = (path.relative_to(folder).as_posix() for path in present if path not in paths.values())
    return NabResults(detector, files, tuple(unlabelled))


def _label_windows(document: Document, reading: Reading) -> dict[str, list[tuple[int, int]]]:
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


def _results_file(folder: Path, detector: str, present: list[Path], name: str) -> Path | None:
    labelled = PurePosixPath(name.lower())
    bare = {
        path: path.name.lower().removesuffix(".gz")
        for path in present
        if path.parent.name.lower() == str(labelled.parent)
    }
    found = [path for path in bare if bare[path] in (labelled.name, f"{detector.lower()}_{labelled.name}")]
    found = found or [path for path in bare if bare[path].endswith(f"_{labelled.name}")]
    if len(found) > 1:
        cause = f"{listing([path.name for path in found])} could each hold the results for {name}"
        raise refusal(str(folder), cause, "Keep one")
    return found[0] if found else None


def _read(name: str, path: Path, windows: list[tuple[int, int]], reading: Reading) -> NabFile:
    table = open_output(name, path, reading)
    if lists_alarms(table) or "score" not in table.names or not table.height:
        raise refusal(
            str(path), "no rows of timestamp and anomaly_score", "Write the results in NAB's layout"
        )
    scores = cells.numbers(table, "score")
    if (unscored := np.flatnonzero(~np.isfinite(scores))).size:
        raise refusal(table.at(int(unscored[0])), "no finite score", "The NAB score needs one on every row")
    (instants,), _ = parse_times([table.column("time")], table.at, reading.times)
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
