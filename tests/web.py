"""The server's own routes behind its real guards, in this process, and a receiver of webhooks."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from starlette.applications import Starlette
from starlette.testclient import TestClient

from sourcedesk.api.app import explain
from sourcedesk.core.errors import SourcedeskError
from sourcedesk.db.access.accounts import create_account
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.access.sessions import SESSION_COOKIE, start_session
from sourcedesk.db.access.tokens import create_token
from sourcedesk.server.app import dashboard_routes, guarded_with_api
from sourcedesk.settings import Settings
from tests.processes import PATIENCE

PASSWORD = "correct horse battery"
DIRECT = {"trust_env": False, "timeout": PATIENCE}
"""Options for httpx: no proxy, and more than its own five seconds."""


def web_client(database, *, address="127.0.0.1", listening_on="::1", extra_routes=(), **settings):
    """Opens no socket. Keywords are settings."""
    settings = Settings(**settings)
    routes = [*dashboard_routes(database, settings), *extra_routes]
    app = Starlette(routes=routes, exception_handlers={SourcedeskError: explain})
    app = guarded_with_api(app, database, settings, listening_on, threading.Event())
    return TestClient(app, "http://localhost", client=(address, 1), follow_redirects=False)


def as_person(database, name, role):
    """The headers of a new account that is signed in."""
    create_account(database, SYSTEM, name, role, None)
    return {"Cookie": f"{SESSION_COOKIE}={start_session(database, name, Settings())}"}


def as_token(database, *scopes):
    return {"Authorization": f"Bearer {create_token(database, SYSTEM, '-'.join(scopes), scopes)}"}


class LoopbackServer(ThreadingHTTPServer):
    """Serves on a free port for the length of a `with` block."""

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class QuietHandler(BaseHTTPRequestHandler):
    def body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Receiver(LoopbackServer):
    """Answers with `status`. It keeps the headers and body of every request, and apart those that it accepted."""

    def __init__(self):
        super().__init__(_Receiving)
        self.status, self.headers, self.requests, self.accepted = 204, {}, [], []


class _Receiving(QuietHandler):
    def do_POST(self):
        request, status = (dict(self.headers), self.body()), self.server.status
        self.server.requests.append(request)
        if status < 300:
            self.server.accepted.append(request)
        self.reply(status, Location=f"{self.server.url}/moved", **self.server.headers)
