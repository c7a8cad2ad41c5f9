"""A large install, made quickly: a few hundred answers go through the real functions, and SQL copies their rows.

The copies have no jobs and no history, since the event log's hash chain cannot be copied.
"""

import random
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, Table, Text, cast, exists, func, insert, literal, select

from sourcedesk.core.readers import Record
from sourcedesk.core.trace import Trace
from sourcedesk.db.access.actors import SYSTEM, Actor
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.seals import SEALED
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.queue import jobs
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.sampling import draw_sample
from sourcedesk.db.tables.announcements import FeedPositionRow
from sourcedesk.db.tables.base import Base, insert_rows, now
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.safety import SealRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.ingest import ingest
from sourcedesk.db.traces.lookup import get_trace, trace_ids
from sourcedesk.db.traces.outcomes import apply_report
from tests.factories import make_report

CLAIMS_A_TRACE = 10
ORIGINALS = 200

_HELD_SHARE = 0.4
_DECIDED_SHARE = 0.25
_TOOLS = [f"{verb}_{noun}" for verb in ("get", "search") for noun in ("order", "policy", "account", "chart", "filing")]
_WORDS = ["invoice", "refund", "shipment", "balance", "dose", "warranty", "renewal", "deposit", "referral", "quote"]
_COPIED = (
    *("traces", "trace_inputs", "trace_texts", "trace_words", "trace_tools", "trace_metadata", "answer_versions"),
    *("runs", "claims", "verdicts", "candidates", "reviews", "claim_labels", "queue_entries"),
)
_UNDECLARED_KEYS = {"traces.run_id": "runs", "traces.released_version_id": "answer_versions"}


def synthetic_trace(name: str, dice: random.Random) -> Trace:
    """Ten sentences, over four sources that bear them out."""
    facts = [
        f"The {dice.choice(_WORDS)} on record {dice.randrange(10**6)} comes to ${dice.randrange(10, 9000)} this month."
        for _ in range(CLAIMS_A_TRACE)
    ]
    calls = [{"tool": tool, "output": " ".join(facts[at::4])} for at, tool in enumerate(dice.sample(_TOOLS, 4))]
    question, metadata = f"Where does my {dice.choice(_WORDS)} stand?", {"agent": f"agent-{dice.randrange(5)}"}
    fields = {"question": question, "answer": " ".join(facts), "tool_calls": calls, "metadata": metadata}
    return Trace.parse({"id": name, **fields})


def as_records(traces: list[Trace]) -> Iterator[Record]:
    return (Record(trace=trace, file="synthetic", location="", format="native", raw=None) for trace in traces)


def fill(database: Database, traces: int) -> None:
    """Into an empty database: 40% of the answers were held, a quarter of those are decided, 5% of all are sampled."""
    _store_originals(database, min(traces, ORIGINALS))
    tables = [Base.metadata.tables[name] for name in _COPIED]
    with database.transaction(may_idle=True) as session:
        spans = {table.name: session.scalar(select(func.max(table.c.id))) or 0 for table in tables if "id" in table.c}
        copies = -(-traces // ORIGINALS)
        for copy in range(1, copies):
            for table in tables:
                key = next(iter(table.primary_key))
                originals = select(*(_shifted(column, spans, copy) for column in table.c))
                session.execute(insert(table).from_select(list(table.c), originals.where(key <= _span(key, spans))))
    announce_due(database, AccessOptions())
    _pass_for_sealed(database)


def _pass_for_sealed(database: Database) -> None:
    """A worker would otherwise spend minutes on sealing the copied releases. `events check` fails on these."""
    is_sealed = exists().where(SealRow.trace_id == TraceRow.id)
    copies = trace_ids(database, None, TraceRow.state == "released", ~is_sealed)
    with database.transaction(may_idle=True) as session:
        last = session.execute(select(func.max(EventRow.id))).scalar_one()
        seals = [{"event_id": at, "trace_id": copy, "text_salt": b""} for at, copy in enumerate(copies, last + 1)]
        event = {"at": now(), "actor": SYSTEM.name, "kind": SEALED, "details": {}, "hash": ""}
        insert_rows(session, EventRow, [event | {"id": seal["event_id"]} for seal in seals])
        insert_rows(session, SealRow, seals)
        session.merge(FeedPositionRow(id=1, event_id=last + len(seals)))


def _store_originals(database: Database, count: int) -> None:
    dice, options = random.Random(0), ReviewOptions()
    traces = [synthetic_trace(f"t{number}", dice) for number in range(count)]
    ingest(database, SYSTEM, "Synthetic", as_records(traces))
    with database.transaction() as session:
        for trace in traces:
            verdicts = ["supported"] * CLAIMS_A_TRACE
            if dice.random() < _HELD_SHARE:
                verdicts[dice.randrange(CLAIMS_A_TRACE)] = dice.choice(["wrong_source", "contradicted", "unsupported"])
            row = get_trace(session, trace.name)
            if job := jobs.latest_job(session, jobs.VERIFY, row.id):
                job.status = "done"
            apply_report(session, row, make_report(trace, verdicts, risk=dice.uniform(0.5, 1)))
            draw_sample(session, row, options)
    for trace in traces[: int(count * _DECIDED_SHARE)]:
        reviewer = Actor(dice.choice(["rosa", "carl"]), "reviewer")
        answer = open_answer(database, reviewer, options, trace.name)
        if answer.waits and not answer.seen.blind:
            decide(database, reviewer, options, answer.seen, dice.choice(["allow", "block"]), reason="supported")


def _span(column: Column[Any], spans: dict[str, int]) -> int:
    """How many ids the originals use in the table that this column numbers or points to; else 0."""
    target: Table | None = next((key.column.table for key in column.foreign_keys), None)
    name = target.name if target is not None else column.table.name if column.name == "id" else None
    return spans.get(_UNDECLARED_KEYS.get(str(column), name or ""), 0)


def _shifted(column: Column[Any], spans: dict[str, int], copy: int) -> ColumnElement[Any]:
    if str(column) == "traces.name":
        return cast(column, Text) + literal(f"-{copy}")
    span = _span(column, spans)
    return column + span * copy if span else column
