"""Remembering what short texts were read as. Field names, policies and prompts come again and again."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Reading = TypeVar("Reading")

_LONGEST, _MOST = 700, 20_000
_clearers: list[Callable[[], None]] = []


def remembered(read: Callable[[str], Reading]) -> Callable[[str], Reading]:
    cached = lru_cache(maxsize=_MOST)(read)
    on_forgetting(cached.cache_clear)

    @wraps(read)
    def reading(text: str) -> Reading:
        return cached(text) if len(text) <= _LONGEST else read(text)

    return reading


def on_forgetting(clear: Callable[[], None]) -> Callable[[], None]:
    _clearers.append(clear)
    return clear


def forget_texts() -> None:
    """After an erasure, since the texts themselves are the keys."""
    for clear in _clearers:
        clear()
