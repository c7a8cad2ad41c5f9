"""How CPU time and memory grow from a tenth of each heavy trace to all of it. With `--light` it takes 3 minutes."""

import argparse
import gc
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.tables import table
from sourcedesk import Verifier
from sourcedesk.core.readers import Record, read_file
from tests.fakes import light_verifier

SHAPES = {
    "conv": 200, "html": 5_000_000, "minjson": 5_000_000, "log": 5_000_000, "nospace": 5_000_000,
    "nospaceans": 190_000, "sql": 20_000, "table": 300, "numbers": 1000, "numwrong": 300, "ids": 300,
}  # fmt: skip


def measure(path: Path, light: bool) -> tuple[float, float, str]:
    """Seconds of CPU, megabytes above those at the start, and the decisions. It runs in a process of its own."""
    verifier = light_verifier() if light else Verifier()
    # The terse sentence loads the language identifier, which is no part of any trace's cost.
    verifier.verify({"answer": "The fee is $4. Fee paid today.", "tool_calls": [{"tool": "get_fee", "output": "$4"}]})
    gc.freeze()
    started, memory = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    traces = (record.trace for record in read_file(path) if isinstance(record, Record))
    decisions = sorted({verifier.verify(trace).decision for trace in traces})
    grown = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - memory) / 1024
    return time.process_time() - started, grown, ", ".join(decisions)


def row(generator: Path, shape: str, light: bool) -> list[str]:
    measured = []
    for size in (SHAPES[shape] // 10, SHAPES[shape]):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
            path = Path(folder) / "trace.json"
            path.write_bytes(subprocess.check_output([sys.executable, generator, shape, str(size)]))
            measured.append(process.submit(measure, path, light).result())
    (short, little, _), (long, much, decisions) = measured
    seconds = f"{short:.2f}", f"{long:.2f}", f"{long / short:.1f}"
    return [f"`{shape} {SHAPES[shape]}`", *seconds, f"{little:.0f}", f"{much:.0f}", decisions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generator", type=Path, help="heavy.py, which writes a trace of a given shape and size")
    parser.add_argument("--shapes", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    parser.add_argument("--light", action="store_true", help="with stand-in models, which leaves our own code's share")
    arguments = parser.parse_args()
    head = ["Trace", "A tenth: CPU s", "Whole: CPU s", "Times", "A tenth: MB", "Whole: MB", "Decision"]
    print(table(head, (row(arguments.generator, shape, arguments.light) for shape in arguments.shapes)))
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    models = "stand-in" if arguments.light else "real"
    print(f"\nWith the {models} models. The whole run took {used.ru_utime + used.ru_stime:.0f} s of CPU.")


if __name__ == "__main__":
    main()
