"""The request rate limit: a token bucket for each caller."""

import time
from collections import OrderedDict
from collections.abc import Callable

_CALLERS_REMEMBERED = 50_000


class RateLimit:
    """Allows a minute's worth of requests at once, refilled evenly. For use from one event loop."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.per_minute = per_minute
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def seconds_to_wait(self, caller: str) -> float:
        """Zero if the request may go ahead, and then it is counted."""
        now, per_second = self._clock(), self.per_minute / 60
        allowance, last_seen = self._buckets.pop(caller, (self.per_minute, now))
        allowance = min(self.per_minute, allowance + (now - last_seen) * per_second)
        self._buckets[caller] = (allowance - 1 if allowance >= 1 else allowance, now)
        if len(self._buckets) > _CALLERS_REMEMBERED:
            self._buckets.popitem(last=False)
        return max(0.0, (1 - allowance) / per_second)
