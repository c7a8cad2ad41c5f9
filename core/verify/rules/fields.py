"""A claim such as `Status: Closed`, set against the field of that name in the record that it is about."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sourcedesk.core.sources import Piece, Row
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text.words import plain_words, terms_of, word_set
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.query import Query

_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
_ON = word_set("yes true on enabled included purchased active added required allowed available selected")
_OFF = word_set("no false off disabled excluded none inactive declined unavailable")
_SHORT_WORDS = re.compile(r"[^\W\d_]+(?:[ .'’-]{1,2}[^\W\d_]+){0,3}")
_TIME_ZONE = re.compile(r" (?:[A-Z]{1,2}[SD]?T|UTC)$")


class WrongField(NamedTuple):
    claimed: Value
    instead: Occurrence


def find_wrong_field(query: Query) -> WrongField | None:
    """Only where the claim's record is certain, and its words are the opposite or belong to another row."""
    name, words = query.field
    if query.values or not _SHORT_WORDS.fullmatch(words) or words not in query.words:
        return None
    column = _fields_named(query, _label_meant(query, name))
    current = [piece for piece in column if not query.successor(piece)]
    if query.subject_identifiers:
        current = [piece for piece in current if piece.row in _subject_rows(query)]
    elif query.claim.subject and len(current) == len(column):
        # A heading may well name something that no record has yet.
        return None
    if len({piece.text for piece in current}) != 1 or not _differs(words, current[0], column):
        return None
    start = query.claim.start + query.words.rindex(words)
    return WrongField(Value("name", start, start + len(words), words), whole_field(current[0]))


def copies_a_field(query: Query, shown: Sequence[Piece]) -> bool:
    """All that the claim says is one of these fields, by its name, in the row that the claim identifies."""
    name, words = query.field
    rows, named = _subject_rows(query), _label_meant(query, name)
    fields = [piece for piece in shown if piece.row in rows and not piece.is_prose and not query.successor(piece)]
    return any(named and named <= piece.label_terms and _says(query, words, piece) for piece in fields)


def _says(query: Query, words: str, field: Piece) -> bool:
    if (flag := _FLAGS.get(field.text.lower())) is not None:
        return _label_meant(query, query.field[0]) == field.label_terms and _as_a_flag(words) == flag
    # `prices economy` is the price only if the answer is about economy.
    if not field.label_terms <= query.terms | query.scope_terms:
        return False
    if not query.values:
        return plain_words(words) == plain_words(field.text)
    value = query.values[0]
    is_whole = len(field.values) == 1 and field.values[0].text == field.text and not value.hedge
    return is_whole and _TIME_ZONE.sub("", words) == value.text and query.mentions(field, field.values[0])


def whole_field(field: Piece) -> Occurrence:
    return Occurrence(field, Value("name", 0, len(field.text), field.text))


def _label_meant(query: Query, name: str) -> frozenset[str]:
    """`Travel insurance` is the field `insurance`, if the evidence speaks of travel insurance and has no such field."""
    terms, head = terms_of(name), terms_of(name.rpartition(" ")[2])
    if len(terms) != 2 or not _fields_named(query, head):
        return terms
    having = [piece for term in terms - head for piece in query.index.pieces_with(term)]
    is_its_full_name = any(piece.is_prose and name.lower() in piece.text.lower() for piece in having)
    return head if is_its_full_name and not any(piece.label_terms & (terms - head) for piece in having) else terms


def _subject_rows(query: Query) -> set[Row]:
    """The record's own fields count, and not those of the rows inside it."""
    return {place.piece.row for value in query.subject_identifiers[-1:] for place in query.occurrences[value]}


def _fields_named(query: Query, name: frozenset[str]) -> list[Piece]:
    pieces = query.index.pieces_with(min(name)) if name else ()
    return [piece for piece in pieces if piece.label_terms == name and piece.start is not None and not piece.is_prose]


def _differs(words: str, field: Piece, column: Sequence[Piece]) -> bool:
    if (flag := _FLAGS.get(field.text.lower())) is not None:
        return _as_a_flag(words) == (not flag)
    said = terms_of(words)
    # Other words may be a paraphrase, but not those that this very field has somewhere else.
    is_elsewhere = any(other.text_terms == said for other in column)
    return bool(said and field.text_terms) and said != field.text_terms and is_elsewhere


def _as_a_flag(words: str) -> bool | None:
    *before, last = plain_words(words) or [""]
    if before not in ([], ["not"]) or last not in _ON | _OFF or any(map(str.isdigit, words)):
        return None
    return (last in _ON) != bool(before)
