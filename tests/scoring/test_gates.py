"""Gates fail when in doubt, and say why."""

import json

import numpy as np
import polars as pl
import pytest
from builders import START, alarms, at, campaign, events, report, run, span, symptom, windows

import alarmbench

WEEK = 10_080
WATCHED = {"from_": at(0), "to": at(WEEK)}
SPANS = [(start, start + 60) for start in range(500, WEEK, 1200)]
TRUTH = events(
    *(
        span(*edges, id=f"INC-{number}", symptoms=[symptom(service="cart")])
        for number, edges in enumerate(SPANS)
    )
)
PAGES = [
    span(start + 2, end, alertname="Errors", service="cart", severity="critical") for start, end in SPANS
]
NOISE = [span(start, start + 5, alertname="Load", service="pay") for start in range(40, WEEK - 5, 200)]
BEAT = span(0, WEEK, alertname="Watchdog")


def gated(before, after, truth=TRUTH, **options):
    return alarmbench.compare(
        alarms(*before), alarms(*after), truth, require="not-worse", **WATCHED, **options
    ).to_dict()


@pytest.mark.parametrize(
    ("change", "loss"),
    [
        ({"service": "pay"}, "missed"),
        ({"service": None, "instance": "n1"}, "unplaced"),
        ({"start": at(300)}, "already firing"),
        ({"severity": "Warning"}, "caught as Warning, not as critical"),
        ({"severity": "P1"}, "caught as P1, not as critical"),
        ({"severity": None}, "caught as no severity, not as critical"),
    ],
)
def test_any_fall_of_one_event_fails_unless_it_is_accepted(change, loss):
    after = [PAGES[0] | change, *PAGES[1:]]
    ours = gated(PAGES, after)
    assert (ours["comparison"]["losses"], ours["gates"][0]["passed"]) == ({"INC-0": loss}, False)
    assert f"INC-0 ({loss})" in ours["gates"][0]["message"]
    accepted = gated(PAGES, after, accept="INC-0")
    assert (accepted["comparison"]["waived"], accepted["gates"][0]["passed"]) == (["INC-0"], True)
    assert any(line.startswith("Lost, and accepted: INC-0") for line in accepted["summary"])
    assert not gated(PAGES, after, accept="INC-1")["gates"][0]["passed"]


def test_a_higher_severity_or_a_further_one_is_no_loss():
    tickets = [row | {"severity": "ticket"} for row in PAGES]
    assert gated(tickets, PAGES)["gates"][0]["passed"]
    assert gated(PAGES + tickets, PAGES)["gates"][0]["passed"]
    assert not gated(PAGES + tickets, tickets)["gates"][0]["passed"]


def test_accepting_a_loss_lets_a_quieter_list_pass_but_never_a_noisier_one():
    quieter = gated(PAGES + NOISE, PAGES[1:], accept=["INC-0"])
    assert (quieter["verdict"], quieter["gates"][0]["passed"]) == ("mixed", True)
    assert not gated(PAGES, PAGES[1:] + NOISE, accept=["INC-0"])["gates"][0]["passed"]
    with pytest.raises(alarmbench.InputError, match="--accept: no event has the id 'INC0'"):
        gated(PAGES, PAGES, accept="INC0")


def test_an_alert_that_sticks_for_days_fails():
    ours = gated(PAGES, [*PAGES, span(600, 4000, alertname="Disk", service="pay")])
    assert (ours["verdict"], ours["gates"][0]["passed"]) == ("inconclusive", False)


