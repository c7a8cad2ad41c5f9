"""Words that seem to name a source: "according to her chart", "the lease caps", "(see the memo)"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sourcedesk.core.claims.grammar import VERB
from sourcedesk.core.text.words import FUNCTION_WORDS, any_of, stem, terms_of, word_set

_KINDS_OF_DOCUMENT = terms_of(
    "record report note list chart file log history summary policy guideline guidance guide manual handbook protocol "
    "study trial research literature paper review analysis survey article page post site website wiki faq document "
    "documentation doc memo letter email message thread transcript minutes statement invoice bill receipt quote ledger "
    "filing release announcement bulletin advisory notice contract agreement lease terms warranty profile "
    "database data dataset table sheet spreadsheet dashboard query lookup search results output export feed register "
    "registry catalog calendar schedule ticket version edition label leaflet abstract evidence tracker checker tool "
    "system portal form rules runbook syllabus forecast poll snapshot audit inspection assessment"
)
_REPORTING = any_of(
    r"says? said shows? showed shown lists? listed states? stated notes? noted reports? reported records? recorded "
    r"indicates? indicated confirms? confirmed mentions? mentioned finds? found suggests? suggested explains? "
    r"explained describes? described documents? documented recommends? advises? warns? warned writes? wrote "
    r"specif(?:y|ies) reveals? flags? flagged returned discloses? disclosed concludes? concluded estimates? puts "
    r"posted adds"
)
_AFTER = re.compile(rf" +(?:(?:also|only|clearly|now|still|has|have|does|do|did|not) )*{_REPORTING}\b")
_REPORTS = re.compile(rf"(?<= ){_REPORTING}\b")
_STRONG_CUE = re.compile(
    r"\b(?:according to|(?:as )?per(?= +(?:the|your|his|her|our|their|its|(?-i:[A-Z])))|going by|judging (?:by|from)|"
    r"based on|looking at|(?<=\()see|sources?:|(?:as )?(?:stated|noted|shown|listed|recorded|documented|described|"
    r"reported|mentioned|specified|given|appears?) (?:in|on|by)|I (?:checked|pulled up|looked at|opened|read)|, "
    r"says) +",
    re.IGNORECASE,
)
_WEAK_CUE = re.compile(r"(?:\b(?:in|on|from|under|see) +|\()$", re.IGNORECASE)
_OPENS_A_CLAUSE = re.compile(r"(?:^|[,:;—|.] ?|\b(?:and|but|while|though|what|as) )\s*$", re.IGNORECASE)
_WORD = re.compile(r"[\w$#][\w'’&/#-]*(?:\.\w+|–\d+)*|(?<=\bDr)\.|(?<=\bal)\.|[^\w\s\"“”]")
_DETERMINERS = word_set("the a an your his her our their its my this that one these those")
_IS_VERB = re.compile(VERB)
_CLOSING_BRACKETS = re.compile(r"[(\[]((?:[a-z]{2,12} )?[A-Z][^()\[\]]{2,60})[)\]][.\s]*$")
_MOST_WORDS = 7

STRONG, IF_IT_FITS, LIKELY, POSSIBLE = 1.0, 0.9, 0.7, 0.3


class Phrase(NamedTuple):
    start: int
    end: int
    strength: float
    """How surely these words say where a fact came from, and are not just part of the fact."""
    is_a_document: bool


def find_phrases(text: str, source_words: frozenset[str]) -> list[Phrase]:
    """Strongest first. `source_words` are the stems that the trace's own tools are named with."""
    words = list(_WORD.finditer(text))
    phrases: list[Phrase] = []
    found = [
        *_cued(text, words),
        *_in_closing_brackets(text),
        *_around_nouns(text, words, _KINDS_OF_DOCUMENT | source_words),
    ]
    for start, end, strength in sorted(found, key=lambda phrase: (-phrase[2], phrase[0] - phrase[1])):
        terms = terms_of(text[start:end])
        overlaps = any(other.start < end and start < other.end for other in phrases)
        if (terms or re.search(r"\d", text[start:end])) and not overlaps:
            phrases.append(Phrase(start, end, strength, bool(terms & _KINDS_OF_DOCUMENT)))
    return phrases[:2]


