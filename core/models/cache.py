"""Remembering model results by content. Policies and system prompts repeat, and a repair changes few claims."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from sourcedesk.core.errors import ModelError

Input = TypeVar("Input")
Output = TypeVar("Output")


class ResultCache(Generic[Input, Output]):
    """Bounded, in memory only, and keyed by hash so that it holds no text."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._results: OrderedDict[bytes, Output] = OrderedDict()

    def results(self, inputs: Sequence[Input], compute: Callable[[list[Input]], Iterable[Output]]) -> list[Output]:
        keys = [hashlib.blake2b(ascii(item).encode(), digest_size=16).digest() for item in inputs]
        new = {key: item for key, item in zip(keys, inputs, strict=True) if key not in self._results}
        computed = list(compute(list(new.values()))) if new else []
        if len(computed) != len(new):
            raise ModelError(f"A model gave {len(computed)} results for {len(new)} inputs.")
        self._results.update(zip(new, computed, strict=True))
        for key in keys:
            self._results.move_to_end(key)
        results = [self._results[key] for key in keys]
        while len(self._results) > self._size:
            self._results.popitem(last=False)
        return results

    def clear(self) -> None:
        self._results.clear()
