"""Clearing an answer claim by claim, with the answer drawn as its reader would see it."""

import pytest
from playwright.sync_api import expect

from sourcedesk.core.report import SourceSpan
from sourcedesk.core.trace import Trace
from tests.browser.pages import Review
from tests.core.repair.cases import ORIGINAL, blocked_trace
from tests.db.reviewing import exported
from tests.db.reviews.helpers import FIRST, SECOND, add, labels, reviews
from tests.factories import add_verified, make_report, make_trace, reload
from tests.fakes import light_verifier

pytestmark = pytest.mark.browser


def test_two_false_holds_take_three_keys_and_u_takes_back_just_the_last(served, page):
    add(served.database, "earlier", risk=0.99)
    add(served.database, "t", ["unsupported"])
    desk = Review(page, served, "earlier")
    desk.press("a")
    desk.shows("t")
    desk.press("Enter")
    expect(desk.toast).to_contain_text("2 claims still to label")
    desk.finding.get_by_role("button", name="Wrong").dblclick()
    expect(page.locator(".progress")).to_have_text("1 of 2 left")
    desk.press("u")
    expect(desk.toast).to_contain_text("Undone: Wrong")

    desk.press("g", "g", "Enter")
    desk.shows("")
    assert [reload(served.database, name).state for name in ("earlier", "t")] == ["rejected", "released"]
    assert [label for label in labels(served.database) if label[2] == "person"] == [
        (FIRST, "supported", "person"),
        (SECOND, "supported", "person"),
    ]


def test_what_is_wrong_is_repaired_on_the_page_and_the_rest_is_kept(served, page):
    served.ingest([Trace.parse(blocked_trace())])
    desk = Review(page, served, "dose")
    page.locator(".claims .item", has_text="45 mg").click()
    desk.press("d", "f", "Enter", "Enter")
    expect(page.locator(".result")).to_contain_text("Repairing")
    served.work()

    mended = ORIGINAL.replace("45 mg", "15 mg")
    expect(page.locator(".diff :is(del, ins)")).to_have_text(["45", "15"])
    expect(page.locator(".result p")).to_have_text(mended.split("\n\n"))
    assert reload(served.database, "dose").state == "held"
    desk.is_ready()
    desk.press("Enter")
    desk.shows("")
    assert [line["answer"] for line in exported(served.database, "released")] == [mended]
    assert [origin for _, _, origin in labels(served.database)] == ["person", "inferred", "inferred"]

    desk.press("u")
    desk.shows("dose")
    expect(desk.toast).to_contain_text("Undone: Released the repair of dose")
    expect(desk.root).to_contain_text("A repair of this answer waits for approval")
    assert (reload(served.database, "dose").state, reviews(served.database)[0].status) == ("held", "undone")


def test_faults_come_before_doubts_and_look_different(served, page):
    trace = make_trace("t")
    report = make_report(trace, ["unsupported", "contradicted"])
    claims = (report.claims[0].model_copy(update={"unsure": True, "risk": 0.99}), report.claims[1])
    add_verified(served.database, trace, report=report.model_copy(update={"claims": claims}))
    Review(page, served, "t")
    expect(page.locator(".claims .item .sd-badge")).to_have_text(["≠Contradicted", "~Unsure"])
    expect(page.locator(".claims .quote mark").last).to_have_text("The account is on the Pro plan.")


def test_markdown_is_drawn_and_a_selection_in_it_has_true_offsets(served, page):
    answer = (
        "## 🙂 Plans\n\n| Plan | Price |\n|---|---|\n| **Pro** plan | `$9` a month |\n\n"
        "1. See [the terms](https://shop.example/terms).\n2. ![logo](https://shop.example/logo.png)"
    )
    add(served.database, "t", answer=answer)
    desk = Review(page, served, "t")
    drawn = page.locator(".answer-text")
    expect(drawn.locator("td")).to_have_text(["Pro plan", "$9 a month"])
    expect(drawn.locator("li .destination")).to_have_text("https://shop.example/terms")
    expect(drawn.locator("li").last).to_have_text("![logo](https://shop.example/logo.png)")
    expect(drawn.locator("a, img")).to_have_count(0)

    desk.drag_over("month")
    desk.press("d")
    desk.wait_until_saved()
    assert [answer[start:end] for (start, end), _, _ in labels(served.database)] == ["month"]
    desk.press("m")
    assert drawn.text_content() == answer


def test_the_deciding_field_is_in_view_sums_show_their_working_and_search_covers_every_source(served, page):
    columns = {f"charge_number_{number}": 100 + number for number in range(9)}
    invoices = [{"invoice": f"INV-{row}", **columns, "total": 7000 + row} for row in range(60)]
    calls = [
        {"tool": "list_invoices", "arguments": {"account": "A-1", "year": 2025}, "output": invoices},
        {"tool": "list_invoices", "arguments": {"account": "A-1", "year": 2026}, "output": "None is overdue."},
    ]
    trace = make_trace("t", answer="The last two come to 14,117.", tool_calls=calls)
    sources = light_verifier().verify(trace).sources
    starts = [sources[0].text.index(total) for total in ("7058", "7059")]
    operands = tuple(SourceSpan(source_id="call_1", start=start, end=start + 4) for start in starts)
    report = make_report(trace, ["unsupported"], sources=sources)
    claim = report.claims[0].model_copy(
        update={"operands": operands, "working": ("7058 + 7059 = 14117",), "evidence": ()}
    )
    add_verified(served.database, trace, report=report.model_copy(update={"claims": (claim,)}))

    desk = Review(page, served, "t")
    expect(desk.finding.locator(".working, .quote mark")).to_have_text(["7058 + 7059 = 14117", "7058", "7059"])
    expect(page.locator(".source td mark.operand").first).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_role("cell", name="INV-58")).to_be_in_viewport()
    desk.press(".")
    expect(page.locator(".source mark.current")).to_have_text("7059")
    desk.press("/")
    page.keyboard.type("overdue")
    expect(desk.sheet.locator("mark.current")).to_have_text("overdue")
    expect(desk.sheet.locator("[aria-current=true] b")).to_have_text("list_invoices · year 2026")


def test_an_answer_sent_for_repair_stays_away_and_q_goes_back_to_the_same_list(served, page):
    add(served.database, "t")
    desk = Review(page, served, "t", state="held", q="refund")
    desk.press("r")
    desk.shows("")
    add(served.database, "new", risk=0.1)
    desk.shows("new")
    desk.press("q")
    expect(page).to_have_url(f"{served.address}/queue?state=held&q=refund")
