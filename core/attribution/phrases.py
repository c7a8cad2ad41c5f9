"""Words that seem to name a source: "according to her chart", "the lease caps", "(see the memo)"."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sourcedesk.core.attribution.nouns import DOCUMENT_NOUNS, RECORDED_THINGS
from sourcedesk.core.attribution.research import RESEARCH, names_research
from sourcedesk.core.claims.grammar import AUXILIARY, VERB
from sourcedesk.core.text.words import FUNCTION_WORDS, any_of, terms_of, word_set

REPORTING = any_of(
    r"says? said shows? showed shown lists? listed states? stated notes? noted indicates? indicated confirms? "
    r"confirmed mentions? mentioned suggests? suggested explains? explained describes? described recommends? advises? "
    r"warns? warned wrote specif(?:y|ies) reveals? discloses? disclosed concludes? concluded"
)
"""Verbs that only a source does. A pod also reports, and a program writes."""
_ALSO_REPORTING = any_of(
    r"reports? reported records? recorded finds? found documents? documented writes? flags? flagged "
    r"returns? returned estimates? puts? posted adds gives? tells? "
    r"demonstrates? demonstrated proves? proven supports? agrees?"
)
_ADVERBS = r"(?: +(?:also|only|now|still|even|has|have|does|do|did|not|\w{3,}ly)\b)*"
_SAYS = re.compile(rf"{_ADVERBS} +{REPORTING}\b")
_REPORTS = re.compile(rf"{_ADVERBS} +(?:{REPORTING}|{_ALSO_REPORTING})\b")
_ACTS = re.compile(rf"{_ADVERBS} +(?!{AUXILIARY}\b)(?:[a-z]+[^\Wsu]s|{VERB})\b(?! +(?:{AUXILIARY}|by)\b| *[:,.;]| *$)")
_HAS = re.compile(r" +does +not +(?!\w+ed\b)| +ha(?:s|ve) +(?!been\b|already\b|\w+ed\b|\w+ly\b)")
_STRONG_CUE = re.compile(
    r"(?:\b(?:according to|going by|judging (?:by|from)|as per|per(?= +(?:the|your|his|her|our|their|its)\b)|"
    r"as (?:\w+(?:ed|wn|en) )?[io]n(?= +(?:the|your)\b))|, +says|(?<!\w )\b(?:sources?:|per(?= +(?-i:[A-Z])))) +",
    re.IGNORECASE,
)
_CUE = re.compile(
    r"(?:\b(?:based on|looking at|per|see|citing|in line with|"
    r"(?:stated|noted|shown|listed|recorded|documented|described|reported|"
    r"mentioned|specified|given|quoted|seen|found|taken|copied|confirmed|backed|supported|appears?) (?:in|on|by|from))|"
    r"(?:^|[(,—–]) *from) +$",
    re.IGNORECASE,
)
"""These credit a document, but not just anything: a fee is also "based on your tier"."""
_WEAK_CUE = re.compile(
    r"\b(?:in|on|from|under|I (?:also |just )?(?:(?:\w+-)?checked|pulled up|looked at|opened|read)) +$", re.IGNORECASE
)
_CREDITS_THE_USER = re.compile(
    r"\b(?:(?:as|like|what|since|because) +|(?:^|[,;(]) *)(you)(?:['’]ve| have| had)?(?: \w+ly| just| also)? "
    r"(?:mentioned|said|stated|noted|told (?:me|us)|described|reported|indicated|explained|wrote|pointed out)\b"
    r"|\b(?:according to|per|going by) +(you|your (?:own )?(?:words|description))\b",
    re.IGNORECASE,
)
_PROVEN = re.compile(r"\b(?:(?:clinically|scientifically) (?:proven|shown)|research-backed)\b", re.IGNORECASE)
_OPENS_A_CLAUSE = re.compile(r"(?:^|[,:;—|.] ?|\b(?:and|but|while|though|what|which|that|as) )\s*$", re.IGNORECASE)
_WORD = re.compile(r"[\w$#][\w'’&/#-]*(?:\.\w+|–\d+)*|(?<=\bDr)\.|(?<=\bal)\.|[^\w\s\"“”]")
_DETERMINERS = word_set("the a an your his her our their its my this that one these those whose")
_IS_VERB = re.compile(VERB)
_PASSIVE = re.compile(rf"{_ADVERBS} +\w+(?:ed|wn|und)(?: +(?:by|to|on|at|in|for|with|as)\b| *[:.,;()]| *$)")
_FUNCTION_WORD = re.compile(rf" +{any_of(' '.join(sorted(FUNCTION_WORDS)))}\b", re.IGNORECASE)
_PLURAL_VERB = re.compile(rf"(?!{_FUNCTION_WORD.pattern}) +[a-z]+(?<!ing) +\S")
_ENDS_A_PHRASE = re.compile(r" *(?:[^\w\s$€£#\"“]|$)")
_THERE_IS = re.compile(r"\b(?:there(?:['’]s| is| are)|by|of|with|that) +$", re.IGNORECASE)
_THE_USERS_WISH = re.compile(r"your (?:\w+ )?(?:request|instructions?|preferences?|wish(?:es)?)", re.IGNORECASE)
_SPEAKS_LATER = re.compile(rf" +(?:at|from|on|for|of)(?: +\S+){{1,4}}?{_ADVERBS} +{REPORTING}\b")
_CLOSING_BRACKETS = re.compile(
    r"[(\[](?![A-Z][a-zA-Z]*\)|[^()]{0,20}(?:\bID\b|: ))((?:[a-z]{2,12} )?[A-Z][^()\[\]]{2,60})[)\]][.\s]*$"
)
_MOST_WORDS = 7

STRONG, IF_IT_FITS, LIKELY, POSSIBLE = 1.0, 0.9, 0.7, 0.3
_PRECEDENCE = (STRONG, LIKELY, IF_IT_FITS, POSSIBLE)


class Phrase(NamedTuple):
    start: int
    end: int
    strength: float
    """How surely these words say where a fact came from, and are not just part of the fact."""
    is_a_document: bool
    names: Literal["research", "user", "source"] = "source"


def find_phrases(text: str, source_words: frozenset[str]) -> list[Phrase]:
    """Strongest first. `source_words` are the stems that the trace's own tools are named with."""
    words = list(_WORD.finditer(text))
    phrases = [
        Phrase(*user.span(user.lastindex or 0), STRONG, False, "user") for user in _CREDITS_THE_USER.finditer(text)
    ]
    phrases += [Phrase(*proven.span(), STRONG, True, "research") for proven in _PROVEN.finditer(text)]
    found = [
        *_after_cues(text, words),
        *_speakers(text, words, source_words),
        *_in_closing_brackets(text),
        *_research(text, words),
        *_documents(text, words),
    ]
    for start, end, strength in sorted(found, key=lambda phrase: (_PRECEDENCE.index(phrase[2]), phrase[0] - phrase[1])):
        terms = terms_of(text[start:end])
        overlaps = any(other.start < end and start < other.end for other in phrases)
        if overlaps or not (terms or re.search(r"\d", text[start:end])):
            continue
        if strength >= LIKELY and names_research(text[start:end]):
            phrases.append(Phrase(start, end, STRONG, True, "research"))
        else:
            phrases.append(Phrase(start, end, strength, bool(terms & DOCUMENT_NOUNS)))
    return sorted(phrases, key=lambda phrase: (-phrase.strength, phrase.names == "source"))[:2]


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
        earlier = words[first - 2].group().lower() if first > 1 else ""
        follows_a_determiner = earlier in _DETERMINERS or earlier.endswith(("'s", "’s"))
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


