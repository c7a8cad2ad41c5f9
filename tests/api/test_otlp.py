"""OTLP/HTTP as its specification has it."""

import gzip
import json
import zlib

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from sqlalchemy import select

from sourcedesk.api.otlp_encoding import JSON, PROTOBUF, decode_request
from sourcedesk.db.tables.spans import SpanRow
from tests.spans import ROOT_ID, TRACE_ID, agent, export, tool
from tests.web import as_person, as_token, web_client

AS_JSON = json.dumps(export(agent(), tool())).encode()
BODIES = {JSON: AS_JSON, PROTOBUF: decode_request(AS_JSON, {"content-type": JSON}, 0).SerializeToString()}
PACKERS = {"identity": bytes, "gzip": gzip.compress, "deflate": zlib.compress}


@pytest.fixture
def api(sqlite_database):
    return web_client(sqlite_database)


def post(api, body, media_type=PROTOBUF, encoding="identity", headers=None):
    described = {"Content-Type": media_type, "Content-Encoding": encoding}
    return api.post("/v1/traces", content=body, headers=described | (headers or {}))


def kept(database):
    with database.read() as session:
        return session.scalars(select(SpanRow.content).order_by(SpanRow.id)).all()


def test_every_encoding_gives_the_same_spans_and_is_answered_in_its_own_type(api, sqlite_database):
    for media_type, body in BODIES.items():
        for encoding, pack in PACKERS.items():
            response = post(api, pack(body), media_type, encoding)
            assert (response.status_code, response.headers["Content-Type"]) == (200, media_type)
            assert response.content == (b"{}" if media_type == JSON else b"")

    root, call = kept(sqlite_database)
    assert (root["traceId"], root["spanId"], call["parentSpanId"]) == (TRACE_ID, ROOT_ID, ROOT_ID)
    assert [each["key"] for each in root["resource"]["attributes"]] == ["service.name"]


def test_json_may_have_capital_ids_plain_numbers_and_unknown_fields(api, sqlite_database):
    sent = agent() | {"traceId": TRACE_ID.upper(), "endTimeUnixNano": 1_700_000_000_000_000_001, "later": {"a": 1}}

    assert post(api, json.dumps(export(sent)), f"{JSON}; charset=utf-8").status_code == 200

    [root] = kept(sqlite_database)
    assert (root["traceId"], root["endTimeUnixNano"]) == (TRACE_ID, "1700000000000000001")


@pytest.mark.parametrize(("body", "media_type"), [(b"", PROTOBUF), (b"", JSON), (b"{}", JSON)])
def test_an_empty_request_succeeds(api, body, media_type):
    assert post(api, body, media_type).status_code == 200


def test_spans_without_valid_ids_are_rejected_and_the_others_kept(api, sqlite_database):
    response = api.post("/v1/traces", json=export(agent(), tool() | {"traceId": "0" * 32}, tool() | {"spanId": "a1"}))

    assert (response.status_code, response.json()["partialSuccess"]["rejectedSpans"]) == (200, "2")
    assert len(kept(sqlite_database)) == 1


def test_spans_past_the_limit_of_one_trace_are_rejected_with_its_name(sqlite_database):
    response = post(web_client(sqlite_database, max_record_bytes=800), BODIES[PROTOBUF])

    partial = ExportTraceServiceResponse.FromString(response.content).partial_success
    assert partial.rejected_spans == 1
    assert "SOURCEDESK_MAX_RECORD_BYTES" in partial.error_message


@pytest.mark.parametrize(
    ("body", "media_type", "encoding", "status"),
    [
        (BODIES[PROTOBUF][:-5], PROTOBUF, "identity", 400),
        (gzip.compress(BODIES[PROTOBUF])[:-5], PROTOBUF, "gzip", 400),
        (zlib.compress(BODIES[PROTOBUF])[:-5], PROTOBUF, "deflate", 400),
        (b"[1]", JSON, "identity", 400),
        (b"null", JSON, "identity", 400),
        (b"[" * 9_000, JSON, "identity", 400),
        (b'{"resourceSpans": 7}', JSON, "identity", 400),
        (json.dumps(export(agent() | {"traceId": "not hex"})), JSON, "identity", 400),
        (bytes(10_001), PROTOBUF, "identity", 413),
        (gzip.compress(bytes(10_001)), PROTOBUF, "gzip", 413),
        (zlib.compress(bytes(10_001)), PROTOBUF, "deflate", 413),
        (AS_JSON, "text/plain", "identity", 415),
        (AS_JSON, JSON, "br", 415),
    ],
    ids=range(13),
)
def test_bad_data_is_refused_with_a_status_message(sqlite_database, body, media_type, encoding, status):
    response = post(web_client(sqlite_database, max_request_bytes=10_000), body, media_type, encoding)

    assert response.status_code == status
    assert Status.FromString(response.content).message if media_type == PROTOBUF else response.json()["message"]
    assert kept(sqlite_database) == []


def test_it_takes_the_tokens_and_the_rate_limit_of_the_api(sqlite_database):
    as_person(sqlite_database, "ada", "admin")
    api, submitter = web_client(sqlite_database, max_requests_per_minute=1), as_token(sqlite_database, "submit")

    callers = [None, as_token(sqlite_database, "read"), submitter, submitter]
    responses = [post(api, BODIES[PROTOBUF], headers=headers) for headers in callers]

    assert [response.status_code for response in responses] == [401, 403, 200, 429]
    assert [bool(Status.FromString(response.content).message) for response in responses] == [True, True, False, True]
    assert "Retry-After" in responses[-1].headers
