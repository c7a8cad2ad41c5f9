"""What a repair lost. Verification shows only that what remains is supported."""

import re
from collections.abc import Sequence

from sourcedesk.core.repair.edits import Edit, apply_edits, is_fallback
from sourcedesk.core.repair.result import RepairWarning
from sourcedesk.core.text.words import terms_of

_CAUTION = re.compile(
    r"\b(?:warn\w*|caution\w*|careful|beware|danger\w*|unsafe|hazard\w*|risk\w*|urgent\w*|emergency|immediately"
    r"|allerg\w*|contraindicat\w*|interact\w*|side effects?|overdos\w*|toxic\w*|fatal|avoid\w*|seek|stop|never"
    r"|(?:do|must|should)(?: not|n['’]t)|cannot be undone|irreversibl\w*|permanently|non-?refundable|forfeit\w*"
    r"|penalt\w*|deadline|be aware|important|heads up|note that)\b|⚠",
    re.IGNORECASE,
)
_LONGEST_QUOTE = 160
_LOSING = ("remove", "extract", "rewrite", "hand", "fallback", "tidy")


def warnings_of(question: str, original: str, edits: Sequence[Edit]) -> list[RepairWarning]:
    """Found from the words alone, so they are hints for the reviewer, and their absence proves nothing."""
    answer = apply_edits(original, edits)
    lost = [(edit, change) for edit in edits if edit.strategy in _LOSING for change in edit.changes]
    messages = [
        f"A warning was dropped: “{_line_around(original, caution.start(), change.start, change.end)}”"
        for _, change in lost
        for caution in _CAUTION.finditer(original, change.start, change.end)
        if caution[0].lower() not in change.text.lower()
    ]
    warnings = [RepairWarning(kind="warning_dropped", message=message) for message in dict.fromkeys(messages)]
    if cause := _why_unanswered(question, original, answer, edits):
        warnings.insert(0, RepairWarning(kind="unanswered", message=cause))
    return warnings


def _why_unanswered(question: str, original: str, answer: str, edits: Sequence[Edit]) -> str | None:
    if is_fallback(edits):
        return "The question is left unanswered: the whole answer was replaced by the fallback."
    no_longer_said = terms_of(original) - terms_of(answer)
    asked = [word for word in re.findall(r"\w+", question) if terms_of(word) & no_longer_said]
    removed = [change for edit in edits if edit.strategy in ("remove", "extract") for change in edit.changes]
    if asked and any(edit.strategy in _LOSING for edit in edits):
        words = ", ".join(f"“{word}”" for word in list(dict.fromkeys(asked))[:5])
        return f"The question may be left unanswered: the answer no longer mentions {words}."
    if any(terms_of(question) & terms_of(original[c.start : c.end]) - terms_of(c.text) for c in removed):
        return "The question may be left partly unanswered: a statement on its subject was removed."
    if any(not c.text and not re.search(r"[.!?]\s", original[: c.start]) for c in removed):
        return "The question may be left unanswered: the answer's opening statement was removed."
    return None


def _line_around(text: str, position: int, start: int, end: int) -> str:
    before = re.split(r"\n|(?<=[.!?])\s", text[start:position])[-1]
    after = re.split(r"\n|(?<=[.!?])\s", text[position:end], maxsplit=1)[0]
    return (before[-_LONGEST_QUOTE:] + after[:_LONGEST_QUOTE]).strip(" -*>|,")
