"""A claim: a span of the answer, and the self-contained statement that it makes."""

from dataclasses import dataclass

Span = tuple[int, int]


@dataclass(frozen=True)
class Claim:
    start: int
    end: int
    text: str
    sentence: Span
    """The sentence that it is a clause of; a citation anywhere in it may apply."""
    subject: str = ""
    """The headings, lead-in, naming field or antecedent that say what it is about. It is part of `text`, but is checked
    where it stands."""
    background: str = ""
    """The sentence before it or the lead-in above it, which helps to find its source."""
    scopes: tuple[Span, ...] = ()
    """The headings, lead-ins and parent bullets above it, nearest first; any of them may credit a source."""
    not_a_claim: str | None = None
    """Why it states nothing, where that is plain without a model."""
    topic: str = ""
    """The identifier of the record that its list describes, where only the text above the list gives it."""
    fields_beside: tuple[str, ...] = ()
    """Where it is one of a list of fields, what the others say."""
    answers_the_question: bool = False
    """It means something only with the question, so `text` is `Q: <question> A: <reply>`."""
