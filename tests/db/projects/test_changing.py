import pytest

from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge import Document
from sourcedesk.db.access.accounts import create_account
from sourcedesk.db.access.actors import Actor, NotAllowedError
from sourcedesk.db.access.sessions import identify, start_session
from sourcedesk.db.access.tokens import create_token, token_caller
from sourcedesk.db.engine.backup import back_up, restore
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.engine.safety_record import update_record
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.events.audit import check_events
from sourcedesk.db.knowledge.documents import add_document
from sourcedesk.db.outbound.webhooks import add_webhook
from sourcedesk.db.projects.changing import remove_project, rename_project
from sourcedesk.db.projects.registry import add_project, all_projects
from sourcedesk.db.tables.calibrations import AdapterRow
from sourcedesk.db.traces.erasure import erase, erase_expired
from sourcedesk.db.traces.status import counts
from sourcedesk.settings import Settings
from tests.db.markers import MARKER, marker_is_in, work
from tests.factories import ADMIN, add_trace
from tests.lived_in import order, upload
from tests.web import Receiver


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


def filled_project(database, name, receiver):
    """With the marker in a trace, its id, its upload's name, a document, an adapter and a webhook."""
    project = database.within(add_project(database, ADMIN, name))
    upload(project, order(MARKER, question=f"Where is the order of {MARKER}?"), name=f"{MARKER}.jsonl")
    add_document(project, ADMIN, Document("terms", f"{MARKER} Ltd pays in 30 days.", ""))
    add_webhook(project, ADMIN, f"{receiver.url}/{MARKER}")
    with project.transaction() as session:
        session.add(AdapterRow(name="sha256:1", weights=MARKER.encode(), trained_on=[]))
    return project


def names(database):
    return [project.name for project in all_projects(database)]


def test_a_renamed_project_keeps_its_traces_and_tokens(database):
    finance = database.within(add_project(database, ADMIN, "finance"))
    add_trace(finance)
    token = create_token(finance, ADMIN, "agent", ["submit"])

    rename_project(database, ADMIN, "Finance", "billing")

    project = token_caller(database, token).project
    assert (project.name, counts(database.within(project)).traces) == ("billing", 1)
    for name, new_name, refusal in [("billing", "default", "already"), ("default", "support", "cannot be renamed")]:
        with pytest.raises(InputError, match=refusal):
            rename_project(database, ADMIN, name, new_name)
    for change, arguments in [(rename_project, ["ours"]), (remove_project, [])]:
        with pytest.raises(NotAllowedError):
            change(finance, Actor("fay", "admin", is_project_admin=True), "billing", *arguments)


def test_removal_waits_for_erasure_and_then_leaves_no_text_and_no_way_in(database, receiver):
    finance = filled_project(database, "finance", receiver)
    token = create_token(finance, ADMIN, "agent", ["submit"])
    create_account(finance, ADMIN, "fay", "reviewer", None, project_only=True)
    add_trace(database)
    with pytest.raises(InputError, match="still holds 1 trace"):
        remove_project(database, ADMIN, "finance")
    assert token_caller(database, token)

    erase_expired(finance, ADMIN, 0)
    remove_project(database, ADMIN, "finance")

    assert (names(database), marker_is_in(database), token_caller(database, token)) == (["default"], set(), None)
    assert identify(database, Settings(), start_session(database, "fay", Settings())).callers == ()
    with pytest.raises(NotFoundError, match="removed"):
        add_trace(finance)
    work(database)
    assert counts(database).verified == 1
    assert counts(database.within(add_project(database, ADMIN, "finance"))).traces == 0
    assert check_events(database, ADMIN).problem is None


def test_a_restore_undoes_no_removal_or_rename(sqlite_database, sqlite_url, tmp_path_factory, receiver):
    database, home = sqlite_database, tmp_path_factory.mktemp("home")
    gone, kept = filled_project(database, "gone", receiver), database.within(add_project(database, ADMIN, "a"))
    add_project(database, ADMIN, "b")
    upload(kept, order("t", question=f"Where is the order of {MARKER}?"))
    back_up(database, ADMIN, home / "backup.db")
    erase_expired(gone, ADMIN, 0)
    remove_project(database, ADMIN, "gone")
    rename_project(database, ADMIN, "b", "c")
    rename_project(database, ADMIN, "a", "b")
    update_record(database, home)
    database.close()

    restore(sqlite_url, ADMIN, home / "backup.db", home)

    with open_database(sqlite_url) as restored:
        assert names(restored) == ["default", "b", "c"]
        erase(restored.within(rename_project(restored, ADMIN, "b", "d")), ADMIN, ["t"])
        assert marker_is_in(restored) == set()
