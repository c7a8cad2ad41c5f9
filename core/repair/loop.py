"""The repair loop: mend each faulty claim as little as possible, remove what cannot be mended, and verify again."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from sourcedesk.core.errors import ModelError
from sourcedesk.core.knowledge import Knowledge, is_knowledge, source_of
from sourcedesk.core.models.language import load_language_model
from sourcedesk.core.models.protocols import LanguageModel
from sourcedesk.core.repair.clauses import trimmings
from sourcedesk.core.repair.credits import other_credits, recreditings
from sourcedesk.core.repair.draft import Draft, Sentence
from sourcedesk.core.repair.edits import Change, Edit, add_edits, changes_of, edited_trace
from sourcedesk.core.repair.near_misses import with_near_misses_held
from sourcedesk.core.repair.options import RepairOptions
from sourcedesk.core.repair.removal import removals
from sourcedesk.core.repair.result import Repair, RepairWarning, held_claims, outcome_of
from sourcedesk.core.repair.rewordings import rewordings
from sourcedesk.core.repair.rewriting import model_rewrites
from sourcedesk.core.repair.stale import with_stale_claims_held
from sourcedesk.core.repair.totals import carried_totals
from sourcedesk.core.repair.trial import Trial
from sourcedesk.core.repair.values import corrected_sums, corrections, guesses, likely_values, typos
from sourcedesk.core.repair.warnings import warnings_of
from sourcedesk.core.report import ClaimReport, Report
from sourcedesk.core.sources import Source, read_sources
from sourcedesk.core.trace import Label, Trace
from sourcedesk.core.verify.verifier import Verifier

logger = logging.getLogger(__name__)

_MOST_PASSES = 24
"""A pass takes one claim of each sentence, since edits within a sentence would disturb each other's trials."""
_CLOSING_REMOVALS = 3


@dataclass(frozen=True)
class _Strategy:
    propose: Callable[[Draft, Sentence, ClaimReport], list[Edit]]
    takes_any_claim: bool = False
    """It is also offered the claims that have no fault."""
    rests_on_the_verifier: bool = False
    """Only the verifier's change of mind shows that it helped, so it cannot mend what only a person held."""
    least_gain: int = 0
    """A proposal has to divide the risk by this."""
    guesses: bool = False
    """One of its proposals is kept only if no other passes."""
    is_likely: bool = False
    """Its proposal is more likely right than not before it is tried."""


@dataclass(frozen=True)
class _Attempt:
    claim: ClaimReport
    proposals: list[Edit]
    strategy: _Strategy


class _UncheckedError(Exception):
    """The verifier could not check a text."""


def repair_answer(
    trace: Trace,
    verifier: Verifier,
    options: RepairOptions | None = None,
    *,
    labels: Sequence[Label] = (),
    drop_unsure: bool = False,
    language_model: LanguageModel | None = None,
    knowledge: Knowledge | None = None,
) -> Repair:
    """A reviewer's `labels` outrank the verifier's verdicts. The language model defaults to the verifier's.

    What is held for doubt alone is left for a person. With `drop_unsure` it is treated like a fault, so that the result
    always passes or is the fallback.
    """
    language_model = language_model or load_language_model(verifier.options)
    return _Loop(trace, verifier, options or RepairOptions(), language_model, knowledge).run(labels, drop_unsure)


