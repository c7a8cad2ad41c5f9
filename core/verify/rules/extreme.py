"""The highest, lowest or latest, where another row of the column goes further."""

import re

from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import any_of
from sourcedesk.core.verify.retrieval.columns import is_a_figure, size_of
from sourcedesk.core.verify.retrieval.dated import later_rows
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs, names_of, words_at

_MOST = any_of("highest largest biggest longest greatest heaviest most_expensive")
_LEAST = any_of("lowest smallest shortest lightest cheapest fewest least_expensive most_affordable earliest")
_EXTREME = re.compile(rf"(?<!second )(?<!next )(?<!third )\b(?:({_MOST})|{_LEAST})\b", re.IGNORECASE)


def extreme(query: Query, evidence: Evidence) -> Fault | None:
    return _not_the_latest(query, evidence) or _not_the_most(query, evidence)


def _not_the_latest(query: Query, evidence: Evidence) -> Fault | None:
    for lookup in evidence.lookups:
        value, before = lookup.value, query.words_between(None, lookup.value)
        if not lookup.place or value.kind != "number" or not cues.means_the_latest(before):
            continue
        piece = lookup.place.piece
        measure = {key for key in query.keys_about(piece.row) if isinstance(key, str) and key in query.own_keys}
        later = (other for other in later_rows(query.index, piece) if query.keys_about(other.row) >= measure)
        newest = next(later, None)
        if (
            newest
            and newest.values
            and not query.mentions(newest, newest.values[0])
            and not cues.looks_past_the_latest(before)
        ):
            return differs(query, value, Occurrence(newest, newest.values[0]), decisive=True, more=" in a later row")
    return None


def _not_the_most(query: Query, evidence: Evidence) -> Fault | None:
    cue = _EXTREME.search(query.words)
    column = next((column.pieces for column in evidence.columns if all(map(is_a_figure, column.pieces))), ())
    rows = {piece.row for piece in evidence.covering}
    own = [piece for piece in column if piece in evidence.covering] or [piece for piece in column if piece.row in rows]
    if not cue or not own:
        return None
    furthest = (max if cue[1] else min)(column, key=size_of)
    if any(size_of(piece) == size_of(furthest) for piece in own):
        return None
    source = names_of(query, [query.index.source_of[furthest]])
    reason = f"The answer says “{cue.group()}”; {source} has {own[0].text} there, and {furthest.text} in another row."
    return Fault("contradicted", reason, words_at(query, *cue.span()), whole(furthest))
