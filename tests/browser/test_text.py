"""Nothing from a trace, a note or a file name is read as Markdown, maths or HTML."""

import json

import pytest
from playwright.sync_api import expect

from sourcedesk.core.trace import Trace
from tests.browser.pages import Queue, Review
from tests.factories import add_verified

pytestmark = pytest.mark.browser

TRICKY = "$5 or $9, a >= b -- :red[x] **y** <u>z</u> <img src=pixel> ![i](pixel) &amp; `c`"
SHORT = "$5 or $9 <u>z</u> %{x}"
RENDERED = "u, .katex, [src*=pixel], .stMarkdownColoredText"


def tricky_trace(name):
    call = {"id": SHORT, "tool": TRICKY, "server": TRICKY, "title": TRICKY, "arguments": {TRICKY: TRICKY}}
    return {
        "id": name,
        "conversation": [{"role": "user", "content": TRICKY}],
        "question": TRICKY,
        "answer": TRICKY,
        "tool_calls": [call | {"output": TRICKY}],
        "metadata": {TRICKY: TRICKY},
    }


def shows_it_as_text(part, text=TRICKY):
    expect(part).to_contain_text(text)
    expect(part.page.locator(RENDERED)).to_have_count(0)


def test_on_the_review_and_adjudication_pages(served, page):
    add_verified(served.database, Trace.parse(tricky_trace(TRICKY)), ["unsupported"])
    desk = Review(page, served, TRICKY)
    shows_it_as_text(desk.root.locator(".answer-text"), TRICKY.replace("**", "").replace("`", ""))
    desk.press("m")
    for part in ("h1", ".question", ".answer-text", ".source h2", ".facts", ".source-text"):
        shows_it_as_text(desk.root.locator(part))
    for key in "vtxwo":
        desk.press(key)
        shows_it_as_text(desk.sheet)
        desk.press("Escape")
    desk.press("c")
    shows_it_as_text(page.get_by_test_id("stDialog"))
    expect(page.locator(".ytick").first).to_contain_text(SHORT)
    desk.press("Escape")
    expect(page.get_by_test_id("stDialog")).to_be_hidden()

    desk.press("e")
    desk.sheet.get_by_label("Note").fill(TRICKY)
    desk.press("Enter")
    desk.shows("")
    page.get_by_role("link", name="Adjudication").click()
    for column in (0, 1, 3):
        shows_it_as_text(page.get_by_role("cell").nth(column))
    page.get_by_role("link", name=TRICKY).click()
    desk.shows(TRICKY)
    shows_it_as_text(desk.root.locator(".banners"))
    desk.press("n")
    desk.sheet.get_by_label("Note").fill(TRICKY)
    desk.press("Enter", "a")
    desk.shows("")
    shows_it_as_text(desk.root.locator(".last"))
    desk = Review(page, served, TRICKY)
    desk.press("h")
    shows_it_as_text(desk.sheet)


def test_on_the_upload_and_queue_pages(served, page):
    name = "$5 or $9 :red[x] <u>z ![i](pixel).jsonl"
    content = f"{json.dumps(tricky_trace(TRICKY))}\n{{broken\n".encode()
    page.goto(f"{served.address}/upload")
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})
    shows_it_as_text(page.get_by_role("table"))
    shows_it_as_text(page.get_by_role("alert"), name)
    page.get_by_role("button", name="Verify 1 answer").click()
    shows_it_as_text(page.locator("section.sd-upload b"), name)

    page.get_by_role("link", name="Queue").click()
    queue = Queue(page)
    queue.tab("All").click()
    queue.lists(TRICKY)
    shows_it_as_text(page.get_by_label("Tool"))
    shows_it_as_text(queue.root.get_by_label("Upload"), name)
    page.goto(f"{served.address}/review?trace={SHORT.replace('%', '%25')}")
    shows_it_as_text(page.locator(".sd-empty"), SHORT)
