import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alarmbench import InputError
from alarmbench.formats.prometheus.rules import AlertRule
from alarmbench.replay.expressions import probe_of
from alarmbench.replay.firing import firing, steps_in


def probe(expression):
    found = probe_of(AlertRule("A", "rules.yml", expression, {}, 0, 0, 0, 0, 0))
    return found and ("".join(found.query.split()), found.score is not None)


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(0, 50), st.integers(0, 50))
def test_firing_follows_prometheus_step_by_step(holds, hold, keep_firing):
    fires = firing(np.array(holds), steps_in(hold, 10), steps_in(keep_firing, 10))
    assert fires.tolist() == naive.alert_states(holds, 10, hold, keep_firing)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a > 1", ("a", True)),
        ("((a >= (14.4 * 0.001)))", ("a", True)),
        ("1 < a", ("a", True)),
        ("a / b <= -2", ("-(a/b)", True)),
        ("0.5 > a", ("-(a)", True)),
        ("up == 0", ("-abs((up)-(0))", True)),
        (
            r'rate(a{x=~"1\\.2>\"",y!="z"}[1500ms]) != 1',
            (r'abs((rate(a{x=~"1\\.2>\"",y!="z"}[1500ms]))-(1))', True),
        ),
        ("# (why) a > 2\n(a # or > 3\n > 1) # )", ("a#or>3", True)),
        ("a > on(x) b", ("a>boolon(x)b", False)),
        ("errors > 1 AND on(x) b > 2", ("errors", False)),
        ("errors > 1 or b < 2", ("(errors)or(-(b))", False)),
        ("a > 1 < 5", ("a", False)),
        ("(a and b) > 1", None),
        ("a > bool 1", None),
        ("absent(a)", None),
        ("a and b > 1", None),
        ("a_newer_function(a) > 1", None),
    ],
)
def test_the_quantity_is_cut_from_the_rules_own_text(expression, expected):
    assert probe(expression) == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [("rate(a[5m] @ end()) > 1", "range query"), ("(" * 100_000 + "a" + ")" * 100_000, "limit of 400")],
    ids=["anchored", "deep"],
)
def test_what_cannot_be_replayed_is_refused(expression, message):
    with pytest.raises(InputError, match=message):
        probe(expression)
