"""Work through a backlog on PostgreSQL while workers are killed and the server crashes, then account for everything.

Workers are real processes with the default timeouts and the light models. Reviewers are threads that call the desk's
own functions, and each keeps a ledger of what it was told had been saved. Exits 1 if anything is lost or doubled.
"""

import argparse
import json
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

from benchmarks.tables import print_table
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.engine.failures import StorageUnavailableError
from sourcedesk.db.outbound.announcing import announce_due
from sourcedesk.db.queue.workers import live_workers
from sourcedesk.db.reviews.decisions import decide
from sourcedesk.db.reviews.opening import open_next
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.db.tables.announcements import AnnouncementRow
from sourcedesk.db.tables.base import now
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.tables.reviews import ReviewRow
from sourcedesk.db.tables.traces import TraceRow
from sourcedesk.db.traces.states import StaleError
from sourcedesk.db.traces.status import counts
from sourcedesk.settings import Settings
from tests.accounting import discrepancies
from tests.factories import make_trace
from tests.postgres import PostgresServer
from tests.processes import Desk, wait_for

SETTINGS = {"spot_check_share": 0, "held_sample_share": 0, "undo_window_seconds": 0}
_OUTAGE_SECONDS = 5
_STUCK_SECONDS = 300


def write_traces(path, number, dice):
    """Returns the ids of the quarter that say something for which there is no source."""
    unfounded = {f"soak-{at}" for at in range(number) if dice.random() < 0.25}
    with path.open("w") as file:
        for name in (f"soak-{at}" for at in range(number)):
            fact = f"The invoice comes to ${dice.randrange(10, 10**6)}."
            answer = f"{fact} Penguins migrate across deserts." if name in unfounded else fact
            trace = make_trace(name, answer=answer, tool_calls=[{"tool": "get_invoice", "output": fact}])
            file.write(json.dumps(trace.to_dict()) + "\n")
    return unfounded


class Reviewer:
    def __init__(self, database, name, seed):
        self.saved, self.unanswered = [], []
        self._database, self._actor, self._dice = database, Actor(name, "reviewer"), random.Random(seed)

    def work(self, finished):
        while not finished.is_set():
            with suppress(StorageUnavailableError, StaleError):
                if self._decide_one():
                    continue
            time.sleep(0.5)

    def _decide_one(self):
        options = ReviewOptions()
        if (answer := open_next(self._database, self._actor, options)) is None:
            return False
        decision = self._dice.choice(["allow", "block"])
        entry = (answer.trace.name, self._actor.name, decision)
        try:
            decide(self._database, self._actor, options, answer.seen, decision, reason="known")
        except StorageUnavailableError:
            # The server went down, perhaps between the commit and its answer.
            self.unanswered.append(entry)
            raise
        self.saved.append(entry)
        return True


