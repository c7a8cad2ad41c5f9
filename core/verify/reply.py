"""Replies that are held whatever their claims say, because they are not a whole answer."""

from sourcedesk.core.claims.split import has_content
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.trace import Incomplete, Trace

_CAUSES: dict[Incomplete, str] = {
    "cut_off": "it was cut off",
    "filtered": "a content filter stopped it",
    "refused": "the model refused to answer",
    "failed": "the agent failed before it had finished",
    "spans_missing": "some of its spans never arrived",
    "question_erased": "its question is one that has been erased",
}


class IncompleteReplyError(SourcedeskError):
    pass


def require_whole_reply(trace: Trace) -> None:
    if trace.incomplete:
        raise IncompleteReplyError(f"The reply is incomplete: {_CAUSES[trace.incomplete]}.")
    if not has_content(trace.answer, trace.question):
        raise IncompleteReplyError("The reply says nothing, so there is no answer to check.")
