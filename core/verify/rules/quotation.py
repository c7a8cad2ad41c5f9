"""Words given as a quotation or as code, which no source has in that form."""

import re

from sourcedesk.core.text import cues
from sourcedesk.core.text.words import plain_words, shorten, terms_of
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import Fault, words_at

_QUOTED = re.compile(r'“([^”]{3,300})”|(?<![\w=:])"([^"]{3,300})"(?!:)')
_SAYS = re.compile(r"\b(?:exact\w*|verbatim|word for word|wrote|quot\w+)\b", re.IGNORECASE)
_CODE_WORD = re.compile(
    r"(?<![\w/.@-])[A-Za-z][a-z]+(?:[-_][a-z]+){2,}(?![\w/.@-])|\b[A-Za-z]+(?:_[a-z]+)+\b|\b(?:[A-Z][a-z]+){2,}\b"
)


def quotation(query: Query, evidence: Evidence) -> Fault | None:
    # The strings of a JSON answer are no quotations.
    if cues.advises(_QUOTED.sub("", query.words)) or '":' in query.words:
        return None
    for quoted in _QUOTED.finditer(query.words):
        group = quoted.lastindex or 0
        parts = re.split(r"…|\.\.\.|\[[^\]]*\]", quoted[group])
        if not all(_is_anywhere(query, part) for part in parts):
            said = words_at(query, *quoted.span(group))
            reason = f"No source has the words “{shorten(said.text, 16)}”."
            return Fault("unsupported", reason, said, is_decisive=bool(_SAYS.search(query.words)))
    for word in list(_CODE_WORD.finditer(query.words))[:12]:
        if not _is_anywhere(query, word.group()):
            return Fault("unsupported", f"No source has “{word.group()}”.", words_at(query, *word.span()))
    return None


def _is_anywhere(query: Query, text: str) -> bool:
    """Case, spacing and punctuation aside."""
    terms, wanted = terms_of(text), "".join(plain_words(text))
    if not terms:
        return True
    for piece in min(map(query.index.pieces_with, sorted(terms)), key=len)[:200]:
        around = query.index.source_of[piece].pieces[max(0, piece.position - 2) : piece.position + 3]
        texts = (" ".join(other.text for other in around), f"{piece.row.name} {piece.label} {piece.text}")
        if any(wanted in "".join(plain_words(text)) for text in texts):
            return True
    return any(wanted in "".join(plain_words(f"{source.server} {source.tool}")) for source in query.index.sources)
