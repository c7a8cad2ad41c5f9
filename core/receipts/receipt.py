"""One answer's whole record, and for a released one, what proves it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from sourcedesk.core.outcomes import Outcome, Payload, Quote, State
from sourcedesk.core.repair.edits import Edit
from sourcedesk.core.report import Verdict, VerifierInfo
from sourcedesk.core.trace import LabelName

Basis = Literal["verifier", "override", "confirmation", "repair"]


class Release(Payload):
    """Who decided that the text may be sent, and why."""

    basis: Basis = Field(description="A `confirmation` is a person's, of text that had been released already.")
    version: Literal["original", "repaired", "fallback"]
    released_at: datetime
    decided_by: str | None = Field(description="Null where the verifier alone decided.")
    reason: str | None = Field(description="The reviewer's reason, as its key. A repair that passed needs none.")
    why: str = Field(description="The same as a sentence.")
    note: str | None


class ReceiptClaim(Payload):
    start: int
    end: int
    text: str
    verdict: Verdict
    held: bool
    reason: str
    label: LabelName | None = Field(description="A reviewer's, which outranks the verdict.")
    evidence: tuple[Quote, ...]


class PlaceInLog(Payload):
    """The event that commits to a release as it now stands."""

    event_id: int
    event_hash: str = Field(description="`sourcedesk events check --anchor` takes it.")
    at: datetime
    run_id: int | None = Field(description="The verification whose claims and sources are sealed.")
    text_hash: str = Field(description="SHA-256 of the salt's bytes followed by the released text in UTF-8.")
    text_salt: str | None = Field(description="In hex. Null once the answer is erased.")
    evidence_hash: str


class LogEntry(Payload):
    event_id: int
    at: datetime
    by: str
    kind: str
    state: State | None = Field(description="The answer's state after it.")


class Receipt(Outcome):
    """Its `report` is the one that the release rests on, even if the text has been verified again since."""

    sha256: str | None = Field(description="Of `released_text` in UTF-8.")
    pending: bool = Field(description="A person's decision can still be undone, and is left out until then.")
    needs_review: bool = Field(description="It is held, or it was released and a later verification would hold it.")
    question: str | None
    original_answer: str | None
    edits: tuple[Edit, ...] = Field(description="What a released repair changed in `original_answer`.")
    claims: tuple[ReceiptClaim, ...]
    verifier: VerifierInfo | None
    release: Release | None
    log: PlaceInLog | None = Field(description="Null unless it is released.")
    history: tuple[LogEntry, ...]
