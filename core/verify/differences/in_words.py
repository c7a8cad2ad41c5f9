"""A name, status or other word, against the field that has another."""

import re
from collections.abc import Iterator, Sequence

from sourcedesk.core.claims.claim import Span
from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import any_of, terms_of
from sourcedesk.core.verify.differences.difference import Difference
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import words_at

_STATUS = re.compile(r"(?:status|state|phase)$")
_STATE = any_of(
    "active approved cancell?ed closed completed confirmed declined delayed delivered denied expired failed open paid "
    "pending processed processing refunded rejected resolved returned running scheduled shipped stopped suspended"
)
_STATED = re.compile(rf"\b{_STATE}\b", re.IGNORECASE)
_GIVEN_AS = (
    r"[\"`\s]*(?:[:=]|is\b| - )[\"`“\s]*([^\W\d](?:[\w./-]*\w)?(?: [\w-]+){0,3}?)"
    r"(?=\s*(?:[,;|()\"”`]|\.?$|\. | - | and ))"
)
_LONGEST_TEXT, _MOST_ROWS = 45, 200


def differences_in_words(query: Query, evidence: Evidence, pieces: Sequence[Piece]) -> Iterator[Difference]:
    rivals = {lookup.rival.place.piece for lookup in evidence.lookups if lookup.rival}
    for field in (piece for piece in pieces if _is_unsaid(query, piece)):
        signs: dict[Span, float] = {}
        for span, sign in _rivals_of(query, field):
            signs[span] = signs.get(span, 0.0) + sign
        is_main = field.row is evidence.covering[0].row
        fit = 1.5 * query.share(query.keys_about(field.row)) + is_main + (field in rivals)
        # Another name would make it a claim about another thing.
        fit -= field.is_a_name
        for span, sign in signs.items():
            said = words_at(query, *span)
            is_in_its_row = any(terms_of(said.text) <= other.text_terms for other in field.row.pieces[:40])
            is_history = not query.is_about_now and _STATUS.search(field.label) and _STATED.fullmatch(said.text)
            if not (is_history or query.only_mentions(said) or cues.negates(said.text)):
                yield Difference(said, whole(field), field.text, sign + fit - is_in_its_row)


def _is_unsaid(query: Query, field: Piece) -> bool:
    """A field of a few words, which the claim does not have."""
    is_a_figure = any(value.text == field.text and value.kind != "identifier" for value in field.values[:1])
    is_other = field.is_prose or field.is_blank or field.flag is not None or is_a_figure
    is_short = bool(field.label) and len(field.text) <= _LONGEST_TEXT
    return is_short and not is_other and not field.text_terms <= query.own_terms


def _rivals_of(query: Query, field: Piece) -> Iterator[tuple[Span, float]]:
    """The claim's words that are given under this field's name, are another row's, or are a status as it is."""
    words, name = query.words, re.escape(field.label.split()[-1])
    for given in re.finditer(rf"(?:\b|_|(?-i:(?=[A-Z]))){name}\b{_GIVEN_AS}", words, re.IGNORECASE):
        if not terms_of(given[1]) & field.text_terms:
            yield given.span(1), 2.5
    others = (other for other in query.index.column(field)[:_MOST_ROWS] if other.text_terms and not other.is_prose)
    for text in sorted({other.text for other in others if other.text_terms <= query.own_terms}):
        if said := re.search(rf"(?<![\w-]){re.escape(text).replace('_', '[ _-]')}(?![\w-])", words, re.IGNORECASE):
            yield said.span(), 1.0
    if _STATUS.search(field.label) and len(field.text) > 2:
        yield from ((stated.span(), 1.0) for stated in _STATED.finditer(words))
