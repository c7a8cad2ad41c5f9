"""What a clause's opening pronoun, or its missing subject, stands for."""

import re

from sourcedesk.core.claims.context import gist
from sourcedesk.core.claims.grammar import (
    is_a_doctor,
    is_person,
    points_back,
    reports,
    resolve_pronoun,
    subject_of,
)
from sourcedesk.core.text.words import shorten

_IS_NAMED = re.compile(r" (?:is|was) (?:the )?([A-Z][\w'’-]*(?: [A-Z\d][\w'’-]*){0,4})(?:[.,]|$)")
_OPENING_WORDS = 8


class Antecedents:
    """Takes an answer's clauses in order."""

    def __init__(self) -> None:
        self._thing = self._person = self._clause = ""
        self._is_a_reporter = False

    def start_a_section(self) -> None:
        """Under a new heading or bullet, "it" is no longer the last one's subject."""
        self._thing = self._clause = ""

    def resolve(self, clause: str, borrows_subject: bool) -> tuple[str, str, str]:
        """The clause with its subject, that subject, and where it is unclear, a hint from the clause before."""
        if borrows_subject:
            text, subject = f"{self._thing} {clause}".strip(), self._thing
        else:
            text, subject = resolve_pronoun(clause, "" if self._is_a_reporter else self._thing, self._person)
        is_unclear = not subject and points_back(clause)
        before = self._clause.rstrip(".!:")
        hint = (gist(before) or shorten(before, _OPENING_WORDS)) if is_unclear else ""
        self._clause = self._clause if is_unclear and self._clause else text
        self._note_subject(text, subject)
        return text, subject, hint

    def _note_subject(self, text: str, subject: str) -> None:
        self._thing = subject or subject_of(text)
        self._is_a_reporter = reports(text, self._thing)
        # After "The cheapest is Osprey", "it" is better called Osprey.
        named = self._thing.startswith("The ") and _IS_NAMED.match(text, text.find(self._thing) + len(self._thing))
        if named and not subject and re.search(r"\b(?:\w{3,}est|best|most|only|first|last|next)\b", self._thing):
            self._thing = named[1]
        if is_a_doctor(self._thing):
            # A later "she" is as often the patient.
            self._person = ""
        elif is_person(self._thing):
            self._person = self._thing
