"""Small documents in other tools' formats. Times are minutes, as in `builders`."""

import json

from builders import START, at

TOPOLOGY = "ietf-network-anomaly-service-topology:vpn-node-terminations"


def millis(minute):
    return round(1000 * (START.timestamp() + 60 * minute))


def anomaly(name, revision, stage, start, end, plane="forwarding", by="human", **termination):
    place = {key.replace("_", "-"): value for key, value in termination.items()}
    return {
        "id": name,
        "revision": revision,
        "stage": f"ietf-relevant-state:{stage}",
        "start-time": at(start),
        **({} if end is None else {"end-time": at(end)}),
        "annotator": {"name": "x", "annotator-type": by},
        "symptom": {"id": "s", "concern-score": 50, "ietf-network-anomaly-symptom-cbl:network-plane": plane},
        TOPOLOGY: [{"hostname": "r1", "vrf-name": "default", **place}],
    }


def state(name, stage, start, end, *anomalies):
    times = {"start-time": at(start), **({} if end is None else {"end-time": at(end)})}
    return {"ietf-relevant-state:relevant-state": {"id": name, "stage": stage, **times, "anomaly": anomalies}}


def chaos(name, action, *pods):
    """Each pod is a list such as [("Apply", 1), ("Recover", 2)], where "Failed" is a failed apply."""
    records = [
        {
            "id": f"shop/{name}-{number}",
            "injectedCount": sum(operation == "Apply" for operation, _ in steps),
            "events": [
                {
                    "operation": operation.replace("Failed", "Apply"),
                    "type": "Failed" if operation == "Failed" else "Succeeded",
                    "timestamp": at(minute),
                }
                for operation, minute in steps
            ],
        }
        for number, steps in enumerate(pods)
    ]
    return {
        "apiVersion": "chaos-mesh.org/v1alpha1",
        "kind": "PodChaos",
        "metadata": {"name": name, "namespace": "shop", "creationTimestamp": at(0)},
        "spec": {"action": action, "duration": "30s", "selector": {"labelSelectors": {"app": name}}},
        "status": {"experiment": {"containerRecords": records}},
    }


def nanos(second):
    return str(round((START.timestamp() + second) * 1000) * 10**6)


def otlp(signal, items, service="shop", **resource):
    """One line of an OTLP file. `signal` is Spans, Logs or Metrics."""
    key = {"Spans": "spans", "Logs": "logRecords", "Metrics": "metrics"}[signal]
    batch = {
        "resource": {"attributes": attributes({"service.name": service, **resource})},
        f"scope{signal}": [{key: items}],
    }
    return json.dumps({f"resource{signal}": [batch]}) + "\n"


def attributes(pairs):
    return [{"key": key, "value": {"stringValue": value}} for key, value in pairs.items()]
