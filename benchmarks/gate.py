"""The gate of `sourcedesk serve` on SQLite, with the real models unless `--light` is given.

latency  From request to answer for a small trace: idle, behind one heavy trace, while a backlog is ingested, and
         behind that backlog. Then a burst of more calls than can be verified in the time that they allow.
storage  The database's size after one long chat is ingested and verified, against the size of the chat's file.
"""

import argparse
import json
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.tables import print_table
from sourcedesk.client import Client
from sourcedesk.db.traces.status import backlog
from tests.browser.serving import ServedDesk
from tests.processes import wait_for

_PATIENCE_SECONDS = 3600
_BURST_WAIT_SECONDS = 2
_WORDS = ["invoice", "refund", "shipment", "balance", "warranty", "renewal", "deposit", "quote"]

dice = random.Random(0)


def facts(count):
    """Never the same twice, so that no cache helps."""
    return [
        f"The {dice.choice(_WORDS)} on record {dice.randrange(10**6)} came to ${dice.randrange(10, 9000)} in May."
        for _ in range(count)
    ]


def trace(sentences=12):
    known = facts(sentences)
    calls = [{"tool": tool, "output": " ".join(known[at::2])} for at, tool in enumerate(("get_ledger", "get_notes"))]
    return {"question": "What do I owe?", "answer": " ".join(known[:3]), "tool_calls": calls}


def sized(characters):
    return characters // len(facts(1)[0])


def write(desk, records):
    file = desk.home / "input.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


def timed(client, wait=_PATIENCE_SECONDS):
    small, began = trace(), time.perf_counter()
    outcome = client.gate(small, timeout=wait)
    if outcome.decision == "unavailable" or outcome.state == "failed":
        raise SystemExit("A trace was not verified, so its time would mean nothing.")
    return time.perf_counter() - began, outcome.state


def row(name, seconds):
    slow = statistics.quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]
    return [name, len(seconds), *(f"{each:.2f} s" for each in (statistics.median(seconds), slow, max(seconds)))]


def calls_while(client, holds, most, pause=0.15):
    """Only calls that start while the condition holds, at moments that are not in step with the worker."""
    seconds = []
    while len(seconds) < most and holds():
        seconds.append(timed(client)[0])
        time.sleep(dice.uniform(0.3, 1.7) * pause)
    return seconds


def calls_behind_a_heavy_trace(desk, client, size):
    """From its upload to its stored report, since each stage holds up the gate in its own way."""
    with ThreadPoolExecutor(1) as pool:
        sent = pool.submit(client.submit, trace(sized(size)))

        def is_under_way():
            return not sent.done() or (bulk := backlog(desk.database, ["bulk"])).queued or bulk.running

        # It stands still during each call, so the pauses are long enough for it to get on.
        seconds = calls_while(client, is_under_way, float("inf"), pause=1)
        sent.result()
    return seconds


def latency(desk, arguments):
    most, rows, began = arguments.calls, [], time.perf_counter()
    with Client(desk.serve().address) as client:
        timed(client)
        rows.append(row("Idle", calls_while(client, lambda: True, most)))

        seconds = calls_behind_a_heavy_trace(desk, client, arguments.heavy_bytes)
        rows.append(row(f"Behind a trace of {arguments.heavy_bytes / 10**6:g} MB", seconds))

        ingest = desk.start("ingest", write(desk, (trace() for _ in range(arguments.backlog))))
        wait_for(lambda: backlog(desk.database).queued or ingest.poll() is not None)
        if seconds := calls_while(client, lambda: ingest.poll() is None, most):
            rows.append(row("While a backlog is ingested", seconds))
        ingest.wait()
        waiting = backlog(desk.database).queued
        if seconds := calls_while(client, lambda: backlog(desk.database).queued, most):
            rows.append(row(f"Behind a backlog of {waiting:,}", seconds))

        with ThreadPoolExecutor(most) as pool:
            seconds, states = zip(*pool.map(lambda _: timed(client, _BURST_WAIT_SECONDS), range(most)), strict=True)
        rows.append(row(f"All at once, allowing {_BURST_WAIT_SECONDS} s ({states.count('queued')} got 202)", seconds))
    print_table(["The gate", "Calls", "Median", "95th percentile", "Longest"], rows)
    print(f"\nThe whole run took {time.perf_counter() - began:.0f} s.")


def storage(desk, arguments):
    messages = []
    for turn in range(arguments.turns):
        known, call = facts(sized(arguments.output_bytes)), {"name": "read_file", "arguments": "{}"}
        messages += [
            {"role": "user", "content": f"What does file {turn} say?"},
            {"role": "assistant", "tool_calls": [{"id": f"c{turn}", "type": "function", "function": call}]},
            {"role": "tool", "tool_call_id": f"c{turn}", "content": " ".join(known)},
            {"role": "assistant", "content": known[0]},
        ]
    chat = write(desk, [{"messages": messages}])
    rows = [["The chat's file", f"{chat.stat().st_size / 10**6:.1f} MB", "", ""]]
    steps = {"Ingested": ("ingest", chat), "Verified": ("worker", "--until-idle")}
    for name, command in list(steps.items())[: 1 if arguments.ingest_only else None]:
        began = time.perf_counter()
        desk.run(*command, check=True, timeout=_PATIENCE_SECONDS)
        seconds = time.perf_counter() - began
        with desk.database.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        size = Path(desk.database.where).stat().st_size
        rows.append([name, f"{size / 10**6:.1f} MB", f"{size / chat.stat().st_size:.1f}", f"{seconds:.0f} s"])
    print_table([f"{arguments.turns} turns", "Size", "Times the file", "Time"], rows)


def main():
    measurements = {each.__name__: each for each in (latency, storage)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measurement", choices=measurements)
    parser.add_argument("--calls", type=int, default=20, help="for each row but that of the heavy trace")
    parser.add_argument("--heavy-bytes", type=int, default=5_000_000)
    parser.add_argument("--backlog", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--output-bytes", type=int, default=20_000, help="of each turn's tool call")
    parser.add_argument("--ingest-only", action="store_true")
    parser.add_argument("--light", action="store_true")
    arguments = parser.parse_args()
    with TemporaryDirectory() as home, ServedDesk(home, real_models=not arguments.light) as desk:
        measurements[arguments.measurement](desk, arguments)


if __name__ == "__main__":
    main()
