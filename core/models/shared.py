"""An embedder and a judge that threads take turns at, with their results remembered and checked."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sourcedesk.core.errors import ModelError
from sourcedesk.core.models.cache import ResultCache
from sourcedesk.core.models.protocols import Embedder, Judge, Pair, Scores, Vectors
from sourcedesk.core.pacing import checkpoint

Item = TypeVar("Item")

_CACHED = 20_000
# A turn is short, so that a live call never waits long for a large trace.
_TEXTS_A_TURN, _PAIRS_A_TURN = 128, 8


class SharedModels:
    def __init__(self, embedder: Embedder, judge: Judge, *, remember: bool = True) -> None:
        self.embedder, self._judge = embedder, judge
        self._vectors = ResultCache[str, NDArray[np.float32]](_CACHED * remember)
        self._scores = ResultCache[Pair, Scores](_CACHED * remember)
        self._next, self._running = threading.Lock(), threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors: dict[str, NDArray[np.float32]] = {}
        for part in _parts(list(dict.fromkeys(texts)), _TEXTS_A_TURN):
            checkpoint()
            with self._turn():
                vectors.update(zip(part, self._vectors.results(part, self._embedded), strict=True))
        return vectors

    def judge(self, pairs: Sequence[Pair]) -> list[Scores]:
        scores: list[Scores] = []
        for part in _parts(pairs, _PAIRS_A_TURN):
            checkpoint()
            with self._turn():
                scores += self._scores.results(part, self._judged)
        return scores

    def forget(self) -> None:
        with self._turn():
            self._vectors.clear()
            self._scores.clear()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        # A lone lock would go straight back to the thread that let go of it.
        with self._next:
            self._running.acquire()
        try:
            yield
        finally:
            self._running.release()

    def _embedded(self, texts: list[str]) -> list[NDArray[np.float32]]:
        vectors = self.embedder.embed(texts)
        if not np.isfinite(vectors).all():
            raise ModelError("The embedding model gave values that are not numbers.")
        return [vector.copy() for vector in vectors]

    def _judged(self, pairs: list[Pair]) -> list[Scores]:
        scores = self._judge.judge(pairs)
        if not all(math.isfinite(value) and 0 <= value <= 1 for row in scores for value in row if value is not None):
            raise ModelError("The NLI model gave scores that are not probabilities.")
        return scores


def _parts(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[at : at + size] for at in range(0, len(items), size))
