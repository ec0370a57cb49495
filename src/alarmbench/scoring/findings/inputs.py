"""Findings on what was read: blemished rows and time zones."""

from collections.abc import Iterator

import numpy as np

from alarmbench.model.arrays import Ints
from alarmbench.model.output import DetectorOutput
from alarmbench.model.source import Source
from alarmbench.model.words import listing, plural
from alarmbench.scoring.findings.catalog import finding
from alarmbench.scoring.preparation import Entry
from alarmbench.scoring.results import Finding


def on_rows(signal: str, output: DetectorOutput, entry: Entry) -> Iterator[Finding]:
    def lines(rows: Ints) -> str:
        source = output.source_of(rows[0])
        own = np.array([row for row in rows[:5] if output.source_of(row) is source])
        shown = output.lines_of(own).tolist()
        first = listing(shown) if len(shown) == len(rows) else ", ".join(map(str, shown)) + ", ..."
        return f"{source.name}, {source.unit}{'s' * (len(rows) > 1)} {first}"

    blemishes, track = entry.blemishes, entry.track
    if len(rows := blemishes.undecided):
        effect = "Such a window stays in the set, ranks below every score and passes no threshold."
        is_harmless = (
            track.flag is None and not np.isnan(np.asarray(track.score))[entry.sample.labeled.evaluated].any()
        )
        if is_harmless:
            effect = "No evaluated window is left without one."
        elif track.flag is not None:
            effect = (
                "Such a window stays in the set; an empty score ranks lowest, and an empty flag is not set."
            )
        message = f"{plural(len(rows), 'row')} with no decision ({lines(rows)}). {effect}"
        message += "" if is_harmless else " Its time counts towards false alarms a day."
        remedy = "Score those windows, or put a warm-up period in the baseline."
        yield finding("missing-scores", signal, message, remedy, "info" if is_harmless else None)
    if len(rows := blemishes.repeated) and not output.merged_over:
        message = (
            f"{plural(len(rows), 'row')} share a series and time with another, and were merged: "
            f"highest score, any flag ({lines(rows)})."
        )
        remedy = "If a clock change repeats an hour, export times in UTC or with their offsets."
        if column := output.tells_repeats_apart:
            message += f" The column {column} would tell them apart."
            remedy = f"If they are different series, add --dimension {column}."
        yield finding("repeated-windows", signal, message, remedy)
    if len(rows := blemishes.after_gap):
        message = (
            f"The output lacks {plural(blemishes.absent_windows, 'window')} in {plural(len(rows), 'gap')} "
            f"(before {lines(rows)}). Gaps are not evaluated."
        )
        yield finding(
            "gaps",
            signal,
            message,
            "If the detector was down, add those rows with an empty score, so that they count.",
        )
    if len(rows := blemishes.outside):
        message = f"{plural(len(rows), 'alarm')} outside --from and --to did not count ({lines(rows)})."
        yield finding("alarms-outside", signal, message, "Widen the range if that time was watched too.")


def on_caveats(source: Source | None) -> Iterator[Finding]:
    for caveat in source.caveats if source else ():
        yield finding("doubtful-input", None, f"{source and source.name}: {caveat.message}", caveat.remedy)


def on_zones(output: list[Source], truth: Source | None, timezone: str | None) -> Iterator[Finding]:
    sources = [*output, truth] if truth else output
    zoned = [source.name for source in sources if source.clock.zoned]
    unzoned = [source.name for source in sources if source.clock.unzoned]
    if zoned and unzoned:
        message = (
            f"Times in {listing(zoned)} have a time zone, "
            f"but times in {listing(unzoned)} have none and were read as {timezone or 'UTC'}."
        )
        remedy = f"If they are local times of another zone, {'correct' if timezone else 'set'} --timezone."
        yield finding("mixed-zones", None, message, remedy, "info" if timezone else None)
    for source in sources:
        if source.clock.ambiguous:
            message = (
                f"A clock change in {timezone} gives two readings to "
                f"{plural(source.clock.ambiguous, 'time')} in "
                f"{source.name}. The earlier was taken."
            )
            yield finding("ambiguous-times", None, message, "Export times in UTC or with their offsets.")


def on_alignment(signal: str, output: DetectorOutput, entry: Entry) -> Iterator[Finding]:
    if entry.track.filled:
        message = (
            f"{plural(entry.track.filled, 'window')} that only another output has count as no decision here."
        )
        yield finding("missing-scores", signal, message, "Export all outputs over the same windows.")
    if output.merged_over:
        message = (
            f"Another output lacks {listing(output.merged_over)}, "
            "so this one's series were merged to that grain: highest score, any flag."
        )
        yield finding("merged-series", signal, message, "Score it alone to see how well it localizes.")
