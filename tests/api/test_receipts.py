"""Receipts, as JSON and as a page."""

import hashlib

from lxml import html
from sqlalchemy import update

from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.receipts.issuing import issue_receipt
from sourcedesk.db.repairs.deciding import approve_repair
from sourcedesk.db.tables.traces import AnswerVersionRow
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.lookup import get_trace
from sourcedesk.db.traces.outcomes import apply_report
from tests.core.repair.cases import ORIGINAL, REPAIRED
from tests.db.repairs.helpers import latest, repaired
from tests.db.reviewing import SECOND, review, sample
from tests.db.reviews.helpers import add
from tests.factories import ADMIN, REVIEWER, add_trace, add_verified, make_report, make_trace
from tests.web import web_client

AT_ONCE = AccessOptions(undo_window_seconds=0)


def receipt_of(database, name):
    return issue_receipt(database, ADMIN, AT_ONCE, name)


def test_a_receipt_ties_the_text_to_its_evidence_its_decider_and_the_log(sqlite_database, connect):
    add(sqlite_database, "t")
    review(sqlite_database, "t", "allow", {SECOND: "supported"}, reason="credited", note="Same document.")
    receipt = connect("read").receipt("t")

    text, log, release = make_trace().answer.encode(), receipt.log, receipt.release
    assert (receipt.released_text.encode(), receipt.sha256) == (text, hashlib.sha256(text).hexdigest())
    assert log.text_hash == hashlib.sha256(bytes.fromhex(log.text_salt) + text).hexdigest()
    assert check_events(sqlite_database, ADMIN, anchor=log.event_hash).problem is None
    assert (release.basis, release.decided_by, release.reason, release.note) == (
        ("override", "rosa", "credited", "Same document.")
    )
    claim = receipt.claims[1]
    assert (claim.verdict, claim.label, claim.evidence[0].text) == ("wrong_source", "supported", claim.text)
    assert receipt.verifier == make_report(make_trace()).verifier
    assert [(entry.event_id, entry.kind) for entry in receipt.history][-1] == (log.event_id, "overridden")


def test_a_repairs_receipt_is_on_the_repaired_text_and_is_void_if_that_changes(database):
    repair_id = repaired(database)
    approve_repair(database, REVIEWER, repair_id, latest(database, repair_id).id)
    receipt = receipt_of(database, "dose")
    assert (receipt.released_text, receipt.report.answer, receipt.original_answer) == (REPAIRED, REPAIRED, ORIGINAL)
    assert (receipt.release.basis, receipt.release.version, receipt.release.decided_by) == (
        "repair",
        "repaired",
        "rosa",
    )
    assert check_events(database, ADMIN).problem is None

    with database.transaction() as session:
        session.execute(update(AnswerVersionRow).filter_by(kind="repair").values(text=REPAIRED.replace("15", "150")))

    assert "The text of dose" in check_events(database, ADMIN).problem
    response = web_client(database).get("/api/v1/receipts/dose")
    assert (response.status_code, "150" in response.text) == (409, False)


def test_it_tells_the_verifiers_release_from_a_persons_confirmation(sqlite_database):
    add(sqlite_database, "t", ["supported"])
    release = receipt_of(sqlite_database, "t").release
    assert (release.basis, release.decided_by, release.why) == ("verifier", None, "The verifier held no claim.")
    sample(sqlite_database, "t", 1)
    review(sqlite_database, "t", "allow", {(0, 31): "fine", SECOND: "fine"})
    assert receipt_of(sqlite_database, "t").release.basis == "confirmation"


def test_it_keeps_the_verification_that_the_release_rested_on(sqlite_database):
    trace = make_trace("t")
    add_verified(sqlite_database, trace, ["supported"])
    with sqlite_database.transaction() as session:
        apply_report(session, get_trace(session, "t"), make_report(trace, ["contradicted"]))
    receipt = receipt_of(sqlite_database, "t")
    assert (receipt.report.decision, receipt.needs_review) == ("allow", True)


def test_nothing_of_a_release_shows_while_it_can_be_undone(sqlite_database, connect):
    add(sqlite_database, "t")
    review(sqlite_database, "t", "allow")
    client = connect("read", undo_window_seconds=3600)
    receipt = client.receipt("t")
    assert (receipt.state, receipt.pending) == ("held", True)
    assert receipt.released_text is receipt.sha256 is receipt.citations is receipt.log is receipt.release is None
    assert "rosa" not in receipt.to_json() + client.receipt_page("t")


def test_an_answer_that_is_not_released_has_a_record_with_no_released_text(sqlite_database, connect):
    add_trace(sqlite_database, make_trace("queued"))
    for name in ("held", "rejected"):
        add(sqlite_database, name)
    review(sqlite_database, "rejected", "block")
    client = connect("read")
    for state in ("queued", "held", "rejected"):
        receipt = client.receipt(state)
        assert (receipt.state, receipt.released_text, receipt.sha256, receipt.log) == (state, None, None, None)
        assert "No text of this answer stands released" in client.receipt_page(state)


def test_after_an_erasure_the_check_passes_and_the_receipt_has_no_text(sqlite_database, connect):
    repair_id = repaired(sqlite_database)
    approve_repair(sqlite_database, REVIEWER, repair_id, latest(sqlite_database, repair_id).id, note="For Ilse.")
    client = connect("read")
    before = client.receipt("dose")

    erase(sqlite_database, ADMIN, ["dose"])

    after = client.receipt("dose")
    assert check_events(sqlite_database, ADMIN, anchor=before.log.event_hash).problem is None
    assert after.log == before.log.model_copy(update={"text_salt": None})
    assert (after.erased, after.sha256, after.release.decided_by, after.verifier) == (
        True,
        None,
        "rosa",
        before.verifier,
    )
    assert "Ilse" not in after.to_json() + client.receipt_page("dose")


def test_the_page_needs_nothing_else_and_keeps_users_text_as_text(sqlite_database, connect):
    markup = '<img src="x"><script>alert(1)</script>'
    answer = f"It says {markup} &amp; \ud83d.\n  Then more."
    calls = [{"tool": markup, "output": markup}]
    add(sqlite_database, markup, question=markup, answer=answer, tool_calls=calls)
    review(sqlite_database, markup, "allow", note=markup)
    page = html.fromstring(connect("read").receipt_page(markup))
    assert page.get_element_by_id("released").text_content() == answer.replace("\ud83d", "?")
    assert page.xpath("//script | //img") == []
    assert [link for _, _, link, _ in page.iterlinks()] == ["data:,"]
