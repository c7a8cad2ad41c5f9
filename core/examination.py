"""One trace on its way through the verifier: everything that happens between the calls to the models."""

from sourcedesk.core.attribution.credited import Attributor
from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.claims.split import SentenceSplitter, split_claims
from sourcedesk.core.errors import InputError
from sourcedesk.core.language import is_foreign
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import ClaimReport, Finding
from sourcedesk.core.sources import read_sources
from sourcedesk.core.support.findings import by_rule, report_claim
from sourcedesk.core.support.index import EvidenceIndex
from sourcedesk.core.support.inquiry import Inquiry
from sourcedesk.core.trace import Trace

_NEIGHBOURS = 8


class Examination:
    def __init__(self, trace: Trace, options: VerifierOptions, splitter: SentenceSplitter | None = None) -> None:
        _require_within(len(trace.answer), options.max_answer_chars, "characters", "max_answer_chars")
        self.sources = read_sources(trace, options.tools)
        _require_within(len(self.sources), options.max_sources, "sources", "max_sources")
        self._claims = split_claims(trace.answer, splitter)
        _require_within(len(self._claims), options.max_claims, "claims", "max_claims")
        index = EvidenceIndex(self.sources)
        attributor = Attributor(trace, index)
        self._settled = {claim: finding for claim in self._claims if (finding := _settle(claim, attributor))}
        self.inquiries = [
            Inquiry(trace.answer, claim, attributor.attribution(claim), index)
            for claim in self._claims
            if claim not in self._settled
        ]
        for at, inquiry in enumerate(self.inquiries):
            around = [at + sign * distance for distance in range(1, _NEIGHBOURS + 1) for sign in (-1, 1)]
            inquiry.neighbours = [self.inquiries[other] for other in around if 0 <= other < len(self.inquiries)]

    def claim_reports(self) -> tuple[ClaimReport, ...]:
        reports = {inquiry.claim: report_claim(inquiry) for inquiry in self.inquiries}
        return tuple(reports.get(claim) or by_rule(claim, self._settled[claim]) for claim in self._claims)


def _settle(claim: Claim, attributor: Attributor) -> Finding | None:
    if any(start <= claim.start < end for start, end in attributor.markers.references):
        return Finding(verdict="not_a_claim", reason="This is a reference to a source.")
    if is_foreign(claim.text):
        return Finding(verdict="unverifiable", reason="This is not in English, which is all that the models can judge.")
    return Finding(verdict="not_a_claim", reason=claim.not_a_claim) if claim.not_a_claim else None


def _require_within(count: int, limit: int, things: str, setting: str) -> None:
    if count > limit:
        raise InputError(f"The trace has {count:,} {things}, over the limit of {limit:,} ({setting}).")
