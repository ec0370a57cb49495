"""Incidents as trackers export them: their column names, their open tickets and their logs of updates.

The names are those of PagerDuty, Opsgenie, incident.io, Jira, ServiceNow and Statuspage. A table with a plain
start and end is no export, and keeps its own columns.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from alarmbench.formats.columns import PLACES, Roles
from alarmbench.formats.reading import Reading
from alarmbench.formats.table import Table
from alarmbench.model.errors import refusal
from alarmbench.model.source import Caveat
from alarmbench.model.time import to_datetime
from alarmbench.model.words import listing, plural

Row = dict[str, Any]
# For each field, the best column first. When the impact began beats when someone opened a ticket.
_EXPORTED: Roles = {
    "start": (
        *("impactstarted", "impactstartedat", "impactstartdate", "outagestart", "incidentstart"),
        *("detected", "detectedat", "triggeredat", "reportedat", "declaredat", "opened", "openedat"),
        *("created", "createdat", "createdon", "createdatdate", "syscreatedon"),
    ),
    "end": (
        *("impactended", "impactendedat", "impactenddate", "outageend", "incidentend"),
        *("resolved", "resolvedat", "resolvedon", "resolutiondate", "closed", "closedat", "closedatdate"),
    ),
    "id": ("issuekey", "key", "reference", "incidentnumber", "number", "tinyid"),
    "title": ("summary", "shortdescription", "name", "incidentname", "message", "description"),
    "severity": ("priority", "priorityname", "prioritysummary", "severityname", "impact", "urgency"),
    "service": (
        *("servicename", "servicesummary", "services", "affectedservices", "impactedservices"),
        *("businessservice", "components", "component", "affectedcomponents", "cmdbci", "configurationitem"),
        *("businessservicedisplayvalue", "cmdbcidisplayvalue"),
    ),
    # Those of a log of updates.
    "time": ("timestamp", "displayat", "updatedat", "updated", "createdat", "date"),
    "status": ("state", "newstatus", "updatestatus"),
}
_OVER = {"resolved", "closed", "completed", "postmortem", "done"}


def exported(names: Sequence[str], field: str) -> list[str]:
    """Return the columns that could give a field, the best first."""
    spelled = {re.sub(r"^custom_field_|[\W_]", "", name): name for name in reversed(names)}
    return [spelled[name] for name in (field, *_EXPORTED[field]) if name in spelled]


def could_be_log(names: Sequence[str]) -> bool:
    has_span = "start" in names or exported(names, "end")
    return not has_span and all(exported(names, field) for field in ("id", "time", "status"))


@dataclass(frozen=True)
class Layout:
    """Where a table of incidents keeps their times."""

    stand_ins: dict[str, list[str]]  # for a start or end that is absent or empty
    is_export: bool
    is_log: bool

    @property
    def columns(self) -> list[str]:
        return ["time"] if self.is_log else [name for names in self.stand_ins.values() for name in names]


def laid_out(table: Table, output_columns: set[str], reading: Reading) -> tuple[Table, Layout]:
    """Give an export's columns their roles."""
    names = table.names
    is_log = could_be_log(names) and table.column(exported(names, "id")[0]).is_duplicated().any()
    is_export = is_log or any(role not in names and exported(names, role) for role in ("start", "end"))
    for role in () if is_log else ("start", "end") if reading.close_at is None else ("start",):
        if not exported(names, role):
            cause = f"no {role} column among {listing(names, 12)}"
            raise refusal(table.source.path, cause, f"Name it with --truth-column {role}=NAME")
    lacking = [role for role in ("start", "end") if role not in names]
    lacking += ["start"] * ("start" in names and table.column("start").has_nulls())
    stand_ins = {role: exported(names, role) for role in lacking if not is_log}
    fields = (
        ("id", "title", "severity", "service", *(("time", "status") if is_log else ())) if is_export else ()
    )
    chosen = {field: found[0] for field in fields if (found := exported(names, field))}
    if "service" in chosen:
        places = exported(names, "service")
        if output_columns.intersection(places) - {"service"}:  # the alerts have it under this very name
            del chosen["service"]
        elif len(places) > 1:
            first, *others = (
                pl.col(table.positions[name]).cast(pl.String).replace("", None) for name in places
            )
            table = replace(table, frame=table.frame.with_columns(pl.coalesce(first, *others)))
    return table.with_roles({}, chosen, "--truth-column"), Layout(stand_ins, is_export, is_log)


def settled(
    rows: list[Row], layout: Layout, table: Table, reading: Reading
) -> tuple[list[int], list[Caveat]]:
    """Give the rows a start and an end. Return the numbers of those that count, and what was assumed."""
    numbers = list(range(len(rows)))
    caveats = [caveat for role, names in layout.stand_ins.items() for caveat in _filled(rows, role, names)]
    if layout.is_log:
        numbers = _from_updates(rows, table)
        message = (
            "Its rows were read as updates: an incident lasts from its first to the one that resolves it."
        )
        caveats.append(Caveat(message, "If they are not, give each row a start and an end."))
    if layout.is_export and reading.close_at is None:
        caveats += _closed([rows[number] for number in numbers], rows, reading.watched[1])
    return numbers, caveats


def _filled(rows: list[Row], field: str, columns: Sequence[str]) -> Iterator[Caveat]:
    """Give each row its first time among the columns, and say which they were."""
    used = Counter[str]()
    for row in rows:
        if column := next((column for column in columns if column in row), None):
            used[column] += 1
            row[field] = row[column]
    if used.keys() - {field} and (field == "start" or len(used) > 1):
        sources = [f"{column} ({plural(count, 'row')})" for column, count in used.items()]
        message = f"Each incident's {field} is from {listing(sources if len(used) > 1 else list(used))}."
        later = "If tickets are opened late, add --slack. " * (field == "start")
        yield Caveat(message, f"{later}To choose, name each column with --truth-column.")


def _from_updates(rows: list[Row], table: Table) -> list[int]:
    """Make each incident's first row span its updates, and return those rows' numbers."""
    first: dict[str, int] = {}
    for number, row in enumerate(rows):
        if not {"id", "time"} <= row.keys():
            raise refusal(table.at(number), "an update has no id, or no time", "Fill it in")
    for number in sorted(range(len(rows)), key=lambda number: rows[number]["time"]):
        row = rows[number]
        incident = rows[first.setdefault(row["id"], number)]
        incident.setdefault("start", row["time"])
        for key in filter(PLACES.fullmatch, list(row)):
            incident[key] = ", ".join(
                dict.fromkeys([*str(incident.get(key, row[key])).split(", "), row[key]])
            )
        if row.get("status", "").casefold() in _OVER:
            incident.setdefault("end", row["time"])
        elif "status" in row:
            incident.pop("end", None)  # it was opened again
    return sorted(first.values())


def _closed(incidents: list[Row], rows: list[Row], to: int | None) -> Iterator[Caveat]:
    ended = {row["id"] for row in incidents if "id" in row and "end" in row}
    unended = [row for row in incidents if "start" in row and "end" not in row and row.get("id") not in ended]
    if unended:
        last = max(row[key] for row in rows for key in ("start", "end", "time") if key in row)
        for row in unended:
            row["end"] = last if to is None else max(to_datetime(to), row["start"])
        names = listing([row.get("id") or f"one of {row['start']:%Y-%m-%d %H:%M}" for row in unended], 3)
        until = "the file's last time" if to is None else "--to"
        yield Caveat(
            f"With no end, {names} {'lasts' if len(unended) == 1 else 'last'} until {until}.",
            "Give each an end, set --close-at, or leave them out with --truth-where.",
        )
