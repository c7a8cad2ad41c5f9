"""How many jobs a second the queue and the database can carry when the models cost nothing.

Each job does all that a verification does but verify: it is delivered, its trace is loaded, and a ready-made report of
ten claims over four sources is stored, logged and announced. Both databases sync every commit to disk.
"""

import argparse
import json
import multiprocessing
import os
import random
import time
from tempfile import TemporaryDirectory

from sqlalchemy import func, select, text

from benchmarks.large_desk import synthetic_trace
from benchmarks.tables import print_table
from sourcedesk.core.verify.verifier import Verifier
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.traces.status import counts
from sourcedesk.settings import load_settings
from sourcedesk.worker.run import Worker
from tests.factories import make_report
from tests.postgres import PostgresServer
from tests.processes import Desk


class ReadyMade(Verifier):
    def verify_many(self, traces, **_):
        return [make_report(trace) for trace in traces]


def work(env, all_loaded):
    os.environ.update(env)
    settings = load_settings()
    worker = Worker(open_database(settings.effective_database_url), settings, ReadyMade(settings), until_idle=True)
    all_loaded.wait()
    worker.run()
    os._exit(0)


def stored_bytes(database):
    sqlite = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"  # noqa: E501
    with database.read() as session:
        return session.scalar(text(sqlite if database.is_sqlite else "SELECT pg_database_size(current_database())"))


def measure(url, workers, number):
    with TemporaryDirectory() as home, Desk(home, url) as desk:
        dice, file, empty = random.Random(0), desk.home / "traces.jsonl", stored_bytes(desk.database)
        file.write_text("".join(json.dumps(synthetic_trace(f"t{n}", dice).to_dict()) + "\n" for n in range(number)))
        began = time.perf_counter()
        desk.run("ingest", file, check=True)
        ingest_seconds = time.perf_counter() - began

        context = multiprocessing.get_context("spawn")
        all_loaded = context.Barrier(workers)
        processes = [context.Process(target=work, args=(desk.env, all_loaded)) for _ in range(workers)]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        if (done := counts(desk.database).verified) != number:
            raise SystemExit(f"Only {done} of {number} jobs were done.")
        with desk.database.read() as session:
            first, last = session.execute(select(func.min(JobRow.started_at), func.max(JobRow.finished_at))).one()
        rates = [f"{number / seconds:.0f}" for seconds in (ingest_seconds, (last - first).total_seconds())]
        size = (stored_bytes(desk.database) - empty) / number / 1000
        return ["SQLite" if desk.database.is_sqlite else "PostgreSQL", workers, *rates, f"{size:.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=2000)
    number = parser.parse_args().jobs
    rows = [measure(None, 1, number)]
    with PostgresServer(durable=True) as server:
        rows += [measure(server.create_database(), workers, number) for workers in (1, 2, 4)]
    print_table(["Database", "Workers", "Traces ingested a second", "Jobs a second", "kB stored an answer"], rows)


if __name__ == "__main__":
    main()
