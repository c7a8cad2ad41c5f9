"""A broken element of an array costs only itself, however the array is laid out."""

import json

import pytest

from sourcedesk.core.limits import Limits
from tests.core.readers.reading import answers, read
from tests.core.readers.shapes import assistant, user

LAYOUTS = {"one line": ("[", ", ", "]"), "packed": ("[", ",", "]\n"), "a line each": ("[\n", ",\n", "\n]\n")}
FAULTS = {
    "a bare word": lambda text: text.replace('"Two."', "oops"),
    "a quote in a text": lambda text: text.replace("Two.", 'A 5" pipe'),
    "a quotation in a text": lambda text: text.replace("Two.", 'She said "no", twice'),
    "a bad escape": lambda text: text.replace("Two.", r"C:\Users"),
    "a comma too many": lambda text: text[:-1] + ",}",
    "no comma after the id": lambda text: text.replace('",', '"', 1),
    "single quotes": lambda text: text.replace('"', "'"),
    "no closing brace": lambda text: text[:-1],
    "no closing brackets": lambda text: text[:-2],
    "cut inside a text": lambda text: text[: text.index("Two.") + 2],
}


def native(answer, output="x"):
    calls = [{"id": f"c{number}", "tool": "t", "output": output} for number in range(3)]
    return json.dumps({"id": answer[:-1], "question": "?", "answer": answer, "tool_calls": calls})


def chat(answer, output="x"):
    earlier = [{"role": "system", "content": output}, user("Hello"), user("?")]
    return json.dumps({"id": answer[:-1], "messages": [*earlier, assistant(answer)]})


def array(elements, layout="one line"):
    opening, between, closing = LAYOUTS[layout]
    return opening + between.join(elements) + closing


@pytest.mark.parametrize("record", [native, chat])
@pytest.mark.parametrize("fault", FAULTS)
def test_the_elements_around_a_broken_one_are_kept(fault, record):
    broken = FAULTS[fault](record("Two."))
    for layout in LAYOUTS:
        results = read(array([record("One."), broken, record("Three."), broken, record("Five.")], layout))
        assert answers(results) == ["One.", None, "Three.", None, "Five."], layout
        assert results[3].location.endswith("record 4")
        assert answers(read(array([broken, record("Three.")], layout))) == [None, "Three."], layout
        assert answers(read(array([record("One."), broken], layout)))[:2] == ["One.", None], layout


def test_each_of_two_broken_elements_in_a_row_is_named():
    broken = FAULTS["a quote in a text"](native("Two."))
    assert answers(read(array([broken, broken, native("Three.")]))) == [None, None, "Three."]


def test_nothing_inside_the_element_at_which_a_file_ends_passes_for_a_record():
    whole = array([chat("One."), chat("Two.")])
    for end in range(whole.index('"Two"'), len(whole) - 2):
        assert answers(read(whole[:end])) == ["One.", None], whole[:end]


def test_elements_unlike_the_broken_one_are_kept():
    assert answers(read(array(['{"exported": "today", oops}', chat("One."), native("Two.")]))) == [None, "One.", "Two."]


def test_an_array_after_one_that_ends_in_a_broken_element_is_read():
    content = array([native("One."), '{"answer": oops}']) + "\n" + array([native("Three."), native("Four.")])
    assert answers(read(content)) == ["One.", None, "Three.", "Four."]


@pytest.mark.parametrize("record", [native, chat])
def test_an_element_far_past_the_limit_costs_only_itself(record):
    content = array([record("One."), record("Two.", "x" * 100_000), *[record("Three.")] * 200])
    assert answers(read(content, limits=Limits(max_record_bytes=20_000))) == ["One.", None, *["Three."] * 200]


def test_text_that_is_all_false_starts_is_given_up_and_says_so():
    (only,) = read('[{"answer": oops' + ', {"x' * 5000 + "]")
    assert "records after it on this line were not read" in only.cause
