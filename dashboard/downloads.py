"""The Export page's download. It is a route, because Streamlit's own download button holds the file in memory."""

from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from sourcedesk.core.errors import SourcedeskError
from sourcedesk.core.trace import describe_validation_error
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.access.sessions import SESSION_COOKIE, identify
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import StorageUnavailableError
from sourcedesk.db.export.selection import ExportFormat
from sourcedesk.downloads import export_response
from sourcedesk.settings import Settings

EXPORT_PATH = "downloads/export"


class ExportRequest(BaseModel):
    """The other parameters of the address are the filters."""

    format: ExportFormat = "jsonl"


def export_route(database: Database, settings: Settings) -> Route:
    def download(request: Request) -> Response:
        try:
            identity = identify(database, settings, request.cookies.get(SESSION_COOKIE))
            if identity is None:
                return PlainTextResponse("Sign in first.", 401)
            caller = identity.enter(request.query_params.get("project"))
            asked = ExportRequest.model_validate(dict(request.query_params))
            return export_response(request, database.within(caller.project), caller.actor, settings, asked.format)
        except ValidationError as error:
            return PlainTextResponse(f"A filter cannot be used: {describe_validation_error(error)}", 400)
        except SourcedeskError as error:
            status = {NotAllowedError: 403, StorageUnavailableError: 503}.get(type(error), 400)
            return PlainTextResponse(str(error), status)

    return Route(f"/{EXPORT_PATH}", download)
