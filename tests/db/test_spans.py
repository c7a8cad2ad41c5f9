"""From spans that come in pieces to one trace."""

import pytest
from sqlalchemy import func, select

from sourcedesk.db.queue import jobs
from sourcedesk.db.queue.dispatch import Delivery
from sourcedesk.db.queue.jobs import JobLostError
from sourcedesk.db.spans.assembling import assemble_due
from sourcedesk.db.spans.receiving import TOO_LATE
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.spans import SpanRow
from sourcedesk.db.tables.verification import RunRow
from sourcedesk.db.traces.erasure import erase, erase_by_metadata, erase_expired
from sourcedesk.db.traces.status import counts
from sourcedesk.settings import Settings
from sourcedesk.worker.run import work_until_idle
from tests.db.markers import MARKER, marker_is_in, tables_with_marker
from tests.factories import ADMIN, reload
from tests.fakes import light_verifier
from tests.spans import POLICY, ROOT_ID, TRACE_ID, agent, export, model, span, tool
from tests.web import web_client


class Intake:
    """Each step makes its server or worker anew, as after a restart."""

    def __init__(self, database):
        self.database = database

    def send(self, *spans, **settings):
        response = web_client(self.database, **settings).post("/v1/traces", json=export(*spans))
        assert response.status_code == 200
        return response.json()

    def work(self, **settings):
        work_until_idle(self.database, Settings(**settings), light_verifier())

    def get(self, path=f"traces/{TRACE_ID}"):
        return web_client(self.database).get(f"/api/v1/{path}").json()

    def rows(self, table):
        with self.database.read() as session:
            return session.scalar(select(func.count()).select_from(table))


@pytest.fixture
def intake(sqlite_database):
    return Intake(sqlite_database)


def test_a_trace_is_verified_once_when_its_last_span_has_come(database):
    intake = Intake(database)
    for spans in ([model()], [tool(), model()]):
        intake.send(*spans)
        intake.work()
        assert (counts(database).traces, intake.get("health")["otlp_traces"]["waiting"]) == (0, 1)

    for spans in ([agent()], [tool(), agent(), model()]):
        intake.send(*spans)
        intake.work()

    assert (intake.get()["released_text"], counts(database).traces, intake.rows(RunRow)) == (POLICY, 1, 1)
    assert intake.get("health")["otlp_traces"]["stored"] == 1


def test_spans_are_not_read_while_they_are_still_coming(intake):
    intake.send(agent(), otlp_quiet_seconds=600)

    assemble_due(intake.database, Settings(), Settings(), now())

    assert counts(intake.database).traces == 0


def test_late_evidence_makes_a_new_run_of_the_same_trace(database):
    intake = Intake(database)
    intake.send(agent())
    intake.work()
    assert intake.get()["state"] == "held"

    intake.send(tool())
    intake.work()

    assert (intake.get()["released_text"], counts(database).traces, intake.rows(RunRow)) == (POLICY, 1, 2)


def test_a_late_span_that_only_names_the_session_lets_erasure_find_the_trace(intake):
    intake.send(agent(), tool())
    intake.work()

    intake.send(span("00000000000000b1", "SELECT orders", 1, {"conversation.id": "s-1"}))
    intake.work()

    assert erase_by_metadata(intake.database, ADMIN, {"session_id": "s-1"}) == 1


def test_a_worker_with_the_earlier_evidence_in_hand_does_not_have_the_last_word(intake):
    intake.send(agent(), otlp_quiet_seconds=0)
    assemble_due(intake.database, Settings(), Settings(), now())
    with intake.database.transaction() as session:
        [early] = jobs.start(session, "worker-1", [Delivery(1, 1)])

    intake.send(tool())
    intake.work()

    with pytest.raises(JobLostError), intake.database.transaction() as session:
        jobs.finish(session, early)
    assert intake.get()["state"] == "released"


