"""Runs of rows against plain arrays, and lists of alarms against the rows that they stand for."""

import numpy as np
import polars as pl
from builders import at, events, report, span, symptom, windows
from hypothesis import given, settings
from hypothesis import strategies as st

from alarmbench.scoring.windows.masks import Mask

ROWS = 12
MARKS = st.lists(st.booleans(), min_size=ROWS, max_size=ROWS).map(np.array)
SPANS = st.lists(
    st.tuples(st.sampled_from("ab"), st.integers(0, 199), st.integers(1, 40)), min_size=1, max_size=6
)


@given(MARKS, MARKS)
def test_a_mask_is_its_plain_array(left, right):
    first, second, rows = Mask.of(left), Mask.of(right), np.arange(ROWS + 1)
    for mask, marks in (
        (first & second, left & right),
        (first | second, left | right),
        (first - second, left & ~right),
    ):
        members = np.flatnonzero(marks)
        assert mask.edges.tolist() == Mask.covering(members, members + 1).edges.tolist()
        assert mask.dense(9, 2).tolist() == marks[2:9].tolist()
        assert mask.before(rows).tolist() == [0, *marks.cumsum()]
        assert mask.members(rows[: mask.count]).tolist() == mask.rows().tolist() == members.tolist()


@settings(max_examples=25)
@given(SPANS, SPANS)
def test_a_list_has_the_figures_and_the_fingerprint_of_its_rows(fired, struck):
    fired += [("a", 0, 1), ("b", 0, 1)]
    truth = events(
        *(
            span(start, start + length, cooldown_end=at(start + length + 3), symptoms=[symptom(node=node)])
            for node, start, length in struck
        )
    )
    listed = pl.DataFrame([span(start, start + length, node=node) for node, start, length in fired])
    flags = {
        node: [
            int(any(node == where and 0 <= minute - start < length for where, start, length in fired))
            for minute in range(240)
        ]
        for node in "ab"
    }
    rows = pl.concat([windows(flag=flag, node=node) for node, flag in flags.items()])
    found = [report(output, truth, from_=at(0), to=at(240)) for output in (listed, rows)]
    assert found[0]["evaluated_set"]["fingerprint"] == found[1]["evaluated_set"]["fingerprint"]
    of_list, of_rows = (result["detectors"]["detector"]["signals"]["default"] for result in found)
    for key in ("counts", "f1", "folds", "neighbouring_windows", "false_alarms", "by_fault"):
        assert of_list[key] == of_rows[key]


def test_a_list_is_not_held_to_the_limit_on_rows():
    year = 365 * 1440
    listed = pl.DataFrame([span(10, 20, node=f"n{number}") for number in range(100)])
    truth = events(span(15, 30, symptoms=[symptom(node="n0")]))
    counts = report(listed, truth, from_=at(0), to=at(year))["detectors"]["detector"]["signals"]["default"][
        "counts"
    ]
    assert counts == {"tp": 5, "fp": 995, "fn": 10, "tn": 100 * year - 1010}
