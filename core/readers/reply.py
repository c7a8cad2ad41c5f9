"""What the agent has said so far in its turn."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sourcedesk.core.readers.calls import Call
from sourcedesk.core.trace import Incomplete

Cited = tuple[int, int, str]
"""The start, end and source of a citation."""

_ANNOUNCEMENT = re.compile(
    r"\b(?:let me|let['’]s|I['’]ll|I will|I['’]m going to|I (?:need|want) to|I can help|one moment)\b[^.!?\n]*"
    r"|(?::|…|\.\.\.)\s*$",
    re.IGNORECASE,
)


@dataclass
class Reply:
    pieces: list[str] = field(default_factory=list)
    length: int = 0
    citations: list[dict[str, Any]] = field(default_factory=list)
    incomplete: Incomplete | None = None
    is_silence: bool = False
    """The agent took its turn, and neither said nor called anything."""
    submission: Call | None = None
    """The call through which the answer was given, if it was."""
    calls_before: int = 0
    """How many calls came before the submission."""
    _kept: int = 0
    """How many pieces came before the latest call inside the reply."""

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def has_words(self) -> bool:
        """Whether anything was said after the latest call."""
        return any(piece.strip() for piece in self.pieces[self._kept :])

    def add(self, text: str, cited: Sequence[Cited] = (), separator: str = "") -> None:
        if not self.pieces:
            self.incomplete, self.is_silence = None, False
        elif self._kept == len(self.pieces):
            separator = "" if self.pieces[-1][-1].isspace() else "\n\n"
        if self.pieces and separator:
            self.pieces.append(separator)
            self.length += len(separator)
        for start, end, source in cited:
            if source and 0 <= start < min(end, len(text)):
                span = {"start": self.length + start, "end": self.length + min(end, len(text))}
                self.citations.append(span | {"source_ids": [source]})
        self.pieces.append(text)
        self.length += len(text)

    def pause_for_call(self) -> None:
        """The user sees what stands before a call inside a reply, so it stays, unless it only announces the call."""
        said = "".join(self.pieces[self._kept :])
        rest, announcements = _ANNOUNCEMENT.subn("", said)
        is_cited = bool(self.citations) and self.citations[-1]["end"] > self.length - len(said)
        if not is_cited and (not said.strip() or (announcements and not any(map(str.isdigit, rest)))):
            del self.pieces[self._kept :]
            self.length -= len(said)
        self._kept = len(self.pieces)
        self.is_silence = False
