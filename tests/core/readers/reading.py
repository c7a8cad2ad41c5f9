"""Reading values as if they were files."""

import io
import json

from sourcedesk.core.readers import Record, Refusal, read_file


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def as_bytes(content):
    if not isinstance(content, str | bytes):
        content = json.dumps(content, ensure_ascii=False)
    return content.encode() if isinstance(content, str) else content


def read(content, **options):
    return list(read_file(io.BytesIO(as_bytes(content)), "file", **options))


def traces(content, **options):
    results = read(content, **options)
    assert [str(result) for result in results if isinstance(result, Refusal)] == []
    return [result.trace for result in results]


def trace(content, **options):
    (only,) = traces(content, **options)
    return only


def refusal(content, **options):
    (only,) = [result for result in read(content, **options) if isinstance(result, Refusal)]
    return only


def answers(results):
    """None stands for a refusal."""
    return [result.trace.answer if isinstance(result, Record) else None for result in results]
