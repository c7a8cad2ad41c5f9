import gzip
import json
import tracemalloc

import pytest

from sourcedesk.core.limits import MIB, Limits
from sourcedesk.core.readers import Record, read_file
from tests.core.readers.reading import answers, lines, read, refusal, trace
from tests.core.readers.samples import GENAI
from tests.core.readers.shapes import assistant, table, tool, user
from tests.core.readers.test_files import ONE, THREE, zipped


def with_output(output, calls=1):
    return {"answer": "Two.", "tool_calls": [{"tool": "t", "output": output}] * calls}


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


PAST_A_LIMIT = {
    "max_record_bytes": (1000, with_output("é" * 600)),
    "max_nesting": (10, with_output(nested(8))),
    "max_answer_chars": (10, {"answer": "x" * 11, "tool_calls": []}),
    "max_sources": (3, with_output("x", calls=4)),
    "max_answers": (2, {"messages": [user("?"), assistant("Yes.")] * 3}),
}


@pytest.mark.parametrize("layout", [lines, json.dumps, lambda records: json.dumps(records, indent=1)])
@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_record_past_a_limit_is_refused_by_name_and_its_neighbours_are_kept(limit, layout):
    most, record = PAST_A_LIMIT[limit]
    results = read(layout([ONE, record, THREE]), limits=Limits(**{limit: most}))
    assert answers(results) == ["One.", None, "Three."]
    assert results[1].limit == limit
    assert f"SOURCEDESK_{limit.upper()}" in results[1].cause


def test_at_the_limits_nothing_is_cut():
    record = with_output(["x" * 5000, nested(6)], calls=3)
    limits = Limits(max_record_bytes=len(json.dumps(record)), max_nesting=10, max_sources=3, max_answer_chars=4)
    assert trace(record, limits=limits).to_dict() == record


def test_nesting_that_would_overflow_the_stack_is_refused():
    results = read(lines([ONE]) + '{"answer": ' + "[" * 200_000 + "\n" + lines([THREE]))
    assert answers(results) == ["One.", None, "Three."]
    assert results[1].limit == "max_nesting"


def test_the_limit_on_a_record_holds_for_rows_and_for_the_spans_of_one_trace():
    limits = Limits(max_record_bytes=1500)
    rows = [{"question": "?", "answer": answer, "contexts": "[]"} for answer in ("One.", "x\n" * 900, "Three.")]
    assert answers(read(table(rows), limits=limits)) == ["One.", None, "Three."]
    assert refusal(lines(GENAI), limits=limits).limit == "max_record_bytes"


@pytest.mark.parametrize("unit", [" ", "\\", "[", "{'a': ", '{"a":', "1", "<", "truncated ", "meta=", "data: {"])
def test_long_repetitive_text_is_read_whole(unit):
    """At this length, a pattern that takes quadratic time would run for minutes."""
    long = f"x{unit * (200_000 // len(unit))}x"
    assert trace([user(long), tool("c", long), assistant("Done.")]).tool_calls[0].output == long
    assert trace([user("?"), tool("c", long[1:]), assistant("Done.")]).answer == "Done."
    assert answers(read(f"{long[1:]}\n{json.dumps(ONE)}"))[0] is None


def test_a_file_past_the_limit_is_refused_unread():
    (only,) = read(lines([ONE] * 10), limits=Limits(max_file_bytes=100))
    assert only.limit == "max_file_bytes"


def peak_while_reading(path, limits):
    tracemalloc.start()
    try:
        kinds = [
            type(result) if isinstance(result, Record) else result.limit for result in read_file(path, limits=limits)
        ]
        return kinds, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(a=data)], ids=["gzip", "zip"])
def test_a_bomb_is_refused_in_bounded_memory(pack, tmp_path):
    (tmp_path / "bomb").write_bytes(pack(b'{"answer": "' + b"a" * 40 * MIB))
    kinds, peak = peak_while_reading(tmp_path / "bomb", Limits(max_record_bytes=MIB, max_unpacked_bytes=30 * MIB))
    assert kinds[-1] == "max_unpacked_bytes"
    assert peak < 10 * MIB


def test_the_answers_of_a_long_conversation_share_its_messages_and_calls():
    turns = [[user(f"Item {n}?"), tool(f"c{n}", f"Item {n} is red."), assistant("It is red.")] for n in range(30)]
    found = [record.trace for record in read([message for turn in turns for message in turn])]
    assert len({id(call) for each in found for call in each.tool_calls}) <= 31
    assert len({id(message) for each in found for message in each.conversation}) <= 60


@pytest.mark.parametrize("layout", [lines, json.dumps])
def test_memory_does_not_grow_with_the_file(layout, tmp_path):
    (tmp_path / "large").write_text(layout([with_output("word " * 10_000)] * 400))
    kinds, peak = peak_while_reading(tmp_path / "large", Limits())
    assert kinds == [Record] * 400
    assert peak < 4 * MIB
