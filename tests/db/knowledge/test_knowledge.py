from datetime import timedelta

import pytest
from sqlalchemy import update

from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge import Document, Knowledge
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.engine.backup import back_up
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.engine.safety_record import update_record
from sourcedesk.db.knowledge import documents, proposals
from sourcedesk.db.knowledge.erasure import erase_document
from sourcedesk.db.knowledge.holds import frequent_holds, reverify_waiting_on
from sourcedesk.db.knowledge.in_force import knowledge_in_force
from sourcedesk.db.outbound.feed import get_outcome
from sourcedesk.db.projects.registry import add_project
from sourcedesk.db.repairs import start_repair
from sourcedesk.db.repairs.reading import open_repair
from sourcedesk.db.reviews.handover import escalate
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.knowledge import DocumentRow
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.states import StaleError
from sourcedesk.settings import Settings
from sourcedesk.worker.run import work_until_idle
from tests.db.markers import MARKER, SETTINGS, marker_is_in, work
from tests.db.reviewing import review
from tests.factories import ADMIN, REVIEWER, VIEWER, add_trace, make_trace, reload
from tests.fakes import light_verifier
from tests.processes import ForkingDesk

PHONE = "Our support line is 0800 555 0199."
PLAN = "The account is on the Pro plan."
INVENTED = "A courier collects parcels 17 times daily."


def verified(database, **answers):
    for name, answer in answers.items():
        add_trace(database, make_trace(name, answer=f"{PLAN} {answer}"))
    work(database)
    return states(database, *answers)


def states(database, *names):
    return [reload(database, name).state for name in names]


def add(database, text=PHONE, **details):
    return documents.add_document(database, ADMIN, Document("contact", text, ""), **details)


def previewed(database, name, wording=PHONE, said=PHONE):
    proposals.propose(database, REVIEWER, reload(database, name).id, said)
    [row] = proposals.list_proposals(database, ADMIN)
    proposals.start_preview(database, ADMIN, row.id, wording)
    work(database)
    return proposals.open_proposal(database, ADMIN, row.id)


def test_a_report_names_the_version_that_it_used(database):
    add(database, owner="Front desk")
    assert [add(database)[1], verified(database, first=PHONE)] == [False, ["released"]]
    row, is_new = add(database, PHONE.replace("0199", "0100"))
    assert (row.version, row.owner, is_new) == (2, "Front desk", True)
    assert verified(database, second=PHONE) == ["held"]
    used = [get_outcome(database, ADMIN, name).report.sources[-1] for name in ("first", "second")]
    assert [(source.id, source.version) for source in used] == [("knowledge:contact", "1"), ("knowledge:contact", "2")]
    assert documents.get_version(database, VIEWER, "contact", 1).text == PHONE


def test_a_document_counts_until_its_last_day_ends_and_can_be_renewed(database):
    today = now().date()
    with pytest.raises(InputError, match="has passed"):
        add(database, last_day=today - timedelta(days=1))
    add(database, last_day=today + timedelta(days=1))
    assert knowledge_in_force(database) is knowledge_in_force(database)
    assert len(knowledge_in_force(database).documents) == 1
    with database.transaction() as session:
        session.execute(update(DocumentRow).values(expires_at=now()))
    assert [one.status for one in documents.list_documents(database, VIEWER)] == ["expired"]
    assert knowledge_in_force(database).documents == ()
    documents.describe(database, ADMIN, "contact", owner="ada", last_day=None)
    assert len(knowledge_in_force(database).documents) == 1


