"""How the client takes a server that misbehaves. tests/server/test_serve.py runs it against the real one."""

import json
import subprocess
import sys

import pytest

from sourcedesk.client import ApiError, Client
from tests.factories import make_trace
from tests.web import LoopbackServer, QuietHandler

SUBMISSION = json.dumps({"accepted": [{"trace_id": "t", "duplicate": False}], "refused": []}).encode()
BUSY = (429, b'{"detail": "Too many."}')


class _Scripted(QuietHandler):
    def do_POST(self):
        self.body()
        self.server.tokens.append(self.headers["Authorization"])
        self.reply(*self.server.replies.pop(0), Retry_After=0)


@pytest.fixture
def server():
    with LoopbackServer(_Scripted) as scripted:
        scripted.tokens = []
        yield scripted


def submit(server, *replies):
    server.replies = list(replies)
    with Client(server.url, "sd_token") as client:
        return client.submit(make_trace("t"))


def test_the_client_imports_no_model_database_or_web_framework():
    program = [sys.executable, "-c", "import sys, sourcedesk.client; print(*sys.modules)"]
    imported = subprocess.run(program, capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "numpy", "sqlalchemy", "streamlit", "starlette", "cryptography"} & set(imported)


def test_a_busy_server_is_asked_again(server):
    assert submit(server, BUSY, (503, b"{}"), (202, SUBMISSION)) == ["t"]
    assert server.tokens == ["Bearer sd_token"] * 3


@pytest.mark.parametrize(
    ("replies", "status", "message"),
    [
        ([BUSY] * 3, 429, "Too many."),
        ([(502, b"<h1>Bad gateway</h1>")], 502, "not with JSON"),
        ([(403, b'["denied"]')], 403, "not as Sourcedesk does"),
        ([(200, b'{"login": "required"}')], 200, "not as Sourcedesk does"),
    ],
    ids=["always busy", "a proxy's page", "a proxy's refusal", "another service"],
)
def test_every_failure_is_an_api_error(server, replies, status, message):
    with pytest.raises(ApiError, match=message) as failure:
        submit(server, *replies)
    assert failure.value.status == status


def test_traces_for_this_machine_are_not_sent_to_a_proxy(server, monkeypatch):
    with LoopbackServer(_Scripted) as proxy:
        proxy.tokens, proxy.replies = [], [(202, SUBMISSION)]
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        submit(server, (202, SUBMISSION))
    assert (len(server.tokens), len(proxy.tokens)) == (1, 0)
