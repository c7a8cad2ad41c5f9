"""Tells apart the model calls that are about an answer, such as a judge's or a title's, from those that give one."""

import re
from bisect import bisect_left

from sourcedesk.core.readers.messages import role_of, words_of
from sourcedesk.core.readers.span_contents import messages_in, question_in, reply_text
from sourcedesk.core.readers.spans import Span
from sourcedesk.core.readers.values import Node, decoded

_TALK = r"(?:chat|conversation|thread|exchange|dialog(?:ue)?)"
_ABOUT_THE_ANSWER = re.compile(
    rf"\b(?:title|name|summari[sz]e|summary|classify|tag)\b[^.\n]{{0,60}}\b(?:this|the|following) {_TALK}\b"
    rf"|\b{_TALK} (?:a |an )?(?:\w+ ){{0,2}}title\b"
    r"|\b(?:grade|judge|evaluate|score|rate|assess|moderate)\b[^.\n]{0,60}\b(?:answer|response|reply)\b"
    r"|\byou are an? (?:\w+ ){0,3}(?:judge|evaluator|grader|moderator)\b"
    r"|\b(?:suggest|generate|propose|write)\b[^.\n]{0,30}\bfollow-up questions\b",
    re.IGNORECASE,
)
_REWRITES = re.compile(r"\b(?:rewrite|revise|improve|polish|translate|correct it)\b", re.IGNORECASE)
_NAMED_SO = re.compile(r"judge|evaluat|grader|guardrail|moderat|title", re.IGNORECASE)
_VERDICT = re.compile(r"\W*(?:yes|no|true|false|pass\w*|fail\w*|(?:un)?safe|(?:in)?correct|[\d./ ]{1,6})\W*", re.I)
_VERDICT_FIELDS = ("score", "verdict", "grade", "rating", "passed", "flagged")


def without_asides(speakers: list[Span], calls: list[Span]) -> list[Span]:
    """An aside follows a reply with no call between the two."""
    starts = [call.start for call in calls]
    kept: list[Span] = []
    for span in speakers:
        follows = kept and bisect_left(starts, kept[-1].start) == bisect_left(starts, span.start)
        if not (follows and _is_aside(span, kept[-1])):
            kept.append(span)
    return kept


def _is_aside(span: Span, before: Span) -> bool:
    answer, said, asked = reply_text(before).strip(), reply_text(span), question_in(span.input)
    if not answer or (span.ancestors.top and said and said == reply_text(span.ancestors.top)):
        return False
    prompt = messages_in(span.input)
    if asked == question_in(before.input) or any(role_of(m) == "assistant" and answer in words_of(m) for m in prompt):
        # It goes on with the conversation, whose user may well ask for a summary.
        return bool(_NAMED_SO.search(span.name)) and not _NAMED_SO.search(before.name)
    instructions = "\n".join([span.system, *(words_of(m) for m in prompt if role_of(m) == "system"), asked])
    is_verdict = bool(_VERDICT.fullmatch(said[:100])) or Node(decoded(said)).has(*_VERDICT_FIELDS)
    if is_verdict and answer in instructions:
        return True
    instructions = instructions.replace(answer, "")
    return bool(_NAMED_SO.search(span.name) or _ABOUT_THE_ANSWER.search(instructions)) and not _REWRITES.search(
        instructions
    )