def test_a_fault_missed_on_one_plane_is_named_and_fails(tmp_path):
    truth = events(
        *(
            span(start, start + 10, id=f"F{start}", symptoms=[symptom("control"), symptom("flows")])
            for start in (50, 150)
        )
    )
    both, first = np.arange(300) % 100 // 10 == 5, np.arange(300) // 10 == 5
    both[250:] = False

    def output(control):
        return pl.concat([windows(flag=control, signal="control"), windows(flag=both, signal="flows")])

    made = alarmbench.compare(output(both), output(first), truth, require="not-worse")
    assert (made.passed, made.to_dict()["comparison"]["events_lost"]) == (False, ["F150"])
    assert "F150 (missed on control)" in str(made)
    alone = alarmbench.score(output(first), truth)
    alone.write(tmp_path)
    assert "but not on control: F150" in str(alone)
    assert "No event was missed" not in (tmp_path / "report.md").read_text()


def test_a_rule_that_is_newly_without_data_fails():
    def output(disk):
        errors = windows(flag=(np.arange(200) // 10 == 5).astype(int), signal="Errors")
        return pl.concat([errors, errors.with_columns(flag=pl.lit(disk, pl.Int64), signal=pl.lit("Disk"))])

    def gate(before, after):
        return alarmbench.compare(
            output(before), output(after), events((50, 60)), require="not-worse"
        ).to_dict()["gates"][0]

    assert "Newly without data: Disk" in gate(0, None)["message"]
    assert [gate(*pair)["passed"] for pair in ((0, None), (None, None), (None, 0))] == [False, True, True]


@pytest.mark.parametrize(
    ("rows", "rule", "passed"),
    [
        ([BEAT], "detection_rate>=0.9", False),
        ([BEAT], "median_latency_seconds<=300", False),
        ([BEAT], "false_alarms_per_day<=9", False),
        ([BEAT], "recall>=0.9", False),
        ([BEAT, *PAGES[:2]], "detection_rate>=0.9", False),
        ([BEAT, *PAGES], "detection_rate>=0.9", True),
        ([BEAT, *PAGES], "median_latency_seconds<=100", False),
        ([BEAT, *PAGES], "median_latency_seconds<=120", True),
        ([BEAT, *PAGES], "false_alerts_per_week<=9", False),
        (PAGES + NOISE[:3], "false_alerts_per_week<=3", True),
        (PAGES + NOISE[:4], "false_alerts_per_week<=3", False),
    ],
)
def test_bounds_leave_always_on_alerts_out(rows, rule, passed):
    assert alarmbench.score(alarms(*rows), TRUTH, require=rule, **WATCHED).passed == passed


@pytest.mark.parametrize("rule", ["f1>=0.3", "recall>=0.5", "precision>=0.3", "detection_rate>=0.9"])
@pytest.mark.parametrize("threshold", [-9, -0.5])
def test_a_bound_fails_on_a_figure_that_is_not_credited(rule, threshold):
    scores = np.random.default_rng(0).normal(size=1200)
    made = alarmbench.score(
        windows(scores, label=np.arange(1200) % 100 < 40), threshold=threshold, require=rule
    )
    assert not made.passed


def test_short_pages_pass_on_what_they_are_good_at():
    short = alarms(*(row | {"end": at(start + 3)} for row, (start, _) in zip(PAGES, SPANS, strict=True)))
    gates = report(short, TRUTH, require=["detection_rate>=1", "precision>=0.9", "f1>=0.01"], **WATCHED)[
        "gates"
    ]
    assert [gate["passed"] for gate in gates] == [True, True, False]


def test_a_range_far_wider_than_the_data_passes_no_bound_on_noise():
    def scored(first):
        return report(
            alarms(*PAGES, *NOISE), TRUTH, from_=at(first), to=at(WEEK), require="false_alarms_per_day<=2"
        )

    ours = scored(-10 * WEEK)
    assert (ours["conclusion"].startswith("Check --from"), ours["gates"][0]["passed"]) == (True, False)
    assert not scored(0)["conclusion"].startswith("Check")


@pytest.mark.parametrize("mark", [{"warnings": ["store b is down"]}, {"isPartial": True}])
def test_a_saved_answer_that_is_partial_fails_every_gate(save, mark):
    values = [[START.timestamp() + 60 * minute, "1"] for minute in range(10, 20)]
    result = [{"metric": {"alertname": "A", "alertstate": "firing"}, "values": values}]
    body = {"status": "success", "data": {"resultType": "matrix", "result": result}}
    options = [
        "--truth",
        save("t.json", json.dumps(events((10, 20)))),
        "--from",
        at(0),
        "--to",
        at(999),
        "--require",
        "recall>=1",
    ]
    run("score", save("whole.json", json.dumps(body)), *options)
    assert (
        "Prometheus warned"
        in run("score", save("part.json", json.dumps(body | mark)), *options, status=1).stdout
    )


def test_a_sound_detector_passes_every_kind_of_bound():
    scores, truth = campaign()
    rules = [
        "auc_roc>0.9",
        "f1>0.8",
        "recall>0.8",
        "precision>0.8",
        "detection_rate>=1",
        "false_alarms_per_day<9",
    ]
    assert alarmbench.score(windows(scores), truth, threshold=3, require=rules).passed


def test_accepting_every_loss_passes_however_many_there_are():
    assert gated(PAGES, PAGES[:1])["verdict"] == "worse"
    assert gated(PAGES, PAGES[:1], accept=[f"INC-{number}" for number in range(1, 8)])["gates"][0]["passed"]
    assert gated(PAGES, PAGES[6:], accept=[f"INC-{number}" for number in range(6)])["gates"][0]["passed"]


def test_noise_that_catches_nothing_is_worse_than_one_stuck_alert():
    assert gated([span(0, WEEK, alertname="Disk", service="pay")], NOISE)["verdict"] == "worse"


def test_a_signal_has_the_false_alert_rate_of_its_own_watched_time():
    day, month = np.arange(0, 1440, 10), np.arange(0, 4 * WEEK, 10)
    output = pl.concat(
        [
            windows(minutes=day, signal="a", flag=day % 120 == 0),
            windows(minutes=month, signal="b", flag=month < 0),
        ]
    )
    (gate,) = report(output, events((30, 60)), require="a.false_alerts_per_week<=5")["gates"]
    assert gate["message"] == "false_alerts_per_week is 84 on a."


def test_a_bound_fails_on_a_ranking_by_chance_and_on_recall_from_a_stuck_series():
    constant = windows(np.ones(3000), label=np.arange(3000) % 100 < 70)
    (gate,) = report(constant, require="pr_auc>=0.65")["gates"]
    assert (gate["passed"], "not shown to beat chance" in gate["message"]) == (False, True)
    minutes = np.arange(0, WEEK, 10)
    services = ("cart", "pay", "a", "b", "c")
    stuck = pl.concat(
        windows(minutes=minutes, service=name, flag=[name == "cart"] * 1008) for name in services
    )
    (gate,) = report(stuck, TRUTH, require="recall>=0.9")["gates"]
    assert (gate["passed"], "service=cart is always on" in gate["message"]) == (False, True)


def test_a_rule_that_fires_through_a_long_outage_is_not_always_on():
    spans = [(100, 130), (700, 730), (1200, 1230), (1440, 5760)]
    output = alarms(*(span(start + 1, end) for start, end in spans))
    ours = report(output, events(*spans), from_=at(0), to=at(6480))["detectors"]["detector"]
    assert "dominant-event" in [finding["code"] for finding in ours["findings"]]
    assert ours["alerts"]["totals"]["caught"] == 4


def test_tickets_of_no_length_from_one_outage_give_no_winner():
    tickets = events(*((4000 + 5 * number,) * 2 for number in range(10)))
    assert gated(NOISE[:1], [*NOISE[:1], span(4000, 4600)], tickets)["verdict"] == "inconclusive"


def test_a_row_without_an_end_stays_with_the_later_rows_of_its_id():
    sheet = alarms({"id": "A", "start": at(300), "end": None}, span(400, 500, id="A"))
    assert list(report(alarms(*PAGES), sheet, **WATCHED)["dataset"]["events"]) == ["A"]
