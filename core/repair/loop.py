"""The repair loop: mend each held claim as little as possible, remove what cannot be mended, and verify again."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from sourcedesk.core.errors import ModelError
from sourcedesk.core.knowledge import Knowledge, is_knowledge, source_of
from sourcedesk.core.models.language import load_language_model
from sourcedesk.core.models.protocols import LanguageModel
from sourcedesk.core.repair.clauses import trimmings
from sourcedesk.core.repair.credits import recreditings
from sourcedesk.core.repair.draft import Draft, Sentence, overlap
from sourcedesk.core.repair.edits import Change, Edit, add_edits, changes_of, edited_trace, moved_span
from sourcedesk.core.repair.options import RepairOptions
from sourcedesk.core.repair.removal import removals
from sourcedesk.core.repair.result import Repair, RepairWarning, outcome_of
from sourcedesk.core.repair.rewriting import extractions, model_rewrites
from sourcedesk.core.repair.values import corrections, substitutions
from sourcedesk.core.repair.warnings import warnings_of
from sourcedesk.core.report import ClaimReport, Report
from sourcedesk.core.sources import Source, read_sources
from sourcedesk.core.trace import Label, Trace
from sourcedesk.core.verify.verifier import Verifier

logger = logging.getLogger(__name__)

_PASSES = 3
"""A pass takes one claim of each sentence, since edits within a sentence would disturb each other's trials."""
_CLOSING_REMOVALS = 3
_CLEAR_GAIN = 3


@dataclass(frozen=True)
class _Strategy:
    propose: Callable[[Draft, Sentence, ClaimReport], list[Edit]]
    only_if_unique: bool = False
    """Every proposal is tried, and none is taken if several verify."""
    rests_on_the_verifier: bool = False
    """Only the verifier's change of mind shows that it helped, so it cannot mend what only a person held."""


@dataclass(frozen=True)
class _Attempt:
    claim: ClaimReport
    proposals: list[Edit]
    verified: list[Edit]


class _UncheckedError(Exception):
    """The verifier could not check a text."""


