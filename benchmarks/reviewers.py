"""Labels stand in for reviewers, and give only what a desk would collect from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from sourcedesk import Report, Trace
from sourcedesk.core.calibration.figures import outcomes
from sourcedesk.core.calibration.labelled import Labelled, Sampling, Scores
from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge.facts import checked_wording, customers_values, sentence_key
from sourcedesk.core.trace import MUST_HOLD, Label
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.reviews.sampling import is_drawn


def reviewed(trace: Trace, report: Report, options: ReviewOptions) -> Labelled | None:
    """The held claims are labelled, and in a blind sample all of them. None for an answer that nobody sees."""
    kind: Literal["spot_check", "held_sample"] = "spot_check" if report.decision == "allow" else "held_sample"
    share = options.spot_check_share if kind == "spot_check" else options.held_sample_share
    is_blind = report.decision != "unavailable" and is_drawn(trace.fingerprint, kind, share)
    labels = tuple(dict.fromkeys(_given(trace, report, is_blind)))
    if not labels:
        return None
    seen = trace.model_copy(update={"labels": labels, "answer_label": trace.answer_label if is_blind else None})
    sampling = Sampling(kind=kind, probability=share) if is_blind else Sampling(kind="queue")
    return Labelled(seen, trace.fingerprint, sampling, Scores.of(trace, report))


def _given(trace: Trace, report: Report, is_blind: bool) -> Iterator[Label]:
    """One key a claim: fine or wrong, with no source and no kind of fault named."""
    for span in outcomes(trace, report):
        seen = [claim for claim in span.claims if claim.held or is_blind]
        if span.must_hold and (seen or is_blind):
            verdict = next((claim.verdict for claim in seen if claim.verdict in MUST_HOLD), "unsupported")
            # The recorded label does not say which clause of its sentence is wrong.
            yield Label.model_validate({"start": span.label.start, "end": span.label.end, "label": verdict})
            continue
        for claim in seen:
            is_chat = claim.verdict == "not_a_claim"
            yield Label(start=claim.start, end=claim.end, label="not_a_claim" if is_chat else "supported")


def facts_from(traces: Sequence[Trace], reports: Sequence[Report], least_tasks: int) -> list[str]:
    """Sentences that were held and found right in several tasks, never found wrong, and hold no customer's data."""
    tasks: dict[str, set[str]] = defaultdict(set)
    wordings: dict[str, str] = {}
    refused: set[str] = set()
    for trace, report in zip(traces, reports, strict=True):
        for span in outcomes(trace, report):
            for text in (claim.text for claim in span.claims if claim.held):
                key = sentence_key(text)
                wordings.setdefault(key, text)
                tasks[key].add(trace.metadata["group"])
                if span.must_hold or not _may_be_a_fact(text) or customers_values(text, trace):
                    refused.add(key)
    return [text for key, text in wordings.items() if len(tasks[key]) >= least_tasks and key not in refused]


def _may_be_a_fact(text: str) -> bool:
    try:
        checked_wording(text)
    except InputError:
        return False
    return True
