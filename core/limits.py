"""How large input may be. Input past a limit is refused whole; nothing is ever cut to fit."""

from pydantic import BaseModel, Field

from sourcedesk.core.errors import InputError
from sourcedesk.core.trace import Trace

MIB = 1024**2
GIB = 1024**3


class LimitError(InputError):
    def __init__(self, message: str, limit: str = "") -> None:
        super().__init__(message)
        self.limit = limit


class Limits(BaseModel):
    max_file_bytes: int = Field(default=4 * GIB, ge=1)
    """One file as it is stored."""
    max_unpacked_bytes: int = Field(default=2 * GIB, ge=1)
    """Everything that one compressed file or archive unpacks to."""
    max_record_bytes: int = Field(default=64 * MIB, ge=1)
    """One JSON value or CSV row, or all the spans or log lines of one trace, as UTF-8."""
    max_nesting: int = Field(default=100, ge=1, le=200)
    """Levels of lists and objects in a record. Python's own recursion limit sets the ceiling."""
    max_answers: int = Field(default=1_000, ge=1)
    """Answers in one conversation, each of which carries all that came before it."""
    max_answer_chars: int = Field(default=200_000, ge=1)
    max_claims: int = Field(default=2_000, ge=1)
    """Claims in one answer."""
    max_sources: int = Field(default=5_000, ge=1)
    """Sources in one trace."""
    max_document_bytes: int = Field(default=32 * MIB, ge=1)
    """One standing document, and the text in it."""

    def exceeded(self, limit: str, finding: str) -> LimitError:
        """The error for passing the limit with that field name."""
        return LimitError(
            f"{finding}: the limit {limit} is {getattr(self, limit):,} (SOURCEDESK_{limit.upper()})", limit
        )

    def check_trace(self, trace: Trace) -> None:
        self.check_lengths(trace.answer, trace.tool_calls)

    def check_lengths(self, answer: object, calls: object) -> None:
        if isinstance(answer, str) and len(answer) > self.max_answer_chars:
            raise self.exceeded("max_answer_chars", f"the answer has {len(answer):,} characters")
        if isinstance(calls, list | tuple) and len(calls) > self.max_sources:
            raise self.exceeded("max_sources", "the trace has too many sources")
