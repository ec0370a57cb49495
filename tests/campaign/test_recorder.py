import gzip
import json

import pytest
import requests
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.trace import Link, SpanKind

from alarmbench.campaign.running.recorder import Recorder

JSON, PROTOBUF = {"Content-Type": "application/json"}, {"Content-Type": "application/x-protobuf"}


@pytest.fixture
def address(tmp_path):
    with Recorder(tmp_path, 1).listening(0) as address:
        yield address


def test_the_sdks_spans_are_written_as_the_specification_has_them(address, tmp_path):
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{address}/v1/traces", compression=Compression.Gzip)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("outer") as outer:
        ids = outer.get_span_context()
        tracer.start_span("inner", kind=SpanKind.CLIENT, links=[Link(ids)], attributes={"spanId": "x"}).end()
    provider.shutdown()
    first, _ = map(json.loads, (tmp_path / "traces-1.jsonl").read_text().splitlines())
    (span,) = first["resourceSpans"][0]["scopeSpans"][0]["spans"]
    assert (span["traceId"], span["kind"]) == (f"{ids.trace_id:032x}", 3)
    assert span["parentSpanId"] == span["links"][0]["spanId"] == f"{ids.span_id:016x}"
    assert span["startTimeUnixNano"].isdigit()


def test_json_over_several_lines_or_in_chunks_becomes_one_line(address, tmp_path):
    answer = requests.post(f"{address}/v1/logs", iter([b'{\n"resourceLogs"', b": []\n}"]), headers=JSON)
    assert (answer.status_code, answer.json()) == (200, {})
    assert (tmp_path / "logs-1.jsonl").read_text() == '{"resourceLogs":[]}\n'


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("traces", b"\xff\xff", PROTOBUF, 400),
        ("traces", b'{"resourceSpans": 3}', JSON, 400),
        ("traces", b"[" * 5000, JSON, 400),
        ("traces", b"{}", JSON | {"Content-Encoding": "gzip"}, 400),
        ("traces", gzip.compress(b" " * 65_000_000, 1, mtime=0), JSON | {"Content-Encoding": "gzip"}, 413),
        ("traces", b"{}", {"Content-Type": "text/plain"}, 415),
        ("profiles", b"{}", JSON, 404),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_otlp_stays_out(address, tmp_path, path, body, headers, status):
    assert requests.post(f"{address}/v1/{path}", body, headers=headers).status_code == status
    assert not list(tmp_path.iterdir())
