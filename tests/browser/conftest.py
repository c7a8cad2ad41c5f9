"""A served desk and Chromium. Every page fails its test on a script error or a request to another origin."""

import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.serving import ServedDesk, find_chromium, launch_chromium

# Generous, since it only keeps a broken test from hanging.
TIMEOUT_MS = 120_000
expect.set_options(timeout=TIMEOUT_MS)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        if find_chromium(playwright) is None:
            pytest.skip("Chromium is not installed: apt install chromium, or .venv/bin/playwright install chromium")
        with closing(launch_chromium(playwright)) as chromium:
            yield chromium


@pytest.fixture
def serve_desk(browser, tmp_path_factory):
    """Starts a desk of the test's own, with a real worker unless told otherwise."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(ServedDesk(tmp_path_factory.mktemp("desk"), **options)).serve()


@pytest.fixture(scope="package")
def _shared_desk(browser, tmp_path_factory, _migrated_sqlite_file):
    home = tmp_path_factory.mktemp("shared-desk")
    shutil.copy(_migrated_sqlite_file, home / "sourcedesk.db")
    # An undo must not come too late on a slow machine.
    with ServedDesk(home, worker=False, undo_window_seconds=3600) as desk:
        yield desk.serve()


@pytest.fixture
def served(_shared_desk, _migrated_sqlite_file):
    """An empty desk with no worker. One server is shared, since starting it takes longer than most tests."""
    with (
        closing(sqlite3.connect(_migrated_sqlite_file)) as empty,
        closing(sqlite3.connect(_shared_desk.home / "sourcedesk.db", timeout=30)) as live,
    ):
        empty.backup(live)
    return _shared_desk


@pytest.fixture
def new_page(browser):
    """Each page is a browser profile of its own."""
    contexts, problems = [], []

    def open_page(*, dark=False, size=(1366, 768)):
        viewport = {"width": size[0], "height": size[1]}
        contexts.append(browser.new_context(viewport=viewport, color_scheme="dark" if dark else "light"))
        page = contexts[-1].new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.on("pageerror", lambda error: problems.append(f"script error: {error.stack}"))
        page.on("request", lambda request: _is_local(request.url) or problems.append(f"request to {request.url}"))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(new_page):
    return new_page()


def _is_local(url):
    return url.startswith(("http://127.0.0.1:", "http://localhost:", "blob:", "data:"))
