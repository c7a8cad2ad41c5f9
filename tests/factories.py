"""Traces, reports and stored answers for tests that need no model."""

import itertools
import re

from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.report import Candidate, ClaimReport, Report, SourceReport, SourceSpan, VerifierInfo
from sourcedesk.core.trace import Trace
from sourcedesk.core.version import VERSION
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.access.sessions import identify
from sourcedesk.db.queue import jobs
from sourcedesk.db.traces.ingest import submit
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.outcomes import apply_report

ADMIN = Actor("ada", "admin")
REVIEWER = Actor("rosa", "reviewer")
VIEWER = Actor("vic", "viewer")

_numbers = itertools.count(1)


def make_trace(id=None, **fields):
    """Unless told otherwise, two sentences that their two sources bear out."""
    defaults = {
        "id": id or f"t-{next(_numbers)}",
        "question": "Can I still get a refund?",
        "answer": "The account is on the Pro plan. The Pro plan includes a 30-day refund window.",
        "tool_calls": [
            {
                "id": "call_1",
                "server": "crm",
                "tool": "get_account_record",
                "output": "The account is on the Pro plan.",
            },
            {"id": "call_2", "tool": "get_policy", "output": "The Pro plan includes a 30-day refund window."},
        ],
    }
    return Trace.parse(defaults | fields)


def make_report(trace, verdicts=("supported", "wrong_source"), *, risk=0.9, **fields):
    """One claim a sentence, routed to the sources in turn. The last verdict repeats; `risk` is a held claim's."""
    sources = tuple(
        SourceReport(id=name, tool=call.tool, server=call.server, arguments=call.arguments, text=str(call.output))
        for name, call in zip(trace.call_names(), trace.tool_calls, strict=True)
    )
    claims = []
    for position, sentence in enumerate(re.finditer(r"\S.*?(?:[.!?](?=\s|$)|$)", trace.answer, re.DOTALL)):
        verdict = verdicts[min(position, len(verdicts) - 1)]
        held = verdict not in ("supported", "not_a_claim")
        routed = {}
        if sources:
            source = sources[position % len(sources)]
            scores = {"route_score": 0.8, "entailment": 0.9, "neutral": 0.07, "contradiction": 0.03}
            routed = {
                "source_id": source.id,
                "stated_source_ids": (sources[0].id,) if verdict == "wrong_source" else (),
                "evidence": (SourceSpan(source_id=source.id, start=0, end=len(source.text)),),
                "candidates": (Candidate(source_id=source.id, **scores),),
            }
        span = {"start": sentence.start(), "end": sentence.end(), "text": sentence[0]}
        reason = f"The claim is {verdict.replace('_', ' ')}."
        claims.append(
            ClaimReport(**span, **routed, verdict=verdict, held=held, risk=risk if held else 0.02, reason=reason)
        )
    calibration = shipped_calibration()
    verifier = VerifierInfo(
        version=VERSION, models=calibration.models, calibration=calibration.id, policy="balanced", threshold=0.5
    )
    decision = "block" if any(claim.held for claim in claims) else "allow"
    report = Report(
        trace_id=trace.name, answer=trace.answer, decision=decision, sources=sources, claims=claims, verifier=verifier
    )
    return report.model_copy(update=fields)


def add_trace(database, trace=None):
    return reload(database, submit(database, ADMIN, trace or make_trace(), lane="bulk").trace_id)


def add_verified(database, trace=None, verdicts=("supported", "wrong_source"), *, report=None, risk=0.9):
    """Stored with its report as a worker would, but without the worker's hooks."""
    trace = trace or make_trace()
    trace_id = add_trace(database, trace).id
    with database.transaction() as session:
        jobs.latest_job(session, jobs.VERIFY, trace_id).status = "done"
        row = get_trace(session, trace_id)
        apply_report(session, row, report or make_report(trace, verdicts, risk=risk))
    return row


def reload(database, key):
    with database.read() as session:
        return get_trace(session, key)


def actor_of(database, options, secret):
    """Whoever holds this cookie, in their first project."""
    identity = identify(database, options, secret)
    return identity and identity.enter(None).actor
