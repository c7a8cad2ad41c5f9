"""Starts everything that `serve` runs, and stops it in order."""

import gc
import logging
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

import uvicorn

from sourcedesk.core.errors import InputError
from sourcedesk.core.limits import MIB
from sourcedesk.core.network import is_loopback
from sourcedesk.db.access.accounts import create_first_admin, has_admin
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.safety_record import update_record
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.outbound.delivery import deliver_due
from sourcedesk.logs import configure_logging
from sourcedesk.server.app import create_app, local_url
from sourcedesk.server.origins import host_names
from sourcedesk.server.supervisor import Supervisor
from sourcedesk.settings import Settings
from sourcedesk.startup import keep_record, require_ready
from sourcedesk.threads import switch_threads_quickly

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_PAUSE_AFTER_FAILURE_SECONDS = 5


def serve(settings: Settings, host: str, port: int, *, worker: bool, on_ready: Callable[[str], None]) -> None:
    """Returns after Ctrl-C or SIGTERM. `on_ready` is given the address once requests are being answered."""
    configure_logging(settings)
    switch_threads_quickly()
    stopping = threading.Event()
    with ExitStack() as running:
        # Until the web server takes over the signal, SIGTERM unwinds this block as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        database = running.enter_context(open_database(settings.effective_database_url))
        require_ready(database, settings)
        if create_first_admin(database, settings):
            log.info("the first admin was created", extra={"account": settings.admin_name})
        _require_sign_in_off_loopback(database, settings, host)
        running.callback(keep_record, database, settings, log.warning)
        listener = running.enter_context(_listen(host, port))
        if worker:
            running.enter_context(Supervisor())
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            create_app(database, settings, host, port, stopping),
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=list(settings.trusted_proxies),
            timeout_graceful_shutdown=5,
            ws_max_size=16 * MIB,
            ws_per_message_deflate=False,
            ws_ping_interval=30,
            ws_ping_timeout=30,
        )
        # Workers do these too. Here they keep people's decisions flowing while no worker is up.
        running.enter_context(_repeating(lambda: announce_due(database, settings), stopping))
        running.enter_context(_repeating(lambda: deliver_due(database, settings), stopping))
        running.enter_context(_repeating(lambda: update_record(database, settings.home), stopping))
        url = settings.public_url or local_url(host, port)
        _Server(config, stopping, lambda: on_ready(url)).run([listener])


def open_in_browser(url: str) -> None:
    """Only for a person at a terminal with a screen: elsewhere a text browser would take the terminal over."""
    has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME")))
    if has_screen and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: threading.Event, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._stopping = stopping
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if not self.started:
            raise InputError("The dashboard could not start. Set SOURCEDESK_DEBUG=1 to see why.")
        # Streamlit collects garbage after every page run, which stops every thread. It need not walk the libraries.
        gc.freeze()
        self._on_ready()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Uvicorn's own would raise the signal again afterwards, in the middle of stopping the worker.
        self.force_exit, self.should_exit = self.should_exit, True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("stopping")
        self._stopping.set()
        await super().shutdown(sockets)


def _require_sign_in_off_loopback(database: Database, settings: Settings, host: str) -> None:
    exposed = [name for name in (host, *host_names(settings)) if not is_loopback(name)]
    if exposed and not has_admin(database, settings):
        raise InputError(
            f"Refusing to serve {exposed[0] or 'every address'} with no sign-in, since anyone who reached it could "
            "read every trace. Create an admin first: sourcedesk users add NAME --role admin"
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port or --host."
        ) from None
    # asyncio sets this only on sockets that it made itself. Without it small replies wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _repeating(step: Callable[[], None], stopping: threading.Event) -> Iterator[None]:
    def repeat() -> None:
        while not stopping.wait(_TICK_SECONDS):
            try:
                step()
            except Exception:
                log.exception("a background step failed and will be tried again")
                stopping.wait(_PAUSE_AFTER_FAILURE_SECONDS)

    thread = threading.Thread(target=repeat, name="announcer", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        # A delivery that outlasts this is sent again after the restart.
        thread.join(_PAUSE_AFTER_FAILURE_SECONDS)
