"""Words and sentences, read the same way in answers and in sources."""

import re
import unicodedata
from collections.abc import Iterator

import sentencex
import snowballstemmer

from sourcedesk.core.text.memory import remembered


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def any_of(words: str) -> str:
    """A pattern for any of these space-separated patterns, in which `_` stands for a space."""
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)).replace("_", " ") + ")"


FUNCTION_WORDS = word_set(
    "a about after again all also am an and any are as at be been before being between both but by can could did do "
    "does each for from had has have he her here hers him his how however i if in into is it its just ll may me might "
    "more most my no nor not of on only or other our over re s same shall she should so some such t than that the "
    "their them then there these they this those through to too under until up us ve very was we were what when "
    "where which while who whom why will with would you your yours d m"
)

_WORD = re.compile(r"[^\W\d_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LINE = re.compile(r"[^\n]+")
_RUN_ON = re.compile(r"(?<=[a-z]{3}[.!?])(?=[A-Z][a-z])|(?<=[a-z]{4}\.) (?=[a-z]{3})")
_NO_ABBREVIATION = re.compile(r" (?:May|no|me|ID|OK|HR|\d+ ?(?:[ghs]|min|mm)|\w+/\w{1,3})\. (?=[A-Z][a-z])")
"""The splitter takes these for abbreviations, which end no sentence."""
_INITIAL = re.compile(r"\b[A-Z]\. (?=[a-z])")
_TAIL = re.compile(r"(?:(?<=[.!?])[*_]{1,3}(?![\w*]))?(?:(?:\s{0,3}\[\^?[^\[\]\n]{1,40}\](?!\())+\.?)?")
_LONGEST_SENTENCE = 600
_WINDOW = 8_000


@remembered
def stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word[:40]))[:8]


def plain_words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


@remembered
def terms_of(text: str) -> frozenset[str]:
    """The stems of the words that carry meaning."""
    return frozenset(stem(w) for w in plain_words(_CAMEL_HUMP.sub(" ", text)) if len(w) > 1 and w not in FUNCTION_WORDS)


@remembered
def humanise(key: str) -> str:
    """`copayCents_30d` as `copay cents 30d`."""
    return " ".join(_CAMEL_HUMP.sub(" ", key).replace("_", " ").split()).lower()


def capitalised(text: str) -> str:
    """Names such as `iPhone` and `orders-db` keep their case."""
    return re.sub(
        r"\A([*_\"“(]*)([a-z])(?=[a-z'’]*(?:-[a-z]{3,})*(?:[\s,:;*]|\.?\Z))", lambda m: m[1] + m[2].upper(), text
    )


def cased_like(word: str, model: str) -> str:
    if len(model) > 1 and model.isupper():
        return word.upper()
    return capitalised(word) if model[:1].isupper() else word


def encodable(text: str) -> str:
    """Lone surrogates as `?`, since native libraries refuse them. Offsets still hold."""
    return text.encode(errors="replace").decode()


def shorten(text: str, most_words: int) -> str:
    return " ".join(text[: most_words * 20].split()[:most_words])


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def sentence_spans(text: str, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
    """Spans that together cover all but the white space. A line break ends a sentence."""
    for line in _LINE.finditer(text, start, len(text) if end is None else end):
        at = line.start()
        for cut in _cuts(text, line.start(), line.end()):
            if cut > at:
                yield from _bounded(text, *trimmed(text, at, cut))
                at = cut


def _cuts(text: str, start: int, end: int) -> Iterator[int]:
    while start < end:
        window = encodable(text[start : min(end, start + _WINDOW)])
        cuts = {boundary["end_index"] for boundary in sentencex.get_sentence_boundaries("en", window)}
        cuts |= {stop.end() for missed in (_RUN_ON, _NO_ABBREVIATION) for stop in missed.finditer(window)}
        cuts -= {initial.end() for initial in _INITIAL.finditer(window)}
        inner = sorted(cut for cut in cuts if 0 < cut < len(window))
        for cut in inner:
            # A citation, or the end of emphasis, after the full stop belongs to the sentence before it.
            tail = _TAIL.match(window, cut)
            yield start + (tail.end() if tail else cut)
        if start + len(window) == end:
            break
        start += max(inner[-1] if inner else 0, _WINDOW // 2)
    yield end


def _bounded(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Text with no full stops is cut at a pause, so that no model has to truncate it."""
    while end - start > _LONGEST_SENTENCE:
        lowest, highest = start + _LONGEST_SENTENCE // 3, start + _LONGEST_SENTENCE * 2 // 3
        pauses = (text.rfind(pause, lowest, highest) for pause in ("; ", ", ", " "))
        cut = next((pause + 1 for pause in pauses if pause >= 0), highest)
        yield trimmed(text, start, cut)
        start, end = trimmed(text, cut, end)
    if start < end:
        yield start, end
