"""Models on a machine with no network. A server on loopback stands in for the hub, and notes every request."""

import json

import pytest

from sourcedesk.core.models.download import REVISIONS
from sourcedesk.core.options import DEFAULT_EMBEDDING_MODEL
from tests.factories import make_trace
from tests.processes import Desk
from tests.web import LoopbackServer, QuietHandler


class _Refusing(QuietHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.reply(404)

    def do_HEAD(self):
        self.do_GET()


@pytest.fixture
def hub():
    with LoopbackServer(_Refusing) as server:
        server.asked = []
        yield server


@pytest.fixture
def isolated(sqlite_url, tmp_path, hub):
    with Desk(tmp_path / "home", sqlite_url, light=False) as desk:
        desk.env = {name: value for name, value in desk.env.items() if not name.startswith("HF_")}
        desk.env |= {"HF_HOME": str(tmp_path / "empty"), "HF_ENDPOINT": hub.url, "no_proxy": "127.0.0.1"}
        yield desk


@pytest.mark.models
def test_downloaded_models_work_with_no_request_to_the_hub(isolated, hub, tmp_path):
    with Desk(tmp_path / "connected", light=False) as connected:
        connected.run("download-models", tmp_path / "downloaded", timeout=1800, check=True)
        # Compose runs this at every start, on a cache that may have been carried in.
        connected.run("download-models", env={"HF_ENDPOINT": hub.url, "no_proxy": "127.0.0.1"}, check=True)
    isolated.env["SOURCEDESK_MODELS_FOLDER"] = str((tmp_path / "downloaded").rename(tmp_path / "carried"))
    verified = isolated.run("verify", "--json", "-", input=json.dumps(make_trace().to_dict()))
    assert json.loads(verified.stdout)["decision"] == "allow", verified.stderr
    assert hub.asked == []


def test_a_first_run_says_what_it_downloads_and_what_to_do_if_it_cannot(isolated, hub):
    result = isolated.run("download-models")
    assert result.returncode == 2
    assert "Downloading the model sentence-transformers/all-MiniLM-L6-v2" in result.stderr
    assert "on a machine that has one" in result.stderr
    assert hub.asked
    assert all(REVISIONS[DEFAULT_EMBEDDING_MODEL] in path for path in hub.asked if DEFAULT_EMBEDDING_MODEL in path)
    assert any(DEFAULT_EMBEDDING_MODEL in path for path in hub.asked)


def test_any_model_can_be_named_with_a_revision(isolated, hub):
    isolated.run("download-models", env={"SOURCEDESK_EMBEDDING_MODEL": "team/embedder@v2"})
    assert any("team/embedder/" in path and "/v2" in path for path in hub.asked)
