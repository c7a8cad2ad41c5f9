"""Peak memory of `sourcedesk ingest` on a large JSON Lines file of generated traces, about 20 kB each."""

import argparse
import json
import os
import random
import sys
from tempfile import TemporaryDirectory

from benchmarks.large_desk import synthetic_trace
from benchmarks.tables import print_table
from tests.processes import Desk


def write_traces(path, megabytes):
    dice, number = random.Random(0), 0
    with path.open("w") as file:
        while file.tell() < megabytes * 10**6:
            trace = synthetic_trace(f"t{number}", dice).to_dict()
            trace["tool_calls"] = [call | {"output": call["output"] * 30} for call in trace["tool_calls"]]
            file.write(json.dumps(trace) + "\n")
            number += 1
    return number


def measure(megabytes):
    with TemporaryDirectory() as home, Desk(home) as desk:
        file = desk.home / "traces.jsonl"
        number = write_traces(file, megabytes)
        _, _, usage = os.wait4(desk.start("ingest", file).pid, 0)
        if (stored := desk.status()["queued"]) != number:
            raise SystemExit(f"Only {stored} of {number} traces were stored.")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return [f"{megabytes:,} MB", f"{number:,}", f"{peak / 10**6:.0f} MB"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1074)
    megabytes = parser.parse_args().megabytes
    print_table(["File", "Traces", "Peak memory"], [measure(size) for size in (megabytes // 10, megabytes)])


if __name__ == "__main__":
    main()
