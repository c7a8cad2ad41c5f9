"""The verifier: traces in, reports out."""

import logging
import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sourcedesk.core.calibration.model import Calibration, shipped_calibration
from sourcedesk.core.claims.model_split import split_sentence
from sourcedesk.core.claims.split import SentenceSplitter
from sourcedesk.core.errors import InputError, ModelError, SourcedeskError
from sourcedesk.core.models.cache import ResultCache
from sourcedesk.core.models.language import load_language_model
from sourcedesk.core.models.loading import load_embedder, load_judge
from sourcedesk.core.models.names import adapter_path, model_names, options_under
from sourcedesk.core.models.protocols import Embedder, Judge, Pair, Scores
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import Policy, Report, VerifierInfo
from sourcedesk.core.sources import read_sources
from sourcedesk.core.text.words import stem
from sourcedesk.core.trace import Trace
from sourcedesk.core.verify.decision import decide
from sourcedesk.core.verify.scored_pair import ScoredPair
from sourcedesk.core.verify.trace_check import TraceCheck
from sourcedesk.core.version import VERSION

log = logging.getLogger(__name__)

BATCH_SIZE = 16
_CACHED_VECTORS, _CACHED_SCORES = 20_000, 20_000


class Verifier:
    """Loads its models on first use. A trace that cannot be checked gets the decision `unavailable`."""

    def __init__(
        self,
        options: VerifierOptions | None = None,
        *,
        embedder: Embedder | None = None,
        judge: Judge | None = None,
        calibration: Calibration | None = None,
    ) -> None:
        self.options = _naming(options or VerifierOptions(), embedder, judge)
        self.models: dict[str, str] = {}
        self._model_options = self.options
        self._adapter: Path | None = None
        self.seconds: dict[str, float] = defaultdict(float)
        """Time spent so far, by stage."""
        self._embedder, self._judge = embedder, judge
        self._splitter: SentenceSplitter | None = None
        keeps = self.options.shortcuts
        self._vectors = ResultCache[str, NDArray[np.float32]](_CACHED_VECTORS if keeps else 0)
        self._scores = ResultCache[Pair, Scores](_CACHED_SCORES if keeps else 0)
        self._lock = threading.RLock()
        self.use(calibration, self.options.policy)

    def use(self, calibration: Calibration | None, policy: Policy) -> None:
        """Decide by this calibration from now on; None means the one in the options, else the shipped one."""
        if calibration is None and self.options.calibration:
            calibration = Calibration.load(self.options.calibration)
        options = options_under(calibration, self.options)
        adapter = adapter_path(options)
        with self._lock:
            models = self.models if self.models and adapter == self._adapter else model_names(options)
            if calibration:
                calibration.require_suits(models)
            if self.models and adapter != self._adapter:
                self._judge = None
                self._scores.clear()
            self.models, self._model_options, self._adapter = models, options, adapter
            self.calibration, self.policy = calibration or shipped_calibration(), policy

    @property
    def warning(self) -> str | None:
        if self.calibration.suits(self.models):
            return None
        return (
            "These models have no calibration of their own, so risks and thresholds are only rough. "
            "Fit one with `sourcedesk calibrate`."
        )

    def load(self) -> None:
        """Load the models now, downloading any that is not on disk. Raises `ModelError`."""
        with self._lock:
            is_first_load = self._embedder is None or self._judge is None
            self._embedder = self._embedder or load_embedder(self.options)
            self._judge = self._judge or load_judge(self._model_options)
            if self.options.claim_splitter == "language_model" and self._splitter is None:
                model = load_language_model(self.options)
                if model is None:
                    raise ModelError("claim_splitter is `language_model`, but no language_model is set.")
                self._splitter = partial(split_sentence, model)
            if is_first_load and self.warning:
                log.warning(self.warning)

    def forget(self) -> None:
        """Drop all that is remembered of earlier traces."""
        with self._lock:
            self._vectors.clear()
            self._scores.clear()
            stem.cache_clear()

    def verify(self, trace: Trace | Mapping[str, Any]) -> Report:
        """Raises `InputError` if `trace` is not a trace."""
        return self.verify_many([trace])[0]

    def verify_many(self, traces: Iterable[Trace | Mapping[str, Any]]) -> list[Report]:
        """Faster than one at a time, with the same results."""
        parsed = [Trace.parse(trace) for trace in traces]
        with self._lock:
            try:
                self.load()
            except ModelError as error:
                return [self._unavailable(trace, error) for trace in parsed]
            starts = range(0, len(parsed), BATCH_SIZE)
            return [report for at in starts for report in self._verify_batch(parsed[at : at + BATCH_SIZE])]

    def _verify_batch(self, traces: Sequence[Trace]) -> list[Report]:
        try:
            examinations = self.examine(traces)
            with self._timed("reports"):
                return [
                    self._report(trace, examination) for trace, examination in zip(traces, examinations, strict=True)
                ]
        except Exception as error:
            if len(traces) == 1:
                return [self._unavailable(traces[0], error)]
        return [report for trace in traces for report in self._verify_batch([trace])]

    def examine(self, traces: Sequence[Trace]) -> list[TraceCheck]:
        """Run every step but the decision."""
        self.load()
        with self._timed("sources and claims"):
            examinations = [TraceCheck(trace, self.options, self._splitter) for trace in traces]
            inquiries = [inquiry for examination in examinations for inquiry in examination.inquiries]
            texts = list(dict.fromkeys(text for inquiry in inquiries for text in inquiry.texts()))
        with self._timed("embedding"):
            vectors = dict(zip(texts, self._vectors.results(texts, self._embed), strict=True))
        with self._timed("routing and values"):
            first = [reading for inquiry in inquiries for reading in inquiry.begin(vectors)]
        self._score(first)
        with self._timed("routing and values"):
            further = [r for inquiry in inquiries if not inquiry.is_settled() for r in inquiry.widen()]
        self._score(further)
        return examinations

    def _embed(self, texts: list[str]) -> list[NDArray[np.float32]]:
        assert self._embedder is not None
        vectors = self._embedder.embed(texts)
        if not np.isfinite(vectors).all():
            raise ModelError("The embedding model gave values that are not numbers.")
        return [vector.copy() for vector in vectors]

    def _judged(self, pairs: list[Pair]) -> list[Scores]:
        assert self._judge is not None
        scores = self._judge.judge(pairs)
        if not all(math.isfinite(value) and 0 <= value <= 1 for row in scores for value in row if value is not None):
            raise ModelError("The NLI model gave scores that are not probabilities.")
        return scores

    def _score(self, readings: Sequence[ScoredPair]) -> None:
        with self._timed("nli"):
            scores = self._scores.results([reading.pair for reading in readings], self._judged)
        for reading, judged in zip(readings, scores, strict=True):
            reading.scores = judged

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - started

    def _info(self) -> VerifierInfo:
        threshold = self.calibration.policies[self.policy].threshold
        return VerifierInfo(
            version=VERSION,
            models=self.models,
            calibration=self.calibration.id,
            policy=self.policy,
            threshold=threshold,
        )

    def _report(self, trace: Trace, examination: TraceCheck) -> Report:
        undecided = Report(
            trace_id=trace.name,
            answer=trace.answer,
            decision="block",
            sources=tuple(source.report() for source in examination.sources),
            claims=examination.claim_reports(),
            verifier=self._info(),
        )
        return decide(undecided, self.calibration, self.policy)

    def _unavailable(self, trace: Trace, error: Exception) -> Report:
        # The message of an unforeseen error may quote the trace.
        cause = (
            str(error) if isinstance(error, SourcedeskError) else f"Verification failed with {type(error).__name__}."
        )
        try:
            sources = () if isinstance(error, InputError) else tuple(source.report() for source in read_sources(trace))
        except Exception:
            sources = ()
        return Report(
            trace_id=trace.name,
            answer=trace.answer,
            decision="unavailable",
            sources=sources,
            verifier=self._info(),
            error=cause,
        )


def _naming(options: VerifierOptions, embedder: Embedder | None, judge: Judge | None) -> VerifierOptions:
    """Models that are passed in go by their class, so that no report credits them to the default ones."""
    given = {"embedding_model": embedder, "nli_model": judge}
    names = {
        field: f"python:{type(model).__module__}:{type(model).__qualname__}" for field, model in given.items() if model
    }
    return options.model_copy(update=names)
