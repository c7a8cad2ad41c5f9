"""The route that hands out receipts."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field
from starlette.responses import HTMLResponse, Response

from sourcedesk.api.context import Reader, TheDatabase, TheSettings, respond
from sourcedesk.api.reading import Parameters
from sourcedesk.core.receipts.page import receipt_page
from sourcedesk.core.receipts.receipt import Receipt
from sourcedesk.db.receipts.issuing import issue_receipt

router = APIRouter(tags=["traces"])


class _Asking(Parameters):
    format: Literal["json", "html"] = Field(default="json", description="`html` is one page, to keep or print.")


@router.get(
    "/receipts/{trace_id:any_text}",
    response_model=Receipt,
    responses={200: {"content": {"text/html": {}}}, 409: {"description": "Its text or evidence was tampered with."}},
)
def get_receipt(
    actor: Reader, database: TheDatabase, settings: TheSettings, trace_id: str, given: Annotated[_Asking, Query()]
) -> Response:
    """One answer's whole record: the released text and its hash, its evidence, who decided, its place in the log."""
    receipt = issue_receipt(database, actor, settings, trace_id)
    return HTMLResponse(receipt_page(receipt)) if given.format == "html" else respond(receipt)