def test_a_fact_releases_just_the_answers_that_its_preview_named(database):
    verified(database, reviewed=PHONE, waiting=PHONE, escalated=PHONE, faulty=f"{PHONE} {INVENTED}", other=INVENTED)
    escalate(database, REVIEWER, open_answer(database, REVIEWER, Settings(**SETTINGS), "escalated").seen, "")
    review(
        database, "reviewed", "allow", {(len(PLAN) + 1, len(PLAN) + 1 + len(PHONE)): ("supported", ())}, reason="known"
    )
    often = [(h.text, len(h.answers), len(h.waiting), len(h.labelled_right)) for h in frequent_holds(database, ADMIN)]
    assert often == [(PHONE, 4, 3, 1), (INVENTED, 2, 2, 0)]

    proposal = previewed(database, "reviewed")
    assert not proposals.propose(database, REVIEWER, reload(database, "waiting").id, PHONE)
    preview = proposal.preview
    assert ([t.name for t in preview.released], [t.name for t in preview.in_hand]) == (["waiting"], ["escalated"])
    assert (preview.still_held, states(database, "waiting")) == (1, ["held"])
    assert verified(database, unseen=PHONE) == ["held"]

    fact = proposals.approve(database, ADMIN, proposal)
    assert verified(database, next=PHONE) == ["released"]
    assert states(database, "waiting", "escalated", "faulty", "unseen") == ["released", "held", "held", "held"]
    assert (fact.name, proposals.list_proposals(database, ADMIN)) == ("fact-1", [])
    assert [hold.text for hold in frequent_holds(database, ADMIN)] == [INVENTED]
    assert reverify_waiting_on(database, ADMIN, Knowledge([Document("fact-1", PHONE, "1")])) == 1


def test_withdrawing_lists_the_releases_that_rested_on_it_and_holds_it_again(database):
    add(database)
    verified(database, rested=PHONE, erased=PHONE, unrelated="", faulty=f"{PHONE} {INVENTED}")
    erase(database, ADMIN, ["erased"])
    releases = documents.withdraw(database, ADMIN, "contact")
    assert [(trace.name, version) for trace, version in releases] == [("erased", 1), ("rested", 1)]
    assert [*verified(database, later=PHONE), *states(database, "rested")] == ["held", "released"]
    assert [claim.held for claim in get_outcome(database, ADMIN, "faulty").report.claims] == [False, True, True]
    assert (add(database)[0].version, len(knowledge_in_force(database).documents)) == (2, 1)


def test_a_document_that_is_withdrawn_during_a_verification_releases_nothing(sqlite_database):
    add(sqlite_database)
    add_trace(sqlite_database, make_trace("caught", answer=PHONE))
    verifier = light_verifier()
    verify_many = verifier.verify_many

    def overtaken(traces, **options):
        documents.withdraw(sqlite_database, ADMIN, "contact")
        return verify_many(traces, **options)

    verifier.verify_many = overtaken
    work_until_idle(sqlite_database, Settings(**SETTINGS), verifier)

    assert states(sqlite_database, "caught") == ["held"]


def test_a_repair_keeps_what_a_document_bears_out(database):
    add(database)
    verified(database, faulty=f"{PHONE} {INVENTED}")
    repair_id = start_repair(database, REVIEWER, "faulty")
    work(database)
    assert open_repair(database, REVIEWER, repair_id).versions[-1].text == f"{PLAN} {PHONE}"


def test_only_an_admin_approves_and_only_a_wording_that_was_tried(database):
    verified(database, held=PHONE)
    with pytest.raises(InputError, match="Only a held claim"):
        proposals.propose(database, REVIEWER, reload(database, "held").id, PLAN)
    seen = previewed(database, "held")
    for action in (proposals.approve, proposals.reject):
        with pytest.raises(NotAllowedError):
            action(database, REVIEWER, seen)
    with pytest.raises(NotAllowedError):
        documents.add_document(database, REVIEWER, Document("contact", PHONE, ""))
    proposals.start_preview(database, ADMIN, seen.row.id, "Anything goes.")
    with pytest.raises(StaleError):
        proposals.approve(database, ADMIN, seen)
    with pytest.raises(InputError, match="would release first"):
        proposals.approve(database, ADMIN, proposals.open_proposal(database, ADMIN, seen.row.id))
    proposals.reject(database, ADMIN, seen)
    with pytest.raises(NotFoundError):
        proposals.approve(database, ADMIN, seen)
    assert knowledge_in_force(database).documents == ()


