"""Whatever the input, a reader gives traces or refusals, and never raises."""

import copy
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sourcedesk.core.readers import Refusal
from sourcedesk.core.readers.python_repr import parse_repr
from sourcedesk.core.trace import Trace
from tests.core.readers.reading import as_bytes, read, traces
from tests.core.readers.samples import GIVEN, JSON_SAMPLES, SAMPLES

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)


def places(value):
    """Each container in the value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


KEYS = sorted({key for _, key in places(JSON_SAMPLES) if isinstance(key, str)})
PIECES = [container[key] for container, key in places(JSON_SAMPLES)]
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
values = st.recursive(
    scalars | st.sampled_from(PIECES),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=6,
)


def assert_traces_or_refusals(content):
    results = read(content, **GIVEN)
    assert results
    for result in results:
        if isinstance(result, Refusal):
            assert result.cause
        else:
            assert Trace.parse(result.trace.to_dict()).name == result.trace.name


@seeded
@given(values)
def test_any_json(value):
    assert_traces_or_refusals(json.dumps(value))


@settings(seeded, max_examples=600)
@given(st.sampled_from(sorted(JSON_SAMPLES)), st.data())
def test_a_sample_with_fields_removed_or_replaced(name, data):
    sample = copy.deepcopy(JSON_SAMPLES[name])
    for _ in range(data.draw(st.integers(1, 3))):
        if found := places(sample):
            container, key = found[data.draw(st.integers(0, len(found) - 1))]
            if data.draw(st.booleans()):
                del container[key]
            else:
                container[key] = copy.deepcopy(data.draw(values))
    assert_traces_or_refusals(json.dumps(sample))


@seeded
@given(st.sampled_from(sorted(SAMPLES)), st.integers(0, 2000), st.integers(0, 2000), st.binary(max_size=8))
def test_a_sample_with_damaged_bytes(name, start, length, noise):
    content = as_bytes(SAMPLES[name])
    assert_traces_or_refusals(content[:start] + noise + content[start + length :])


@seeded
@given(
    st.sampled_from([b"", b"\x1f\x8b", b"PK\x03\x04", b"BZh91AY", b"\xfd7zXZ", b"\xff\xfe", b"[", b"{"]), st.binary()
)
def test_any_bytes(start, rest):
    assert_traces_or_refusals(start + rest)


@settings(seeded, max_examples=100)
@given(st.lists(st.text(), min_size=1, max_size=4), st.sampled_from([None, 2]), st.sampled_from(["utf-8", "utf-16"]))
def test_any_text_comes_through_unchanged(texts, indent, encoding):
    records = [{"answer": each, "tool_calls": [{"tool": "t", "output": each}]} for each in texts]
    content = "\n".join(json.dumps(record, indent=indent, ensure_ascii=False) for record in records)
    assert [each.to_dict() for each in traces(content.encode(encoding))] == records


@settings(seeded, max_examples=100)
@given(st.dictionaries(st.text(), st.text() | st.integers() | st.none() | st.lists(st.text(), max_size=3), max_size=3))
def test_a_python_repr_reads_back_as_its_value(value):
    assert parse_repr(repr(value)).value == value
