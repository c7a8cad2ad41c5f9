"""The sources that recent conversations were read to. Each turn repeats all the calls of the turns before it."""

import marshal
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import Any

from sourcedesk.core.sources.source import Source
from sourcedesk.core.text.memory import on_forgetting

_OF_OTHER_TRACES = 2_000_000
"""How many bytes of input are remembered, beyond those of the latest trace."""

_remembered: OrderedDict[bytes, tuple[Source, ...]] = OrderedDict()
_lock = threading.Lock()


class Recall:
    """One trace's use of that memory. Traces and threads share the sources, so nothing may change them."""

    def __init__(self) -> None:
        self._used: dict[bytes, tuple[Source, ...]] = {}

    def sources(self, content: tuple[Any, ...], read: Callable[[], Iterable[Source]]) -> tuple[Source, ...]:
        """`content` is all that `read` depends on."""
        try:
            # Unlike `==`, this tells 1 from 1.0 and one order of fields from another. Version 2 ignores identity.
            key = marshal.dumps(content, 2)
        except ValueError:  # A caller in Python may pass any object.
            return tuple(read())
        self._used[key] = _remembered.get(key) or tuple(read())
        return self._used[key]

    def keep(self) -> None:
        """For the next turn."""
        with _lock:
            for key, sources in self._used.items():
                _remembered[key] = sources
                _remembered.move_to_end(key)
            excess = sum(map(len, _remembered)) - sum(map(len, self._used)) - _OF_OTHER_TRACES
            while excess > 0:
                excess -= len(_remembered.popitem(last=False)[0])


@on_forgetting
def _forget() -> None:
    with _lock:
        _remembered.clear()
