"""The wording of a standing fact, which outlives the trace that it came from."""

import re

from sourcedesk.core.errors import InputError
from sourcedesk.core.sources import read_sources
from sourcedesk.core.sources.index import EvidenceIndex
from sourcedesk.core.text.cues import tells_of_this_case
from sourcedesk.core.text.words import terms_of
from sourcedesk.core.trace import Trace
from sourcedesk.core.values.find import find_names, find_values

LONGEST_FACT = 400


def checked_wording(text: str) -> str:
    wording = " ".join(text.split())
    if not terms_of(wording):
        raise InputError("A fact needs words that say what it is about.")
    if len(wording) > LONGEST_FACT:
        raise InputError(f"A fact has at most {LONGEST_FACT} characters. Add a longer text as a document.")
    if tells_of_this_case(wording):
        raise InputError("This says that something was done, which only a tool call can show. It cannot be a fact.")
    return wording


def sentence_key(text: str) -> str:
    """The same for sentences that differ only in case, spacing, emphasis or the mark at their end."""
    return " ".join(re.sub(r"[*_`]", "", text).casefold().split()).rstrip(".!")


def customers_values(wording: str, trace: Trace) -> list[str]:
    """Its names and values that the user gave or a tool was sent or returned. What is always true needs neither."""
    sources = [source for source in read_sources(trace) if source.role != "system"]
    index = EvidenceIndex(sources)
    # The user's questions are no evidence, and so not in the index.
    said = "\n".join(source.text for source in sources)
    values = [
        value.text
        for value in find_values(wording)
        if not value.is_count and (index.occurrences(value) or (len(value.text) > 3 and value.text in said))
    ]
    names = [name.text for name in find_names(wording) if name.text.casefold() in said.casefold()]
    # A sentence's first word is a name if the trace gives it a capital where no sentence starts.
    first = re.match(r"[A-Z]\w+", wording)
    if first and terms_of(first[0]) and re.search(rf"[\w,:] {first[0]}\b", said):
        names.insert(0, first[0])
    return list(dict.fromkeys([*values, *names]))
