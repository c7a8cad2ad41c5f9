"""A sidecar's row. The fields that NVFlow's own sidecars have go by its names."""

import hashlib
from collections.abc import Sequence
from typing import Any

from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers import Record, Refusal
from sourcedesk.core.readers.io.lines import Line
from sourcedesk.core.readers.values import Node, decoded
from sourcedesk.core.report import ClaimReport, Decision, Report, SourceReport
from sourcedesk.core.verify.verifier import Verifier
from sourcedesk.core.version import VERSION

Row = dict[str, Any]

ROW_START = b'{"line_number": '
_COPIED = ("_ng_task_index", "_ng_rollout_index", "reward")


def identity(line: Line, verifier: Verifier, knowledge: Knowledge | None) -> Row:
    """The fields that must all be the same for a row of an earlier run to stand."""
    fingerprint = None if line.data is None else _digest(line.data)
    settings = verifier.options.model_dump_json(include={*Limits.model_fields, "tools"})
    versions = {document.name: document.version for document in knowledge.documents} if knowledge else {}
    return {
        "line_number": line.index,
        "raw_line_fingerprint": fingerprint,
        "verifier": {
            "version": VERSION,
            "models": verifier.models,
            "calibration": verifier.calibration.id,
            "policy": verifier.policy,
            "settings": _digest(settings.encode()),
            **({"knowledge": versions} if versions else {}),
        },
    }


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def row_for(line: Line, verifier: Verifier, knowledge: Knowledge | None = None) -> Row:
    """A line with several answers is allowed only if all are. It shows the last, and the claims of them all."""
    results = line.read(verifier.options)
    records = [result for result in results if isinstance(result, Record)]
    errors = [result.cause for result in results if isinstance(result, Refusal)]
    reports = verifier.verify_many((record.trace for record in records), knowledge=knowledge)
    trace = records[-1].trace if records else None
    # From the line itself, since a rollout with no answer has a reward too.
    given = (trace.metadata if trace else {}) | Node(decoded((line.data or b"").decode(errors="replace"))).data
    status, reason = _verdict(errors, reports)
    return identity(line, verifier, knowledge) | {
        "response_id": given.get("response_id"),
        **{key: given.get(key) for key in _COPIED},
        "risk": 1.0 if errors else max((report.risk for report in reports), default=1.0),
        "question": trace and trace.question,
        "answer": trace and trace.answer,
        "evidence": [_evidence(source) for report in reports[-1:] for source in report.sources],
        "extraction_errors": errors,
        "warnings": list(dict.fromkeys(warning for record in records for warning in record.warnings)),
        "verdict": {
            "status": status,
            "reason": reason,
            "verdicts": [_claim(claim, report) for report in reports for claim in report.claims],
        },
    }


def _verdict(errors: Sequence[str], reports: Sequence[Report]) -> tuple[Decision, str]:
    for report in reports:
        if report.decision == "block":
            return "block", next(claim.reason for claim in report.claims if claim.held)
    if causes := [*errors, *(report.error for report in reports if report.error)]:
        return "unavailable", causes[0]
    if {report.decision for report in reports} == {"allow"}:
        return "allow", "No claim is held."
    return "unavailable", "The line holds no answer to check."


def _evidence(source: SourceReport) -> Row:
    return {"source_id": source.id} | source.model_dump(include={"tool", "title", "url", "text", "is_error", "gap"})


def _claim(claim: ClaimReport, report: Report) -> Row:
    cited = {span.source_id for span in claim.evidence}
    texts = {source.id: source.text for source in report.sources if source.id in cited}
    return {
        "trace_id": report.trace_id,
        "claim_text": claim.text,
        "final_label": claim.verdict,
        "routed_source_id": claim.source_id,
        "evidence_excerpt": "\n".join(texts[span.source_id][span.start : span.end] for span in claim.evidence),
    } | claim.model_dump(include={"start", "end", "held", "risk", "reason", "stated_source_ids"})
