"""Finding traces by the words of their id, question and answer.

Words are split and folded here, since the two databases would do it differently, and PostgreSQL by its locale.
A change to how that is done needs a migration that fills `trace_words` again.
"""

import re
import unicodedata
from collections.abc import Iterator

from sqlalchemy import ColumnElement, Text, cast, column, literal, select, table
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.orm import aliased

from sourcedesk.db.tables.search import SEARCH_INDEX, TraceWordsRow
from sourcedesk.db.tables.traces import TraceRow

# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_PART = re.compile(rf"[^\W_{_UNSPACED}]+|[^\W_]")
_JOINED_PARTS = 3
_LONGEST_WORD = 64
_MOST_BYTES = 900_000
"""A `tsvector` holds a megabyte."""


def indexed_words(*texts: str) -> str:
    """The `words` of a trace. "A-2210" gives `a_2210` and `2210`, so it is found whole or from any part on."""
    words: set[str] = set()
    size = 0
    for parts in _terms(" ".join(texts)):
        for start in range(len(parts)):
            if (word := _word(parts, start)) not in words:
                size += len(word.encode())
                if size > _MOST_BYTES:
                    return _as_vector(words)
                words.add(word)
    return _as_vector(words)


def mentions(text: str, is_sqlite: bool) -> ColumnElement[bool]:
    """Each word of the text begins a word of the trace, in any order. An erased trace is still found by its id."""
    words = {_word(parts, start) for parts in _terms(text) for start in range(max(1, len(parts) - _JOINED_PARTS + 1))}
    if not words:
        return TraceRow.name == text
    if is_sqlite:
        index = table(SEARCH_INDEX, column("rowid"), column(SEARCH_INDEX))
        found = select(index.c.rowid).where(index.c[SEARCH_INDEX].match(" ".join(f'"{word}"*' for word in words)))
        named = aliased(TraceRow)
        return TraceRow.id.in_(select(named.id).where(named.name == text).union_all(found))
    query = cast(literal(" & ".join(f"'{word}':*" for word in words), Text), TSQUERY)
    found = select(TraceWordsRow.trace_id).where(TraceWordsRow.words.bool_op("@@")(query))
    # Under OR, PostgreSQL reads the matches once into a hash table. With a union it may loop over them.
    return TraceRow.id.in_(found) | (TraceRow.name == text)


def _terms(text: str) -> Iterator[list[str]]:
    """The runs of letters and digits in each stretch between spaces, without case or accents."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.category(c).startswith("M"))
    return filter(None, map(_PART.findall, dict.fromkeys(text.casefold().split())))


def _word(parts: list[str], start: int) -> str:
    return "_".join(parts[start : start + _JOINED_PARTS])[:_LONGEST_WORD]


def _as_vector(words: set[str]) -> str:
    return " ".join(f"'{word}'" for word in sorted(words))
