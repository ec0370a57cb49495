from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alarmbench import InputError
from alarmbench.formats.durations import parse_duration
from alarmbench.formats.times import TimeRules, parse_times
from alarmbench.model.time import iso, to_datetime


def parsed(*cells, **rules):
    (instants,), _ = parse_times([pl.Series(cells)], lambda row: f"row {row + 1}", TimeRules(**rules))
    return [iso(instant) for instant in instants]


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-03-14T15:04:00Z", "2026-03-14 15:04", "2026-03-14t15:04:00.000z", "20260314T150400Z"),
        *("2026-03-14T20:34:00+05:30", "2026-03-14 10:04:00-0500", "2026-03-14 16:04:00+01"),
        *("2026-03-14 15:04:00 UTC", "2026-03-14 15:04:00 +0000 UTC", "2026/03/14 15:04:00", 20260314150400),
        *("14/03/2026 15:04", "3/14/26 3:04 PM", "14.03.2026, 15:04:00", "14-Mar-26 15:04"),
        *("March 14th, 2026 at 3:04\u202fpm", "Mar 14, 2026 @ 15:04:00.000", "Sat, 14 Mar 2026 15:04:00 GMT"),
        *("14.03.2026 15.04.00", "3/14/2026 3:04 p.m.", "20260314T1504Z", 202603141504),
        *("Sat Mar 14 15:04:00 UTC 2026", "2026-03-14 16:04:00 +0100 CET"),
        *(1773500640, 1773500640.0, "1773500640000", 1773500640000000, "1773500640000000000", "1.77350064e9"),
        *(datetime(2026, 3, 14, 16, 4, tzinfo=ZoneInfo("Europe/Berlin")), " 1773500640 "),
    ],
)
def test_spellings_of_one_instant(cell):
    assert parsed(cell) == ["2026-03-14T15:04:00Z"]


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f%z", "%d/%m/%y %I:%M:%S.%f %p", "%A, %d %B %Y %H:%M:%S,%f"]),
)
def test_what_strftime_writes_is_read_back(moment, pattern):
    (instants,), _ = parse_times([pl.Series([moment.strftime(pattern)])], str, TimeRules(date_order="dmy"))
    assert to_datetime(instants[0]) == moment


@pytest.mark.parametrize("cell", ["2026-03-14 3 PM", "2026-03-14T15", "2026031415"])
def test_an_hour_alone(cell):
    assert parsed(cell) == ["2026-03-14T15:00:00Z"]


def test_one_date_settles_the_order_of_the_others():
    assert (
        parsed("01/02/2026", "13/02/2026")[0]
        == parsed("02/01/2026", "02/13/2026")[0]
        == "2026-02-01T00:00:00Z"
    )
    assert parsed("01/02/2026", date_order="mdy") == ["2026-01-02T00:00:00Z"]


def test_the_zone_applies_only_to_times_without_one():
    cells = ("2026-01-01 12:00", "2026-07-01 12:00", "2026-07-01T12:00Z", "1782907200")
    assert [text[5:16] for text in parsed(*cells, timezone="Europe/Berlin")] == [
        "01-01T11:00",
        "07-01T10:00",
        "07-01T12:00",
        "07-01T12:00",
    ]
    assert parsed("2026-01-01 12:00:00", timezone="-03:30") == ["2026-01-01T15:30:00Z"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2026", "01/02/2026"], "row 2: .* which number is the day.*--date-order"),
        (["26-03-01 10:00:00"], "--date-order"),
        (["13/02/2026", "02/14/2026", "14/02/2026"], "row 2: .* is not a date"),
        (["2026-02-28 10:00:00", "2026-02-30 10:00:00"], "row 2: .* is not a date"),
        (["2026-03-14 10:00 CST"], "is not a date"),
        (["10:00:00"], "is not a date"),
        (["2026-03-29 02:30:00"], "does not exist in Europe/Berlin"),
        (["2026-03-14T10:00:00Z", "9999-12-31T00:00:00Z"], "row 2: .* between the years"),
        (["2026-03-14T10:00:00Z", "0001-01-01T00:00:00Z"], "row 2: .* leave it empty"),
        ([1773500640, 1773500700, 0], "row 3: .* 20 years from the others"),
        ([1773500640, 1773500700, 1773500760000], "row 3"),
        ([46095.5, 46095.6], "spreadsheet's day number"),
        (list(range(46090, 46100)), "spreadsheet's day number"),
        (["1.77349E+12", "1.7735E+12"], "lost its last digits"),
        (["26/03/14", "26/03/15"], "--date-order"),
        ([timedelta(1)], "is not a time"),
        ([True], "is not a time"),
    ],
)
def test_unclear_times_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        parsed(*cells, timezone="Europe/Berlin")


def test_durations():
    assert [
        parse_duration("", text) / 1e6 for text in ("30s", "5m", "5 min", "1.5h", "2d", "250ms", "90")
    ] == [30, 300, 300, 5400, 172800, 0.25, 90]
    for text in ("0", "-5m", "5M", "soon", "1.2.3"):
        with pytest.raises(InputError, match="not a positive duration"):
            parse_duration("--window", text)
