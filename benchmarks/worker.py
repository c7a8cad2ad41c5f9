"""A worker on SQLite, with the real models unless `--light` is given.

throughput  `ingest` and `worker --until-idle` against `verify`, on the same sample. Each path also runs on one
            short trace, and that time is taken off as its start-up.
idle        How long a trace waits, from before its commit, until an idle worker starts it.
memory      Resident memory over a long backlog. Each trace keeps its sources and one random sentence of its answer,
            so that the models meet ever new inputs of all lengths.
"""

import argparse
import json
import random
import re
import statistics
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from sqlalchemy import select

from benchmarks.tables import print_table
from sourcedesk.db.tables.jobs import JobRow
from sourcedesk.db.traces.status import counts
from tests.factories import add_trace, make_trace
from tests.processes import Desk, wait_for

_PATIENCE_SECONDS = 3600


def write(desk, traces):
    file = desk.home / "traces.jsonl"
    file.write_text("".join(json.dumps(trace) + "\n" for trace in traces))
    return file


def verified_by(desk, worker, number):
    if worker.poll() is not None:
        raise SystemExit(desk.output(worker))
    return counts(desk.database).verified >= number


def throughput(desk, traces, number):
    def seconds(*arguments):
        began = time.perf_counter()
        desk.run(*arguments, check=True, timeout=_PATIENCE_SECONDS)
        return time.perf_counter() - began

    def both_paths(chosen):
        file = write(desk, chosen)
        return seconds("verify", "--json", file), seconds("ingest", file) + seconds("worker", "--until-idle")

    sample = random.Random(0).sample(traces, number or 120)
    both_paths([make_trace("warms-the-file-cache").to_dict()])
    start_up = both_paths([make_trace("start-up").to_dict()])
    direct, queued = (len(sample) / (whole - start) for whole, start in zip(both_paths(sample), start_up, strict=True))
    rows = [["`verify`", f"{direct:.2f}", "100%"], ["Queue and database", f"{queued:.2f}", f"{queued / direct:.0%}"]]
    print_table(["Path", "Answers a second", "Share"], rows)


def idle(desk, _traces, number):
    dice, worker = random.Random(0), desk.start("worker")
    for done in range(1, (number or 50) + 2):
        add_trace(desk.database)
        wait_for(partial(verified_by, desk, worker, done), _PATIENCE_SECONDS)
        time.sleep(dice.uniform(0.2, 0.6))
    with desk.database.read() as session:
        # The first waited for the models to load.
        jobs = session.scalars(select(JobRow).order_by(JobRow.id).offset(1))
        waits = [(job.started_at - job.created_at).total_seconds() * 1000 for job in jobs]
    figures = [statistics.median(waits), statistics.quantiles(waits, n=20, method="inclusive")[-1], max(waits)]
    print_table(
        ["Traces", "Median wait", "95th percentile", "Longest"], [[len(waits), *map("{:.0f} ms".format, figures)]]
    )


def memory(desk, traces, number):
    dice, number = random.Random(0), number or 5000

    def variant(at):
        trace = dice.choice(traces)
        sentence = dice.choice(re.split(r"(?<=[.!?])\s+", trace["answer"].strip()))
        return {
            "id": f"t{at}",
            "answer": sentence,
            "question": trace.get("question"),
            "tool_calls": trace["tool_calls"],
        }

    desk.run("ingest", write(desk, map(variant, range(number))), check=True)
    worker, marks, resident = desk.start("worker"), [number * tenths // 10 for tenths in (1, 2, 4, 6, 8, 10)], []
    for mark in marks:
        while not verified_by(desk, worker, mark):
            time.sleep(0.5)
        resident.append(f"{psutil.Process(worker.pid).memory_info().rss / 10**6:,.0f} MB")
    print_table(["Traces done", *map("{:,}".format, marks)], [["Resident memory", *resident]])


def main():
    measurements = {each.__name__: each for each in (throughput, idle, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measurement", choices=measurements)
    parser.add_argument("files", nargs="*", type=Path, help="native traces, for `throughput` and `memory`")
    parser.add_argument("--traces", type=int, help="default: 120, 50 and 5,000 in turn")
    parser.add_argument("--light", action="store_true")
    arguments = parser.parse_intermixed_args()
    traces = [json.loads(line) for file in arguments.files for line in file.read_bytes().splitlines()]
    if not traces and arguments.measurement != "idle":
        parser.error("name some files of traces")
    with TemporaryDirectory() as home, Desk(home, light=arguments.light) as desk:
        measurements[arguments.measurement](desk, traces, arguments.traces)


if __name__ == "__main__":
    main()
