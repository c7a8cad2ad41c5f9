"""One trace on its way through the verifier: everything that happens between the calls to the models."""

from sourcedesk.core.attribution.credited import Attributor
from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.claims.split import SentenceSplitter, split_claims
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import ClaimReport, Finding
from sourcedesk.core.sources import read_sources
from sourcedesk.core.sources.index import EvidenceIndex
from sourcedesk.core.text.language import is_foreign
from sourcedesk.core.trace import Trace
from sourcedesk.core.verify.claim_check import ClaimCheck
from sourcedesk.core.verify.reply import require_whole_reply
from sourcedesk.core.verify.retrieval.record_scope import Focus
from sourcedesk.core.verify.verdicts import by_rule, report_claim

_NEIGHBOURS = 8
_CLOSING = len("\n}")


class TraceCheck:
    def __init__(self, trace: Trace, options: VerifierOptions, splitter: SentenceSplitter | None = None) -> None:
        options.check_trace(trace)
        require_whole_reply(trace)
        self.sources = read_sources(trace, options.tools)
        if len(self.sources) > options.max_sources:
            raise options.exceeded("max_sources", f"the trace has {len(self.sources):,} sources")
        self._claims = split_claims(trace.answer, splitter)
        if len(self._claims) > options.max_claims:
            raise options.exceeded("max_claims", f"the answer has {len(self._claims):,} claims")
        index = EvidenceIndex(self.sources)
        attributor, focus = Attributor(trace, index), Focus(index, trace.answer, trace.question)
        self._settled = {claim: finding for claim in self._claims if (finding := _settle(claim, attributor))}
        self.inquiries = [
            ClaimCheck(trace.answer, claim, attributor.attribution(claim), index, focus)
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
    if any(start <= claim.start and claim.end <= end + _CLOSING for start, end in attributor.markers.references):
        return Finding(verdict="not_a_claim", reason="This is a reference to a source.")
    if is_foreign(claim.text):
        return Finding(verdict="unverifiable", reason="This is not in English, which is all that the models can judge.")
    return Finding(verdict="not_a_claim", reason=claim.not_a_claim) if claim.not_a_claim else None