def repair_answer(
    trace: Trace,
    verifier: Verifier,
    options: RepairOptions | None = None,
    *,
    labels: Sequence[Label] = (),
    language_model: LanguageModel | None = None,
    knowledge: Knowledge | None = None,
) -> Repair:
    """A reviewer's `labels` outrank the verifier's verdicts. The language model defaults to the verifier's."""
    language_model = language_model or load_language_model(verifier.options)
    return _Loop(trace, verifier, options or RepairOptions(), language_model, knowledge).run(labels)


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
        self._tried: set[tuple[_Strategy, str, str]] = set()
        self._troubles: list[RepairWarning] = []
        credit = _Strategy(recreditings)
        self._strategies = (
            credit,
            _Strategy(corrections),
            _Strategy(substitutions, only_if_unique=True, rests_on_the_verifier=True),
            # Only once its value is right does a claim show that its credit is wrong too.
            credit,
            _Strategy(self._rewrites, rests_on_the_verifier=True),
            _Strategy(extractions),
            _Strategy(trimmings, rests_on_the_verifier=True),
        )

    def run(self, labels: Sequence[Label]) -> Repair:
        try:
            report = self._verify(())
            sources = {source.id: source for source in read_sources(self._trace, self._verifier.options.tools)}
            draft = self._settle(Draft(self._trace, _with_documents(sources, report), (), report, labels))
        except _UncheckedError as error:
            self._troubles.append(RepairWarning(kind="unchecked", message=str(error)))
            return self._fall_back("The answer could not be checked, so none of it can be kept.")
        is_allowed = not any(claim.held for claim in draft.claims)
        is_useful = not draft.edits or any(claim.verdict == "supported" for claim in draft.claims)
        if is_allowed and is_useful:
            return self._result(draft.edits, draft.report)
        return self._fall_back("Nothing that the sources bear out was left.")

    def _settle(self, draft: Draft) -> Draft:
        for round_number in range(self._options.repair_rounds + _CLOSING_REMOVALS):
            for strategy in self._strategies if round_number < self._options.repair_rounds else ():
                draft = self._mend(draft, strategy)
            if not draft.holds:
                break
            draft = self._with(draft, removals(draft))
        return draft

    def _mend(self, draft: Draft, strategy: _Strategy) -> Draft:
        for _ in range(_PASSES):
            attempts = self._attempts(draft, strategy)
            if not attempts:
                break
            self._try(draft, attempts, stop_at=2 if strategy.only_if_unique else 1)
            draft = self._with(draft, [attempt.verified[0] for attempt in attempts if len(attempt.verified) == 1])
        return draft

    def _attempts(self, draft: Draft, strategy: _Strategy) -> list[_Attempt]:
        attempts: dict[Sentence, _Attempt] = {}
        tried = set()
        for sentence, claim in draft.holds:
            key = (strategy, claim.text, claim.verdict)
            is_flagged_only = not any(c.held and c.start == claim.start for c in draft.report.claims)
            if sentence in attempts or key in self._tried or (is_flagged_only and strategy.rests_on_the_verifier):
                continue
            tried.add(key)
            if claim.verdict != "unverifiable" and (proposals := strategy.propose(draft, sentence, claim)):
                attempts[sentence] = _Attempt(claim, proposals, [])
        self._tried |= tried
        return list(attempts.values())

    def _try(self, draft: Draft, attempts: Sequence[_Attempt], stop_at: int) -> None:
        """One verification tries the next proposal for every claim at once."""
        for at in count():
            trial = [(a, a.proposals[at]) for a in attempts if at < len(a.proposals) and len(a.verified) < stop_at]
            if not trial:
                return
            edits = [edit for _, edit in trial]
            after = self._with(draft, edits)
            for attempt, edit in trial:
                if _is_mended(attempt.claim, edit, changes_of(edits), after):
                    attempt.verified.append(edit)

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
        try:
            return model_rewrites(self._model, draft, sentence, claim) if self._model else []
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
        return self._result(edits, report)

    def _result(self, edits: tuple[Edit, ...], report: Report) -> Repair:
        return Repair(
            trace_id=self._trace.name,
            outcome=outcome_of(edits),
            answer=report.answer,
            report=report,
            edits=edits,
            warnings=(*self._troubles, *warnings_of(self._trace.question, self._trace.answer, edits)),
        )


def _with_documents(sources: Mapping[str, Source], report: Report) -> dict[str, Source]:
    """Each wording selects its own passages of the standing documents, and the report's offsets are into those."""
    documents = (source_of(s.id, s.title, s.version, s.text) for s in report.sources if is_knowledge(s))
    return {source.id: source for source in (*(s for s in sources.values() if s.role != "knowledge"), *documents)}


def _is_mended(claim: ClaimReport, edit: Edit, changes: Sequence[Change], after: Draft) -> bool:
    written = [(change.start, change.end) for change in edit.changes if change.text]
    spans = [moved_span(*span, changes) for span in ((claim.start, claim.end), *written)]
    claims = [new for new in after.claims if any(overlap(span, (new.start, new.end)) for span in spans)]
    verdicts = {new.verdict for new in claims}
    # Where no fault was pinned down, any change might nudge a borderline claim past the threshold.
    is_a_guess = edit.strategy in ("credit", "value") and claim.verdict != "wrong_source" and not claim.mismatches
    if is_a_guess and any(new.risk * _CLEAR_GAIN > claim.risk for new in claims):
        return False
    # Text that the verifier takes for chat was not checked, so passing as that is not enough.
    good = {"supported", "wrong_source"} if edit.strategy == "value" and claim.mismatches else {"supported"}
    return bool(verdicts & good) and verdicts <= good | {"not_a_claim"}
