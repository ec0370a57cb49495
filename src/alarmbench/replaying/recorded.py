"""What really fired, from the server's ALERTS series."""

from collections import defaultdict

import numpy as np

from alarmbench.formats.prometheus.answers import Runs, Steps
from alarmbench.formats.prometheus.server import Server
from alarmbench.model.source import Caveat
from alarmbench.model.time import MILLISECOND
from alarmbench.replaying.evaluation import Advance, Alerts, Fetch
from alarmbench.replaying.firing import in_order, joined
from alarmbench.replaying.labels import Labels, as_labels

_FIRING = 'ALERTS{alertstate="firing"}'


def recorded_alerts(server: Server, steps: Steps, advance: Advance) -> tuple[list[Alerts], list[Caveat]]:
    step = steps.step // MILLISECOND
    # An alert that began and ended between two steps counts at the second.
    query = f"{_FIRING} or (last_over_time({_FIRING}[{max(step - 1, 1)}ms]) unless {_FIRING} offset {step}ms)"
    fetch, numbers, pieces = Fetch(server, steps, advance), dict[Labels, int](), []
    for first, answer in fetch.answers("ALERTS", query):
        label_sets = (as_labels(labels | {"__name__": "", "alertstate": ""}) for labels in answer.label_sets)
        owners = np.array([numbers.setdefault(labels, len(numbers)) for labels in label_sets], dtype=np.int64)
        pieces.append(Runs(owners[answer.runs.owner], answer.runs.first + first, answer.runs.after + first))
    runs, everything = joined(in_order(pieces)), list(numbers)
    by_rule = defaultdict(list)
    for labels, number in numbers.items():
        by_rule[dict(labels).get("alertname", "unnamed")].append(number)
    rules = []
    for name, members in sorted(by_rule.items()):
        firing = runs.chosen(np.isin(runs.owner, members))
        rules.append(Alerts(name, steps, everything, firing, firing, fetch.is_known, []))
    return rules, list(fetch.caveats)
