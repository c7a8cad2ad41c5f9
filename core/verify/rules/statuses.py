"""A claim that a row's status plainly rules out, which a small model often overlooks."""

import re

from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.excerpt import naming_fields
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fields import WrongField, whole_field

_STATUS = re.compile(r"\b(?:status|state|result|outcome)$")
_NONE_ARE = re.compile(
    r"((?:No|None of (?:the|your|his|her|their|our)) (?P<things>\w+(?: \w+)??) (?:(?:is|are|was|were|has|have|been) )*"
    r"(?P<status>[a-z]+))(?: this \w+| today| so far| yet)?\.?"
)
_GOES_ON = re.compile(
    r"\b((?:is|are) (?:currently |still )?(?:taking|receiving|active|in force)|"
    r"(?:currently|still) (?:takes?|on|ha(?:s|ve))|takes|remains? (?:on|active))\b"
)
_ENDED = terms_of("stopped discontinued inactive ended expired lapsed terminated withdrawn cancelled canceled")
_REPLACES = re.compile(r"\b(?:instead|rather than|in place of|after|since|switch\w*|off|held|hold)\b")


def find_wrong_status(query: Query) -> WrongField | None:
    found = None if cues.points_elsewhere(query.words) else _denied(query) or _ended(query)
    if found is None or query.successor(found[1]):
        return None
    words, start = found[0], query.claim.start
    return WrongField(Value("name", start + words.start(1), start + words.end(1), words[1]), whole_field(found[1]))


def _denied(query: Query) -> tuple[re.Match[str], Piece] | None:
    """ "No backups failed", where the status of one is just that."""
    denial = None if query.values or query.names or query.claim.scopes else _NONE_ARE.fullmatch(query.words)
    if not denial or not (things := terms_of(denial["things"])):
        return None
    for piece in _statuses(query, terms_of(denial["status"])):
        if things <= terms_of(f"{query.index.source_of[piece].kind} {piece.row.name}"):
            return denial, piece
    return None


def _ended(query: Query) -> tuple[re.Match[str], Piece] | None:
    """ "He takes it", where each row of that name is stopped."""
    goes_on = _GOES_ON.search(query.words)
    if not goes_on or cues.denies(query.words) or query.terms & _ENDED or _REPLACES.search(query.words):
        return None
    ended, said = _statuses(query, _ENDED), terms_of(query.words)
    ended_rows = {piece.row for piece in ended}
    for piece in ended:
        name = naming_fields(piece.row)[-1]
        if name is not piece and name.text_terms and name.text_terms <= said:
            # Any other mention may be the one that is meant.
            mentions = set.intersection(*(set(query.index.pieces_with(term)) for term in name.text_terms))
            rows = {other.row for other in mentions if other.start is not None and not other.is_prose}
            if rows <= ended_rows:
                return goes_on, piece
    return None


def _statuses(query: Query, terms: frozenset[str]) -> list[Piece]:
    """The status fields that say just one of these."""
    pieces = ((term, piece) for term in sorted(terms) for piece in query.index.pieces_with(term))
    fields = (piece for term, piece in pieces if piece.text_terms == {term} and len(piece.text.split()) == 1)
    return [piece for piece in fields if piece.start is not None and not piece.is_prose and _STATUS.search(piece.label)]
