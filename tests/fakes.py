"""Light models behind the real interfaces, for tests and benchmarks that are not about accuracy."""

import re
import zlib

import numpy as np

from sourcedesk.core.models.protocols import Scores

LIGHT_MODELS_ENV = {
    "SOURCEDESK_EMBEDDING_MODEL": "python:tests.fakes:HashingEmbedder",
    "SOURCEDESK_NLI_MODEL": "python:tests.fakes:WordOverlapJudge",
}
"""Makes a `sourcedesk` process use them, given the repository root on its PYTHONPATH."""


def _words(text):
    return {word[:5] for word in re.findall(r"[a-z]{4,}", text.lower())}


class HashingEmbedder:
    def embed(self, texts):
        vectors = np.full((len(texts), 256), 1e-6, dtype=np.float32)
        for row, text in enumerate(texts):
            for word in _words(text):
                vectors[row, zlib.crc32(word.encode()) % 256] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class ContradictingJudge:
    def judge(self, pairs):
        return [Scores(0.01, 0.04, 0.95)] * len(pairs)


class WordOverlapJudge:
    """Entails a hypothesis when at least half of its longer words are in the premise."""

    def judge(self, pairs):
        return [
            Scores(0.998, 0.001, 0.001)
            if 2 * len(_words(hypothesis) & _words(premise)) >= len(_words(hypothesis))
            else Scores(0.005, 0.985, 0.01)
            for premise, hypothesis in pairs
        ]


def light_verifier(options=None):
    from sourcedesk.core.verify.verifier import Verifier

    return Verifier(options, embedder=HashingEmbedder(), judge=WordOverlapJudge())
