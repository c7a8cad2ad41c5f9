from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sourcedesk.db.access.actors import SYSTEM
from sourcedesk.db.access.options import AccessOptions
from sourcedesk.db.outbound import announcing
from sourcedesk.db.outbound.feed import get_outcome, list_announcements
from sourcedesk.db.tables.base import now
from sourcedesk.db.traces.erasure import erase
from sourcedesk.db.traces.lookup import add_answer_version, get_trace
from sourcedesk.db.traces.outcomes import apply_report, record_failure
from sourcedesk.db.traces.states import change_state
from tests.factories import REVIEWER, add_trace, add_verified, make_report, make_trace, reload

OPTIONS = AccessOptions(undo_window_seconds=3600)
HELD, ALLOWED = ("wrong_source",), ("supported",)


class Outside:
    """Follows the feed as an agent would."""

    def __init__(self, database):
        self.database, self.cursor = database, 0

    def hears(self, *, after_the_window=False):
        with pytest.MonkeyPatch.context() as patch:
            if after_the_window:
                patch.setattr(announcing, "now", lambda: now() + timedelta(hours=2))
            announcing.announce_due(self.database, OPTIONS)
        page = list_announcements(self.database, SYSTEM, self.cursor)
        self.cursor = page.cursor
        return [(each.type, each.state) for each in page.decisions]

    def sees(self, name="t"):
        outcome = get_outcome(self.database, SYSTEM, name)
        return outcome.state, outcome.released_text


@pytest.fixture
def outside(database):
    return Outside(database)


def verified(outside, verdicts):
    trace = make_trace("t")
    add_verified(outside.database, trace, verdicts)
    outside.hears()
    return trace


def decide(database, state, name="t", text=None):
    with database.transaction() as session:
        trace = get_trace(session, name)
        version = text and add_answer_version(session, trace, text, "repair", REVIEWER).id
        change_state(session, trace, state, REVIEWER, "decided", released_version_id=version)


def verify_again(database, trace, verdicts):
    with database.transaction() as session:
        apply_report(session, get_trace(session, trace.name), make_report(trace, verdicts))


def test_the_verifiers_steps_are_announced_at_once(database, outside):
    add_verified(database, verdicts=ALLOWED)
    add_verified(database, verdicts=HELD)
    failing = add_trace(database)
    with database.transaction() as session:
        record_failure(session, get_trace(session, failing.id), "It broke.")
    expected = [("verdict", "released"), ("released", "released"), ("verdict", "held"), ("verdict", "failed")]
    assert outside.hears() == expected
    assert outside.hears() == []


def test_an_override_is_kept_inside_until_its_undo_window_has_passed(database, outside):
    trace = verified(outside, HELD)
    decide(database, "released")
    assert outside.sees() == ("held", None)
    assert outside.hears() == []
    assert outside.sees() == ("held", None)
    assert outside.hears(after_the_window=True) == [("decision", "released"), ("released", "released")]
    assert outside.sees() == ("released", trace.answer)


def test_a_decision_undone_in_time_is_never_heard_of(database, outside):
    verified(outside, HELD)
    decide(database, "released")
    outside.hears()
    decide(database, "held")
    assert outside.hears(after_the_window=True) == []


def test_taking_back_a_release_withholds_its_text_at_once_and_is_announced_as_a_retraction(database, outside):
    verified(outside, ALLOWED)
    decide(database, "held")
    assert outside.sees() == ("held", None)
    assert outside.hears(after_the_window=True) == [("decision", "held"), ("retracted", "held")]


def test_a_repair_retracts_the_text_that_it_replaces(database, outside):
    verified(outside, ALLOWED)
    since = outside.cursor
    decide(database, "released", text="Repaired.")
    assert outside.sees() == ("held", None)
    outside.hears(after_the_window=True)
    heard = [
        (each.type, each.answer_version, each.by) for each in list_announcements(database, SYSTEM, since).decisions
    ]
    assert heard == [("decision", None, "rosa"), ("retracted", 1, "rosa"), ("released", 2, "rosa")]
    assert outside.sees() == ("released", "Repaired.")


def test_a_new_verdict_does_not_give_away_a_decision_that_can_still_be_undone(database, outside):
    trace = verified(outside, HELD)
    decide(database, "released")
    verify_again(database, trace, HELD)
    assert outside.hears() == [("verdict", "held")]
    assert outside.hears(after_the_window=True) == [("decision", "released"), ("released", "released")]


def test_an_erased_answer_keeps_its_state_and_loses_its_text(database, outside):
    verified(outside, ALLOWED)
    erase(database, SYSTEM, ["t"])
    outcome = get_outcome(database, SYSTEM, "t")
    assert (outcome.state, outcome.erased, outcome.released_text, outcome.report) == ("released", True, None, None)
    assert outside.hears() == []


def test_many_announcers_at_once_announce_each_thing_once(database, monkeypatch):
    monkeypatch.setattr(announcing, "_BATCH", 3)
    names = [add_verified(database, verdicts=HELD).name for _ in range(6)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: announcing.announce_due(database, OPTIONS), range(4)))
    assert [each.trace_id for each in list_announcements(database, SYSTEM).decisions] == names


STEPS = st.lists(st.sampled_from(["held", "released", "rejected", "repair", "verify", "look", "wait"]), max_size=8)


@settings(max_examples=20, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(first=st.sampled_from([HELD, ALLOWED]), steps=STEPS)
def test_whatever_happens_a_follower_of_the_feed_ends_up_knowing_what_is_released(sqlite_database, first, steps):
    database, trace, outside = sqlite_database, make_trace(), Outside(sqlite_database)
    outside.hears(after_the_window=True)
    add_verified(database, trace, first)
    heard = []
    for step in [*steps, "wait"]:
        if step == "verify":
            verify_again(database, trace, ALLOWED)
        elif step in ("look", "wait"):
            heard += outside.hears(after_the_window=step == "wait")
        else:
            decide(database, step.replace("repair", "released"), trace.name, "New." if step == "repair" else None)
        state, text = outside.sees(trace.name)
        assert (state == "released") == (text is not None)
        assert text is None or reload(database, trace.name).state == "released"

    state = reload(database, trace.name).state
    changes = [kind for kind, _ in heard if kind in ("released", "retracted")]
    assert changes == ["released", "retracted"] * (len(changes) // 2) + ["released"] * (state == "released")
    assert heard[-1][1] == outside.sees(trace.name)[0] == state
