"""An export as a streamed response, for the Export page and the API."""

from collections.abc import AsyncIterator, Generator

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import StreamingResponse

from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.database import Database
from sourcedesk.db.export import export
from sourcedesk.db.export.selection import ExportFilter, ExportFormat, record_download
from sourcedesk.settings import Settings

FILES: dict[ExportFormat, tuple[str, str]] = {
    "jsonl": ("labelled-traces.jsonl", "application/jsonl"),
    "csv": ("claims.csv", "text/csv"),
    "parquet": ("claims.parquet", "application/vnd.apache.parquet"),
    "released": ("released-answers.jsonl", "application/jsonl"),
}
_CHUNK_BYTES = 1 << 16


def parameters_of(request: Request) -> dict[str, list[str]]:
    return {name: request.query_params.getlist(name) for name in request.query_params}


def export_response(
    request: Request, database: Database, actor: Actor, settings: Settings, format: ExportFormat
) -> StreamingResponse:
    """The filters are the request's parameters."""
    wanted = ExportFilter.parse({**parameters_of(request), "undo_window_seconds": settings.undo_window_seconds})
    pieces = export(database, actor, format, wanted)
    record_download(database, actor, format)
    name, media_type = FILES[format]
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
    return StreamingResponse(_chunks(pieces), media_type=media_type, headers=headers)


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
