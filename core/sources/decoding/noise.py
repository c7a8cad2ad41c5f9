"""Bytes that came as text. They are shown, but are evidence of nothing."""

import re
from collections.abc import Iterator

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\ufffd]")
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{60,}+\s*+)++(?:[A-Za-z0-9+/]*+={1,2})?")
_SHORTEST_BASE64 = 256
_SAMPLE = 2_000


def is_binary(text: str) -> bool:
    """A few replacement characters are only a wrong encoding, so it also takes a control character."""
    sample = text[:_SAMPLE]
    odd = _CONTROL.findall(sample)
    return len(odd) > max(4, len(sample) // 12) and set(odd) != {"\ufffd"}


def noise_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    if is_binary(text[start : min(end, start + _SAMPLE)]):
        yield start, end
        return
    for run in _BASE64.finditer(text, start, end):
        # A gene sequence or a hash has letters of one case.
        if len(run[0]) >= _SHORTEST_BASE64 and not (run[0].isupper() or run[0].islower() or run[0].isdigit()):
            yield run.span()


def has_noise(text: str) -> bool:
    return any(noise_spans(text, 0, len(text)))
