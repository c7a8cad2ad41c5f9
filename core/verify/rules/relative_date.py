"""A day given by its distance from today, where the trace gives today and no source has that day."""

from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.text import cues
from sourcedesk.core.values.relative import find_relative_dates, find_today
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs, words_at


def relative_date(query: Query, evidence: Evidence) -> Fault | None:
    has_a_duration = any(value.unit and value.unit.dimension == "duration" for value in query.values)
    today = find_today(query.index.sources) if has_a_duration else None
    if today is None or cues.advises(query.words):
        return None
    for meant in find_relative_dates(query.words, today):
        dates = [
            Occurrence(piece, found)
            for piece in evidence.covering
            for found in piece.values
            if found.dates
            and found.dates[0] != (today.year, today.month, today.day)
            and query.index.source_of[piece].role != "user"
        ]
        is_stated = any(
            x.place and meant.start <= x.value.start - query.claim.start < meant.end for x in evidence.lookups
        )
        if dates and not is_stated and not query.index.occurrences(meant):
            said = words_at(query, meant.start, meant.end)
            return differs(query, said, dates[0], decisive=True, certain=False, more=f", and today is {today}")
    return None