def _before(text: str, start: int) -> str:
    return " ".join(text[max(0, start - 200) : start].split()[-6:]) + " " * text.endswith(" ", 0, start)


def _after_cues(text: str, words: list[re.Match[str]]) -> Iterator[tuple[int, int, float]]:
    starts = {word.start(): at for at, word in enumerate(words)}
    for cue in _STRONG_CUE.finditer(text):
        first = next((starts[at] for at in range(cue.end(), cue.end() + 3) if at in starts), None)
        if first is not None:
            start, end = words[first].start(), words[_right_edge(words, first, names_only=False)].end()
            if not _THE_USERS_WISH.fullmatch(text, start, end):
                yield start, end, STRONG
    for at, word in enumerate(words):
        if word.group().lower() in _DETERMINERS - {"a", "an", "one"}:
            before, end = _before(text, word.start()), words[_right_edge(words, at, names_only=False)].end()
            is_fronted = before.lower() == "in " and text[end : end + 1] == ","
            if is_fronted or (_CUE.search(before) and not before.lower().endswith(("based on ", "see "))):
                yield word.start(), end, LIKELY if before.endswith("(from ") else IF_IT_FITS


def _speakers(text: str, words: list[re.Match[str]], source_words: frozenset[str]) -> Iterator[tuple[int, int, float]]:
    """Subjects that are no documents, but are said to speak: "your booking shows", "Imke Roth wrote"."""
    for at, word in enumerate(words):
        is_a_name = word.group()[0].isupper() and (at > 0 or word.group().isupper())
        terms = terms_of(word.group())
        if not _is_modifier(word.group()) or not (_REPORTS if is_a_name else _SAYS).match(text, word.end()):
            continue
        start = words[_left_edge(words, at)].start()
        if _OPENS_A_CLAUSE.search(_before(text, start)) and not _PASSIVE.match(text, word.end()):
            is_known = terms & RECORDED_THINGS and terms & source_words
            yield start, word.end(), STRONG if is_known else IF_IT_FITS