class Soak:
    def __init__(self, server, desk, arguments):
        self.server, self.desk, self.arguments = server, desk, arguments
        self.dice = random.Random(arguments.seed)
        self.file = desk.home / "traces.jsonl"
        self.unfounded = write_traces(self.file, arguments.traces, self.dice)
        self.reviewers = [Reviewer(desk.database, f"reviewer-{n}", n) for n in range(arguments.reviewers)]
        self.interrupted = {}
        self.kills = self.kills_in_mid_job = self.restarts = 0

    def run(self):
        self.workers = [self.desk.start("worker") for _ in range(self.arguments.workers)]
        self.ingest = self.desk.start("ingest", self.file)
        faults = [(self.dice.uniform(0.02, 0.95), self._kill) for _ in range(self.arguments.kills)]
        faults.append((self.dice.uniform(0.1, 0.5), self._restart))
        finished = threading.Event()
        with ThreadPoolExecutor(len(self.reviewers)) as pool:
            shifts = [pool.submit(reviewer.work, finished) for reviewer in self.reviewers]
            try:
                for share, fault in sorted(faults, key=lambda planned: planned[0]):
                    self._wait_until(lambda seen, share=share: seen.verified >= share * self.arguments.traces)
                    fault()
                self._wait_until(lambda seen: seen.traces == self.arguments.traces and not seen.queued + seen.held)
            finally:
                finished.set()
        for shift in shifts:
            shift.result()

    def _wait_until(self, reached):
        last, since = None, time.monotonic()
        while not reached(seen := counts(self.desk.database)):
            if seen != last:
                last, since = seen, time.monotonic()
            elif time.monotonic() - since > _STUCK_SECONDS:
                sys.exit(f"Stuck at {seen}")
            if self.ingest.poll():
                # The restart cut it off, so it is run again, as its user would.
                self.ingest = self.desk.start("ingest", self.file)
            time.sleep(0.5)

    def _kill(self):
        def ready():
            pids = {worker.pid for worker in self.workers}
            return [row for row in live_workers(self.desk.database) if row.status == "ready" and row.pid in pids]

        row = self.dice.choice(wait_for(ready, _STUCK_SECONDS))
        [victim] = [worker for worker in self.workers if worker.pid == row.pid]
        victim.kill()
        victim.wait()
        with self.desk.database.read() as session:
            running = session.scalars(select(JobRow.id).filter_by(status="running", worker_id=row.id)).all()
        self.interrupted |= dict.fromkeys(running, now())
        self.kills += 1
        self.kills_in_mid_job += bool(running)
        self.workers[self.workers.index(victim)] = self.desk.start("worker")

    def _restart(self):
        self.server.stop()
        time.sleep(_OUTAGE_SECONDS)
        self.server.start()
        self.restarts += 1

    def account(self):
        """The table's rows, and the number of faults found."""
        database, total = self.desk.database, self.arguments.traces
        announce_due(database, Settings(**SETTINGS))
        with database.read() as session:
            traces = {row.name: row for row in session.scalars(select(TraceRow))}
            reviews = select(TraceRow.name, ReviewRow.reviewer, ReviewRow.decision).join(TraceRow)
            stored = Counter(map(tuple, session.execute(reviews)))
            announced = select(TraceRow.name, AnnouncementRow.type, func.count()).join(TraceRow)
            told = {(n, kind): count for n, kind, count in session.execute(announced.group_by("name", "type"))}
            resumed = session.execute(select(JobRow.id, JobRow.started_at).where(JobRow.id.in_(self.interrupted))).all()
        saved = Counter(entry for reviewer in self.reviewers for entry in reviewer.saved)
        unanswered = Counter(entry for reviewer in self.reviewers for entry in reviewer.unanswered)
        expected = {(name, "verdict"): 1 for name in traces} | {(name, "decision"): 1 for name, _, _ in stored}
        expected |= {(name, "released"): 1 for name, row in traces.items() if row.state == "released"}
        states = {"allow": "released", "block": "rejected"}
        faults = {
            "Traces lost": total - len(traces),
            "Traces failed": sum(row.state == "failed" for row in traces.values()),
            "Breaches of once only (job, report, review, event log)": len(discrepancies(database)),
            "Unfounded answers that the verifier allowed": sum(traces[n].decision == "allow" for n in self.unfounded),
            "Decisions confirmed to a reviewer but not stored": (saved - stored).total(),
            "Decisions stored that no reviewer made": (stored - saved - unanswered).total(),
            "States that differ from the decision": sum(traces[n].state != states[said] for n, _, said in stored),
            "Announcements missing or doubled": len(told.items() ^ expected.items()),
            "Workers that exited by themselves": sum(worker.poll() is not None for worker in self.workers),
        }
        waits = [(started - self.interrupted[job]).total_seconds() for job, started in resumed]
        facts = {
            "Traces verified": sum(row.run_id is not None for row in traces.values()),
            "Decisions by reviewers": stored.total(),
            "Workers killed": self.kills,
            "of those, in mid-job": self.kills_in_mid_job,
            "Database crashes and restarts": self.restarts,
            "Longest wait of an interrupted job, in seconds": round(max(waits, default=0)),
        }
        return [[name, f"{number:,}"] for name, number in (facts | faults).items()], sum(faults.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {"traces": 10_000, "workers": 4, "reviewers": 5, "kills": 20, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    with (
        PostgresServer(durable=True) as server,
        TemporaryDirectory() as home,
        Desk(home, server.create_database()) as desk,
    ):
        desk.env |= {f"SOURCEDESK_{name.upper()}": str(value) for name, value in SETTINGS.items()}
        soak = Soak(server, desk, arguments)
        soak.run()
        rows, faults = soak.account()
        sys.stderr.writelines(desk.output(worker) for worker in soak.workers if worker.poll() is not None)
    print_table(["Count", "Result"], rows)
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