class _Loop:
    def __init__(
        self,
        trace: Trace,
        verifier: Verifier,
        options: RepairOptions,
        model: LanguageModel | None,
        knowledge: Knowledge | None,
    ) -> None:
        self._trace, self._verifier, self._options, self._model = trace, verifier, options, model
        self._knowledge = knowledge
        self._tried: set[tuple[object, ...]] = set()
        self._asked: set[str] = set()
        self._troubles: list[RepairWarning] = []
        self._strategies = (
            _Strategy(recreditings),
            _Strategy(carried_totals, takes_any_claim=True),
            _Strategy(corrections),
            _Strategy(likely_values, rests_on_the_verifier=True, least_gain=2, is_likely=True),
            _Strategy(rewordings, rests_on_the_verifier=True, least_gain=3),
            _Strategy(typos, rests_on_the_verifier=True, least_gain=2, guesses=True),
            _Strategy(guesses, rests_on_the_verifier=True, least_gain=5, guesses=True),
            _Strategy(corrected_sums),
            _Strategy(other_credits, rests_on_the_verifier=True),
            _Strategy(self._rewrites, rests_on_the_verifier=True),
            _Strategy(trimmings, rests_on_the_verifier=True, least_gain=2),
        )

    def run(self, labels: Sequence[Label], drop_unsure: bool) -> Repair:
        try:
            report = self._verify(())
            sources = {source.id: source for source in read_sources(self._trace, self._verifier.options.tools)}
            draft = self._settle(
                Draft(self._trace, _with_documents(sources, report), report, (), report, labels, drop_unsure)
            )
        except _UncheckedError as error:
            self._troubles.append(RepairWarning(kind="unchecked", message=str(error)))
            return self._fall_back("The answer could not be checked, so none of it can be kept.")
        has_a_claim = any(claim.held or claim.verdict == "supported" for claim in draft.claims)
        is_held = draft.labelled.decision != "allow"
        if (draft.edits and not has_a_claim) or (is_held and drop_unsure):
            return self._fall_back("Nothing that the sources bear out was left.")
        self._troubles += (RepairWarning(kind="still_held", message=held) for held in held_claims(draft.labelled))
        return self._result(draft.edits, draft.report, is_held)

    def _settle(self, draft: Draft) -> Draft:
        for round_number in range(self._options.repair_rounds + _CLOSING_REMOVALS):
            if round_number < self._options.repair_rounds:
                draft = self._mend(draft)
            draft = with_stale_claims_held(draft)
            if not (edits := removals(draft)):
                break
            draft = self._with(draft, edits)
        return with_near_misses_held(with_stale_claims_held(draft))

    def _mend(self, draft: Draft) -> Draft:
        """One mend can uncover the next, so after each the strategies start again from the gentlest."""
        for _ in range(_MOST_PASSES):
            untried = (self._attempts(draft, strategy) for strategy in self._strategies)
            if not (attempts := next(filter(None, untried), None)):
                break
            draft = self._with(draft, self._verified(draft, attempts))
        return draft

    def _attempts(self, draft: Draft, strategy: _Strategy) -> list[_Attempt]:
        attempts: dict[Sentence, _Attempt] = {}
        tried = set()
        for sentence in draft.sentences:
            for claim in sentence.claims if strategy.takes_any_claim else sentence.faulty:
                is_flagged_only = not any(c.held and c.start == claim.start for c in draft.report.claims)
                if sentence in attempts or (is_flagged_only and strategy.rests_on_the_verifier):
                    continue
                proposals = strategy.propose(draft, sentence, claim) if claim.verdict != "unverifiable" else []
                key = (claim.text, *(change.text for change in changes_of(proposals)), strategy)
                if proposals and key not in self._tried:
                    tried.add(key)
                    attempts[sentence] = _Attempt(claim, proposals, strategy)
        self._tried |= tried
        return list(attempts.values())

    def _verified(self, draft: Draft, attempts: Sequence[_Attempt]) -> list[Edit]:
        """The proposal that mends each claim, if any. One verification tries the next for every claim at once."""
        mending: list[list[Edit]] = [[] for _ in attempts]
        helping: list[list[Edit]] = [[] for _ in attempts]
        for at in range(max(len(attempt.proposals) for attempt in attempts)):
            trial = {
                n: attempt.proposals[at]
                for n, attempt in enumerate(attempts)
                if at < len(attempt.proposals) and (attempt.strategy.guesses or not mending[n])
            }
            after, changes = self._with(draft, list(trial.values())), changes_of(trial.values())
            for n, edit in trial.items():
                strategy, tried = attempts[n].strategy, Trial(attempts[n].claim, edit, changes, after)
                is_well_founded = strategy.is_likely or not strategy.rests_on_the_verifier
                mending[n] += [edit] * tried.mends(strategy.least_gain)
                helping[n] += [edit] * (is_well_founded and tried.helps(strategy.is_likely))
        chosen = (passing or partly[:1] for passing, partly in zip(mending, helping, strict=True))
        return [edits[0] for edits in chosen if len(edits) == 1]

    def _with(self, draft: Draft, later: Sequence[Edit]) -> Draft:
        if not later:
            return draft
        edits = add_edits(self._trace.answer, draft.edits, later)
        report = self._verify(edits)
        return replace(draft, edits=edits, report=report, sources=_with_documents(draft.sources, report))

    def _verify(self, edits: Sequence[Edit]) -> Report:
        report = self._verifier.verify(edited_trace(self._trace, edits), knowledge=self._knowledge)
        # Removals may leave nothing. That is no failure to check, and ends in the fallback.
        if report.decision == "unavailable" and (report.answer.strip() or not edits):
            raise _UncheckedError(report.error)
        return report

    def _rewrites(self, draft: Draft, sentence: Sentence, claim: ClaimReport) -> list[Edit]:
        if self._model is None or claim.text in self._asked:
            return []
        self._asked.add(claim.text)
        try:
            return model_rewrites(self._model, draft, sentence, claim)
        except ModelError as error:
            # Its retries are spent, and waiting for them again at every claim would stall the worker.
            logger.warning("The repair goes on without the language model: %s", error)
            self._troubles.append(RepairWarning(kind="no_language_model", message=str(error)))
            self._model = None
            return []

    def _fall_back(self, reason: str) -> Repair:
        whole = Change(start=0, end=len(self._trace.answer), text=self._options.repair_fallback)
        edits = (Edit(strategy="fallback", reason=reason, changes=(whole,)),)
        report = self._verifier.verify(edited_trace(self._trace, edits), knowledge=self._knowledge)
        if report.decision == "block":
            message = "The fallback text is itself held. Set repair_fallback to text that states no fact."
            self._troubles.append(RepairWarning(kind="still_held", message=message))
        return self._result(edits, report, report.decision != "allow")

    def _result(self, edits: tuple[Edit, ...], report: Report, is_held: bool) -> Repair:
        return Repair(
            trace_id=self._trace.name,
            outcome=outcome_of(edits, is_held=is_held),
            answer=report.answer,
            report=report,
            edits=edits,
            warnings=(*self._troubles, *warnings_of(self._trace.question, self._trace.answer, edits)),
        )


def _with_documents(sources: Mapping[str, Source], report: Report) -> dict[str, Source]:
    """Each wording selects its own passages of the standing documents, and the report's offsets are into those."""
    documents = (source_of(s.id, s.title, s.version, s.text) for s in report.sources if is_knowledge(s))
    return {source.id: source for source in (*(s for s in sources.values() if s.role != "knowledge"), *documents)}
