"""Alertmanager's webhook bodies, one to a line, and its list of open alerts (/api/v2/alerts)."""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from alarmbench.formats.alarms.listing import Alarm, Records, on_odd_records, tabulated
from alarmbench.formats.columns import RECEIVER
from alarmbench.formats.nodes import Node, Times
from alarmbench.formats.reading import Reading
from alarmbench.formats.table import Table
from alarmbench.model.source import Caveat, Source
from alarmbench.model.time import DAY, MINUTE
from alarmbench.model.words import listing, plural, quoted

_USUAL_GROUP_INTERVAL = 5 * MINUTE
_Key = tuple[tuple[tuple[str, str], ...], int]  # an alert's labels and its start


class _Notified(NamedTuple):
    position: int
    alert: Node
    receivers: list[str]


def is_notification(record: Node) -> bool:
    return record.has("alerts") or (
        record.has("labels", "startsAt") and isinstance(record["labels"].value, dict)
    )


def read_notifications(source: Source, records: Records, reading: Reading) -> Table:
    alerts = [
        _Notified(position, alert, _receivers(body))
        for position, body in records
        for alert in (body["alerts"].elements() if body.has("alerts") else [body])
    ]
    muted = [notified for notified in alerts if _is_suppressed(notified.alert)]
    merged, caveats = _merged(
        [notified for notified in alerts if not _is_suppressed(notified.alert)], reading
    )
    if muted:
        names = listing(
            sorted({notified.alert["labels"].labels().get("alertname", "one") for notified in muted})
        )
        message = (
            f"The figures leave out {plural(len(muted), 'suppressed alert')}, which notified nobody: {names}."
        )
        caveats.append(Caveat(message, "Query ALERTS to count silenced and inhibited alerts too."))

    unended = 0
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


def _merged(alerts: list[_Notified], reading: Reading) -> tuple[dict[_Key, Alarm], list[Caveat]]:
    """Join the notifications of each alert. An open alert's end is the year 1, or a time of expiry."""
    dated = [notified for notified in alerts if not notified.alert["startsAt"].required().startswith("0001-")]
    ends = [alert["endsAt"] for _, alert, _ in dated if _is_resolved(alert)]
    times = Times([*(alert["startsAt"] for _, alert, _ in dated), *ends], reading.times)
    odd = [
        alert.refusal("an alert has no start")
        for _, alert, _ in alerts
        if alert["startsAt"].required().startswith("0001-")
    ]

    merged: dict[_Key, Alarm] = {}
    receivers, was_firing, reopened = defaultdict[_Key, set[str]](set), set[_Key](), set[_Key]()
    mentions: list[tuple[_Key, int]] = []
    for position, alert, notified in dated:
        labels, start = alert["labels"].labels(), times[alert["startsAt"]]
        key = (tuple(sorted(labels.items())), start)  # the fingerprint is a hash of the labels
        end = times[alert["endsAt"]] if _is_resolved(alert) else None
        if end is not None and end < start:
            odd.append(alert.refusal("an alert ends before it starts"))
            continue
        receivers[key].update(notified)
        if not isinstance(alert["status"].value, dict):  # the API's list is not in the order of time
            mentions.append((key, end or start))
        # An alert that expired while its sender was away fires again with its old start.
        is_back = end is None and key in was_firing and merged[key].end is not None
        reopened |= {key} if is_back else set()
        was_firing |= {key} if end is None else set()
        if key not in merged or is_back or (end or 0) > (merged[key].end or 0):
            merged[key] = Alarm(position, start, end, labels)
    if not any(RECEIVER in alarm.labels for alarm in merged.values()):
        for key, names in receivers.items():
            merged[key] = replace(merged[key], roles={RECEIVER: ",".join(sorted(names))} if names else {})
    caveats = list(on_odd_records(odd, len(alerts)))
    if reading.close_at is None and (forgotten := _forgotten(merged, mentions)):
        merged |= {key: replace(merged[key], end=end) for key, end in forgotten.items()}
        message = (
            f"{plural(len(forgotten), 'alert')} never resolved, but went a day without a repeat, "
            "and so end five minutes after their last notification."
        )
        caveats.append(Caveat(message, "Save the resolutions too (send_resolved), or set --close-at."))
    if reopened:
        message = f"{plural(len(reopened), 'alert')} fired again after resolving, with no pause counted."
        caveats.append(Caveat(message, "Check that Prometheus could reach Alertmanager."))
    return merged, caveats


def _forgotten(merged: dict[_Key, Alarm], mentions: list[tuple[_Key, int]]) -> dict[_Key, int]:
    """Return an end for each open alert that Alertmanager stopped repeating.

    A notification has no time of its own, so the latest time in the log so far stands in.
    """
    clock = list(accumulate((time for _, time in mentions), max))
    seen = {key: now for (key, _), now in zip(mentions, clock, strict=True)}
    again = {key: following[1] for key, following in pairwise(sorted(merged)) if key[0] == following[0]}
    repeats = Counter(key for key, _ in mentions)

    def has_stopped(key: _Key) -> bool:
        horizon, following = (
            again.get(key, clock[-1]),
            clock[min(bisect_right(clock, seen[key]), len(clock) - 1)],
        )
        return horizon - (following if repeats[key] > 1 else key[1]) > DAY

    return {
        key: min(now + _USUAL_GROUP_INTERVAL, again.get(key, now + _USUAL_GROUP_INTERVAL))
        for key, now in seen.items()
        if merged[key].end is None and now < clock[-1] and has_stopped(key)
    }


def _receivers(body: Node) -> list[str]:
    names = [body["receiver"], *(receiver["name"] for receiver in body["receivers"].elements())]
    return list(filter(None, (name.text() for name in names)))


def _is_suppressed(alert: Node) -> bool:
    return isinstance(alert["status"].value, dict) and alert["status"]["state"].text() == "suppressed"


def _is_resolved(alert: Node) -> bool:
    """A firing group can hold resolved alerts, so each alert's own status decides."""
    if isinstance(alert["status"].value, dict):
        return False
    if (status := alert["status"].required().lower()) not in ("firing", "resolved"):
        raise alert.refusal(f"the status {quoted(status)} is neither firing nor resolved")
    return status == "resolved"
