"""An amount, date or identifier that no source has, and that cannot be worked out."""

import re

from sourcedesk.core.text import cues
from sourcedesk.core.text.words import stem
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs, names_of
from sourcedesk.core.verify.rules.missing_count import is_soft

_CLEAR_LEAD = 0.1


def missing_value(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        value, rival = lookup.value, lookup.rival
        if not lookup.is_missing or is_soft(value) or query.names_a_source(value) or _is_idiom(query, value):
            continue
        is_an_address = value.kind == "identifier" and ("://" in value.text or "@" in value.text)
        has_figures = any(piece.values for source in evidence.sources for piece in source.pieces[:60])
        could_be_a_sum = (
            value.kind == "number" and not value.recurs and has_figures and cues.calculates(query.claim.text)
        )
        is_plain = not could_be_a_sum and (
            is_an_address or query.claim.answers_the_question or not cues.advises(query.words)
        )
        if rival and rival.lead >= _CLEAR_LEAD and not could_be_a_sum and not rival.place.piece.is_argument:
            return differs(query, value, rival.place, decisive=is_plain)
        where = f"is not in {names_of(query, evidence.sources)}" if query.occurrences[value] else "no source has"
        reason = f"The answer says {value.text}, which {where}{' and could not be worked out' * could_be_a_sum}."
        return Fault("unsupported", reason.replace("has and", "has, and which"), value, is_decisive=is_plain)
    return None


def _is_idiom(query: Query, value: Value) -> bool:
    """`24/7`, and a name with a number in it (`PM2.5`, `COVID-19`) that the source gives in another way."""
    if value.kind == "number":
        return "24/7" in query.words[max(0, value.start - query.claim.start - 3) :][:7]
    word = re.fullmatch(r"([A-Za-z]{4,}(?=-)|[A-Z]{2,}(?=\d\.))-?[\d.]{1,3}", value.text)
    pieces = query.index.pieces_with(stem(word[1].lower())) if word else ()
    return bool(pieces) and not any(other.kind == "identifier" for piece in pieces[:20] for other in piece.values)
