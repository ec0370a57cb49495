"""Tables of a data set's check and audit."""

from alarmbench.audit.check import Check
from alarmbench.audit.results import Audit, Defect
from alarmbench.model.words import assignments, duration, listing, percent, plural
from alarmbench.report.tables.grid import Cell, Grid, Rows


def facts(check: Check) -> list[str]:
    skipped = sum(check.rows_skipped.values())
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in check.rows_skipped.items())
    sizes = listing(list(map(duration, check.window_seconds)))
    lines = [
        f"Version {check.dataset.version}. {f'Windows of {sizes}' if sizes else 'Rows at their own times'}. "
        f"Of {plural(check.rows_read, 'row')} read, "
        + (f"{skipped:,} were left out ({reasons})." if skipped else "none was left out.")
    ]
    if absent := check.events_without_telemetry:
        lines.append(f"No telemetry for {plural(len(absent), 'event')}: {listing(absent, 3)}.")
    return [*lines, *(f"Assumed: {assumption}" for assumption in check.assumptions)]


def requirements(check: Check) -> Grid:
    rows: Rows = [
        [row.level, row.requirement, row.status, Cell(row.evidence, row.remedy or "")]
        for row in check.conformance
    ]
    return Grid("Conformance to §5", "", ["Level", "Requirement", "Status", "Evidence"], rows)


def signals(audit: Audit) -> Grid:
    rows: Rows = [
        [name, f"{one.series:,}", f"{one.rows:,}", percent(one.prevalence), f"{one.series_too_short:,}"]
        for name, one in audit.signals.items()
    ]
    grain = (
        f"windows of {duration(audit.window_seconds)}" if audit.window_seconds else "rows at their own times"
    )
    note = f"{plural(audit.events, 'event')}; {grain}. No label was changed."
    return Grid("Signals", note, ["Signal", "Series", "Rows", "Anomalous", "Too short to judge"], rows)


def cases(defect: Defect) -> Grid:
    cells = [
        [assignments(one.dimensions.items()), one.event or "", one.time or "", one.feature or "", one.detail]
        for one in defect.cases
    ]
    used = [number for number in range(5) if any(row[number] for row in cells)]
    header = ["Series", "Event", "Time", "Feature", "What shows"]
    return Grid(
        defect.code,
        "",
        [header[number] for number in used],
        [[row[number] or "-" for number in used] for row in cells],
    )
