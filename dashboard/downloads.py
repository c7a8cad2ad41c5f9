"""The Export page's download. It is a route, because Streamlit's own download button holds the file in memory."""

from collections.abc import AsyncIterator, Generator

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.trace import describe_validation_error
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.access.sessions import SESSION_COOKIE, identify
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import StorageUnavailableError
from sourcedesk.db.export import export
from sourcedesk.db.export.selection import ExportFilter, ExportFormat, record_download
from sourcedesk.settings import Settings

EXPORT_PATH = "downloads/export"

FILES: dict[ExportFormat, tuple[str, str]] = {
    "jsonl": ("labelled-traces.jsonl", "application/jsonl"),
    "csv": ("claims.csv", "text/csv"),
    "parquet": ("claims.parquet", "application/vnd.apache.parquet"),
    "released": ("released-answers.jsonl", "application/jsonl"),
}
_CHUNK_BYTES = 1 << 16


class ExportRequest(BaseModel):
    """The other parameters of the address are the filters."""

    format: ExportFormat = "jsonl"


def export_route(database: Database, settings: Settings) -> Route:
    def download(request: Request) -> Response:
        try:
            actor = identify(database, settings, request.cookies.get(SESSION_COOKIE))
            if actor is None:
                return PlainTextResponse("Sign in first.", 401)
            asked = ExportRequest.model_validate(dict(request.query_params))
            query = {name: request.query_params.getlist(name) for name in request.query_params}
            wanted = ExportFilter.parse(query | {"undo_window_seconds": settings.undo_window_seconds})
            pieces = export(database, actor, asked.format, wanted)
            record_download(database, actor, asked.format)
        except ValidationError as error:
            return PlainTextResponse(f"A filter cannot be used: {describe_validation_error(error)}", 400)
        except SourcedeskError as error:
            status = {NotAllowedError: 403, StorageUnavailableError: 503}.get(type(error), 400)
            return PlainTextResponse(str(error), status)
        name, media_type = FILES[asked.format]
        headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
        return StreamingResponse(_chunks(pieces), media_type=media_type, headers=headers)

    return Route(f"/{EXPORT_PATH}", download)


async def _chunks(pieces: Generator[bytes, None, None]) -> AsyncIterator[bytes]:
    def next_chunk() -> bytes:
        chunk = bytearray()
        while len(chunk) < _CHUNK_BYTES and (piece := next(pieces, None)) is not None:
            chunk += piece
        return bytes(chunk)

    try:
        while chunk := await run_in_threadpool(next_chunk):
            yield chunk
    finally:
        # A download that is given up must not keep its snapshot open.
        pieces.close()