def test_a_fact_outlives_its_trace_without_the_customers_data(database):
    said = f"Our support line for {MARKER} is 0800 555 0199."
    add_trace(database, make_trace("private", question=f"Whom does {MARKER} call?", answer=said))
    work(database)
    with pytest.raises(InputError, match=f"may be a customer's own: {MARKER}"):
        proposals.approve(database, ADMIN, previewed(database, "private", said, said))
    proposals.start_preview(database, ADMIN, 1, PHONE)
    work(database)
    proposals.approve(database, ADMIN, proposals.open_proposal(database, ADMIN, 1))
    erase(database, ADMIN, ["private"])
    assert marker_is_in(database) == set()
    assert verified(database, next=PHONE) == ["released"]


def test_each_project_has_its_own_knowledge(database):
    finance = database.within(add_project(database, ADMIN, "finance"))
    add(database)
    add(database, PLAN)
    documents.withdraw(database, ADMIN, "contact")
    assert documents.list_documents(finance, ADMIN) == []
    assert add(finance)[0].version == 1
    assert [len(knowledge_in_force(each).documents) for each in (database, finance)] == [0, 1]


def test_a_restore_does_not_bring_back_what_was_withdrawn(tmp_path):
    with ForkingDesk(tmp_path) as desk:
        add(desk.database)
        back_up(desk.database, ADMIN, tmp_path / "backup.db")
        documents.withdraw(desk.database, ADMIN, "contact")
        update_record(desk.database, desk.home)
        desk.database.close()
        desk.run("restore", "backup.db", check=True)
        assert [one.status for one in documents.list_documents(desk.database, ADMIN)] == ["withdrawn"]


def test_erasing_a_document_and_the_traces_that_it_lists_leaves_no_byte(database):
    add(database, f"{PHONE} Ask for {MARKER}.")
    assert verified(database, rested=PHONE, unrelated=INVENTED) == ["released", "held"]
    add(database, f"{PHONE} Ask for Ms {MARKER}.")
    documents.add_document(database, ADMIN, Document("contacts", INVENTED, ""))
    assert verified(database, quoted=PHONE.replace("0199", "0100"), other=INVENTED) == ["held", "released"]
    with pytest.raises(NotAllowedError):
        erase_document(database, REVIEWER, "contact")
    with pytest.raises(NotFoundError):
        erase_document(database, ADMIN, "contac")
    with pytest.raises(NotFoundError):
        erase_document(database.within(add_project(database, ADMIN, "shop")), ADMIN, "contact")

    quoting = erase_document(database, ADMIN, "contact")

    assert quoting == ["quoted", "rested"]
    assert [one.status for one in documents.list_documents(database, ADMIN)] == ["in force", "withdrawn"]
    assert marker_is_in(database)
    erase(database, ADMIN, quoting)
    assert (erase_document(database, ADMIN, "contact"), marker_is_in(database)) == ([], set())


def test_a_restore_does_not_bring_back_an_erased_text_nor_erase_a_later_one(tmp_path):
    with ForkingDesk(tmp_path / "home") as desk:
        add(desk.database, MARKER)
        for name in ("early.db", "spare.db"):
            back_up(desk.database, ADMIN, tmp_path / name)
        desk.database.close()
        desk.run("restore", tmp_path / "spare.db", check=True)
        assert marker_is_in(desk.database)
        erase_document(desk.database, ADMIN, "contact")
        assert not marker_is_in(desk.database)
        add(desk.database)
        back_up(desk.database, ADMIN, tmp_path / "late.db")
        update_record(desk.database, desk.home)
        for name, text in (("early.db", ""), ("late.db", PHONE)):
            desk.database.close()
            desk.run("restore", tmp_path / name, check=True)
            assert documents.get_version(desk.database, ADMIN, "contact").text == text
            assert not marker_is_in(desk.database)


def test_erasing_a_fact_leaves_no_byte_of_its_wording(database):
    verified(database, reviewed=PHONE)
    fact = proposals.approve(database, ADMIN, previewed(database, "reviewed", f"{PHONE} Ask for {MARKER}."))
    work(database)
    erase(database, ADMIN, erase_document(database, ADMIN, fact.name))
    assert marker_is_in(database) == set()