def _is_modifier(word: str) -> bool:
    is_word = word[0].isalnum() or word in (".", "&")
    return is_word and (
        word.lower() not in FUNCTION_WORDS or (word.isupper() and len(word) > 1) or word in ("own", "May")
    )


def _left_edge(words: list[re.Match[str]], last: int) -> int:
    first = last
    while first > 0 and last - first < _MOST_WORDS:
        word = words[first - 1].group()
        if word.lower() in _DETERMINERS:
            return first - 1
        follows_a_determiner = first > 1 and words[first - 2].group().lower() in _DETERMINERS
        is_verb = bool(_IS_VERB.fullmatch(word)) and not follows_a_determiner and first > 1
        joins_names = (
            word in ("of", "and")
            and first > 1
            and words[first - 2].group().istitle()
            and words[first].group().istitle()
        )
        if (
            not _is_modifier(word) or is_verb or (word == "." and words[first - 2].group() != "Dr")
        ) and not joins_names:
            break
        first -= 1
    return first


def _right_edge(words: list[re.Match[str]], last: int, names_only: bool) -> int:
    first = last
    while last + 1 < len(words) and last - first < _MOST_WORDS:
        word = words[last + 1].group()
        is_name = word[0].isupper() or word[0].isdigit()
        joins_names = word == "of" and last + 2 < len(words) and words[last + 2].group().istitle()
        if not joins_names and (not _is_modifier(word) or word == "." or (names_only and not is_name)):
            break
        last += 1
    return last


def _cued(text: str, words: list[re.Match[str]]) -> Iterator[tuple[int, int, float]]:
    starts = {word.start(): at for at, word in enumerate(words)}
    for cue in _STRONG_CUE.finditer(text):
        first = next((starts[at] for at in range(cue.end(), cue.end() + 3) if at in starts), None)
        if first is not None:
            yield words[first].start(), words[_right_edge(words, first, names_only=False)].end(), STRONG
    for verb in _REPORTS.finditer(text):
        last = starts.get(verb.start(), 0) - 1
        last -= last > 0 and words[last].group() == "also"
        if last >= 0 and _is_modifier(words[last].group()):
            start = words[_left_edge(words, last)].start()
            is_a_noun_too = stem(verb.group()) in _KINDS_OF_DOCUMENT and not verb.group().endswith(("s", "ed"))
            if (
                _OPENS_A_CLAUSE.search(text[max(0, start - 12) : start])
                and not is_a_noun_too
                and not _AFTER.match(text, verb.end())
            ):
                yield start, words[last].end(), LIKELY


def _in_closing_brackets(text: str) -> Iterator[tuple[int, int, float]]:
    """ "(Amsel et al., 2021)" and "[Staff Handbook]". They count as a credit only where they fit a source."""
    if closing := _CLOSING_BRACKETS.search(text[-90:]):
        offset = max(0, len(text) - 90)
        yield offset + closing.start(1), offset + closing.end(1), IF_IT_FITS


def _around_nouns(text: str, words: list[re.Match[str]], nouns: frozenset[str]) -> Iterator[tuple[int, int, float]]:
    for at, word in enumerate(words):
        terms = terms_of(word.group())
        if not terms & nouns:
            continue
        first = _left_edge(words, at)
        # In "the lab report lists", "lists" is the verb.
        is_the_verb = first < at and _REPORTS.match(text, word.start()) and word.group().endswith(("s", "ed"))
        if (is_the_verb and terms_of(words[at - 1].group()) & _KINDS_OF_DOCUMENT) or word.group().endswith("ed"):
            continue
        start, end = words[first].start(), words[_right_edge(words, at, names_only=True)].end()
        before = text[max(0, start - 12) : start]
        is_a_document = bool(terms & _KINDS_OF_DOCUMENT)
        if _AFTER.match(text, end):
            yield start, end, STRONG
        elif is_a_document and (_WEAK_CUE.search(before) or _OPENS_A_CLAUSE.search(before)):
            yield start, end, LIKELY
        elif is_a_document or _WEAK_CUE.search(before):
            yield start, end, POSSIBLE
