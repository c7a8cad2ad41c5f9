"""The held claims of many answers: those that come most often, and those that a document could settle."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Select, and_, select
from sqlalchemy.orm import Session

from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.knowledge.facts import sentence_key
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.knowledge.in_force import is_in_force
from sourcedesk.db.tables.knowledge import DocumentRow
from sourcedesk.db.tables.reviews import ClaimLabelRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.tables.verification import ClaimRow, VerdictRow
from sourcedesk.db.traces.outcomes import reverify

LATEST_HOLDS = 20_000
"""How far back the count of frequent holds looks."""
_WRONG = ("wrong_source", "contradicted", "unsupported")


@dataclass
class FrequentHold:
    text: str
    trace_id: int
    trace_name: str
    """These are of the latest answer that has it."""
    answers: set[int] = field(default_factory=set)
    waiting: set[int] = field(default_factory=set)
    labelled_right: set[int] = field(default_factory=set)
    labelled_wrong: set[int] = field(default_factory=set)


def frequent_holds(database: Database, actor: Actor, most: int = 25) -> list[FrequentHold]:
    """Sentences that were held in more than one answer and are no fact yet, the commonest first."""
    actor.require("admin")
    label = ClaimLabelRow
    is_its_label = and_(label.trace_id == TraceRow.id, label.start < ClaimRow.end, ClaimRow.start < label.end)
    holds = _held_claims().add_columns(TraceRow.name, TraceRow.state, label.label)
    holds = holds.outerjoin(label, is_its_label & ~label.undone).order_by(TraceRow.id.desc()).limit(LATEST_HOLDS)
    found: dict[str, FrequentHold] = {}
    with database.read() as session:
        facts = fact_keys(session)
        for trace_id, text, name, state, given in session.execute(holds):
            hold = found.setdefault(sentence_key(text), FrequentHold(text, trace_id, name))
            hold.answers.add(trace_id)
            if state == "held":
                hold.waiting.add(trace_id)
            if given and given != "badly_split":
                (hold.labelled_wrong if given in _WRONG else hold.labelled_right).add(trace_id)
    repeated = (hold for key, hold in found.items() if len(hold.answers) > 1 and key not in facts)
    return sorted(repeated, key=lambda hold: -len(hold.answers))[:most]


def waiting_on(session: Session, knowledge: Knowledge) -> list[int]:
    """The waiting answers that have a held claim on which it bears. Those with no other held claim come first."""
    others: dict[int, int] = defaultdict(int)
    concerned: set[int] = set()
    for trace_id, text in session.execute(_held_claims().where(TraceRow.state == "held")):
        if knowledge.bears_on(text):
            concerned.add(trace_id)
        else:
            others[trace_id] += 1
    return sorted(concerned, key=lambda trace_id: (others[trace_id], trace_id))


def reverify_waiting_on(database: Database, actor: Actor, knowledge: Knowledge) -> int:
    with database.read() as session:
        waiting = waiting_on(session, knowledge)
    return reverify(database, actor, waiting)


def fact_keys(session: Session) -> set[str]:
    return set(map(sentence_key, session.scalars(select(DocumentRow.text).where(DocumentRow.is_fact, is_in_force()))))


def _held_claims() -> Select[Any, Any]:
    claims = select(TraceRow.id, ClaimRow.text).join(ClaimRow, ClaimRow.run_id == TraceRow.run_id)
    return claims.join(VerdictRow, VerdictRow.claim_id == ClaimRow.id).where(
        VerdictRow.held, TraceRow.erased_at.is_(None)
    )
