"""Which ids go with a trace's text. The others stay, so that whoever follows the feed still knows the trace."""

import re

from sourcedesk.core.trace import Trace
from sourcedesk.db.traces.store import flatten_metadata

_EMAIL_ADDRESS = re.compile(r"\w@\w")
_RANDOM = re.compile("[0-9a-f]{24,}")
_SHORTEST_VALUE = 4
_COMPARED_CHARACTERS = 40


def looks_personal(name: str, trace: Trace) -> bool:
    """Whether the id is an email address or repeats a metadata value, as one that a reader made of a record's does."""
    values = (value for key, value in flatten_metadata("", trace.metadata) if key != "format")
    return _EMAIL_ADDRESS.search(name) is not None or any(_repeats(name, value) for value in values)


def _repeats(name: str, value: str) -> bool:
    if not value.isascii() and value in name:
        return True
    # Readers shorten the ids that they make, and keep only ASCII in them.
    letters = _letters(value)[:_COMPARED_CHARACTERS]
    return len(letters) >= _SHORTEST_VALUE and letters in _letters(name) and not _RANDOM.fullmatch(letters)


def _letters(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())
