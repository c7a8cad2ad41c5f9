"""A standing document says what holds in general. A tool's record says what holds here, and outweighs it."""

import re

from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.retrieval.recorded import recorded_for, recorded_pieces, telling
from sourcedesk.core.verify.rules.fault import Fault, differs, names_of

_OF_A_FLAG = re.compile(r"includ|eligib|enabl|allow|availab")


def outweighed_document(query: Query, evidence: Evidence) -> Fault | None:
    documents = [source for source in evidence.sources if source.role == "knowledge"]
    if not documents:
        return None
    if evidence.sources[0] in documents and cues.tells_of_this_case(query.claim.text):
        reason = f"Only a tool call can show that this was done, and {names_of(query, documents[:1])} is no call."
        return Fault("unsupported", reason, is_decisive=True)
    more = f", which outweighs {names_of(query, documents[:1])}"
    for value in query.values:
        stating = [p.piece for p in query.occurrences[value] if query.index.source_of[p.piece] in documents]
        wording = frozenset[str]().union(*(piece.text_terms | piece.label_terms for piece in stating))
        recorded = recorded_for(query, value, wording) if stating and value.hedge != "above" else None
        if recorded and not recorded.agrees and recorded.naming >= 0.5:
            return differs(query, value, recorded.place, decisive=recorded.naming > 0.5, more=more)
    named = [piece for piece in recorded_pieces(query) if _is_named(query, piece)]
    for field in named:
        if all(_says_otherwise(query, other) for other in named if other.label == field.label):
            source = names_of(query, [query.index.source_of[field]])
            reason = f"This does not agree with {source}, which says “{field.text}” for {field.label}{more}."
            return Fault("contradicted", reason, place=whole(field), is_decisive=True)
    return None


def _is_named(query: Query, field: Piece) -> bool:
    name = {term for term in telling(field.label_terms) if not _OF_A_FLAG.match(term)}
    return bool(name) and name <= query.terms and not (field.is_prose or field.values)


def _says_otherwise(query: Query, field: Piece) -> bool:
    """A flag that is set the other way, or other words where the claim says what the field is."""
    if field.flag is not None:
        return field.flag == cues.denies(query.words) and not cues.denies(field.label)
    says_what_it_is = re.search(rf"\b{re.escape(field.label)}(?: is| are|:) ", query.words, re.IGNORECASE)
    return bool(says_what_it_is and field.text_terms) and field.text_terms.isdisjoint(query.terms)
