"""OTLP/HTTP on the wire: protobuf or JSON, plain or compressed."""

import base64
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fastapi import HTTPException
from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from starlette.responses import Response

OTLP_PATH = "/v1/traces"
PROTOBUF, JSON = "application/x-protobuf", "application/json"
MOST_SPANS = 100_000

_ID_FIELDS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")
# The rest of a resource describes the machine and the process, whose command line may hold secrets.
_KEPT_OF_A_RESOURCE = ("service.", "deployment.", "session.", "user.")
_MOST_RESOURCE_ATTRIBUTES, _MOST_ATTRIBUTE_BYTES = 16, 256


def decode_request(body: bytes, headers: Mapping[str, str], most_bytes: int) -> ExportTraceServiceRequest:
    if _media_type(headers) not in (PROTOBUF, JSON):
        raise HTTPException(415, f"The Content-Type must be {PROTOBUF} or {JSON}.")
    data = _unpack(body, headers.get("content-encoding", "").strip().lower(), most_bytes)
    request = ExportTraceServiceRequest()
    try:
        if _media_type(headers) == PROTOBUF:
            request.ParseFromString(data)
        elif data:
            json_format.ParseDict(json.loads(data, object_hook=_from_hex_ids), request, ignore_unknown_fields=True)
    except (DecodeError, json_format.ParseError, ValueError, TypeError, RecursionError):
        # The parser's own message may quote the request.
        raise HTTPException(400, f"The body is not an OTLP trace request in {_media_type(headers)}.") from None
    if sum(len(scope.spans) for each in request.resource_spans for scope in each.scope_spans) > MOST_SPANS:
        raise HTTPException(413, f"The request has more than {MOST_SPANS:,} spans. Send smaller batches.")
    return request


def spans_in(request: ExportTraceServiceRequest) -> Iterator[dict[str, Any] | None]:
    """Each span as OTLP-JSON with its resource, or None for one with no valid ids."""
    for of_resource in request.resource_spans:
        resource = _describe(of_resource.resource)
        for span in (span for scope in of_resource.scope_spans for span in scope.spans):
            if (len(span.trace_id), len(span.span_id)) != (16, 8) or not (any(span.trace_id) and any(span.span_id)):
                yield None
                continue
            fields = _as_json(span)
            for holder in (fields, *fields.get("links", ())):
                _convert_ids(holder, lambda recorded: base64.b64decode(recorded).hex())
            yield fields | {"resource": resource}


def encode_response(
    message: Message, request_headers: Mapping[str, str], status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """In the type of the request."""
    if _media_type(request_headers) == PROTOBUF:
        return Response(message.SerializeToString(), status, headers, PROTOBUF)
    return Response(json.dumps(_as_json(message)), status, headers, JSON)


def encode_problem(
    request_headers: Mapping[str, str], status: int, why: str, headers: Mapping[str, str] | None
) -> Response:
    return encode_response(Status(message=why), request_headers, status, headers)


def _media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def _unpack(body: bytes, encoding: str, most: int) -> bytes:
    if encoding in ("", "identity") or not body:
        return body
    if encoding not in ("gzip", "deflate"):
        raise HTTPException(415, "The Content-Encoding must be gzip or deflate, or be left out.")
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(body)).read(most + 1) if encoding == "gzip" else _inflate(body, most)
    except (OSError, EOFError, zlib.error):
        raise HTTPException(400, f"The body is not whole, valid {encoding} data.") from None
    if len(data) > most:
        raise HTTPException(413, f"The request unpacks to more than {most:,} bytes (SOURCEDESK_MAX_REQUEST_BYTES).")
    return data


def _inflate(body: bytes, most: int) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(body, most + 1)
    if len(data) <= most and not inflater.eof:
        raise EOFError
    return data


def _from_hex_ids(fields: dict[str, Any]) -> dict[str, Any]:
    """OTLP writes ids in hex, which protobuf's parser would take for base64."""
    return _convert_ids(fields, lambda recorded: base64.b64encode(bytes.fromhex(recorded)).decode())


def _convert_ids(fields: dict[str, Any], convert: Callable[[str], str]) -> dict[str, Any]:
    fields.update({name: convert(fields[name]) for name in _ID_FIELDS if fields.get(name)})
    return fields


def _describe(resource: Resource) -> dict[str, Any]:
    kept = [
        attribute
        for attribute in resource.attributes
        if attribute.key.startswith(_KEPT_OF_A_RESOURCE) and attribute.ByteSize() <= _MOST_ATTRIBUTE_BYTES
    ]
    return _as_json(Resource(attributes=kept[:_MOST_RESOURCE_ATTRIBUTES]))


def _as_json(message: Message) -> dict[str, Any]:
    fields: dict[str, Any] = json_format.MessageToDict(message, use_integers_for_enums=True)
    return fields
