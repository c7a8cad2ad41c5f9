"""The supported formats, in the order in which a record is tried against them."""

from sourcedesk.core.readers.format import Format, GatheredFormat
from sourcedesk.core.readers.formats import (
    claude_code,
    langfuse,
    langsmith,
    mcp,
    native,
    otel,
    ragas,
    rollouts,
    streams,
    transcripts,
)

FORMAT_TITLES = {
    "native": "Sourcedesk traces",
    "openai-chat": "OpenAI Chat",
    "openai-responses": "OpenAI Responses",
    "anthropic-messages": "Anthropic Messages",
    "claude-code": "Claude Code logs",
    "langchain-messages": "LangChain messages",
    "langsmith": "LangSmith runs",
    "langfuse": "Langfuse",
    "otel-genai": "OpenTelemetry GenAI",
    "openinference": "OpenInference",
    "ragas": "RAGAS rows",
    "mcp-jsonrpc": "MCP JSON-RPC logs",
}

FORMATS: tuple[Format | GatheredFormat, ...] = (
    native.NATIVE,
    rollouts.ROLLOUT,
    mcp.MCP,
    langsmith.LANGSMITH,
    langfuse.LANGFUSE,
    otel.OTEL,
    claude_code.CLAUDE_CODE,
    streams.STREAM,
    ragas.RAGAS,
    transcripts.TRANSCRIPT,
    transcripts.BARE_MESSAGES,
    native.PARTLY_NATIVE,
)
