"""Opening words that point back at something which has been removed."""

import re

from sourcedesk.core.claims.grammar import VERB, is_person, resolve_pronoun, subject_of
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.repair.edits import Change
from sourcedesk.core.repair.wording import is_plural
from sourcedesk.core.text.words import FUNCTION_WORDS, any_of, terms_of

_LINKS = any_of(
    "however also additionally in_addition furthermore moreover besides therefore thus as_a_result consequently "
    "meanwhile likewise similarly instead still even_so nevertheless by_contrast in_contrast on_the_other_hand "
    "that_said on_top_of_that plus"
)
_LINK = re.compile(rf"(?:{_LINKS}, |(?:and|but|so|yet) (?!far\b|long\b))", re.IGNORECASE)
_PRONOUN = re.compile(r"(it|they|he|she|its|their)(['’](?:s|re|ll|ve|d))?\b", re.IGNORECASE)
_EMPTY_IT = re.compile(r"it(?:['’]s| \w+)(?: \w+){1,2} (?:to|that)\b|it (?:seems|appears|looks|depends)", re.IGNORECASE)
_DEMONSTRATIVE = re.compile(r"(this|that|these|those)\b(?: ([\w-]+))?", re.IGNORECASE)
_NEEDS_ITS_ANTECEDENT = re.compile(
    r"(?:otherwise|if (?:so|not)|in (?:that|which) case|(?:after|before|of|for|with) (?:that|those|these|them|this),"
    r"|the (?:other|latter|former|rest|same)"
    r"|(?:both|neither|either|each|all)(?: of (?:them|these|those)| are| were| have| is)"
    r"|together,)(?!\w)",
    re.IGNORECASE,
)
_A_FIGURE_AGAIN = re.compile(r"\b(?:that|this|those|these) (?:number|amount|total|figure|sum|price|date)s?\b")
_TO_SOMEONE = re.compile(r"\b(?:to|with|asked|told|emailed|called) [A-Z][a-z]+")
_OF_TIME = frozenset({"year", "month", "week", "quarter", "morning", "afternoon", "evening", "term", "weekend"})


def standing_alone(sentence: str, removed: str, earlier: str) -> Change | None:
    """The change to the sentence's opening that frees it from the removed words before it, perhaps an empty one.

    None where it cannot be understood without them. `earlier` is the text that still precedes it.
    """
    link = _LINK.match(sentence)
    at = link.end() if link else 0
    unchanged = Change(start=0, end=at)
    removed = plain(removed)
    if _NEEDS_ITS_ANTECEDENT.match(sentence, at):
        return None
    if (
        (again := _A_FIGURE_AGAIN.search(sentence))
        and re.search(r"\d", removed)
        and not re.search(r"\d", sentence[: again.end() + 8])
    ):
        return None
    if pronoun := _PRONOUN.match(sentence, at):
        name = _named(pronoun, sentence[at:], removed)
        return None if name is None else Change(start=0, end=pronoun.end(), text=name) if name else unchanged
    if pointer := _DEMONSTRATIVE.match(sentence, at):
        noun = (pointer[2] or "").lower()
        is_singular = pointer[1].lower() in ("this", "that")
        is_verb = re.fullmatch(VERB, noun) or (is_singular and is_plural(noun))
        if not noun or noun in FUNCTION_WORDS or noun == "one" or is_verb:
            return None
        if noun in _OF_TIME:
            return unchanged if pointer[1].lower() == "this" else None
        # "That code" may point at "E42", which shares no word with it.
        meant = terms_of(noun) if pointer[1].lower() in ("that", "those") else terms_of(noun) & terms_of(removed)
        if meant - terms_of(earlier):
            return None
    return unchanged


def _named(pronoun: re.Match[str], sentence: str, removed: str) -> str | None:
    """What to say instead of the pronoun: nothing if it never meant the removed words, None if that is not known."""
    word = pronoun[1].lower()
    shares_its_antecedent = re.match(rf"(?:{_LINKS}, )?{word}\b", removed, re.IGNORECASE)
    subject = subject_of(removed)
    if shares_its_antecedent or _EMPTY_IT.match(sentence):
        return ""
    if word in ("he", "she") and not is_person(subject):
        return None if _TO_SOMEONE.search(removed) else ""
    if word in ("they", "their") and not is_plural(subject):
        return None
    resolved, name = resolve_pronoun(sentence, subject, subject)
    if not name or (pronoun[2] and pronoun[2][1:] not in ("s", "re")):
        return None
    return resolved[: len(resolved) - len(sentence) + len(pronoun[0])]
