"""What it costs `sourcedesk convert` to refuse input that is far past each default limit."""

import gzip
import json
import os
import re
import sys
from tempfile import TemporaryDirectory

from benchmarks.tables import print_table
from sourcedesk.core.limits import GIB, MIB
from tests.processes import Desk

NEIGHBOUR = b'{"answer": "Yes.", "tool_calls": []}\n'


def between_neighbours(make_pieces):
    def write(file):
        file.write(NEIGHBOUR)
        file.writelines(make_pieces())
        file.write(b"\n" + NEIGHBOUR)

    return write


def bomb(file):
    file.write(gzip.compress(NEIGHBOUR + b'{"answer": "'))
    file.write(gzip.compress(b"a" * MIB) * 10 * 1024)


CALL = json.dumps({"tool": "t", "output": "x"}).encode()
CASES = {
    "A file of 5 GiB": lambda file: file.truncate(5 * GIB),
    "A gzip that unpacks to 10 GiB": bomb,
    "A record of 300 MiB": between_neighbours(lambda: [b'{"answer": "', *[b"a" * MIB] * 300, b'"}']),
    "A million levels of nesting": between_neighbours(lambda: [b'{"answer": ', b"[" * 10**6]),
    "An answer of 10 million characters": between_neighbours(lambda: [b'{"answer": "', b"a" * 10**7, b'"}']),
    "A million tool calls": between_neighbours(
        lambda: [b'{"answer": "", "tool_calls": [', *[(CALL + b",") * 1000] * 1000, CALL, b"]}"]
    ),
}


def measure(name):
    with TemporaryDirectory() as home, Desk(home) as desk:
        with (desk.home / "input").open("wb") as file:
            CASES[name](file)
        process = desk.start("convert", file.name)
        usage = os.wait4(process.pid, 0)[2]
        printed = desk.output(process)
    limits = ", ".join(f"`{limit}`" for limit in re.findall(r"the limit (\w+)", printed))
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds = usage.ru_utime + usage.ru_stime
    return [name, limits, printed.count('"Yes."'), f"{seconds:.1f} s", f"{peak / 10**6:.0f} MB"]


if __name__ == "__main__":
    print_table(["Input", "Limits named", "Neighbours kept", "CPU time", "Peak memory"], map(measure, CASES))
