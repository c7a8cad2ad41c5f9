"""Settings of the OTLP intake. Each time counts from the last new span of a trace."""

from pydantic import BaseModel, Field


class SpanOptions(BaseModel):
    otlp_quiet_seconds: float = Field(default=2, ge=0, le=86_400)
    """A trace that lacks no span is verified after this long."""
    otlp_wait_seconds: float = Field(default=120, ge=0, le=86_400)
    """A trace that still lacks a span after this long is held."""
    otlp_keep_seconds: float = Field(default=3600, ge=0, le=30 * 86_400)
    """Spans are kept this long, so that late ones can join them."""
