"""The route that OpenTelemetry exporters send spans to."""

from fastapi import APIRouter, Request
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.responses import Response

from sourcedesk.api.context import Body, Submitter, TheDatabase, TheSettings
from sourcedesk.api.otlp_encoding import JSON, OTLP_PATH, PROTOBUF, decode_request, encode_response, spans_in
from sourcedesk.db.spans.receiving import receive_spans

router = APIRouter(tags=["traces"])

_CONTENT = {PROTOBUF: {"schema": {"type": "string", "format": "binary"}}, JSON: {"schema": {"type": "object"}}}


@router.post(OTLP_PATH, openapi_extra={"requestBody": {"content": _CONTENT}})
def export_spans(
    request: Request, actor: Submitter, database: TheDatabase, settings: TheSettings, body: Body
) -> Response:
    """OTLP/HTTP. The spans of a trace may come in any order and in several requests. Sending again is harmless."""
    exported = decode_request(body, request.headers, settings.max_request_bytes)
    spans = list(spans_in(exported))
    rejected = receive_spans(database, actor, filter(None, spans), settings, settings)
    rejected["they have no valid trace id or span id"] = spans.count(None)
    response = ExportTraceServiceResponse()
    if rejected.total():
        response.partial_success.rejected_spans = rejected.total()
        response.partial_success.error_message = "; ".join(f"{n:,} rejected: {why}" for why, n in rejected.items() if n)
    return encode_response(response, request.headers)
