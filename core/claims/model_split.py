"""Splitting a sentence into claims with a language model, whose reply is used only if it maps back word for word.

The verifier checks the model's statements and not the sentence, so a statement that dropped, added or moved
something would let the sentence through unchecked.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from sourcedesk.core.models.protocols import LanguageModel

_INSTRUCTIONS = """Split the sentence into simple statements, one fact in each, one on each line, in the same order.
Keep the sentence's own words and numbers. Repeat the subject in every statement. Add nothing.

Sentence: The parcel left Leeds on Monday and weighs 4 kg.
Statements:
The parcel left Leeds on Monday.
The parcel weighs 4 kg.

Sentence: The museum is not open on Sundays.
Statements:
The museum is not open on Sundays."""

_LONGEST_SENTENCE = 1000
_LONGEST_CONTEXT = 500
_TOKEN = re.compile(
    r"(?<!\w)[-−+](?=[$€£¥]?\d)|\d+(?:[.,:/]\d+)*|[^\W\d_]+(?:['’]t\b)?|[^\w\s.,;:!?'’\"“”*`()\[\]|–—-]"
)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_JOINT = re.compile(r"[,;:—–]\s*|\s(?=(?:and|but|while|whereas|which|who)\b)", re.IGNORECASE)
_NEW_CLAUSE = re.compile(r";|\b(?:but|while|whereas)\b|,\s*and\s+(?:the|he|she|it|they|you|we|i)\b", re.IGNORECASE)
_PRONOUNS = frozenset("he she it they him them his her its their which who".split())  # noqa: SIM905
_FILLERS = _PRONOUNS | frozenset("a an the and but also both while whereas s is are has have that".split())  # noqa: SIM905
_NEGATIONS = frozenset("no not never none neither nor without nothing nobody cannot".split())  # noqa: SIM905
_BINDING = frozenset("if unless or either whether until except provided when".split())  # noqa: SIM905
"""Words after which the parts of a sentence are not each asserted alone."""


class _Word(NamedTuple):
    text: str
    start: int
    end: int


def split_sentence(model: LanguageModel, sentence: str, context: str) -> list[tuple[int, int, str]] | None:
    """Each claim's start and end in the sentence with its self-contained statement, or None for an unusable reply."""
    if len(sentence) > _LONGEST_SENTENCE or not _content(sentence):
        return None
    context = context[-_LONGEST_CONTEXT:]
    prompt = (f"Context: {context}\n" if context else "") + f"Sentence: {sentence}\nStatements:"
    reply = model.complete(_INSTRUCTIONS, prompt, max_tokens=32 + len(sentence))
    # A small model may repeat itself, or run on into examples of its own.
    reply = reply.strip().removeprefix("Statements:").partition("\nSentence:")[0]
    lines = dict.fromkeys(_BULLET.sub("", line).strip() for line in reply.splitlines())
    return _map_back(sentence, [line for line in lines if line], context)


def _map_back(sentence: str, statements: list[str], context: str) -> list[tuple[int, int, str]] | None:
    words = _content(sentence)
    pieces = _pieces(words, statements)
    if pieces is None or (len(pieces) > 1 and any(word.text in _BINDING for word in words)):
        return None
    cuts = [0]
    for before, after in pairwise(pieces):
        gap = sentence[before[-1].end : after[0].start]
        joint = _JOINT.search(gap)
        # In "no fever, cough or rash" the negation reaches across the cut.
        if joint is None or (_negations(before) and not _NEW_CLAUSE.search(gap)):
            return None
        cuts.append(before[-1].end + joint.end())
    claims = []
    for (start, end), piece, statement in zip(pairwise([*cuts, len(sentence)]), pieces, statements, strict=True):
        # Context may name whom a pronoun means. Otherwise a statement borrows only from its own sentence.
        has_pronoun = any(word.text in _PRONOUNS for word in _words(sentence[:end]))
        names = [word for word in _content(context) if has_pronoun and not word.text[0].isdigit()]
        if not _is_faithful(statement, piece, [*words, *names]):
            return None
        claims.append((start, start + len(sentence[start:end].rstrip()), statement))
    return claims


def _pieces(words: list[_Word], statements: list[str]) -> list[list[_Word]] | None:
    """The run of the sentence's words that each statement repeats in order. Together they must be all of them."""
    pieces, taken = [], 0
    for statement in statements:
        remaining = (word.text for word in _content(statement))
        first = taken
        while taken < len(words) and words[taken].text in remaining:
            taken += 1
        if taken == first:
            return None
        pieces.append(words[first:taken])
    return pieces if taken == len(words) else None


def _is_faithful(statement: str, piece: list[_Word], allowed: list[_Word]) -> bool:
    said = _content(statement)
    return {w.text for w in said} <= {w.text for w in allowed} and _negations(said) == _negations(piece)


def _negations(words: list[_Word]) -> int:
    return sum(word.text in _NEGATIONS or word.text.endswith("'t") for word in words)


def _words(text: str) -> list[_Word]:
    return [_Word(match[0].lower().replace("’", "'"), *match.span()) for match in _TOKEN.finditer(text)]


def _content(text: str) -> list[_Word]:
    return [word for word in _words(text) if word.text not in _FILLERS]
