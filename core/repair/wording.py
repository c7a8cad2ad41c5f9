"""Small rules of written English, so that an edit reads like the words around it."""

import re

from sourcedesk.core.repair.edits import Change
from sourcedesk.core.text.words import FUNCTION_WORDS, word_set
from sourcedesk.core.values.formats import written_like
from sourcedesk.core.values.value import Value

_OPENS_A_SENTENCE = re.compile(r"(?:\A|[\n|]|[.!?][*_\"”)\]]{0,3} )[\s>#*_\"“(•+-]*(?:\d+[.)] [*_]*)?\Z")
_ARTICLE = re.compile(r"\b(an?) [*_\"“`]*\Z", re.IGNORECASE)
_VOWEL_SOUND = re.compile(
    r"[$€£]?(?:8|1[18](?:,?\d{3})*(?!\d))|(?i:[aeio]|u(?!ni|s[eu])|hour|honest)|[FHLMNRSX][A-Z\d]"
)
_SINGULARS_IN_S = re.compile(r"(?:ss|us|is|ics|news|series)$")
_NEXT_VERB = re.compile(r"[*_]* (?:(?:also|only|now|still|[a-z]{4,}ly) )?(?P<verb>[a-z]+(?:['’]t)?)\b")
_PREPOSITION = re.compile(
    r"\b(?:to|per|by|from|in|on|at|under|of|with|see|checked|read|up|opened) [*_]*\Z", re.IGNORECASE
)
_IRREGULAR = {
    singular + ending: plural + ending
    for singular, plural in (("is", "are"), ("was", "were"), ("has", "have"), ("does", "do"))
    for ending in ("", "n't", "n’t")
}
_PAST = word_set("found said put gave saw wrote took made set cut told kept held ran came went left cannot must")
_COUNTED = re.compile(r" ([a-z]{3,})\b(?! (?!(?:in|on|at|for|of|with|to)\b)[a-z]|-)")
_LOOK_BACK = 40


def opens_a_sentence(text: str, position: int) -> bool:
    before = text[max(0, position - _LOOK_BACK) : position]
    return bool(_OPENS_A_SENTENCE.search(before if position <= _LOOK_BACK else f"x{before}"))


def is_plural(phrase: str) -> bool:
    """Judged by the head noun, which comes before any preposition."""
    head = re.split(r" (?:of|for|from|in|on|at|by|about) | (?=“)", phrase)[0]
    if head.rstrip().endswith(("”", '"', "`")):
        return False
    words = re.findall(r"[a-z]+", head.lower())
    return "and" in words or (bool(words) and words[-1].endswith("s") and not _SINGULARS_IN_S.search(words[-1]))


def singular(noun: str) -> str:
    if not is_plural(noun):
        return noun
    return re.sub(r"ies$", "y", noun) if noun.endswith("ies") else re.sub(r"(?<=ss|ch|sh)es$|s$", "", noun)


def agreeing_verb(text: str, start: int, end: int, plural: bool) -> Change | None:
    """The change that the verb after a span needs, once a subject of this number stands there."""
    verb = _NEXT_VERB.match(text, end)
    if verb is None or _PREPOSITION.search(text, max(0, start - 16), start):
        return None
    word = verb["verb"]
    if word in _IRREGULAR or word in _IRREGULAR.values():
        new = _IRREGULAR.get(word, word) if plural else next((s for s, p in _IRREGULAR.items() if p == word), word)
    elif word in FUNCTION_WORDS or word in _PAST or re.search("(?:[^e]ed|ing|ly)$", word) or is_plural(word) != plural:
        return None
    elif plural:
        new = singular(word)
    else:
        new = re.sub(r"(?<=[^aeiou])y$", "ie", word) + ("es" if re.search("(?:s|ch|sh|x|o)$", word) else "s")
    return Change(start=verb.start("verb"), end=verb.end("verb"), text=new) if new != word else None


def replacement(text: str, start: int, end: int, words: str) -> Change:
    """A change that also turns a preceding "a" into "an", or back, where the new words need it."""
    article = _ARTICLE.search(text, max(0, start - 8), start)
    if article and bool(_VOWEL_SOUND.match(words)) != bool(_VOWEL_SOUND.match(text[start:end])):
        fitting = article[1][0] + ("n" if _VOWEL_SOUND.match(words) else "")
        return Change(start=article.start(), end=end, text=fitting + text[article.end(1) : start] + words)
    return Change(start=start, end=end, text=words)


def put(text: str, claimed: Value, found: Value) -> Change | None:
    """None where `found` cannot be written in the place of `claimed`."""
    words = written_like(claimed, found)
    # Markup inside the value, as in "**5** mg", was blanked, and writing over it would lose it.
    if words is None or words == claimed.text or text[claimed.start : claimed.end] != claimed.text:
        return None
    if claimed.kind == "time" and re.match(r"\d:", words) and re.search(r"\b0\d:\d\d [AP]M", text):
        words = f"0{words}"
    if claimed.is_count and (noun := _COUNTED.match(text, claimed.end)) and noun[1] not in FUNCTION_WORDS:
        return replacement(text, claimed.start, noun.end(), f"{words} {_counted(noun[1], claimed, found)}")
    return replacement(text, claimed.start, claimed.end, words)


def _counted(noun: str, old: Value, new: Value) -> str:
    """ "1 stop" for "2 stops", and back."""
    if new.number == 1:
        return singular(noun)
    return f"{noun}s" if old.number == 1 and not re.search("(?:s|ch|sh|x|y|..ed|ing|able|left)$", noun) else noun


def closing_of(text: str, start: int, end: int) -> int:
    """Where the full stop or colon that closes this span begins."""
    return start + len(text[start:end].rstrip(".!?:;, "))
