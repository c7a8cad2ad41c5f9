"""A live call is answered even while other work is stuck, and work that is not stuck stands still for it."""

import re
import sys
from types import SimpleNamespace

import pytest

from sourcedesk.core.pacing import at_checkpoints, find_in_steps
from sourcedesk.db.traces.ingest import submit
from sourcedesk.worker.lines import Line
from tests.factories import ADMIN, make_trace, reload
from tests.fakes import light_verifier
from tests.processes import Desk, wait_for

WORKER = """
from sourcedesk.db.engine.schema import open_database
from sourcedesk.settings import load_settings
from sourcedesk.worker.run import Worker
from tests.fakes import light_verifier

settings, verifier = load_settings(), light_verifier()
verify_many = verifier.verify_many


def stalling(traces, **options):
    if traces[0].name.startswith("endless"):
        (settings.home / traces[0].name).touch()
        while True:
            pass
    return verify_many(traces, **options)


verifier.verify_many = stalling
Worker(open_database(settings.effective_database_url), settings, verifier, until_idle=False).run()
"""


@pytest.fixture
def stalling_desk(sqlite_url, tmp_path, monkeypatch):
    monkeypatch.setattr(Desk, "_command", staticmethod(lambda _: [sys.executable, "-c", WORKER]))
    with Desk(tmp_path / "home", sqlite_url) as desk:
        yield desk


def test_a_small_call_waits_neither_for_bulk_work_nor_for_a_large_call(stalling_desk):
    database, large = stalling_desk.database, [{"tool": "read_log", "output": "INFO " * 50_000}]
    submit(database, ADMIN, make_trace("endless-bulk"), lane="bulk")
    submit(database, ADMIN, make_trace("endless-large", tool_calls=large))
    for name in ("in-the-batch", "left-behind"):
        submit(database, ADMIN, make_trace(name), lane="bulk")
    stalling_desk.start()
    wait_for(lambda: len(list(stalling_desk.home.glob("endless-*"))) == 2)

    for name in ("new", "in-the-batch"):
        submit(database, ADMIN, make_trace(name))
        wait_for(lambda name=name: reload(database, name).state == "released")

    assert reload(database, "left-behind").state == "queued"


def test_a_long_output_is_read_with_a_checkpoint_for_each_of_its_lines():
    reached, lines = [], [f"Parcel {number} has left." for number in range(50)]
    with at_checkpoints(lambda: reached.append(True)):
        light_verifier().verify(make_trace("long", tool_calls=[{"tool": "read_log", "output": "\n".join(lines)}]))
    assert len(reached) > len(lines)


def test_a_search_in_steps_finds_each_match_once():
    pattern, text = re.compile(r"\bin millions\b"), "in millions, within millions, in millionsth " * 1000
    assert [m.span() for m in find_in_steps(pattern, text)] == [m.span() for m in pattern.finditer(text)]


def test_bulk_work_stands_still_for_live_calls_but_never_starves(monkeypatch):
    clock, bulk, live = SimpleNamespace(now=100), Line(), Line()
    monkeypatch.setattr("sourcedesk.worker.lines.time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(live, "wait_until_idle", lambda seconds: setattr(clock, "now", clock.now + seconds))
    bulk.batch_began = clock.now

    def stands_still_after(seconds):
        reached = clock.now = clock.now + seconds
        bulk.give_way_to(live)
        return clock.now > reached

    assert not stands_still_after(0)
    live.add([object()])
    assert [stands_still_after(seconds) for seconds in (0, 1, 9)] == [True, False, True]
    assert clock.now - bulk.batch_began == 10, "only the time that it ran counts towards its timeout"
