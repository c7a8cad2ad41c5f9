"""A claim that says the opposite of a flag, an outcome or a sentence."""

import re
from collections.abc import Iterator, Sequence

from sourcedesk.core.sources import Piece
from sourcedesk.core.text import cues
from sourcedesk.core.text.opposites import opposites_in
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.verify.differences.difference import FAINT, LIKELY, PLAIN, Difference
from sourcedesk.core.verify.retrieval.evidence import Evidence
from sourcedesk.core.verify.retrieval.lookup import whole
from sourcedesk.core.verify.retrieval.query import Query
from sourcedesk.core.verify.rules.fault import words_at

_PART = re.compile(r"(?:(?! but | and | — )[^,;|()])+")
_OUTCOMES = terms_of("status state result outcome phase decision message error")
_IN_ANY_NAME = terms_of("id info data options type add available issued included enabled")
_LACKS = re.compile(r"\bout of\b|\bun(?:available|able)\b|\bcannot\b|\bfalse\b|\bdisabled\b|\bexcluded\b", re.I)
_MUCH_OF_IT, _SHORT_PART = 0.3, 7


def reversals(query: Query, evidence: Evidence, pieces: Sequence[Piece]) -> Iterator[Difference]:
    rows = {piece.row for piece in evidence.covering}
    for piece in (piece for piece in pieces if not piece.is_argument):
        if piece.flag is not None:
            yield from _of_a_flag(query, piece)
        elif piece.is_prose and query.share(query.hits.get(piece, ())) >= _MUCH_OF_IT:
            yield from _of_a_sentence(query, piece, is_nearest=piece is evidence.covering[0])
        elif piece.row in rows and piece.label_terms & _OUTCOMES and any(len(term) > 2 for term in piece.text_terms):
            yield from _of_an_outcome(query, piece)


def _is_negative(words: str) -> bool:
    return cues.negates(words) or bool(_LACKS.search(words))


def _of_a_flag(query: Query, flag: Piece) -> Iterator[Difference]:
    name = flag.label_terms - _IN_ANY_NAME
    is_narrower = "only" in flag.label.split() and "only" not in query.words
    if not name or is_narrower:
        return
    opposites = list(opposites_in(query.words))
    for part in _PART.finditer(query.words):
        turns = [turn for turn in opposites if part.start() <= turn.start < part.end()]
        share = len(name & terms_of(part[0])) / len(name)
        has_an_amount = any(part.start() <= v.start - query.claim.start < part.end() and v.unit for v in query.values)
        if share > 0.5 and not has_an_amount and _is_negative(part[0]) == flag.flag:
            turns = [turn for turn in turns if _is_negative(turn.words) != flag.flag]
        elif not (turns := [turn for turn in turns if flag.flag and terms_of(turn.words) == name]):
            continue
        # In a long clause, a denial may be of something else.
        plainness = PLAIN if share in (0, 1) and len(part[0].split()) <= _SHORT_PART else LIKELY
        if len(turns) == 1:
            yield Difference(words_at(query, turns[0].start, turns[0].end), whole(flag), turns[0].words, plainness)
        else:
            yield Difference(None, whole(flag), None, plainness)


def _of_a_sentence(query: Query, sentence: Piece, is_nearest: bool) -> Iterator[Difference]:
    shared = query.share(query.hits.get(sentence, ()))
    for turn in opposites_in(query.words):
        said = words_at(query, turn.start, turn.end)
        before, after = query.words[: turn.start].split()[-1:], query.words[turn.end :].split()[:1]
        phrases = (" ".join(words).strip(".,") for words in ([*before, turn.words], [turn.words, *after]))
        is_there = any(_has(sentence, phrase) for phrase in phrases) and not _has(sentence, said.text)
        if is_there and not cues.negates(said.text):
            yield Difference(said, whole(sentence), turn.words, LIKELY + shared)
    is_repeated = sentence.text_terms <= query.terms and all(query.mentions(sentence, v) for v in sentence.values)
    if cues.tells_of_failure(sentence.text) != cues.tells_of_failure(query.words):
        yield Difference(None, whole(sentence), None, FAINT + shared)
    elif is_nearest and not is_repeated:
        yield Difference(None, whole(sentence), None, FAINT + shared / 2)


def _of_an_outcome(query: Query, outcome: Piece) -> Iterator[Difference]:
    if cues.tells_of_failure(outcome.text) != cues.tells_of_failure(query.words):
        yield Difference(None, whole(outcome), None, FAINT + query.share(query.hits.get(outcome, ())))


def _has(piece: Piece, words: str) -> bool:
    return bool(re.search(rf"\b{re.escape(words)}\b", piece.text, re.IGNORECASE))
