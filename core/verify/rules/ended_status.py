"""A thing said to go on, where each row of that name is stopped."""

import re

from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.verify.retrieval.context import naming_fields
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs, words_at

_STATUS = re.compile(r"\b(?:status|state)$")
_GOES_ON = re.compile(
    r"\b(?:(?:is|are) (?:currently |still )?(?:taking|receiving|active|in force)|"
    r"(?:currently|still) (?:takes?|on|ha(?:s|ve))|takes|remains? (?:on|active))\b"
)
_ENDED = terms_of("stopped discontinued inactive ended expired lapsed terminated withdrawn cancelled canceled")
_REPLACES = re.compile(r"\b(?:instead|rather than|in place of|after|since|switch\w*|off|held|hold)\b")


def ended_status(query: Query, evidence: Evidence) -> Fault | None:
    words, index = query.words, query.index
    goes_on = _GOES_ON.search(words)
    if (
        not goes_on
        or cues.denies(words)
        or cues.points_elsewhere(words)
        or query.terms & _ENDED
        or _REPLACES.search(words)
    ):
        return None
    fields = (piece for term in sorted(_ENDED) for piece in index.pieces_with(term)[:200] if piece.text_terms == {term})
    ended = {piece.row: piece for piece in fields if _STATUS.search(piece.label) and not query.successor(piece)}
    for row, status in ended.items():
        for name in naming_fields(query, row)[:1]:
            if name is not status and name.text_terms and name.text_terms <= query.own_terms:
                # Any other mention may be the one that is meant.
                mentions = set.intersection(*(set(index.pieces_with(term)) for term in name.text_terms))
                if all(other.row in ended for other in mentions if not (other.is_argument or other.is_prose)):
                    return differs(query, words_at(query, *goes_on.span()), whole(status), decisive=True, certain=False)
    return None
