"""The right figure over the wrong measure: a monthly price as a yearly one, mg/dL as mg/L."""

import re

from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.values.units import UNITS
from sourcedesk.core.values.value import Unit
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, names_of

_ADVERBS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}
_ADVERBS |= dict.fromkeys(("yearly", "annual", "annually"), "year")
_MEASURE = r"(hour|hr|day|week|wk|month|mo|year|yr|[dm]?l)\b"
_ADVERB = rf"({'|'.join(_ADVERBS)})\b"
_AFTER_A_FIGURE = re.compile(rf"(?: ?/ ?| (?:per|an?|each|every) ){_MEASURE}| {_ADVERB}(?! \w)", re.IGNORECASE)
_IN_A_NAME = re.compile(rf"(?:/|\bper |\b[mµu]?g ){_MEASURE}|\b{_ADVERB}", re.IGNORECASE)
_MOST_PLACES, _MOST_FIELDS = 20, 30


def wrong_rate(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        value, place = lookup.value, lookup.place
        said = _AFTER_A_FIGURE.match(query.words, value.end - query.claim.start)
        if not said or not place or value.kind != "number" or lookup.derivation:
            continue
        places, claimed = query.occurrences[value][:_MOST_PLACES], _unit(said)
        found = [_measure_of(other) if other.value.number == value.number else None for other in places]
        if all(one and _unit(one).dimension == claimed.dimension and _unit(one) != claimed for one in found):
            source, theirs = names_of(query, [query.index.source_of[place.piece]]), _name(next(filter(None, found)))
            reason = f"The answer says {value.text}{said.group()}; {source} gives that figure per {theirs}."
            return Fault("contradicted", reason, value, place, is_decisive=True)
    return None


def _measure_of(place: Occurrence) -> re.Match[str] | None:
    """As it stands after the figure, in its field's name, or in the unit field of its row."""
    piece = place.piece
    written = _AFTER_A_FIGURE.match(piece.text, place.value.end)
    if written or piece.is_prose:
        return written
    units = (field.text for field in piece.row.pieces[:_MOST_FIELDS] if field.label in ("unit", "units", "uom"))
    return _IN_A_NAME.search(" ; ".join([piece.label, *(units if piece.unit else ())]))


def _name(measure: re.Match[str]) -> str:
    return measure[1] or _ADVERBS[measure[2].lower()]


def _unit(measure: re.Match[str]) -> Unit:
    return UNITS[_name(measure).lower()]
