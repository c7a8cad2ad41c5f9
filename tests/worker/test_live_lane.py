"""A live call is answered while other work is stuck in a stretch that never yields."""

import sys

from sourcedesk.db.traces.ingest import submit
from tests.factories import ADMIN, make_trace, reload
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


def test_a_small_call_waits_neither_for_bulk_work_nor_for_a_large_call(sqlite_desk, monkeypatch):
    database, large = sqlite_desk.database, [{"tool": "read_log", "output": "INFO " * 50_000}]
    submit(database, ADMIN, make_trace("endless-bulk"), lane="bulk")
    submit(database, ADMIN, make_trace("endless-large", tool_calls=large))
    for name in ("in-the-batch", "left-behind"):
        submit(database, ADMIN, make_trace(name), lane="bulk")
    monkeypatch.setattr(Desk, "_command", staticmethod(lambda _: [sys.executable, "-c", WORKER]))
    sqlite_desk.start()
    wait_for(lambda: len(list(sqlite_desk.home.glob("endless-*"))) == 2)

    for name in ("new", "in-the-batch"):
        submit(database, ADMIN, make_trace(name))
        wait_for(lambda name=name: reload(database, name).state == "released")

    assert reload(database, "left-behind").state == "queued"
