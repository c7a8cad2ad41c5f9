"""The Queue, Review and Export pages as routes. The rules are in `db`, so they are those of the pages."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import ConfigDict, Field
from starlette.responses import Response, StreamingResponse

from sourcedesk.api.context import PROJECT_HELP, Reviewer, SmallBodyRoute, TheDatabase, TheSettings, respond
from sourcedesk.api.desk_views import answer_view, given_labels, queue_view, version_of
from sourcedesk.core.desk import AnswerStep, Deciding, DeskAnswer, Labelling, QueueListing
from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.engine.database import Database
from sourcedesk.db.export.selection import ExportFormat
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.filters import Listing, QueueFilter
from sourcedesk.db.reviews.listing import list_queue
from sourcedesk.db.reviews.opening import OpenAnswer, read_answer
from sourcedesk.db.reviews.reversal import reopen
from sourcedesk.db.traces.states import StaleError
from sourcedesk.downloads import export_response, parameters_of

router = APIRouter(tags=["desk"], route_class=SmallBodyRoute)

ANSWER = "/answers/{trace_id:any_text}"


class _Filters(QueueFilter):
    """A misspelt filter would otherwise find every answer."""

    model_config = ConfigDict(extra="forbid")

    project: str | None = Field(default=None, description=PROJECT_HELP)


class _Listing(_Filters):
    page: int = Field(default=1, ge=1)


class _Exporting(_Filters):
    state: Listing = "all"
    format: ExportFormat = "jsonl"
    unlabelled: bool = Field(default=False, description="Also the traces that nobody has labelled or decided on.")


@router.get("/queue", response_model=QueueListing)
def list_answers(
    request: Request, actor: Reviewer, database: TheDatabase, given: Annotated[_Listing, Query()]
) -> Response:
    """Fifty answers a page, the riskiest first. By default, those that wait for review."""
    return respond(queue_view(list_queue(database, actor, QueueFilter.parse(parameters_of(request)), given.page)))


@router.get(ANSWER, response_model=DeskAnswer)
def get_answer(actor: Reviewer, database: TheDatabase, trace_id: str) -> Response:
    """An answer with its claims, sources and labels. Reading it reserves nothing."""
    return respond(answer_view(read_answer(database, actor, trace_id)))


@router.post(f"{ANSWER}/labels", response_model=DeskAnswer)
def label_answer(
    request: Request, actor: Reviewer, database: TheDatabase, settings: TheSettings, trace_id: str, step: Labelling
) -> Response:
    """Give or take away your own labels. This reserves the answer for you, as opening its page does."""
    answer = as_last_read(request, database, actor, trace_id, step)
    work = Work(labels=given_labels(answer, step.labels), removed=given_labels(answer, step.removed))
    save_work(database, actor, settings, answer.seen, work)
    return get_answer(actor, database, trace_id)


@router.post(f"{ANSWER}/decision", response_model=DeskAnswer)
def decide_answer(
    request: Request, actor: Reviewer, database: TheDatabase, settings: TheSettings, trace_id: str, step: Deciding
) -> Response:
    """`allow` releases the answer and `block` rejects it. A blind review needs a label on every claim."""
    answer = as_last_read(request, database, actor, trace_id, step)
    labels = given_labels(answer, step.labels)
    decide(database, actor, settings, answer.seen, step.decision, reason=step.reason, note=step.note, labels=labels)
    return get_answer(actor, database, trace_id)


@router.post(f"{ANSWER}/reopening", response_model=DeskAnswer)
def reopen_answer(
    request: Request, actor: Reviewer, database: TheDatabase, trace_id: str, step: AnswerStep
) -> Response:
    """Hold a decided answer again. A release that has been announced is retracted."""
    reopen(database, actor, as_last_read(request, database, actor, trace_id, step).seen)
    return get_answer(actor, database, trace_id)


@router.get("/export", response_class=StreamingResponse)
def export_answers(
    request: Request,
    actor: Reviewer,
    database: TheDatabase,
    settings: TheSettings,
    given: Annotated[_Exporting, Query()],
) -> Response:
    """Labelled traces (`jsonl`), one row a claim (`csv`, `parquet`), or the released answers (`released`)."""
    return export_response(request, database, actor, settings, given.format)


def as_last_read(request: Request, database: Database, actor: Actor, trace_id: str, step: AnswerStep) -> OpenAnswer:
    """The step then names its `seen`, so a change from here on is refused too."""
    answer = read_answer(database, actor, trace_id)
    if version_of(answer) != step.version:
        raise StaleError("This answer has changed since you read it, so nothing was done. Read it again.")
    if answer.seen.blind and request.state.caller.sees_blind_verdicts:
        raise NotAllowedError(
            "This answer awaits a blind review, and a token that may also read or submit can see its verdict. "
            "Use one with the review scope alone."
        )
    return answer
