import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.spans import agent, export, model, tool
from tests.web import DIRECT

pytestmark = pytest.mark.browser


def test_an_empty_desk_gives_the_lines_to_paste_and_says_what_comes_of_them(served, page):
    page.goto(served.address)
    lines = page.locator("code", has_text="OTEL_").inner_text()
    endpoint = re.search(r"TRACES_ENDPOINT=(\S+)", lines)[1]
    assert endpoint == f"{served.address}/v1/traces"

    def send(*spans):
        httpx.post(endpoint, json=export(*spans), **DIRECT).raise_for_status()
        served.work()

    send(model(answer=None) | {"traceId": "a" * 32, "parentSpanId": ""})
    expect(page.get_by_text("could not be verified: 1")).to_contain_text("CAPTURE_MESSAGE_CONTENT")
    send(agent(), tool())
    expect(page.get_by_text("Your agent is connected")).to_be_visible()
