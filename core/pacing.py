"""Lets long work stand still while a caller is waiting for another thread.

Python runs one thread at a time, so a small trace takes several times as long beside a thread that computes.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_STEP, _LONGEST_MATCH = 10_000, 200

_pause: ContextVar[Callable[[], None] | None] = ContextVar("pause", default=None)


def checkpoint() -> None:
    """Call it in each round of a loop that grows with the input, and never while holding a lock."""
    if pause := _pause.get():
        pause()


@contextmanager
def at_checkpoints(pause: Callable[[], None]) -> Iterator[None]:
    """Within the block, and in this thread alone, each checkpoint calls `pause`."""
    token = _pause.set(pause)
    try:
        yield
    finally:
        _pause.reset(token)


def find_in_steps(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """`finditer` for short matches in a long text. No other thread can run during one search."""
    for start in range(0, len(text), _STEP):
        checkpoint()
        matches = pattern.finditer(text, start, start + _STEP + _LONGEST_MATCH)
        yield from (match for match in matches if match.start() < start + _STEP)
