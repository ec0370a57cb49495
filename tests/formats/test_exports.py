"""Incidents and alerts as trackers and monitors export them. The files are made up."""

import json
from datetime import datetime

import polars as pl
import pytest
import xlsxwriter
from builders import START, alarms, at, detector, events, figures, findings, span

import alarmbench

WATCHED = {"from_": at(0), "to": at(1000)}
ALERTS = alarms(span(100, 110, service="cart"), span(300, 310, service="search"))


def local(minute, pattern="%Y-%m-%d %H:%M:%S"):
    return datetime.fromisoformat(at(minute)).strftime(pattern)


def jira(minute):
    return local(minute, "%d/%b/%y %I:%M %p")


def outcomes(truth, **options):
    account = detector(ALERTS, truth, **WATCHED, **options)["alerts"]
    return {name: event.get("delay_seconds", event["outcome"]) for name, event in account["events"].items()}


def doubts(output, truth, **options):
    return " ".join(findings(output, truth, **WATCHED, **options).values())


EXPORTS = {
    "pagerduty.csv": "incident_number,description,service_name,urgency,created_on,resolved_on\n"
    f"A-1,Slow,cart,high,{at(98)},{at(120)}\nA-2,Down,login,low,{at(299)},{at(320)}\n",
    "jira.csv": "Summary,Issue key,Issue id,Labels,Labels,Component/s,Component/s,Created,Updated,Resolved\n"
    f"Slow,A-1,7,x,y,login,cart,{jira(98)},{jira(900)},{jira(120)}\n"
    f"Down,A-2,8,,,login,,{jira(299)},{jira(900)},{jira(320)}\n",
    "servicenow.csv": "number,opened_at,sys_created_on,short_description,"
    "business_service,resolved_at,closed_at\n"
    f"A-1,{local(98)},{local(99)},Slow,cart,{local(120)},{local(900)}\n"
    f"A-2,{local(299)},{local(299)},Down,login,{local(320)},{local(900)}\n",
    "incident-io.csv": "Reference,Name,Affected services,Impact started at,Reported at,Resolved at\n"
    f'A-1,Slow,"login, cart",{at(98)},{at(105)},{at(120)}\nA-2,Down,login,,{at(299)},{at(320)}\n',
    "statuspage.json": json.dumps(
        {
            "page": {"name": "Shop"},
            "incidents": [
                {
                    "id": name,
                    "name": "Slow",
                    "impact": "minor",
                    "created_at": at(start),
                    "resolved_at": at(end),
                }
                | {"components": [{"name": part, "status": "operational"} for part in parts]}
                for name, start, end, parts in (
                    ("A-1", 98, 120, ["login", "cart"]),
                    ("A-2", 299, 320, ["login"]),
                )
            ],
        }
    ),
    "pagerduty.json": json.dumps(
        {
            "incidents": [
                {
                    "id": name,
                    "created_at": at(start),
                    "resolved_at": at(end),
                    "service": {"id": "P1", "summary": part},
                }
                for name, start, end, part in (("A-1", 98, 120, "cart"), ("A-2", 299, 320, "login"))
            ],
            "more": False,
        }
    ),
    "started.csv": "id,name,started_at,impact_ended,resolved_at,business_service,cmdb_ci\n"
    f"A-1,Slow,{at(98)},{at(120)},{at(900)},,cart\nA-2,Down,{at(299)},,{at(320)},login,search\n",
    "incident-io.json": json.dumps(
        {
            "incidents": [
                {
                    "reference": name,
                    "created_at": at(end),
                    "custom_field_entries": [
                        {
                            "custom_field": {"name": "Affected services"},
                            "values": [{"value_catalog_entry": {"name": part}}],
                        }
                    ],
                    "incident_timestamp_values": [
                        {"incident_timestamp": {"name": "Impact started"}, "value": {"value": at(start)}},
                        {"incident_timestamp": {"name": "Fixed at"}},
                        {"incident_timestamp": {"name": "Resolved at"}, "value": {"value": at(end)}},
                    ],
                }
                for name, start, end, part in (("A-1", 98, 120, "cart"), ("A-2", 299, 320, "login"))
            ]
        }
    ),
    "updates.csv": "incident_id,timestamp,status,service\n"
    f"A-1,{at(120)},Resolved,cart\nA-2,{at(299)},investigating,login\nA-1,{at(98)},investigating,login\n"
    f"A-1,{at(105)},monitoring,cart\nA-2,{at(320)},resolved,login\nA-1,{at(900)},postmortem,cart\n"
    f"A-2,{at(950)},,login\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_trackers_export_needs_no_option(save, name):
    path = save(name, EXPORTS[name])
    assert outcomes(path) == {"A-1": 120, "A-2": "missed"}
    spans = alarmbench.score(ALERTS, path, **WATCHED).to_dict()["dataset"]["events"]
    assert [(event["start"], event["end"]) for event in spans.values()] == [
        (at(98), at(120)),
        (at(299), at(320)),
    ]


def test_the_report_says_which_columns_gave_the_start(save):
    said = doubts(ALERTS, save("a.csv", EXPORTS["incident-io.csv"]))
    assert "start is from impact_started_at (1 row) and reported_at (1 row)" in said
    assert (
        outcomes(save("a.csv", EXPORTS["incident-io.csv"]), truth_columns={"start": "Reported at"})["A-1"]
        == -300
    )


def test_an_open_incident_lasts_until_the_end_and_is_named(save):
    path = save("a.csv", f"key,created,resolved\nA-1,{at(98)},{at(120)}\nA-2,{at(290)},\n")
    assert outcomes(path) == {"A-1": 120, "A-2": 600}
    assert "With no end, A-2 lasts until --to" in doubts(ALERTS, path)


def test_a_plain_table_keeps_its_names_and_a_repeated_start_is_refused(save):
    assert list(outcomes(save("a.csv", f"key,start,end\nA-1,{at(98)},{at(120)}\n"))) == ["event-1"]
    with pytest.raises(alarmbench.InputError, match="two columns are named 'start'"):
        outcomes(save("b.csv", f"start,start,end\n{at(1)},{at(2)},{at(3)}\n"))


def test_another_spelling_of_a_service_is_suggested_and_can_be_mapped(save):
    path = save(
        "a.csv", f"id,start,end,service\nA-1,{at(98)},{at(120)},Cart API\nA-2,{at(299)},{at(320)},Finder\n"
    )
    assert outcomes(path) == {"A-1": "missed", "A-2": "missed"}
    assert "If so, add --map 'Cart API=cart', or" in doubts(ALERTS, path)
    names = save("names.csv", "old,new\nFinder,search\nNot here,login\n")
    assert outcomes(path, mapping={"Cart API": "cart"}, mapping_file=names) == {"A-1": 120, "A-2": 60}


def workbook(path, *sheets):
    with xlsxwriter.Workbook(
        path, {"default_date_format": "dd.mm.yyyy hh:mm", "remove_timezone": True}
    ) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_a_workbook_is_read_from_its_one_sheet_with_a_header(tmp_path, save):
    start, end = (datetime.fromisoformat(at(minute)) for minute in (98, 120))
    rows = [["Incidents of March"], [], ["Id", "Start", "End", "Service"], [17, start, end, "cart"]]
    assert outcomes(workbook(tmp_path / "a.xlsx", [["Notes"]], rows)) == {"17": 120}
    for path, message in (
        (workbook(tmp_path / "b.xlsx", rows, rows), "the sheets 'Sheet1' and 'Sheet2' could each be"),
        (workbook(tmp_path / "c.xlsx", [[], *rows, [18, "soon", end]]), "line 6: 'soon' is not a date"),
        (save("d.xlsx", "start,end\n"), "not a readable workbook"),
    ):
        with pytest.raises(alarmbench.InputError, match=message):
            outcomes(path)


TRUTH = events((100, 110), (300, 310))


def counts(output):
    result = figures(output, TRUTH, **WATCHED)["counts"]
    return result["tp"], result["fp"], result["fn"]


@pytest.mark.parametrize(
    ("column", "on", "off"), [("alarm", 1, 0), ("State", "PROBLEM", "OK"), ("status", "firing", "resolved")]
)
@pytest.mark.parametrize("direction", [1, -1])
def test_changes_of_state_last_until_the_next(save, column, on, off, direction):
    rows = [f"{at(minute)},{state}\n" for minute, state in ((102, on), (130, off), (305, on), (307, off))]
    path = save("changes.csv", f"time,{column}\n" + "".join(rows[::direction]))
    assert counts(path) == (10, 20, 10)
    assert "read as changes of state" in doubts(path, TRUTH)


def test_each_rule_of_a_log_has_its_own_state_and_unknown_states_are_named(save):
    rows = [(100, "A", "Triggered"), (101, "B", "NoData"), (102, "A", "acknowledged"), (110, "A", "resolved")]
    path = save(
        "log.csv",
        "time,rule,state\n" + "".join(f"{at(minute)},{rule},{state}\n" for minute, rule, state in rows),
    )
    assert counts(path) == (10, 0, 10)
    assert "count as not firing: NoData (1 time)" in doubts(path, TRUTH)


def test_regular_windows_that_alternate_stay_windows():
    rows = pl.DataFrame({"time": [at(minute) for minute in range(96, 116)], "flag": [0, 1] * 10})
    assert figures(rows, TRUTH)["counts"]["tp"] == 5


def test_cloudwatchs_history_is_read_and_a_further_page_marks_it_as_partial(save):
    items = [
        {"AlarmName": "A", "Timestamp": at(minute), "HistoryItemType": kind, "HistorySummary": summary}
        for minute, kind, summary in (
            (305, "StateUpdate", "Alarm updated from ALARM to INSUFFICIENT_DATA"),
            (300, "Action", "Successfully executed action"),
            (300, "StateUpdate", "Alarm updated from OK to ALARM"),
            (3, "StateUpdate", "Alarm updated from ALARM to OK"),
        )
    ]
    path = save("history.json", json.dumps({"AlarmHistoryItems": items, "NextToken": "x"}))
    assert counts(path) == (5, 3, 15)
    assert "INSUFFICIENT_DATA (1 time)" in doubts(path, TRUTH)
    assert not alarmbench.score(path, TRUTH, require="flagged_fraction<=1", **WATCHED).passed


def test_nested_records_in_a_wrapper_are_rows(save):
    hits = [
        {"_source": {"time": at(minute), "result": {"grade": int(minute >= 100)}}}
        for minute in range(90, 110)
    ]
    path = save("search.json", json.dumps({"took": 1, "hits": {"hits": hits}}))
    assert figures(path, TRUTH, columns={"score": "result.grade"})["auc_roc"]["value"] == 1


def notification(start, end=None, receiver="pager", name="A"):
    alert = {"status": "resolved" if end else "firing", "labels": {"alertname": name}, "startsAt": start}
    return (
        json.dumps({"receiver": receiver, "alerts": [alert | {"endsAt": end or "0001-01-01T00:00:00Z"}]})
        + "\n"
    )


@pytest.mark.parametrize(
    "odd", [notification("0001-01-01T00:00:00Z", at(5)), notification(at(9), at(5)), '{"receiver": "pag\n']
)
def test_one_odd_line_of_a_webhooks_log_is_skipped_and_counted(save, odd):
    good = notification(at(100), at(110)), notification(at(300), at(310))
    path = save("log.jsonl", f"{good[0]}{good[0]}{odd}{good[1]}")
    assert counts(path) == (20, 0, 0)
    assert "leave out 1 odd record of 4. The first is " in doubts(path, TRUTH)
    with pytest.raises(alarmbench.InputError, match="line 3"):
        counts(save("log.jsonl", f"{good[0]}{good[1]}{odd}{odd}"))


def test_receivers_can_be_chosen_and_name_no_place(save):
    lines = [notification(at(100), at(110), name) for name in ("pager", "chat")] + [
        notification(at(300), at(310), "chat")
    ]
    path, truth = save("log.jsonl", "".join(lines)), events((100, 110), (300, 310))
    for where, caught in (((), 2), ("receiver=pager", 1), ("receiver!=pager", 1), ("receiver=chat", 2)):
        totals = detector(path, truth, where=where, **WATCHED)["alerts"]["totals"]
        assert (totals["caught"], totals["alerts"]) == (caught, caught)


def test_an_alert_that_fires_again_after_it_expired_is_still_open(save):
    lines = [notification(at(990)), notification(at(990), at(992)), notification(at(990))]
    assert counts(save("log.jsonl", "".join(lines))) == (0, 10, 20)
    assert counts(save("newest-first.jsonl", "".join(lines[1:]))) == (0, 2, 20)


def test_a_silenced_alert_of_the_api_is_left_out_and_named(save):
    alerts = [
        {"labels": {"alertname": name}, "startsAt": at(start), "status": {"state": state}}
        for name, start, state in (("Muted", 900, "suppressed"), ("Loud", 990, "active"))
    ]
    path = save("api.json", json.dumps(alerts))
    assert counts(path) == (0, 10, 20)
    assert "notified nobody: Muted" in doubts(path, TRUTH)


def test_grafanas_labels_survive_empty_values_and_spaces_and_its_other_states_are_named(save):
    records = [
        {
            "alertId": 7,
            "time": at(minute),
            "prevState": old,
            "newState": new,
            "text": f"A {{node=a, own team=b}} - {values}",
        }
        for minute, old, new, values in (
            (100, "Pending", "Alerting", "B=9"),
            (110, "Alerting", "Normal (Updated)", ""),
            (200, "Normal", "NoData", ""),
        )
    ]
    path = save("grafana.json", json.dumps(records))
    assert counts(path) == (10, 0, 10)
    assert detector(path, TRUTH, where="node=a, own_team=b", **WATCHED)["alerts"]["totals"]["caught"] == 1
    assert "NoData (1 time)" in doubts(path, TRUTH)


@pytest.mark.parametrize("direction", [1, -1])
def test_rows_in_order_settle_the_hour_that_a_clock_change_repeats(direction):
    edges = map(datetime.fromisoformat, ("2025-10-25T23:00Z", "2025-10-26T03:00Z"))
    instants = pl.datetime_range(*edges, "10m", eager=True)
    wall = instants.dt.convert_time_zone("Europe/Berlin").dt.to_string("%F %T")
    rows = pl.DataFrame({"time": wall, "flag": (instants.dt.hour() == 1).cast(pl.Int8)})[::direction]
    truth = {"events": [{"start": "2025-10-26T01:00Z", "end": "2025-10-26T02:00Z"}]}
    assert figures(rows, truth, timezone="Europe/Berlin")["f1"]["value"] == 1
    assert "ambiguous-times" not in findings(rows, truth, timezone="Europe/Berlin")
    assert "ambiguous-times" in findings(
        rows.sample(fraction=1, shuffle=True, seed=0), truth, timezone="Europe/Berlin"
    )


def test_row_numbers_for_times_are_called_that():
    rows = pl.DataFrame({"time": range(20), "score": range(20), "label": [0] * 15 + [1] * 5})
    assert "holds row numbers" in findings(rows)["row-numbers"]
    assert "row-numbers" not in findings(rows.with_columns(pl.col("time") + int(START.timestamp())))
