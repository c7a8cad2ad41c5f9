"""Replies that mean something only with the question: "Yes, it is.", "Done.", a tick, a bare name or figure."""

import re

from sourcedesk.core.claims.chat import is_small_talk
from sourcedesk.core.claims.grammar import AUXILIARY, has_verb
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.text.words import any_of, sentence_spans, terms_of

_VERDICT = re.compile(
    r"(?:(?:it|that|this|you|everything)(?:['’]s|['’]re| is| are) )?(?:all )?"
    + any_of(
        r"yes yep yeah no(?!_(?:problem|worries)) nope not_(?:yet|quite|at_all|really) correct incorrect right true "
        r"false exactly indeed confirmed done set completed? finished sorted success(?:ful)?"
    )
    + r"(?= ?[^\w ]|$)",
    re.IGNORECASE,
)
_ASSENT = re.compile(
    any_of("sure(?:_thing)? certainly absolutely definitely of_course ok okay no_problem no_worries")
    + r"(?: not)?(?= ?[^\w ]|$)",
    re.IGNORECASE,
)
_ASKS_YES_OR_NO = re.compile(rf"(?:^|[,—] ?)(?:so |and |but )?(?:{AUXILIARY}|am) (?!you\b)|\b(?:right|correct)\?", re.I)
_ANSWER_LABEL = re.compile(r"(?:(?:the |final |short )*answer(?::| is:?)|result:) ", re.IGNORECASE)
_SPEAKS = re.compile(r"\b(?:I|[Ww]e|[Yy]ou|[Hh]ere)\b")
_MOST_QUESTION_WORDS, _LONGEST_BARE_REPLY = 32, 12


def what_was_asked(question: str) -> str:
    """The last sentence or two that ask for something, with the last real question always among them."""
    tail = question[-2000:]
    sentences = [plain(tail[start:end]) for start, end in sentence_spans(tail)]
    sentences = [text for text in sentences if any(map(str.isalnum, text)) and not is_small_talk(text)]
    last = max((at for at, text in enumerate(sentences) if text.endswith("?")), default=len(sentences) - 1)
    choices = [sentences[max(last - 1, 0) : last + 2], sentences[last : last + 2], sentences[last : last + 1]]
    short = (words for choice in choices if len(words := " ".join(choice).split()) <= _MOST_QUESTION_WORDS)
    words = next(short, " ".join(choices[-1]).split())
    # One long question stays whole, since a yes confirms every part of it.
    return " ".join(words)


def with_question(asked: str, reply: str) -> str:
    return f"Q: {asked} A: {_ANSWER_LABEL.sub('', reply, count=1) if _ANSWER_LABEL.match(reply) else reply}"


def is_a_verdict(text: str) -> bool:
    """Such as "No, it isn't." or "All done!"."""
    opening = _VERDICT.match(text) or _ASSENT.match(text)
    if not opening:
        return False
    rest = text[opening.end() :]
    says_more = any(map(str.isalnum, rest))
    if opening.re is _ASSENT and not says_more:
        return opening.group().endswith(" not")
    return len(terms_of(re.sub(r"\w+n['’]t\b|cannot", "", rest))) <= 1 and not re.search(r"\d", rest)


def is_assent(text: str) -> bool:
    """Such as "Absolutely!", which is a yes or a mere courtesy."""
    opening = _ASSENT.match(text)
    return bool(opening and not any(map(str.isalnum, text[opening.end() :])))


def asks_yes_or_no(asked: str) -> bool:
    """ "Can I cancel?" does; "Can you cancel it?" is a request."""
    questions = [sentence for sentence in re.split(r"(?<=[.!?]) ", asked) if sentence.endswith("?")]
    return bool(questions and _ASKS_YES_OR_NO.search(questions[-1]))


def is_bare(text: str, is_emphasised: bool) -> bool:
    """A name, a figure or a few words that are no sentence."""
    label = _ANSWER_LABEL.match(text)
    text = text[label.end() :] if label else text
    words = text.split()
    if len(words) == 1:
        return True
    if has_verb(text) or _SPEAKS.search(text) or ": " in text or len(words) > _LONGEST_BARE_REPLY:
        return False
    if is_emphasised or label or re.match(r"\W{0,2}\d", text):
        return True
    return len(words) <= 3 or len(terms_of(" ".join(filter(str.islower, words)))) <= 1
