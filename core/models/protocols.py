"""What the verifier asks of a model. An implementation raises `ModelError` when it cannot answer."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = Mapping[str, NDArray[np.float32]]
"""Embeddings, by their text."""


class Pair(NamedTuple):
    premise: str
    hypothesis: str


class Scores(NamedTuple):
    entailment: float
    neutral: float
    contradiction: float
    miscredit: float | None = None
    """That the hypothesis credits some other source than the premise's. Only a model with an adapter knows."""
    no_claim: float = 0.0
    """That the hypothesis is conversation and states no fact."""


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text."""


class Judge(Protocol):
    def judge(self, pairs: Sequence[Pair]) -> list[Scores]:
        """Whether each premise, which comes from one source, supports its hypothesis."""


class LanguageModel(Protocol):
    def complete(self, instructions: str, prompt: str, max_tokens: int) -> str:
        """The model's reply, which is untrusted."""
