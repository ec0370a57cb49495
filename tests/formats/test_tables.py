"""Detector output as people save it."""

import gzip
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from builders import at, detector, events, figures, report, span, symptom, windows
from hypothesis import given
from hypothesis import strategies as st

from alarmbench import InputError, score
from alarmbench.model import limits

FRAME = pl.concat(
    windows([0.25, 1234.5, np.nan, -2, 7], node=node, flag=[0, 1, 0, 0, 1]) for node in ("é 1", "叶")
).fill_nan(None)
CLEAN = FRAME.write_csv()
TRUTH = events(span(1, 3, symptoms=[symptom(node="é 1")]))
HEADER, BODY = CLEAN.split("\n", 1)


def outcome(output, **options):
    ours = report(output, TRUTH, **options)
    return ours["evaluated_set"], next(iter(ours["detectors"].values()))["signals"]


def parquet(frame):
    frame.write_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


SAVED = {
    "semicolons.csv": FRAME.write_csv(separator=";", decimal_comma=True),
    "thousands.csv": FRAME.write_csv(separator=";", decimal_comma=True).replace("1234,5", "1.234,5"),
    "grouped.csv": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs.TSV": FRAME.write_csv(separator="\t"),
    "quoted.csv": FRAME.write_csv(quote_style="always"),
    "spaced.csv": FRAME.write_csv(quote_style="non_numeric").replace(",", ", "),
    "windows.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "titled.csv": "Scores, by node\nStart,2026-03-14\n\n" + CLEAN,
    "empty-rows.csv": f"{HEADER}\n\n   \n{BODY},,,\n\n",
    "trailing.csv": CLEAN.replace("\n", ",\n"),
    "other-names.csv": f"Timestamp , NODE,Is Anomaly,anomalyScore\n{BODY}",
    "words.csv": FRAME.with_columns(pl.col("flag").replace_strict({0: "No", 1: "TRUE"})).write_csv(
        null_value="n/a"
    ),
    "shuffled.csv": FRAME.reverse()
    .select(FRAME.columns[::-1])
    .with_columns(note=pl.lit("two\nlines"))
    .write_csv(),
    "decomposed.csv": CLEAN.replace("é 1", "e\u0301\xa01"),
    "pattern.csv": FRAME.with_columns(extra=pl.lit("x")).write_csv().replace("extra", "^x$"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": FRAME.write_ndjson().replace("null", "NaN"),
    "array.json": FRAME.write_json(),
    "typed [1].parquet": parquet(
        FRAME.with_columns(
            pl.col("time").str.to_datetime(time_zone="Asia/Tokyo", time_unit="ns"),
            pl.col("node").cast(pl.Categorical),
        )
    ),
    "packed.parquet.gz": gzip.compress(parquet(FRAME)),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_file_equals_the_clean_one(save, name):
    assert outcome(save(name, SAVED[name])) == outcome(FRAME)


def test_pandas_frames_with_times_in_a_column_or_the_index():
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["time"]).convert_dtypes()
    for variant in (
        frame,
        frame.set_index("time").rename_axis(None),
        frame.set_index(["node", "time"]),
        FRAME.lazy(),
    ):
        assert outcome(variant) == outcome(FRAME)


def test_an_option_names_any_other_column():
    renamed = FRAME.rename({"time": "When", "score": "z"}).with_columns(score=0)
    assert outcome(renamed, columns={"time": "when", "score": "Z"}) == outcome(FRAME)
    with pytest.raises(InputError, match="no output has a column 'zz'"):
        outcome(FRAME, columns={"score": "zz"})


@pytest.mark.parametrize(
    "options",
    [
        {"columns": {"scores": "flag"}},
        {"ignore_dimensions": "nod"},
        {"dimensions": "nod"},
        {"truth_columns": {"start": "x"}},
    ],
)
def test_a_misspelt_option_is_refused(options):
    with pytest.raises(InputError, match=r"^--"):
        outcome(FRAME, **options)


def test_only_needed_text_columns_become_dimensions():
    rows = pl.concat(
        windows(range(20), host=host, region=region, note=host) for host, region in ("ax", "bx", "cy")
    )
    read = detector(rows.with_columns(uuid=pl.format("id-{}", pl.int_range(60))), events((1, 3)))["input"]
    assert (read["dimensions"], read["ignored_columns"]) == (["host"], ["note", "region", "uuid"])


def test_whole_numbers_match_their_names_whatever_their_type():
    output = pl.concat(windows(flag=[0, port == 2, 0], port=[float(port)] * 3) for port in (1, 2))
    assert figures(output, events(span(1, 2, symptoms=[symptom(port=2)])))["f1"]["value"] == 1


def test_detectors_are_named_after_their_files(save):
    paths = [
        save("old/rule.csv", CLEAN),
        save("new/rule.csv", CLEAN),
        save("v1.2.csv.gz", SAVED["packed.csv.gz"]),
        save("k=3.csv", CLEAN),
    ]
    assert list(report([*map(str, paths), f"mine={paths[0]}"], TRUTH)["detectors"]) == [
        "old/rule",
        "new/rule",
        "v1.2",
        "k=3",
        "mine",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "a.csv: the file is empty"),
        ("a.csv", HEADER, "no rows below the header"),
        ("a.csv", "time,value\n1,2\n", "no score or flag column among time and value.*--column score=NAME"),
        ("a.csv", "time,score,Score\n1,2,3\n", "two columns are named 'score'"),
        ("a.csv", "ts,date,score\n1,2,3\n", "ts and date could each be the time"),
        (
            "a.csv",
            'title\ntime,score,note\n\n60,1,"a\nb"\n120,#DIV/0!,c\n',
            "line 6: score '#DIV/0!' is not a number",
        ),
        ("a.csv", 'time,score\n60,"1,234"\n120,5\n', "line 2: score '1,234' could have a decimal comma"),
        ("a.csv", "time,score\n60,1\n120,1,5\n", "line 3: 3 cells where the header has 2"),
        ("a.csv", "time,node,score\n60,a,1\n120,a", "line 3: 2 cells where the header has 3"),
        ("a.csv", 'time,score\n60,"1\n120,2\n', "line 2: broken quotes"),
        ("a.csv", "time,flag\n60,1\n120,-1\n", "line 3: flag '-1' is neither 0 nor 1"),
        ("a.csv", "time,score\n60,1\n,2\n", "line 3: time is empty"),
        ("a.csv", "time,score\n60,1\nTotal,2\n", "line 3: 'Total' is not a date"),
        ("a.csv", "time,signal,score\n60,a,1\n120,,2\n", "line 3: signal is empty"),
        (
            "a.csv",
            f"time,score\n{at(0)},1\n1970-01-01T00:00:00Z,1\n{at(1)},1\n",
            "line 3: the time 1970-01-01T00:00:00Z lies more",
        ),
        ("a.csv", b"time,score\n60,1\n\xe9,2\n", "line 3: not UTF-8"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        ("a.jsonl", '{"time": 60, "score": 1}\n{"time": 120,\n', "line 2: not valid JSON"),
        (
            "a.jsonl",
            '{"time": 60, "score": 1}\n\n{"time": 120, "score": [1]}\n',
            "line 3: score .* is not a number",
        ),
        ("a.parquet", parquet(FRAME)[:200], "not a readable Parquet file"),
        ("a.csv", "start,end,is_anomaly\n60,120,1\n120,180,0\n", "line 3: is_anomaly is 0"),
        ("a.csv", "timestamp,start,end,score\n90,60,120,1\n", "could be windows or alarms"),
        ("a.xlsx", b"PK", "not a readable workbook"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_bad_output_is_refused_with_its_place_and_cause(save, name, content, message):
    with pytest.raises(InputError, match=message):
        score(save(name, content), TRUTH)


@pytest.mark.parametrize(
    ("limit", "what"),
    [("TABLE_BYTES", "bytes"), ("WINDOWS", "rows"), ("SERIES", "series"), ("COLUMNS", "columns")],
)
def test_limits_are_enforced(save, monkeypatch, limit, what):
    monkeypatch.setattr(limits, limit, 300 if what == "bytes" else 1)
    with pytest.raises(InputError, match=f"more than the limit of .* {what}"):
        score(save("a.csv.gz", SAVED["packed.csv.gz"]), TRUTH)


@pytest.mark.parametrize("name", ["quoted.csv", "semicolons.csv", "lines.jsonl"])
@given(
    position=st.floats(0, 1), length=st.integers(0, 30), insert=st.text('",;\n\t-:.0e9Z{}[]\\é\0', max_size=4)
)
def test_a_damaged_file_gives_a_report_or_a_clear_error(tmp_path_factory, name, position, length, insert):
    text, path = SAVED[name], tmp_path_factory.getbasetemp() / name
    cut = int(position * len(text))
    path.write_text(text[:cut] + insert + text[cut + length :], encoding="utf-8")
    with suppress(InputError):
        assert report(path, TRUTH)["conclusion"]
