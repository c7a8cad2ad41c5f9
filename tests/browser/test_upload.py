import json

import pytest
from playwright.sync_api import expect

from sourcedesk.db.traces.status import counts
from tests.browser.pages import Review, drop_files
from tests.factories import make_trace

pytestmark = pytest.mark.browser


def lines(*records):
    return "".join(f"{record if isinstance(record, str) else json.dumps(record)}\n" for record in records)


def test_several_files_are_previewed_then_stored_with_a_result_each(served, page):
    good, other = make_trace("good").to_dict(), make_trace("other").to_dict()
    page.goto(served.address)
    drop_files(page, mixed_jsonl=lines(good, '{"answer": ', other), again_json=lines(good), notes_txt="Dear team")
    expect(page.get_by_role("row", name="other")).to_contain_text("get_account_record, get_policy")
    expect(page.get_by_role("alert")).to_contain_text(["mixed.jsonl, line 2", "notes.txt"])
    expect(page.get_by_role("button", name="Verify 3 answers")).to_be_enabled()
    assert counts(served.database).traces == 0

    page.get_by_role("button", name="Verify 3 answers").click()
    mixed = page.locator("section.sd-upload", has_text="mixed.jsonl")
    expect(mixed).to_contain_text("Verifying: 0 of 2 · 1 refused")
    expect(page.locator("section.sd-upload", has_text="again.json")).to_contain_text("1 already stored")
    expect(page.get_by_text("No worker running")).to_be_visible()
    served.work()
    expect(mixed).to_contain_text("2 answers verified")


def test_a_raw_mcp_log_is_asked_for_its_question_and_answer(served, page):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_dose", "arguments": {}}}
    result = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": "The dose is 15 mg."}]}}
    page.goto(f"{served.address}/upload")
    drop_files(page, session_log=lines(call, result))
    page.get_by_label("Question").fill("What is the dose?")
    page.get_by_label("The agent's answer").fill("The dose is 45 mg.")
    page.get_by_role("button", name="Verify").click()
    expect(page.locator("section.sd-upload")).to_contain_text("Verifying: 0 of 1")
    served.work()
    expect(page.locator("section.sd-upload")).to_contain_text("1 held")
    page.get_by_role("link", name="Start reviewing").click()
    expect(Review(page, None).root).to_contain_text("What is the dose?")
    expect(page.locator("mark.differs")).to_have_text(["45 mg", "15 mg"])
