"""Reviews made through the desk's own functions, for tests of what is done with them afterwards."""

import io
import json

from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.models.names import model_names
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.verify.decision import decide as decide_report
from sourcedesk.db.export import export
from sourcedesk.db.export.selection import ExportFilter
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.entries import entry_of
from sourcedesk.db.reviews.labels import GivenLabel
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.sampling import draw_sample
from sourcedesk.db.traces.lookup import get_trace
from tests.core.calibration.synthetic import HELD, PASSED, features_for
from tests.factories import ADMIN, REVIEWER, add_verified, make_report, make_trace
from tests.fakes import LIGHT_MODELS_ENV

OPTIONS = VerifierOptions(
    **{name.removeprefix("SOURCEDESK_").lower(): model for name, model in LIGHT_MODELS_ENV.items()}
)
MODELS = model_names(OPTIONS)

FIRST, SECOND = (0, 31), (32, 77)
"""The spans of the two claims of `make_trace`."""


def review(database, name, decision, labels=None, *, by=REVIEWER, reason="supported", note="", second=False):
    """`labels` is a list of `GivenLabel`, or maps a span to its label, or to its label and sources."""
    options = ReviewOptions(second_review_share=1 if second else 0)
    given = labels or []
    if isinstance(labels, dict):
        given = [GivenLabel(*span, *([said] if isinstance(said, str) else said)) for span, said in labels.items()]
    seen = open_answer(database, by, options, name).seen
    return decide(database, by, options, seen, decision, reason=reason, note=note, labels=given)


def add_scored(database, logits, name=None, models=MODELS):
    """A verified answer whose two claims have features, so that a calibration decides them."""
    trace = make_trace(name)
    report = make_report(trace, ["supported"])
    claims = tuple(
        claim.model_copy(update={"features": features_for(logit), "if_held": HELD, "if_passed": PASSED})
        for claim, logit in zip(report.claims, logits, strict=True)
    )
    verifier = report.verifier.model_copy(update={"models": models})
    report = report.model_copy(update={"claims": claims, "verifier": verifier})
    return add_verified(database, trace, report=decide_report(report, shipped_calibration(), "balanced"))


def sample(database, name, probability):
    """Draw this answer for a blind review, as if with this probability."""
    with database.transaction() as session:
        trace = get_trace(session, name)
        draw_sample(session, trace, ReviewOptions(spot_check_share=1, held_sample_share=1))
        entry_of(session, trace.id).sampling_probability = probability


def exported(database, format="jsonl", by=ADMIN, **filters):
    data = b"".join(export(database, by, format, ExportFilter(**filters)))
    return [json.loads(line) for line in io.BytesIO(data)] if format in ("jsonl", "released") else data


def labelled_trace(number, bad):
    """A true sentence, then one that is true or that no source mentions."""
    first = f"Order {number} was shipped from the northern warehouse."
    second = "Penguins migrate across deserts." if bad else "Customers receive tracking details."
    output = f"{first} Customers receive tracking details."
    labels = [
        {"start": 0, "end": len(first), "label": "supported"},
        {"start": len(first) + 1, "end": len(first) + 1 + len(second), "label": "unsupported" if bad else "supported"},
    ]
    calls = [{"tool": "get_order", "output": output}]
    return {"id": f"t{number}", "answer": f"{first} {second}", "tool_calls": calls, "labels": labels}
