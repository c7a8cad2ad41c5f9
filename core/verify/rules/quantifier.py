"""All, none or only, where a row of the column says otherwise."""

import re

from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.text.words import plain_words
from sourcedesk.core.verify.retrieval.columns import is_a_figure
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, names_of, words_at

_ALL = re.compile(r"\b(?:all|every|both)\b(?! (?:but|except))", re.IGNORECASE)
_NONE = re.compile(r"^(?:no|none|neither)\b", re.IGNORECASE)
_ONLY = re.compile(r"\b(?:the|your|his|her|their|its) only\b", re.IGNORECASE)


def quantifier(query: Query, evidence: Evidence) -> Fault | None:
    words = query.words
    for column in evidence.columns:
        fields = [piece for piece in column.pieces[:2000] if piece.text_terms and not is_a_figure(piece)]
        said = [piece for piece in fields if piece.text_terms <= query.own_terms]
        others = [piece for piece in fields if not piece.text_terms & query.terms]
        is_a_status = len({piece.text for piece in fields}) < len(fields) or (
            fields[:1] and fields[0].label.endswith("status")
        )
        if not said:
            continue
        if (
            (cue := _NONE.match(words))
            and is_a_status
            and not query.values
            and not query.names
            and not re.search("[;,:]", words)
        ):
            return _against(query, cue, said[0])
        is_qualified = cues.points_elsewhere(words.replace("only", "")) or "not" in plain_words(words)
        if others and not is_qualified and (cue := (_ALL if is_a_status else _ONLY).search(words)):
            return _against(query, cue, others[0])
    return None


def _against(query: Query, cue: re.Match[str], row: Piece) -> Fault:
    source = names_of(query, [query.index.source_of[row]])
    field = f" for {row.label}" if row.label else ""
    reason = f"The answer says “{cue.group().split()[-1]}”; a row of {source} says {row.text}{field}."
    return Fault("contradicted", reason, words_at(query, *cue.span()), whole(row))
