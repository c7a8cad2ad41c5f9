import json

import pytest
from playwright.sync_api import expect

from sourcedesk.core.report import SourceSpan
from sourcedesk.core.trace import Trace
from sourcedesk.dashboard.components.examples import EXAMPLES
from tests.browser.pages import Review
from tests.db.reviews.helpers import FIRST, SECOND, add, events_by_people, labels, reviews
from tests.factories import add_verified, make_report, make_trace, reload
from tests.fakes import light_verifier

pytestmark = pytest.mark.browser


def add_three(database):
    for name, risk in [("low", 0.6), ("high", 0.99), ("middle", 0.8)]:
        add(database, name, risk=risk)


def states(database, *names):
    return [reload(database, name).state for name in names]


def example(name):
    return next(
        trace for trace in map(Trace.parse, map(json.loads, EXAMPLES.read_text().splitlines())) if trace.name == name
    )


def test_several_answers_are_reviewed_by_keyboard_alone(served, page):
    add_three(served.database)
    desk = Review(page, served)
    desk.shows("high")
    desk.press("a")
    desk.shows("middle")
    desk.press("s")
    desk.shows("low")
    desk.press("1", "k", "5", "o", "Enter")
    expect(desk.sheet.get_by_role("button", name="Release")).to_be_disabled()
    expect(desk.sheet.locator(".released-text")).to_have_text(make_trace().answer)
    desk.press("1", "n")
    page.keyboard.type("as easy as 123")
    desk.press("Enter")
    desk.shows("middle")
    desk.press("e")
    page.keyboard.type("ask legal")
    desk.press("Enter")
    desk.shows("")

    assert states(served.database, "high", "middle", "low") == ["rejected", "held", "released"]
    assert [(row.decision, row.reason, row.note) for row in reviews(served.database)] == [
        ("block", None, ""),
        ("allow", "supported", "as easy as 123"),
    ]
    assert set(labels(served.database)) == {
        (SECOND, "wrong_source", "inferred"),
        (SECOND, "supported", "person"),
        (FIRST, "not_a_claim", "person"),
    }
    assert [event[1:] for event in events_by_people(served.database) if event[1] != "labelled"] == [
        ("block_accepted", "held", "rejected"),
        ("skipped", "held", "held"),
        ("overridden", "held", "released"),
        ("escalated", "held", "held"),
    ]


def test_a_decision_is_undone_or_gone_back_to_and_reopened(served, page):
    add_three(served.database)
    desk = Review(page, served, "high")
    desk.press("3", "o", "4", "Enter")
    desk.shows("middle")
    desk.press("u")
    desk.shows("high")
    desk.label_is("Contradicted")
    assert states(served.database, "high") == ["held"]

    desk.press("a")
    desk.shows("middle")
    desk.press("b")
    expect(desk.sheet).to_contain_text("Rejected")
    desk.press("1")
    desk.shows("high")
    desk.press("p")
    expect(desk.sheet).to_contain_text("not released since")
    desk.press("Enter")
    expect(page.get_by_role("button", name="Accept block")).to_be_enabled()
    desk.press("h")
    expect(desk.sheet.locator("tbody tr").last).to_contain_text("Rejected → Held")
    assert [row.status for row in reviews(served.database)] == ["undone", "reopened"]


def test_keys_meant_for_one_answer_never_reach_the_next(served, page):
    add_three(served.database)
    desk = Review(page, served, "high")
    # The second burst comes at the very moment when the next answer is drawn.
    desk.root.evaluate(
        """root => {
            const burst = () => [..."a4as"].forEach((key) => root.dispatchEvent(new KeyboardEvent("keydown", {key})));
            new MutationObserver(burst).observe(root, {attributeFilter: ["data-trace"]});
            burst();
        }"""
    )
    desk.shows("middle")
    page.evaluate("document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'a', repeat: true}))")
    desk.press("t")
    expect(desk.sheet).to_contain_text("Nothing was said")
    assert states(served.database, "high", "middle", "low") == ["rejected", "held", "held"]
    assert [origin for _, _, origin in labels(served.database)] == ["inferred"]


def test_a_reload_or_a_restart_loses_neither_place_nor_draft(served, page, new_page):
    add_three(served.database)
    desk = Review(page, served, "middle")
    desk.press("k", "4", "o", "2", "n")
    page.keyboard.type("half a thought")

    def is_as_it_was(desk):
        expect(desk.sheet.get_by_label("Note")).to_have_value("half a thought")
        expect(desk.sheet.get_by_role("button", pressed=True)).to_contain_text("The credit is close enough")
        expect(desk.page.locator(".finding")).to_contain_text("Claim 1 of 2")
        expect(desk.page.locator(".labels [aria-pressed=true]")).to_contain_text("Unsupported")

    page.reload()
    is_as_it_was(desk)
    desk.wait_until_saved()
    served.restart()
    is_as_it_was(Review(new_page(), served, "middle"))
    desk.press("Enter")
    desk.shows("high")
    assert [(row.reason, row.note) for row in reviews(served.database)] == [("credited", "half a thought")]


