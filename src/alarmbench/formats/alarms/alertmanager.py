"""Alertmanager's webhook bodies, one to a line, and its list of open alerts (/api/v2/alerts)."""

from dataclasses import replace
from itertools import pairwise

from alarmbench.formats.alarms.listing import Alarm, Records, tabulated
from alarmbench.formats.nodes import Node, Times
from alarmbench.formats.reading import Reading
from alarmbench.formats.table import Table
from alarmbench.model.source import Caveat, Source
from alarmbench.model.words import plural, quoted


def is_notification(record: Node) -> bool:
    return record.has("alerts") or (
        record.has("labels", "startsAt") and isinstance(record["labels"].value, dict)
    )


def read_notifications(source: Source, records: Records, reading: Reading) -> Table:
    alerts = [
        (position, alert)
        for position, body in records
        for alert in (body["alerts"].elements() if body.has("alerts") else [body])
    ]
    # An open alert's end is the year 1, or a time of expiry.
    ends = [alert["endsAt"] for _, alert in alerts if _is_resolved(alert)]
    times = Times([*(alert["startsAt"] for _, alert in alerts), *ends], reading.times)

    merged: dict[tuple[tuple[tuple[str, str], ...], int], Alarm] = {}
    for position, alert in alerts:
        labels, start = alert["labels"].labels(), times[alert["startsAt"]]
        key = (tuple(sorted(labels.items())), start)  # the fingerprint is a hash of the labels
        end = times[alert["endsAt"]] if _is_resolved(alert) else None
        if key not in merged or (end or 0) > (merged[key].end or 0):
            merged[key] = Alarm(position, start, end, labels)

    caveats, unended = [], 0
    for key, following in pairwise(sorted(merged)):
        if merged[key].end is None and key[0] == following[0]:
            merged[key] = replace(merged[key], end=following[1])
            unended += 1
    if unended:
        message = f"{plural(unended, 'alarm')} fired again with no resolution between, and run until then."
        caveats.append(Caveat(message, "Save the resolutions too (send_resolved)."))
    if truncated := sum(body["truncatedAlerts"].integer() > 0 for _, body in records):
        caveats.append(
            Caveat(
                f"Alertmanager left alerts out of {plural(truncated, 'notification')}.",
                "Set max_alerts to 0.",
                "partial",
            )
        )
    if not all(body.has("alerts") for _, body in records):
        caveats.append(
            Caveat(
                "Alertmanager's API lists only the alerts that are open.",
                "Log its webhooks, or query ALERTS.",
            )
        )
    return tabulated(source, list(merged.values()), reading, caveats)


def _is_resolved(alert: Node) -> bool:
    """A firing group can hold resolved alerts, so each alert's own status decides."""
    if isinstance(alert["status"].value, dict):
        return False
    if (status := alert["status"].required().lower()) not in ("firing", "resolved"):
        raise alert.refusal(f"the status {quoted(status)} is neither firing nor resolved")
    return status == "resolved"
