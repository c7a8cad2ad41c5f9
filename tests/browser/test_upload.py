import io
import json
import re
import zipfile
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.traces import UploadRow
from sourcedesk.db.traces.ingest import begin_upload
from sourcedesk.db.traces.status import counts
from tests.browser.pages import Review, drop_files
from tests.factories import ADMIN, make_trace
from tests.processes import wait_for

pytestmark = pytest.mark.browser


def lines(*records):
    return "".join(f"{record if isinstance(record, str) else json.dumps(record)}\n" for record in records)


def test_several_files_are_previewed_then_stored_with_a_result_each(served, page):
    good, other = make_trace("good").to_dict(), make_trace("other").to_dict()
    page.goto(served.address)
    drop_files(page, mixed_jsonl=lines(good, '{"answer": ', other), again_json=lines(good), notes_txt="Dear team")
    expect(page.get_by_role("row", name="other")).to_contain_text("get_account_record, get_policy")
    expect(page.get_by_role("alert")).to_contain_text(["mixed.jsonl, line 2", "notes.txt"])
    expect(page.get_by_role("button", name="Verify 2 answers")).to_be_enabled()
    assert counts(served.database).traces == 0

    page.get_by_role("button", name="Verify 2 answers").click()
    mixed = page.locator("section.sd-upload", has_text="mixed.jsonl")
    expect(mixed).to_contain_text("Verifying: 0 of 2 · 1 refused")
    expect(page.locator("section.sd-upload", has_text="again.json")).to_contain_text("1 already stored")
    expect(page.get_by_text("No worker running")).to_be_visible()
    served.work()
    expect(mixed).to_contain_text("2 answers verified")
    drop_files(page, again_json=lines(good))
    expect(page.get_by_role("button", name="Nothing new to verify")).to_be_disabled()


def test_storing_goes_on_when_the_page_is_left_and_earlier_uploads_can_be_seen(served, page):
    cut_off = begin_upload(served.database, ADMIN, "cut-off.jsonl")
    with served.database.transaction() as session:
        session.get_one(UploadRow, cut_off).changed_at = now() - timedelta(hours=1)
    files = {f"part{n}_jsonl": lines(*(make_trace().to_dict() for _ in range(30))) for n in range(10)}
    page.goto(f"{served.address}/upload")
    drop_files(page, **files)
    page.get_by_role("button", name="Verify 300 answers").dblclick()
    page.get_by_role("link", name="Queue").click()
    wait_for(lambda: counts(served.database).traces == 300)

    page.get_by_role("link", name="Upload").click()
    page.get_by_role("button", name="Older").click()
    expect(page.locator("section.sd-upload")).to_have_text([re.compile("cut-off.jsonlInterrupted after 0 answers")])


def test_each_raw_mcp_log_of_an_archive_is_asked_for_its_question_and_answer(served, page):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_dose", "arguments": {}}}
    result = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": "The dose is 15 mg."}]}}
    page.goto(f"{served.address}/upload")
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as logs:
        for name in ("first.log", "second.log"):
            logs.writestr(name, lines(call, result))
    dropped = {"name": "logs.zip", "mimeType": "application/zip", "buffer": archive.getvalue()}
    page.locator("input[type=file]").set_input_files(dropped)
    page.get_by_label("Question").first.fill("What is the dose?")
    page.get_by_label("The agent's answer").first.fill("The dose is 45 mg.")
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("still needs its answer")).to_be_visible()
    page.get_by_label("The agent's answer").last.fill("The dose is 15 mg.")
    page.get_by_role("button", name="Verify").click()
    expect(page.locator("section.sd-upload")).to_contain_text("Verifying: 0 of 2")
    served.work()
    expect(page.locator("section.sd-upload")).to_contain_text("1 held")
    page.get_by_role("link", name="Start reviewing").click()
    expect(Review(page, None).root).to_contain_text("What is the dose?")
    expect(page.locator("mark.differs")).to_have_text(["45 mg", "15 mg"])
