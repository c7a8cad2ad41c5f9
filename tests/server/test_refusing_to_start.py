import signal
import socket

import pytest

from sourcedesk.core.errors import InputError
from sourcedesk.db.access.accounts import create_account
from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.server import run
from sourcedesk.settings import Settings


@pytest.fixture
def refusal(sqlite_url, monkeypatch):
    """The port is taken, so that a server which got past the check could still not start."""
    monkeypatch.setattr(run, "configure_logging", lambda _: None)
    handler = signal.getsignal(signal.SIGTERM)

    def start(host, **settings):
        settings = Settings(database_url=sqlite_url, **settings)
        with socket.create_server((host, 0)) as taken, pytest.raises(InputError) as refused:
            run.serve(settings, host, taken.getsockname()[1], worker=False, on_ready=pytest.fail)
        return str(refused.value)

    yield start
    signal.signal(signal.SIGTERM, handler)


@pytest.mark.parametrize(
    ("host", "settings"),
    [
        ("0.0.0.0", {}),
        ("", {}),
        ("127.0.0.1", {"public_url": "https://review.invalid"}),
        ("127.0.0.1", {"allowed_hosts": "review.invalid"}),
    ],
    ids=str,
)
def test_nothing_but_loopback_is_served_until_there_is_an_admin(refusal, sqlite_database, host, settings):
    assert "sourcedesk users add NAME --role admin" in refusal(host, **settings)
    create_account(sqlite_database, SYSTEM, "rosa", "reviewer", None)
    assert "with no sign-in" in refusal(host, **settings)
    create_account(sqlite_database, SYSTEM, "ada", "admin", None)
    assert "Cannot listen" in refusal(host, **settings)


def test_a_port_in_use_is_named_with_the_way_out(refusal):
    assert "Address already in use. Choose another with --port" in refusal("127.0.0.1")
