import pytest
from typer.testing import CliRunner

from sourcedesk.cli import app
from sourcedesk.core.errors import InputError
from sourcedesk.db.engine.failures import NotFoundError
from tests.db.reviews.helpers import add, review


@pytest.fixture
def run(monkeypatch, sqlite_url, sqlite_database, tmp_path):
    settings = {"HOME": str(tmp_path), "DATABASE_URL": sqlite_url, "UNDO_WINDOW_SECONDS": "0"}
    for name, value in settings.items():
        monkeypatch.setenv(f"SOURCEDESK_{name}", value)
    add(sqlite_database, "t")
    review(sqlite_database, "t", "allow", reason="known", note="Rang \x1b[2J them.")
    return lambda *arguments: CliRunner().invoke(app, ["receipt", *map(str, arguments)], catch_exceptions=False).stdout


def test_a_receipt_is_read_at_the_terminal_or_saved_as_a_page(run, tmp_path):
    shown = run("t")
    assert "true, though no source says so. Rang \\x1b[2J them." in shown
    assert "window.[^2]" in shown
    assert run("t", "--html", "--out", tmp_path / "t.html") == ""
    assert "<title>Receipt for t" in (tmp_path / "t.html").read_text(encoding="utf-8")


def test_an_unknown_id_and_two_formats_are_refused(run):
    with pytest.raises(NotFoundError, match="no trace with the id other"):
        run("other", "--json")
    with pytest.raises(InputError, match="Choose one"):
        run("t", "--json", "--html")