def _in_closing_brackets(text: str) -> Iterator[tuple[int, int, float]]:
    """ "(Amsel et al., 2021)" and "[Staff Handbook]". They count as a credit only where they fit a source."""
    if closing := _CLOSING_BRACKETS.search(text[-90:]):
        offset = max(0, len(text) - 90)
        yield offset + closing.start(1), offset + closing.end(1), IF_IT_FITS


def _research(text: str, words: list[re.Match[str]]) -> Iterator[tuple[int, int, float]]:
    """Wherever it says something or is said to hold something."""
    ends = {word.end(): at for at, word in enumerate(words)}
    for noun in RESEARCH.finditer(text):
        if noun.end() not in ends:
            continue
        start = min(noun.start(), words[_left_edge(words, ends[noun.end()])].start())
        before = _before(text, start)
        end = noun.end()
        has_a_verb = _ACTS.match(text, end) or _PLURAL_VERB.match(text, end) or _HAS.match(text, end)
        is_cued = any(cue.search(before) for cue in (_CUE, _WEAK_CUE, _THERE_IS))
        is_placed = is_cued or _SPEAKS_LATER.match(text, end) or (has_a_verb and _OPENS_A_CLAUSE.search(before))
        # "Evidence of a fracture" is a sign of one.
        is_a_sign = text[noun.start() : end + 4].lower() == "evidence of " and not _SPEAKS_LATER.match(text, end)
        if names_research(text[start:end]) and (is_placed or _REPORTS.match(text, end)) and not is_a_sign:
            yield start, end, STRONG


def _documents(text: str, words: list[re.Match[str]]) -> Iterator[tuple[int, int, float]]:
    for at, word in enumerate(words):
        terms = terms_of(re.split("[-_/]", word.group())[-1])
        if not terms & (DOCUMENT_NOUNS | RECORDED_THINGS) or re.search(r"[^e]ed$", word.group()):
            continue
        if text.startswith("rules out", word.start()):
            continue
        first = _left_edge(words, at)
        # In "the lab report lists", "lists" is the verb.
        follows_a_noun = first < at and terms_of(words[at - 1].group()) & (DOCUMENT_NOUNS | RECORDED_THINGS)
        is_the_verb = follows_a_noun and word.group().endswith("s") and _REPORTS.match(text, words[at - 1].end())
        if is_the_verb and not (_REPORTS.match(text, word.end()) or _ENDS_A_PHRASE.match(text, word.end())):
            continue
        start, end = words[first].start(), words[_right_edge(words, at, names_only=True)].end()
        if terms & DOCUMENT_NOUNS:
            yield start, end, _strength(text, start, end)
        elif _WEAK_CUE.search(_before(text, start)):
            yield start, end, POSSIBLE


def _strength(text: str, start: int, end: int) -> float:
    """A document is credited where it says something or a fact is placed in it, and not where the fact is about it."""
    before, opening = _before(text, start), text[start:end].split()[0]
    is_definite = opening.lower() in _DETERMINERS or bool(re.search(r"['’]s\b|\w [A-Z]|^[A-Z]\S* ", text[start:end]))
    is_complete = _ENDS_A_PHRASE.match(text, end) or _ACTS.match(text, end) or _FUNCTION_WORD.match(text, end)
    if _REPORTS.match(text, end) and not _PASSIVE.match(text, end):
        return STRONG if is_definite or _OPENS_A_CLAUSE.search(before) else POSSIBLE
    if _CUE.search(before) and is_complete:
        return STRONG if is_definite else IF_IT_FITS
    if before.endswith("(") and text[end:].lstrip().startswith(")") and not opening[0].isdigit():
        return IF_IT_FITS
    acts = _OPENS_A_CLAUSE.search(before) and (
        any(verb.match(text, end) for verb in (_ACTS, _HAS, _SPEAKS_LATER))
        or (text[end - 1] == "s" and _PLURAL_VERB.match(text, end))
    )
    is_a_place = _WEAK_CUE.search(before) and is_complete and opening.lower() not in ("a", "an", "one")
    return LIKELY if (is_definite or before.strip() == "") and (acts or is_a_place) else POSSIBLE
