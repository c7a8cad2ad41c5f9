"""An attribute that is computed on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


class lazy(Generic[Result]):  # noqa: N801 (named like the decorator that it replaces)
    """`functools.cached_property` without its lock, which on Python 3.11 all instances and threads share."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> Result:
        result = self._compute(instance)
        setattr(instance, self._compute.__name__, result)
        return result
