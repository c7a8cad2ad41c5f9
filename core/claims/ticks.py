"""Ticks and crosses in words, since the models cannot read them."""

import re

from sourcedesk.core.claims.grammar import AUXILIARY, has_verb

_TICKS, _CROSSES = "✅✔✓☑👍🟢", "❌✖✗✘❎☒👎🔴🚫⛔"
_MARK = re.compile(rf"([{_TICKS}{_CROSSES}])[\ufe0f\U0001f3fb-\U0001f3ff]?")
_CAN_PASS = re.compile(r"\b(?:test|check|build|scan|lint|pipeline|job|probe|audit|inspection|CI)s?\b", re.IGNORECASE)
_SAYS_NO = re.compile(r"\b(?:no|not|none|cannot|fail\w*|error\w*|denied|missing|un\w+(?:ed|ble))\b|n['’]t\b", re.I)
_IS_A_SENTENCE = re.compile(rf"\b{AUXILIARY}\b")


def has_ticks(text: str) -> bool:
    return bool(_MARK.search(text))


def ticks_in_words(text: str, about: str = "") -> str:
    """`about` is the text around it, which tells a check that passed from a thing that is included."""
    words = ("passed", "failed") if _CAN_PASS.search(f"{about} {text}") else ("yes", "no")
    if not has_ticks(text):
        return text
    return "".join(_part_in_words(part, *words) for part in re.split(r"([,;] )", text))


def _part_in_words(text: str, yes: str, no: str) -> str:
    marks = _MARK.findall(text)
    if len(marks) != 1:
        return (
            " ".join(_MARK.sub(lambda mark: f" {yes if mark[1] in _TICKS else no} ", text).split()) if marks else text
        )
    rest = " ".join(_MARK.sub(" ", text).split())
    is_a_tick = marks[0] in _TICKS
    stands_first = bool(_MARK.match(text))
    if is_a_tick:
        is_decoration = has_verb(rest.lower()) or bool(re.search(r": \S", rest))
    else:
        is_decoration = bool(_SAYS_NO.search(rest) or (stands_first and _IS_A_SENTENCE.search(rest)))
    if is_decoration:
        return rest
    return ": ".join(filter(None, (rest.rstrip(":.!–—- "), yes if is_a_tick else no)))
