"""Something that only the user said, given as a fact. The user's words never establish what a record must."""

import re
from collections.abc import Sequence

from sourcedesk.core.claims.grammar import has_verb
from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs

_NOT_THE_USERS_TO_SAY = terms_of(
    "balance limit fee waived approved eligible entitled refund discount free coverage covered warranty owed"
)


_ASSERTS = re.compile(r"\b(?:is|are|was|were|has|have|am)\b")
_ASSENT = terms_of("yes right correct indeed")


def users_word(query: Query, evidence: Evidence) -> Fault | None:
    if cues.quotes_the_user(query.claim.text) or cues.advises(query.words) or cues.denies(query.words):
        return None
    granted = query.own_terms & _NOT_THE_USERS_TO_SAY
    for lookup in evidence.lookups:
        value, rival = lookup.value, lookup.rival
        if lookup.derivation or not _is_only_the_users(
            query, [place.piece for place in query.occurrences.get(value, ())]
        ):
            continue
        if rival and rival.is_named:
            return differs(
                query, value, rival.place, decisive=bool(granted), more=", which outweighs what the user said"
            )
        if granted and value.kind == "number":
            return Fault("unsupported", f"Only the user says {value.text}, and no record confirms it.", value)
    for term in sorted(granted):
        said = query.index.pieces_with(term)
        if _is_only_the_users(query, said) and not query.index.sources_called(term):
            is_their_claim = any(
                _ASSERTS.search(piece.text) and query.own_terms <= piece.text_terms | _ASSENT for piece in said
            )
            reason = "Only the user says this, and no record confirms it."
            return Fault("unsupported", reason, is_decisive=is_their_claim and has_verb(query.words))
    return None


def _is_only_the_users(query: Query, pieces: Sequence[Piece]) -> bool:
    return bool(pieces) and all(query.index.source_of[piece].role == "user" for piece in pieces)