def test_the_first_screen_shows_the_claim_beside_its_sources(served, page):
    trace = example("discharge-dose")
    report = light_verifier().verify(trace)
    # The dose is to be the riskiest claim under any calibration.
    claims = tuple(claim.model_copy(update={"risk": 0.9 if "45 mg" in claim.text else 0.5}) for claim in report.claims)
    add_verified(served.database, trace, report=report.model_copy(update={"claims": claims}))
    desk = Review(page, served, "discharge-dose")
    expect(desk.finding.locator(".sd-badge")).to_contain_text("Contradicted")
    expect(page.locator(".answer mark.differs")).to_have_text("45 mg")
    expect(page.locator(".source td mark.differs")).to_have_text("15 mg")
    expect(page.locator(".facts")).to_contain_text("pharmacy / get_discharge_medications")
    expect(page.locator(".facts")).to_contain_text("P-77302")
    for part in (".question", ".markdown > :last-child", ".reason", ".source mark.differs", ".actions"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)

    page.locator(".claim", has_text="after treatment").click()
    expect(page.get_by_role("region", name="Discharge note").locator("mark").first).to_be_in_viewport()
    desk.press("l")
    expect(desk.finding.locator(".sd-badge")).not_to_contain_text("Supported")
    desk.press("c")
    expect(page.get_by_test_id("stDialog").locator(".ytick").first).to_be_visible()
    desk.press("a", "Escape")
    expect(page.get_by_test_id("stDialog")).to_be_hidden()
    desk.press("x")
    expect(desk.sheet).to_contain_text('"id": "discharge-dose"')
    assert states(served.database, "discharge-dose") == ["held"]


def test_selected_text_is_flagged_at_pythons_offsets_with_its_right_source(served, page):
    answer = "🙂🙂 The account is on the Pro plan. It has a refund window."
    add(served.database, "emoji", answer=answer)
    desk = Review(page, served, "emoji")
    desk.drag_over("Pro plan")
    expect(desk.finding).to_contain_text("“Pro plan”")
    desk.press("3", "w")
    expect(desk.toast).to_contain_text("no source supports it")
    desk.press("2", "w")
    desk.sheet.get_by_role("button", name="get_policy").click()
    expect(desk.finding).to_contain_text("Right source: get_policy")
    desk.wait_until_saved()
    [((start, end), label, origin)] = labels(served.database)
    assert (answer[start:end], label, origin) == ("Pro plan", "wrong_source", "person")


def test_a_megabyte_source_is_drawn_only_around_its_evidence_and_can_be_searched(served, page):
    text = "".join(f"Entry {number} of the ledger is in order.\n" for number in range(28_000))
    trace = make_trace("large", answer="Entry 20000 is late.", tool_calls=[{"tool": "get_ledger", "output": text}])
    report, start = make_report(trace, ["contradicted"]), text.index("Entry 20000 ")
    evidence = (SourceSpan(source_id="call_1", start=start, end=text.index("\n", start)),)
    claims = (report.claims[0].model_copy(update={"evidence": evidence}),)
    add_verified(served.database, trace, report=report.model_copy(update={"claims": claims}))

    desk = Review(page, served, "large")
    expect(page.locator("mark.evidence")).to_have_text("Entry 20000 of the ledger is in order.")
    expect(page.locator("mark.evidence")).to_be_in_viewport()
    assert len(page.locator(".source-text").text_content()) < len(text) / 20
    desk.press("/")
    page.keyboard.type("entry 2799")
    desk.press("Enter")
    expect(desk.sheet.get_by_role("status")).to_have_text("2 of 11")
    expect(desk.sheet.locator("p", has=page.locator("mark.current"))).to_contain_text("Entry 27990 ")
    expect(desk.sheet.locator("mark.current")).to_be_in_viewport()


def test_an_answer_opens_by_itself_once_there_is_one_and_a_wrong_id_is_explained(served, page):
    desk = Review(page, served, trace=None)
    expect(desk.root).to_contain_text("All caught up")
    add(served.database, "new")
    desk.shows("new")
    page.goto(f"{served.address}/review?trace=nothing")
    expect(desk.root).to_contain_text("No such answer")
