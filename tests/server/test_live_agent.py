"""A real agent framework on a scripted model, calling a real MCP server, through the gate and through OTLP."""

import asyncio
import json
import sys

import pytest
from fastmcp.client.transports import StdioTransport
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings

from sourcedesk.client import Client
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.access.tokens import create_token
from sourcedesk.db.spans.tally import span_advice
from sourcedesk.db.traces.status import counts
from tests.browser.serving import ServedDesk
from tests.processes import PATIENCE, wait_for
from tests.recorder import shop

QUESTIONS = ["Which plan is account A-2210 on?", "Can I get a refund?", "Remind me how long I have?"]
ANSWERS = [
    "Account A-2210 is on the Pro plan.",
    "The Pro plan includes a 30-day refund window.",
    "The Pro plan includes a 90-day refund window.",
]
RELEASED = [*ANSWERS[:2], None]
SCRIPT = [
    ToolCallPart("get_account", {"account": "A-2210"}, "call-1"),
    TextPart(ANSWERS[0]),
    ToolCallPart("get_policy", {}, "call-2"),
    *map(TextPart, ANSWERS[1:]),
]


def scripted(messages, _tools):
    return ModelResponse([SCRIPT[sum(isinstance(message, ModelResponse) for message in messages)]])


def converse(desk, questions, *, include_content=True):
    """For each turn, its OpenTelemetry trace id and the conversation so far."""
    headers = {"Authorization": f"Bearer {create_token(desk.database, SYSTEM, f'agent-{include_content}', ['submit'])}"}
    endpoint = f"{desk.address}/v1/traces"
    exporter = OTLPSpanExporter(endpoint, headers=headers, timeout=PATIENCE, compression=Compression.Gzip)
    provider = TracerProvider(resource=Resource({"service.name": "support-bot"}))
    # Small batches, so that each trace comes in several requests.
    provider.add_span_processor(BatchSpanProcessor(exporter, max_export_batch_size=2))
    tracing = Instrumentation(InstrumentationSettings(tracer_provider=provider, include_content=include_content))
    tools = MCPToolset(StdioTransport(sys.executable, [shop.__file__], keep_alive=False), init_timeout=PATIENCE)
    agent = Agent(FunctionModel(scripted), instructions="You help customers.", toolsets=[tools], capabilities=[tracing])

    async def talk():
        turns, history = [], []
        async with agent:
            for question in questions:
                with provider.get_tracer("shop").start_as_current_span("POST /chat") as request:
                    result = await agent.run(question, message_history=history)
                history = result.all_messages()
                turns.append((f"{request.get_span_context().trace_id:032x}", json.loads(result.all_messages_json())))
        return turns

    turns = asyncio.run(talk())
    provider.shutdown()
    return turns


@pytest.mark.models
def test_each_turn_is_judged_by_itself_through_both_ways_in(sqlite_url, tmp_path):
    with ServedDesk(tmp_path / "home", real_models=True, otlp_quiet_seconds=0) as desk:
        turns = converse(desk.serve(), QUESTIONS)
        converse(desk, QUESTIONS[:1], include_content=False)
        with Client(desk.address) as client:
            gated = [client.gate(messages, timeout=PATIENCE) for _, messages in turns]
            wait_for(lambda: counts(desk.database).verified == 2 * len(turns))
            exported = [client.get(trace_id) for trace_id, _ in turns]

        for outcomes in (gated, exported):
            assert [outcome.report.answer for outcome in outcomes] == ANSWERS
            assert [outcome.released_text for outcome in outcomes] == RELEASED
            last = outcomes[-1].report
            assert [claim.verdict for claim in last.claims] == ["contradicted"]
            assert {source.tool for source in last.sources} == {"get_account", "get_policy", "system", "user"}
        [advice] = wait_for(lambda: span_advice(desk.database))
        assert "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT" in advice
        assert (counts(desk.database).traces, desk.tracebacks()) == (2 * len(turns), [])