def test_a_trace_that_never_completes_is_held_with_its_gap_named_until_it_does(intake):
    intake.send(tool(), model())
    intake.work(otlp_wait_seconds=0)

    held = intake.get()
    assert (held["state"], held["decision"]) == ("held", "unavailable")
    assert "spans never arrived" in held["report"]["error"]
    assert ROOT_ID[:4] in held["warnings"][0]

    intake.send(agent())
    intake.work()
    assert (intake.get()["state"], intake.get()["warnings"], counts(intake.database).traces) == ("released", [], 1)


def test_a_trace_that_lost_spans_to_the_limit_is_held(intake):
    intake.send(agent(), tool(), tool("No refunds. " * 500, "00000000000000a3"), max_record_bytes=3000)

    intake.work(otlp_wait_seconds=0, max_record_bytes=3000)

    assert intake.get()["state"] == "held"
    assert "SOURCEDESK_MAX_RECORD_BYTES" in intake.get()["warnings"][0]


def test_a_later_answer_never_takes_the_place_of_one_that_is_stored(intake):
    intake.send(tool(), model("Let me look."))
    intake.work(otlp_wait_seconds=0)

    intake.send(agent())
    intake.work()

    first, second = intake.get(), intake.get(f"traces/{TRACE_ID}.2")
    assert (first["state"], first["report"]["answer"], second["released_text"]) == ("held", "Let me look.", POLICY)


def test_traces_with_no_answer_are_dropped_and_counted_once(intake):
    intake.send(span(ROOT_ID, "GET /orders", 0, {}, parent=""))
    intake.work()
    intake.send(span("00000000000000b1", "SELECT orders", 1, {}))
    intake.work(otlp_keep_seconds=0)

    health = intake.get("health")
    assert (health["otlp_traces"]["no_answer"], health["otlp_advice"]) == (1, [])
    assert (counts(intake.database).traces, intake.rows(SpanRow)) == (0, 0)


def test_spans_without_their_text_tell_the_admin_what_to_set(intake):
    intake.send(model(answer=None) | {"parentSpanId": ""})
    intake.work()

    [advice] = intake.get("health")["otlp_advice"]
    assert "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT" in advice


@pytest.mark.parametrize("gone_by", ["age", "erasure"])
def test_once_its_spans_are_gone_a_trace_takes_no_more(intake, gone_by):
    intake.send(agent(), tool())
    intake.work(otlp_keep_seconds=0 if gone_by == "age" else 600)
    if gone_by == "erasure":
        erase(intake.database, ADMIN, [TRACE_ID])
    before = reload(intake.database, TRACE_ID).version

    assert TOO_LATE in intake.send(agent())["partialSuccess"]["errorMessage"]

    intake.work()
    assert (intake.rows(SpanRow), reload(intake.database, TRACE_ID).version) == (0, before)


def test_spans_that_repeat_an_erased_turn_are_not_kept(intake):
    intake.send(agent("Quexford is on the Pro plan."))
    intake.work()
    erase(intake.database, ADMIN, [TRACE_ID])
    earlier = [("user", "Can I get a refund?"), ("assistant", "Quexford is on the Pro plan.")]

    intake.send(agent(earlier=earlier, trace_id="b" * 32))
    intake.work()

    assert intake.get(f"traces/{'b' * 32}")["report"]["answer"] == POLICY
    assert tables_with_marker(intake.database) == set()


def test_erasure_reaches_spans_that_are_still_to_be_read_or_held_no_answer(database):
    intake = Intake(database)

    def of(session, trace_id, answer=None):
        sent = agent(answer, trace_id=trace_id) if answer else span(ROOT_ID, "GET", 0, {}, "", trace_id)
        sent["attributes"].append({"key": "session.id", "value": {"stringValue": session}})
        return sent

    intake.send(of(MARKER, "a" * 32), of("someone", "b" * 32))
    intake.work()
    intake.send(of(MARKER, "c" * 32, POLICY), of("other", "d" * 32, POLICY))

    assert erase_by_metadata(database, ADMIN, {"session_id": MARKER}) == 1

    assert (marker_is_in(database), intake.rows(SpanRow)) == (set(), 2)
    assert "partialSuccess" in intake.send(tool() | {"traceId": "c" * 32})
    erase_expired(database, ADMIN, 0)
    assert intake.rows(SpanRow) == 0
