import pytest

from sourcedesk.core.errors import InputError
from sourcedesk.db.access import accounts
from sourcedesk.db.access.actors import NotAllowedError
from sourcedesk.db.access.sessions import identify, start_session
from sourcedesk.db.engine.backup import back_up, restore
from sourcedesk.db.engine.safety_record import update_record
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.events.audit import check_events, list_events
from sourcedesk.db.projects.registry import add_project
from sourcedesk.db.reviews.bulk import possible_assignees
from sourcedesk.db.traces.erasure import erase
from sourcedesk.settings import Settings
from tests.factories import ADMIN, add_verified, make_trace, reload


@pytest.fixture
def finance(sqlite_database):
    return sqlite_database.within(add_project(sqlite_database, ADMIN, "finance"))


def signed_in(database, name):
    return identify(database, Settings(), start_session(database, name, Settings()))


def roles(identity):
    return {caller.project.name: caller.actor.role for caller in identity.callers}


def test_a_person_has_a_role_in_each_project_and_can_lose_one(sqlite_database, finance):
    accounts.create_account(sqlite_database, ADMIN, "ada", "admin", None)
    accounts.create_account(sqlite_database, ADMIN, "rosa", "reviewer", None)
    assert possible_assignees(finance, ADMIN) == ["ada"]

    accounts.set_member(finance, ADMIN, "rosa", "viewer")
    assert roles(signed_in(finance, "rosa")) == {"default": "reviewer", "finance": "viewer"}
    assert roles(signed_in(finance, "ada")) == {"default": "admin", "finance": "admin"}

    secret = start_session(finance, "rosa", Settings())
    accounts.set_member(sqlite_database, ADMIN, "rosa", None)
    assert identify(finance, Settings(), secret) is None
    assert signed_in(finance, "rosa").enter(None).project.name == "finance"


def test_an_admin_of_a_project_does_not_run_the_desk(sqlite_database, finance, tmp_path):
    accounts.create_account(sqlite_database, ADMIN, "ada", "admin", None)
    accounts.create_account(finance, ADMIN, "fay", "admin", None, project_only=True)
    add_verified(sqlite_database)
    add_verified(finance, make_trace("theirs"))
    fay = signed_in(finance, "fay").enter("finance").actor

    for function, *arguments in (
        (accounts.list_accounts,),
        (accounts.create_account, "eve", "viewer", None),
        (accounts.set_role, "fay", "admin"),
        (accounts.set_password, "ada", "a long enough password"),
        (accounts.set_disabled, "ada", True),
        (add_project, "more"),
        (check_events,),
        (back_up, tmp_path / "copy.db"),
    ):
        with pytest.raises(NotAllowedError, match="whole desk"):
            function(finance, fay, *arguments)
    with pytest.raises(InputError, match="whole desk"):
        accounts.set_member(finance, fay, "ada", "viewer")
    assert {event.trace_name for event in list_events(finance, fay)} == {"theirs"}
    assert "signed_in" in {event.kind for event in list_events(finance, ADMIN)}


@pytest.mark.parametrize("name", ["", "two words", "../up", "-flag", "x" * 61, " Default "])
def test_a_name_that_is_unusable_or_taken_is_refused(sqlite_database, name):
    with pytest.raises(InputError):
        add_project(sqlite_database, ADMIN, name)


def test_a_restore_keeps_a_later_project_and_erases_again_in_it_alone(sqlite_url, tmp_path):
    with open_database(sqlite_url) as database:
        add_verified(database, make_trace("t"))
        back_up(database, ADMIN, tmp_path / "backup.db")
        project = add_project(database, ADMIN, "finance")
        add_verified(database.within(project), make_trace("t"))
        erase(database.within(project), ADMIN, ["t"])
        update_record(database, tmp_path)

    restore(sqlite_url, ADMIN, tmp_path / "backup.db", tmp_path)

    with open_database(sqlite_url) as database:
        assert reload(database.within(project), "t").erased_at is not None
        assert reload(database, "t").erased_at is None
        assert check_events(database, ADMIN).problem is None
