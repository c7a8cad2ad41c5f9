"""Sentences that plainly state nothing. Any other goes to the model, which can also find that it states nothing."""

import re

from sourcedesk.core.claims.grammar import has_verb
from sourcedesk.core.text.words import FUNCTION_WORDS, any_of, plain_words, stem, terms_of
from sourcedesk.core.values.find import find_values

_CONVERSATIONAL = terms_of(
    "hello hi hey dear good great morning afternoon evening day welcome thanks thank sorry apologize apologise "
    "apologies please sure certainly absolutely course okay ok glad happy pleasure hope help helpful assist assistance "
    "let know need anything else further questions question feel free ask reach out contact hesitate understand "
    "inconvenience confusion trouble frustration patience hear wonderful nice luck regards best kind cheers goodbye "
    "bye requests concerns additional information details summary overview following follows below quick rundown "
    "provided given based answer unable able cannot don look beyond afraid unfortunately like want proceed would "
    "share today way things brief"
)
_GREETING = re.compile(
    r"^(?:hi|hello|hey|dear|thanks|thank you|welcome(?: back)?|good \w+),? (?:\w{2,4}\. )?(?-i:[A-Z][\w'’-]+(?: "
    r"[A-Z][\w'’-]+)?)[!.,]",
    re.I,
)
_OFFER = re.compile(
    r"(?:(?:please|kindly),? (?:let|confirm|provide|tell|share|specify|choose|select|feel)|let me know|feel free|"
    r"just (?:say|let)|(?:i'm |i'd be |i am )?(?:happy|glad) to|if you(?:'d| would)? (?:like|need|want|have any|wish|"
    r"prefer)|i (?:can|could) [^,]{3,80} if (?:that|it|you))\b",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"(?:(?:i'm )?sorry,? (?:but )?|unfortunately, )?i(?: can't| cannot|'m (?:unable|not able) to| am unable to) "
    r"(?:help|assist|answer|provide|share|advise|do that)\b",
    re.I,
)
_BRINGS_IN_A_FACT = any_of(
    "because since already now_that given_that know_that aware note_that who whose although though as_it as_your "
    "as_the so_that"
)
_EMBEDDED_FACT = re.compile(
    rf"[;:—–]|\b{_BRINGS_IN_A_FACT}\b"
    r"|, (?:which|as|but|so|and (?!I\b|we\b))|\b(?:that|why) (?:\w+ ){1,4}(?:is|are|was|were|has|have|had)\b"
    r"|\b(?:your|the|his|her) (?:\w+ed|overdue|unpaid|late|outstanding|free)\b|\b(?:was|were|has been|have been) "
    r"\w+ed\b|, (?:right|correct|isn't it)\?"
    r"|, (?:the|your|it|you|there|we) (?:\w+ ){0,3}(?:is|are|was|has|have|costs?|will|can|must)\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"if [^,]{1,80}, (?!(?:please|just|do|don't|feel|let|say|tell|ask|I|we|you)\b)", re.IGNORECASE)
"""What follows such a condition may be a fact, and no offer: "If you'd like to appeal, forms go to the registrar"."""
_ASKS = re.compile(
    r"(?:[^,]{1,40}, )?(?:is|are|was|were|am|do|does|did|can|could|will|would|should|shall|may|has|have|want|what|"
    r"which|who|when|where|how|any\w*)\b",
    re.I,
)
_ASSERTS = re.compile(
    r"\b(?:is|are|was|were|has|it's|that's)\b.*\b(?:free|good|best|great|ok|okay|able|unable|welcome|provided)\b"
    r"(?! to)",
    re.I,
)


def why_not_a_claim(sentence: str) -> str | None:
    sentence = sentence.replace("’", "'")
    if find_values(sentence):
        return None
    rest = _GREETING.sub("", sentence)
    words = plain_words(rest)
    is_bare_verdict = bool(words) and words[0] in ("yes", "no") and len(words) < 5
    is_small_talk = all(word in FUNCTION_WORDS or stem(word) in _CONVERSATIONAL for word in words)
    has_a_courtesy = rest != sentence or not words or any(word not in FUNCTION_WORDS for word in words)
    if is_small_talk and has_a_courtesy and not is_bare_verdict and not _ASSERTS.search(rest):
        return "This is conversation, and states nothing to check."
    if _EMBEDDED_FACT.search(sentence.rstrip(":")):
        return None
    if sentence.rstrip("\"')").endswith("?") and _ASKS.match(sentence):
        return "This is a question."
    if _OFFER.match(sentence) and not _CONDITION.match(sentence):
        return "This is an offer or a request."
    return "This is a refusal." if _REFUSAL.match(sentence) else None


def is_label(text: str) -> bool:
    """A heading or lead-in that only names a topic."""
    return (
        len(text.split()) <= 6
        and not find_values(text)
        and not has_verb(text.lower())
        and not re.search(r"\b(?:no|not|never)\b", text, re.I)
    )
