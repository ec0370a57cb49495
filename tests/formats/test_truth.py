"""Ground truth as people save it."""

import json
from contextlib import suppress

import polars as pl
import pytest
from builders import at, events, figures, report, span, symptom, windows
from hypothesis import given
from hypothesis import strategies as st

from alarmbench import InputError, score

OUTPUT = pl.concat(
    windows(range(30), signal="flows", node=node, description=node) for node in ("no", "010", "1.10")
)
MAPPING = events(
    span(20, 25, id="b", symptoms=[symptom("flows", node="1.10")]),
    span(
        5,
        10,
        id="a",
        fault="cut",
        repetition=1,
        cooldown_end=at(12),
        description="Fibre, cut",
        symptoms=[
            symptom("flows", node="no"),
            symptom(
                "flows",
                node="010",
            )
            | {"start": at(7)},
        ],
    ),
)
SAVED = {
    "truth.json": json.dumps(MAPPING, indent="\t").replace('"1.10"', "1.10"),
    "truth.YML": """\
Events:
  - id: a
    start: 2026-03-14 00:05:00Z
    end: 2026-03-14T01:10:00+01:00
    cooldown_end: 1773447120
    fault: cut
    repetition: 1
    description: Fibre, cut
    severity:
    symptoms:
      - &flows {signal: flows, dimensions: {node: no}}
      - {<<: *flows, dimensions: {Node: 010}, start: 2026-03-14T00:07:00Z}
  - id: b
    start: 2026-03-14T00:20:00Z
    end: 2026-03-14T00:25:00Z
    symptoms: [{signal: flows, dimensions: {node: 1.10}}]
""",
    "truth.csv": """\
Incidents of March
From;01.03.2026;To;31.03.2026

ID;Start time;End time;Cooldown end;Fault;Repetition;Signal;Node;Description;Owner
a;14.03.2026 00:05;14.03.2026 00:10;14.03.2026 00:12;cut;1;flows;no;Fibre, cut;kim
b;14.03.2026 00:20;14.03.2026 00:25;NA;;;flows;1.10;;kim
;;;;;;;;;
a;14.03.2026 00:07;;;;;flows;010;;
""",
}


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_labels_and_content_hash(save, name):
    ours, expected = report(OUTPUT, save(name, SAVED[name])), report(OUTPUT, MAPPING)
    assert (ours["dataset"], ours["evaluated_set"]) == (expected["dataset"], expected["evaluated_set"])
    assert ours["evaluated_set"]["signals"]["flows"]["prevalence"] == 13 / 86


def test_the_content_hash_follows_the_content():
    hashes = {
        report(OUTPUT, truth)["dataset"]["content_hash"]
        for truth in (events((1, 2)), events((1, 2.5)), events(span(1, 2, fault="x")))
    }
    assert len(hashes) == 3


def test_ids_default_to_time_order(save):
    path = save("t.csv", f"Opened,Closed\n{at(20)},{at(21)}\n{at(5)},{at(6)}\n")
    listed = report(OUTPUT, path, truth_columns={"start": "opened", "end": "Closed"})["dataset"]["events"]
    assert {name: event["start"] for name, event in listed.items()} == {"event-1": at(5), "event-2": at(20)}


def test_an_open_event_is_refused_by_name_until_closed(save):
    path = save("t.csv", f"id,start,end\nINC-1,{at(1)},{at(2)}\nINC-2,{at(20)},\n")
    with pytest.raises(InputError, match=r"line 3: the event 'INC-2' has no end.*--close-at"):
        score(OUTPUT, path)
    assert figures(OUTPUT, path, close_at=at(25))["prevalence"] == 6 / 30


ONE = f"events:\n  - start: {at(1)}\n    end: {at(2)}\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.yaml", ONE + "    symptom: []\n", "line 4: 'symptom' is not a known key.*'symptoms'"),
        ("t.yaml", ONE + "    repetition: first\n", "line 4: repetition should be a valid integer"),
        ("t.yaml", ONE + f"    end: {at(3)}\n", "line 4: .*the key end occurs twice"),
        ("t.yaml", ONE + "    reported_at: soon\n", "line 4: 'soon' is not a date"),
        ("t.yaml", ONE + f"    cooldown_end: {at(1)}\n", "line 2: cooldown_end lies before"),
        ("t.yaml", ONE + "\tfault: x\n", "line 4: not valid YAML"),
        ("t.yaml", ONE + "origin: guess\n", "line 4: origin should be 'injection' or 'postmortem'"),
        ("t.yaml", ONE + "format_version: 2\n", "format_version '2' is unknown"),
        ("t.yaml", "events: !!python/object/apply:builtins.list [[]]", "not valid YAML"),
        ("t.yaml", "events: &loop [*loop]", "nested more than 32"),
        ("t.yaml", "events: " + "[" * 40 + "]" * 40, "limit of 32 levels"),
        ("t.yaml", "events: " + "[" * 100_000, "nesting"),
        ("t.csv", "start,end,label\n1,2,1\n3,4,0\n", "line 3: label is 0"),
        ("t.csv", "id,start,end\na,1,2\na,5,\n", "line 3: the row starts after its event ends"),
        ("t.yaml", BOMB, "limit of 5,000,000 values"),
        ("t.json", "[" * 100_000, "nested more than 32"),
        ("t.json", "[]", "no list of events"),
        ("t.json", '{"events": []\n]', "line 2: not valid JSON"),
        ("t.json", json.dumps(events((1, 2), (5, 4)), indent=1), "line 7: the event ends before it starts"),
        ("t.json", json.dumps(events(span(1, 2, id="a"), span(3, 4, id="a"))), "two events have the id 'a'"),
        ("t.json", json.dumps(events((1, 2), baseline=span(3, 3))), "baseline does not end after"),
        ("t.csv", "first,last\n1,2\n", "no start column.*--truth-column start=NAME"),
        ("t.csv", "id,start,end,fault\na,1,2,x\na,1,2,y\n", "line 3: fault 'y' differs"),
    ],
    ids=lambda value: value[-30:],
)
def test_bad_ground_truth_is_refused_with_its_place_and_cause(save, name, content, message):
    with pytest.raises(InputError, match=message):
        score(OUTPUT, save(name, content))


@pytest.mark.parametrize("name", SAVED)
@given(
    position=st.floats(0, 1), length=st.integers(0, 30), insert=st.text('",;\n\t-:.0 &*!{}[]\\é', max_size=4)
)
def test_a_damaged_file_gives_a_report_or_a_clear_error(tmp_path_factory, name, position, length, insert):
    text, path = SAVED[name], tmp_path_factory.getbasetemp() / name
    cut = int(position * len(text))
    path.write_text(text[:cut] + insert + text[cut + length :], encoding="utf-8")
    with suppress(InputError):
        assert report(OUTPUT, path)["conclusion"]


def test_a_refusal_lists_the_header_and_not_a_title_padded_to_its_width(save):
    truth = save("t.csv", f"Incident log,,\n,,\nId,First,Last\n1,{at(1)},{at(2)}")
    with pytest.raises(InputError, match="among id, first and last"):
        report(windows(range(9)), truth)
