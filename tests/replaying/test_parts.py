"""The parts of a replay that need no server."""

import msgspec
import naive
import numpy as np
import promql_parser
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alarmbench.formats.prometheus.answers import Runs, Steps, read_answer
from alarmbench.formats.prometheus.rules import Rule
from alarmbench.replaying.firing import firing_under_limit, steps_in
from alarmbench.replaying.outline import outline
from alarmbench.replaying.plans import plan_of
from alarmbench.replaying.recordings import Recordings
from alarmbench.replaying.templates import TemplateError, compiled

HOLDS = st.lists(st.lists(st.booleans(), min_size=25, max_size=25), min_size=1, max_size=4)


def fired(holds, *settings):
    alerts, _ = firing_under_limit(Runs.of_points(*np.nonzero(holds)), *settings)
    flags = np.zeros_like(holds)
    flags[alerts.within(0, len(holds[0])).points()] = True
    return flags.tolist()


@given(HOLDS, st.integers(0, 50), st.integers(0, 50))
def test_firing_follows_prometheus_step_by_step(holds, hold, keep_firing):
    expected = [naive.alert_states(row, 10, hold, keep_firing) for row in holds]
    assert fired(holds, steps_in(hold, 10), steps_in(keep_firing, 10), 0) == expected


@given(HOLDS, st.integers(0, 3), st.integers(0, 4), st.integers(1, 3))
def test_a_limit_counts_pending_alerts_and_those_kept_firing(holds, hold, keep_firing, limit):
    expected = naive.alert_states_under_limit(holds, hold, keep_firing, limit)
    assert fired(holds, hold, keep_firing, limit) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a > 1", ("a", ">")),
        ("((a >= (14.4 * 1e-3)))", ("a", ">")),
        ("1 < a", ("a", ">")),
        ("a / b <= -2", ("a/b", "<")),
        ("0.5 > a", ("a", "<")),
        ("up == 0", ("up", "=")),
        (r'rate(a{x=~"1\\.2>\"#",y!="z"}[1500ms]) != 1', (r'rate(a{x=~"1\\.2>\"#",y!="z"}[1500ms])', "!")),
        ("# (why) a > 2\n(a # or > 3\n > 1) # )", ("a", ">")),
        ("a_newer_function(a[5m * 2]) > 1", ("a_newer_function(a[5m*2])", ">")),
        ("count(up == 0) > 2", ("(count(up))or(count(up))*0-Inf".replace("up", "up==0", 1), ">")),
        ("a > on(x) b", ("a>boolon(x)b", None)),
        ("a > scalar(b)", ("a", None)),
        ("errors > 1 AND on(x) b > 2", ("errors", None)),
        ("errors > 1 or b < 2", ("errorsorb", None)),
        ("max(a > 1) without (x) unless b", ("max(a)without(x)", None)),
        ("a > 1 < 5", ("a", None)),
        ("(a and b) > 1", ("(a)", None)),
        ("a > bool 1", None),
        ("absent(a) == 1", None),
        ("count(a)", None),
    ],
)
def test_the_quantity_is_cut_from_the_rules_own_text(expression, expected):
    plan = plan_of(Rule("A", None, expression=expression), Steps(0, 1000, 1), Recordings([], 1000, None))
    assert (plan.probe and (plan.probe.query.replace(" ", ""), plan.probe.direction)) == expected


SELECTORS = st.sampled_from(
    ["a", "b:c{x='1'}", '{__name__="d",x=~"\\\\.é|\\x41",}', "offset_x offset 1h30m", "e @ 5"]
)
JOINTS = st.sampled_from(
    ["+", " or ", " AND ", ">", " <= bool ", "/on(a)group_left(b) ", " unless ignoring() ", "^"]
)
SHAPES = st.sampled_from(
    ["({})", "-{}", "sum by (a, b) ({})", "topk(3, {}) without ()", "rate(({})[5m:])", "{} # )\n"]
)
EXPRESSIONS = st.recursive(
    SELECTORS,
    lambda parts: st.tuples(parts, JOINTS, parts).map("".join) | st.builds(str.format, SHAPES, parts),
)


@given(EXPRESSIONS)
def test_the_outline_agrees_with_promql_parser(expression):
    tree, ours, selectors = promql_parser.parse(expression), outline(expression), []
    promql_parser.walk(
        tree, lambda node: selectors.append(node) if isinstance(node, promql_parser.VectorSelector) else None
    )
    assert [
        [matcher.value for matcher in term.matchers] for term in ours.walk() if term.kind == "selector"
    ] == [[matcher.value for matcher in node.matchers.matchers] for node in selectors]
    if ours.kind == "operation" and ours.operators[-1] not in "+/^":
        assert (ours.operators[-1], str(promql_parser.parse(ours.parts[-1].text))) == (
            str(tree.op),
            str(tree.rhs),
        )


@given(
    st.text(st.sampled_from([*'a1(){}[]"\\:,=~@-# \n', " offset ", " by ", " or "]).map(lambda text: text[0]))
)
def test_any_text_is_outlined_or_refused(text):
    try:
        assert outline(text).text
    except ValueError:
        return


@pytest.mark.parametrize(
    "template",
    [
        "{{ if $value }}",
        "{{ end }}",
        "{{",
        "{{ }}",
        "{{ range . }}",
        "{{ (1 }}",
        "{{ and }}",
        '{{ match "[[:alpha:]]" "a" }}',
        '{{ printf "%d" $value }}',
    ],
)
def test_a_template_that_is_not_understood_is_never_guessed(template):
    with pytest.raises(TemplateError):
        compiled(template)({"$value": 1.0})


def test_an_answer_keeps_infinities_gaps_and_histograms():
    data = b"""{"result": [
        {"metric": {"a": "1"}, "values": [[0, "+Inf"], [1, "-Inf"], [3, "1e-320"]], "histograms": [[2, {}]]},
        {"metric": {"a": "2"}, "values": []},
        {"metric": {}, "values": [[1, "NaN"], [3, "0.30000000000000004"]]}
    ]}"""
    answer = read_answer(msgspec.Raw(data), Steps(0, 1_000_000, 4))
    assert (answer.label_sets, np.array(answer.runs).T.tolist()) == (
        [{"a": "1"}, {}],
        [[0, 0, 4], [1, 1, 2], [1, 3, 4]],
    )
    np.testing.assert_array_equal(answer.values, [np.inf, -np.inf, np.nan, 1e-320, np.nan, 0.1 + 0.2])
    with pytest.raises(ValueError, match="other times"):
        read_answer(msgspec.Raw(data), Steps(0, 2_000_000, 4))
