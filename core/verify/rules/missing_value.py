"""An amount, date, identifier or outcome that no source has, and that cannot be worked out."""

import re
from itertools import islice

from sourcedesk.core.text import cues
from sourcedesk.core.text.words import stem, terms_of
from sourcedesk.core.values.units import is_money
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.retrieval.evidence import Evidence, Lookup, Rival
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs, names_of
from sourcedesk.core.verify.rules.missing_count import is_soft

_CLEAR_LEAD, _SAME_RECORD = 0.1, 0.25
_MOST_LOOKED_AT = 8
_COUNTS_TIME = re.compile(
    r"\b(?:today|next|last(?:ed)?|from now|length|elapsed|between|until|result|have)\b|[=≈]", re.I
)
_FOR_SEVERAL = re.compile(r"\bfor (?:\d+|a|the|two|both) (?:week|night|day|people|guest|person)|\bweekly\b", re.I)
_OUTCOME_FIELD = re.compile(r"\b(?:results?|outcome|decision|interpretation|finding)$")
_EMPTY = frozenset({"", "null", "none", "n/a"})
_OUTCOMES = terms_of("negative positive normal abnormal benign clear passed approved denied rejected")


def missing_value(query: Query, evidence: Evidence) -> Fault | None:
    missing = (
        lookup for lookup in evidence.lookups if lookup.is_missing and _needs_a_source(query, evidence, lookup.value)
    )
    faults = [_fault(query, evidence, lookup) for lookup in islice(missing, _MOST_LOOKED_AT)]
    return max(faults, key=lambda fault: fault.is_decisive) if faults else _missing_outcome(query, evidence)


def _needs_a_source(query: Query, evidence: Evidence, value: Value) -> bool:
    is_in_the_text = value.kind == "identifier" and any(value.text in source.text for source in evidence.sources)
    return not (is_soft(value) or is_in_the_text or query.names_a_source(value) or _is_idiom(query, value))


def _fault(query: Query, evidence: Evidence, lookup: Lookup) -> Fault:
    value, rival = lookup.value, lookup.rival
    could_be_a_sum, is_mentioned = _may_be_worked_out(query, evidence, value), query.only_mentions(value)
    is_an_address = value.kind == "identifier" and ("://" in value.text or "@" in value.text)
    is_asserted = not is_mentioned and (
        is_an_address or query.claim.answers_the_question or not cues.advises(query.words)
    )
    if rival and _is_the_field_meant(query, value, rival) and not (could_be_a_sum or is_mentioned):
        return differs(query, value, rival.place, decisive=is_asserted)
    if _is_asked_about(query, value):
        return Fault("unsupported", f"The answer says {value.text}, which only the user's question has.", value)
    where = f"is not in {names_of(query, evidence.sources)}" if query.occurrences[value] else "no source has"
    reason = f"The answer says {value.text}, which {where}{', and which could not be worked out' * could_be_a_sum}."
    return Fault("unsupported", reason, value, is_decisive=is_asserted and not could_be_a_sum)


def _is_the_field_meant(query: Query, value: Value, rival: Rival) -> bool:
    """The record that fits best always has some field of the right sort, which alone contradicts nothing."""
    is_named = bool(rival.place.name & terms_of(query.words_near(value)))
    found = rival.place.value
    if value.kind == "number":
        is_alike = value.unit is not None and value.unit == found.unit and not is_money(value.unit)
    elif value.kind == "identifier":
        is_alike = value.key[:2] == found.key[:2]
    else:
        is_alike = query.share(query.keys_about(rival.place.piece.row)) >= _SAME_RECORD
    fits = is_named or is_alike or rival.is_identified
    return fits and rival.lead >= _CLEAR_LEAD and not rival.place.piece.is_argument


def _is_asked_about(query: Query, value: Value) -> bool:
    """A question is no evidence, but a budget or a deadline is often given in one."""
    said = re.compile(rf"(?<![\w.,]){re.escape(value.text)}(?![.,]?\w)")
    is_unknown = not query.occurrences[value] and not query.claim.answers_the_question
    return is_unknown and any(said.search(source.text) for source in query.index.sources if source.role == "user")


def _has_figures(evidence: Evidence) -> bool:
    return any(piece.values for source in evidence.sources for piece in source.pieces[:60])


def _missing_outcome(query: Query, evidence: Evidence) -> Fault | None:
    """An empty result is no finding, not even a negative one."""
    is_made_up = any(not _is_recorded(query, term) for term in query.own_terms & _OUTCOMES)
    if not is_made_up or cues.denies(query.words) or cues.advises(query.words):
        return None
    for field in (field for piece in evidence.covering for field in piece.row.pieces):
        if _OUTCOME_FIELD.search(field.label) and field.text.lower() in _EMPTY:
            source = names_of(query, [query.index.source_of[field]])
            reason = f"The answer gives an outcome, but {source} has none for {field.label}."
            return Fault("unsupported", reason, place=whole(field), is_decisive=True)
    return None


def _is_recorded(query: Query, term: str) -> bool:
    return any(query.index.source_of[piece].role == "tool" for piece in query.index.pieces_with(term)[:200])


def _may_be_worked_out(query: Query, evidence: Evidence, value: Value) -> bool:
    """By more steps than the search for a working takes."""
    if value.kind == "identifier" or value.recurs or not _has_figures(evidence):
        return False
    is_about_time = value.kind != "number" or (value.unit is not None and value.unit.dimension == "duration")
    if is_about_time and _COUNTS_TIME.search(query.claim.text):
        return True
    is_for_several = is_money(value.unit) and bool(_FOR_SEVERAL.search(query.claim.text))
    return value.kind == "number" and (is_for_several or bool(value.hedge) or cues.calculates(query.claim.text))


def _is_idiom(query: Query, value: Value) -> bool:
    """`24/7`, and a name with a number in it (`PM2.5`, `COVID-19`) that the source gives in another way."""
    if value.kind == "number":
        return "24/7" in query.words[max(0, value.start - query.claim.start - 3) :][:7]
    word = re.fullmatch(r"([A-Za-z]{4,}(?=-)|[A-Z]{2,}(?=\d\.))-?[\d.]{1,3}", value.text)
    pieces = query.index.pieces_with(stem(word[1].lower())) if word else ()
    return bool(pieces) and not any(other.kind == "identifier" for piece in pieces[:20] for other in piece.values)
