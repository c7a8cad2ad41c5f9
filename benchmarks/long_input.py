"""How the work of reading and verifying grows on long, awkwardly shaped input, with light models.

Each shape runs at one size and at four times that. Linear work grows 4 times, quadratic work 16 times.
"""

import argparse
import io
import json
import time

from benchmarks.tables import print_table
from sourcedesk.core.readers import Record, read_file
from tests.fakes import light_verifier

FACT = "The Pro plan includes a 30-day refund window."
UNITS = (
    *("a", "a ", "A ", "Ab ", " ", "\n", "\t", ".", ". ", "é", "\0"),
    *("1", "1 ", "1,", "1.", "1-", "1/", "1:", "$1 ", "1 + ", "5 mg ", "May 1 ", "one ", "A1-"),
    *("[", "[1]", "[a](", "(", "{", '{"a":', "{'a': ", '"', "'", "\\", "<", "<a ", "*", "**a", "_", "`", "#", ">"),
    *(
        "|",
        "| a ",
        "- ",
        "- a\n",
        "1. ",
        "a: ",
        "a, ",
        "a; ",
        "a and ",
        "not ",
        "according to ",
        "http://a.b/",
        "a@",
        "a.",
    ),
)


def repeated(unit, size):
    return unit * (size // len(unit))


def numbered(template, size):
    return [template.replace("#", str(number)) for number in range(size // len(template))]


def trace(answer=FACT, output=FACT, **fields):
    return json.dumps({"answer": answer, "tool_calls": [{"tool": "lookup", "output": output}]} | fields)


def calls(tool, arguments, output, size):
    return [{"tool": tool, "arguments": arguments(n), "output": output(n)} for n in range(size // 50)]


def chat(*messages):
    return json.dumps([{"role": "user", "content": "?"}, *messages, {"role": "assistant", "content": FACT}])


def tool_messages(outputs):
    return [{"role": "tool", "tool_call_id": "c", "content": output} for output in outputs]


def shapes():
    """By the part of the input that is long: a name, and what makes a file of about a given size."""
    for unit in UNITS:
        yield "Answer", repr(unit), lambda size, unit=unit: trace(answer=f"It is {repeated(unit, size)}x.")
        yield "Tool output", repr(unit), lambda size, unit=unit: chat(*tool_messages([repeated(unit, size) + "x"]))
        yield "Question", repr(unit), lambda size, unit=unit: trace(question=repeated(unit, size) + "x")
        yield "File", repr(unit), lambda size, unit=unit: repeated(unit, size)
    sentences = "Order # shipped in # boxes and cost $# in all. "
    yield "Answer", "sentences", lambda size: trace(answer="".join(numbered(sentences, size)))
    yield (
        "Answer",
        "table",
        lambda size: trace(
            answer="| Order | Cost |\n|---|---|\n"
            + "".join(numbered("| Order number # | $#.50 with tax and shipping |\n", size))
        ),
    )
    yield (
        "Answer",
        "references",
        lambda size: trace(answer="".join(numbered("[#]: https://example.org/a/long/path/to/page/#\n", size))),
    )
    yield "Tool output", "sentences", lambda size: trace(output="".join(numbered(sentences, size)))
    yield (
        "Tool output",
        "rows",
        lambda size: trace("The total is $123,457.", [{"id": n, "cost": n * 3} for n in range(size // 20)]),
    )
    yield "Tool output", "fields", lambda size: trace(output=dict.fromkeys(numbered("field_#_days", size), 5))
    yield (
        "Tool output",
        "documents",
        lambda size: trace(output={"results": [{"id": "a", "text": each} for each in numbered(sentences, size)]}),
    )
    yield "Calls", "one id", lambda size: chat(*tool_messages(numbered(sentences, size)))
    yield (
        "Calls",
        "echoes",
        lambda size: trace(tool_calls=calls("think", lambda n: f"It costs {n}", lambda n: f"It costs {n}", size)),
    )
    yield (
        "Calls",
        "sums",
        lambda size: trace(tool_calls=calls("calculate", lambda n: f"{n} + 77", lambda n: n + 77, size)),
    )


def seconds(content):
    verifier, started = light_verifier(), time.process_time()
    verifier.verify_many(each.trace for each in read_file(io.BytesIO(content.encode())) if isinstance(each, Record))
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=20_000, help="the larger of the two sizes")
    parser.add_argument("--each", action="store_true", help="print every shape as it is measured")
    options = parser.parse_args()
    seconds(trace())
    measured = {}
    for part, name, make in shapes():
        small, large = (seconds(make(size)) for size in (options.characters // 4, options.characters))
        measured.setdefault(part, []).append((large, name, large / max(small, 0.001)))
        if options.each:
            print(f"{part}\t{name}\t{large:.2f} s\t{measured[part][-1][2]:.1f}", flush=True)
    rows = []
    for part, results in measured.items():
        large, name, growth = max(results)
        rows.append([part, str(len(results)), f"`{name}`", f"{large:.2f} s", f"{growth:.1f}"])
    print_table(["Long part", "Shapes", "Slowest", "CPU time", "Growth for 4 times the size"], rows)


if __name__ == "__main__":
    main()
