"""A result called normal, high or low, where the range in its own row says otherwise."""

import re

from sourcedesk.core.text import cues
from sourcedesk.core.verify.levels import HIGH, LOW, NORMAL, level_of
from sourcedesk.core.verify.retrieval.context import naming_fields
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, differs, words_at

_IS = r"\b(?:is|was|are|were|remains?|came back) (?:still |well |slightly |mildly |now )?"
_THE_RANGE = r"(?:the |its )?(?:normal|reference|range)\b(?: range| limits)?"
_SAID = {
    NORMAL: re.compile(rf"{_IS}(normal\b(?! range)|(?:within|in) {_THE_RANGE})"),
    HIGH: re.compile(rf"{_IS}((?:high|elevated|raised)\b(?![- ]normal)|above {_THE_RANGE})"),
    LOW: re.compile(rf"{_IS}(low\b(?![- ]normal)|below {_THE_RANGE})"),
}
_SPEAKS_OF_MORE = re.compile(r"\b(?:other\w*|else|rest|if|whether|but|while|than)\b")


def wrong_level(query: Query, evidence: Evidence) -> Fault | None:
    said = [(level, found) for level, pattern in _SAID.items() if (found := pattern.search(query.words))]
    is_qualified = cues.makes_an_exception(query.words) or _SPEAKS_OF_MORE.search(query.words)
    if len(said) != 1 or cues.negates(query.words) or is_qualified:
        return None
    ((claimed, words),) = said
    names = (name for piece in evidence.pieces for name in naming_fields(query, piece.row)[:1])
    rows = dict.fromkeys(name.row for name in names if name.text_terms and name.text_terms <= query.own_terms)
    results = [(piece, level) for row in rows for piece in row.pieces[:40] if (level := level_of(piece))]
    # Of several results, the claim may mean the one that fits.
    if not results or any(level == claimed for _, level in results):
        return None
    piece, level = results[0]
    more = f", which is {level}"
    return differs(query, words_at(query, *words.span(1)), whole(piece), decisive=True, certain=False, more=more)
