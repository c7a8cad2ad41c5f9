"""What reading a file yields."""

from dataclasses import dataclass

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import LimitError
from sourcedesk.core.trace import Trace


class AnswerNeededError(InputError):
    """The recording holds tool calls only, and no answer was given with it."""


class NoReplyError(InputError):
    """The agent has not answered."""


class NoContentError(InputError):
    """The tracer recorded the agent's steps without their text."""


@dataclass(frozen=True)
class Record:
    trace: Trace
    raw: str | None
    """The input text unchanged, where one record gave this trace and no other."""
    format: str
    file: str
    location: str
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Refusal:
    file: str
    location: str
    """Empty when the whole file is refused."""
    cause: str
    needs_answer: bool = False
    """Reading again with a question and an answer will succeed."""
    limit: str | None = None
    """The setting that the input went past."""

    @classmethod
    def of(cls, error: InputError, file: str, location: str = "") -> "Refusal":
        limit = error.limit if isinstance(error, LimitError) else None
        return cls(file, location, str(error), isinstance(error, AnswerNeededError), limit)

    def __str__(self) -> str:
        return f"{place(self.file, self.location)}: {self.cause}"


def place(file: str, location: str) -> str:
    return f"{file}, {location}" if location else file
