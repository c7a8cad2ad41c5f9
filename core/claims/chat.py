"""Sentences that plainly state nothing. Any other goes to the model, which can also find that it states nothing."""

import re

from sourcedesk.core.claims.grammar import AUXILIARY, has_verb
from sourcedesk.core.text.words import FUNCTION_WORDS, any_of, plain_words, stem, terms_of
from sourcedesk.core.values.find import find_names, find_values

PRESENTING_WORDS = terms_of(
    "details summary overview information follows below key main full answer result findings note conclusion "
    "explanation analysis important additional final short quick brief breakdown bottom line points highlights"
)
"""A heading made of these says nothing about what stands under it."""
_TOPICS = PRESENTING_WORDS | terms_of(
    "recommendation options steps comparison cost charges fees price status review limitations considerations changes "
    "items actions issues data diagnosis background context plan evidence sources references payment total"
)
_GREETING = re.compile(
    r"^(?:hi|hello|hey|dear|thanks|thank you|welcome(?: back)?|good \w+),? (?:\w{2,4}\. )?(?-i:[A-Z][\w'’-]+(?: "
    r"[A-Z][\w'’-]+)?)[!.,]",
    re.IGNORECASE,
)
_COURTESIES = any_of(
    r"hello hi hey thanks thank_you sorry apolog\w+ please sure certainly absolutely of_course ^ok(?:ay)? ^great "
    r"^perfect ^understood ^got_it ^no_problem glad happy_to pleasure hope you(?:'re|_are)_(?:very_)?welcome "
    r"good_(?:morning|afternoon|evening|luck) have_an?_\w+_(?:day|evening|trip|flight) (?:best|kind)_regards "
    r"cheers (?:good)?bye let_me_know feel_free_to_(?:ask|reach|let|contact) (?:don't|do_not)_hesitate "
    r"^I_understand ^here(?:'s|_is|_are)"
)
_COURTESY = re.compile(rf"\b{_COURTESIES}\b", re.IGNORECASE)
_CONVERSATIONAL = terms_of(
    "help helpful assist assistance know need anything else further question ask reach out contact inconvenience "
    "confusion trouble frustration patience hear request concern additional information details summary overview "
    "following below quick answer beyond look like want today brief much future caused clarify"
)
_ASSERTS = re.compile(r"\b(?:no|never|(?:you|it|they)(?:'s|'re| (?:is|are|was|can|may|do|don't)))\b", re.IGNORECASE)
_REQUEST = re.compile(
    r"(?:(?:\w+ ){0,3}(?:would|do) you (?:like|want|need|prefer)|want me to|(?:shall|should|how can|how may) I|"
    r"(?:(?:can|could|would) you(?: please)?|please) (?:provide|confirm|tell|specify|share|clarify)|"
    r"is there anything|(?:please |just )?let me know)\b",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"(?:(?:i'm )?sorry,? (?:but )?|unfortunately, )?i(?: can't| cannot|'m (?:unable|not able) to| am unable to) "
    r"(?:help|assist|answer|provide|share|advise|do that)\b",
    re.IGNORECASE,
)
_BRINGS_IN_A_FACT = re.compile(
    r"[,;:(—–]|\b(?:because|since|already|although|as|who|which|why|while|before|after|is|are|was|were|has|had|will|"
    r"\w{2,}(?<!e)ed|overdue|unpaid|late|free)\b",
    re.IGNORECASE,
)
_STATES = re.compile(rf"\b(?:{AUXILIARY}|no|not|never|free)\b|: \S", re.IGNORECASE)
_LONGEST_LABEL = 6


def why_not_a_claim(sentence: str) -> str | None:
    sentence = sentence.replace("’", "'")
    if find_values(sentence):
        return None
    if is_small_talk(sentence):
        return "This is conversation, and states nothing to check."
    for pattern, reason in ((_REQUEST, "This is a question or a request."), (_REFUSAL, "This is a refusal.")):
        opening = pattern.match(sentence)
        if opening and not _BRINGS_IN_A_FACT.search(sentence.rstrip(":"), opening.end()) and not find_names(sentence):
            return reason
    return None


def is_small_talk(sentence: str) -> bool:
    """A courtesy, with no word that could carry a fact."""
    rest = _COURTESY.sub(" ", _GREETING.sub("", sentence))
    return (
        rest != sentence
        and all(word in FUNCTION_WORDS or stem(word) in _CONVERSATIONAL for word in plain_words(rest))
        and not _ASSERTS.search(rest)
    )


def is_label(text: str) -> bool:
    """A heading or lead-in that only names a topic. One that may be a name, as "Jade Garden" is, says more."""
    words = text.split()
    may_be_a_name = not any(map(str.islower, words)) and not terms_of(text) & _TOPICS
    # In "Updated details", the first word is no verb.
    states_something = has_verb(" ".join(words[1:] or words).lower()) or _STATES.search(text) or find_values(text)
    return not words or (len(words) <= _LONGEST_LABEL and not may_be_a_name and not states_something)
