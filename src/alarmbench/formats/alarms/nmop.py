"""NMOP anomalies as a detector raised them, whatever a review made of them later."""

from alarmbench.formats import nmop
from alarmbench.formats.alarms.listing import Alarm, Records, tabulated
from alarmbench.formats.reading import Reading
from alarmbench.formats.table import Table
from alarmbench.model.source import Caveat, Source
from alarmbench.model.words import plural


def read_detections(source: Source, records: Records, reading: Reading) -> Table:
    states, _ = nmop.read_states([record for _, record in records], reading.times)
    positions = {state.id: position for state, (position, _) in zip(states, records, strict=True)}
    anomalies = [(state.id, anomaly) for state in states for anomaly in state.anomalies]
    raised = {
        (state, anomaly.id): anomaly
        for state, anomaly in sorted(anomalies, key=lambda pair: (pair[1].revision, pair[1].end is not None))
        if anomaly.stage in nmop.DETECTION and anomaly.annotator != "human"
    }
    planes = sorted({anomaly.plane for anomaly in raised.values() if anomaly.plane})
    has_scores = all(anomaly.concern for anomaly in raised.values())
    alarms = [
        Alarm(
            positions[state],
            anomaly.start,
            anomaly.end,
            place,
            {
                role: value
                for role, value in (("signal", plane), ("score", has_scores and anomaly.concern))
                if value
            },
        )
        for (state, _), anomaly in raised.items()
        for plane in ([anomaly.plane] if anomaly.plane else planes or [""])
        for place in anomaly.places
    ]

    caveats = []
    if others := len({(state, anomaly.id) for state, anomaly in anomalies}) - len(raised):
        message = (
            f"No detector's detection stage is recorded for {plural(others, 'anomaly record')}, "
            "which did not count as alarms."
        )
        caveats.append(Caveat(message, "Export the first revisions too."))
    if planes and (unplaced := sum(not anomaly.plane for anomaly in raised.values())):
        caveats.append(
            Caveat(
                f"{plural(unplaced, 'alarm')} with no plane count on every plane.",
                "Give each symptom its network-plane.",
            )
        )
    return tabulated(source, alarms, reading, caveats)
