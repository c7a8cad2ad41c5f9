"""Reads the one reply that a live agent is about to send."""

import io
from itertools import islice

from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.format import Context
from sourcedesk.core.readers.io.files import read_files
from sourcedesk.core.readers.records import Record, Refusal

_SEVERAL = "it holds several traces or conversations, so no one reply is the last; send them one at a time"


def read_last_reply(
    body: bytes,
    name: str = "request",
    limits: Limits | None = None,
    question: str | None = None,
    answer: str | None = None,
) -> Record | Refusal:
    """The last reply of one conversation in any format, with the earlier turns as its history. Never an earlier reply.

    A reply that is empty or incomplete is a record, which the verifier holds. Bad input never raises.
    """
    context = Context(limits or Limits(), question, answer, last_reply_only=True)
    results = [result for _, result in islice(read_files([(name, io.BytesIO(body))], context), 2)]
    if refusal := next((result for result in results if isinstance(result, Refusal)), None):
        return refusal
    return results[0] if len(results) == 1 else Refusal(name, "", _SEVERAL)
