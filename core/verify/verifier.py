"""The verifier: traces in, reports out."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from sourcedesk.core.calibration.model import Calibration, shipped_calibration
from sourcedesk.core.claims.model_split import split_sentence
from sourcedesk.core.claims.split import SentenceSplitter
from sourcedesk.core.errors import InputError, ModelError, SourcedeskError
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.models.language import check_language_model, load_language_model
from sourcedesk.core.models.loading import load_embedder, load_judge
from sourcedesk.core.models.names import model_names
from sourcedesk.core.models.protocols import Embedder, Judge
from sourcedesk.core.models.shared import SharedModels
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import Policy, Report, VerifierInfo
from sourcedesk.core.sources import read_sources
from sourcedesk.core.text.memory import forget_texts
from sourcedesk.core.trace import Trace
from sourcedesk.core.verify.decision import decide
from sourcedesk.core.verify.pipeline import Pipeline
from sourcedesk.core.version import VERSION

log = logging.getLogger(__name__)

BATCH_SIZE = 16
"""How many traces a command hands over at once, between two looks at its output."""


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
        self.models = model_names(self.options)
        self.seconds: dict[str, float] = defaultdict(float)
        """Time spent so far, by stage."""
        self._embedder, self._judge = embedder, judge
        self._splitter: SentenceSplitter | None = None
        self._shared: SharedModels | None = None
        self._lock = threading.RLock()
        self.use(calibration, self.options.policy)

    def use(self, calibration: Calibration | None, policy: Policy) -> None:
        """Decide by this calibration from now on; None means the one in the options, else the shipped one."""
        if calibration is None and self.options.calibration:
            calibration = Calibration.load(self.options.calibration)
        if calibration:
            calibration.require_suits(self.models)
        with self._lock:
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
            self._judge = self._judge or load_judge(self.options)
            self._shared = self._shared or SharedModels(self._embedder, self._judge, remember=self.options.shortcuts)
            if self.options.claim_splitter == "language_model" and self._splitter is None:
                model = load_language_model(self.options)
                if model is None:
                    raise ModelError("claim_splitter is `language_model`, but no language_model is set.")
                check_language_model(self.options)
                self._splitter = partial(split_sentence, model)
            if is_first_load and self.warning:
                log.warning(self.warning)

    def forget(self) -> None:
        """Drop all that is remembered of earlier traces."""
        with self._lock:
            if self._shared:
                self._shared.forget()
            forget_texts()

    def verify(self, trace: Trace | Mapping[str, Any], *, knowledge: Knowledge | None = None) -> Report:
        """Raises `InputError` if `trace` is not a trace."""
        return self.verify_many([trace], knowledge=knowledge)[0]

    def verify_many(
        self, traces: Iterable[Trace | Mapping[str, Any]], *, knowledge: Knowledge | None = None
    ) -> list[Report]:
        """Threads that call this at once take short turns at the models."""
        parsed = [Trace.parse(trace) for trace in traces]
        with self._lock:
            info, calibration = self._info(), self.calibration
            try:
                self.load()
            except ModelError as error:
                return [_unavailable(trace, info, error) for trace in parsed]
            assert self._shared is not None
            pipeline = Pipeline(self.options, self._shared, self._splitter, self.seconds, knowledge)
        return [decide(_report(trace, info, pipeline), calibration, info.policy) for trace in parsed]

    def _info(self) -> VerifierInfo:
        threshold = self.calibration.policies[self.policy].threshold
        return VerifierInfo(
            version=VERSION,
            models=self.models,
            calibration=self.calibration.id,
            policy=self.policy,
            threshold=threshold,
        )


def _report(trace: Trace, info: VerifierInfo, pipeline: Pipeline) -> Report:
    try:
        sources, claims = pipeline.run(trace)
    except Exception as error:
        return _unavailable(trace, info, error)
    return Report(
        trace_id=trace.name, answer=trace.answer, decision="block", sources=sources, claims=claims, verifier=info
    )


def _unavailable(trace: Trace, info: VerifierInfo, error: Exception) -> Report:
    # The message of an unforeseen error may quote the trace.
    cause = str(error) if isinstance(error, SourcedeskError) else f"Verification failed with {type(error).__name__}."
    try:
        sources = () if isinstance(error, InputError) else tuple(source.report() for source in read_sources(trace))
    except Exception:
        sources = ()
    return Report(
        trace_id=trace.name, answer=trace.answer, decision="unavailable", sources=sources, verifier=info, error=cause
    )


def _naming(options: VerifierOptions, embedder: Embedder | None, judge: Judge | None) -> VerifierOptions:
    """Models that are passed in go by their class, so that no report credits them to the default ones."""
    given = {"embedding_model": embedder, "nli_model": judge}
    names = {
        field: f"python:{type(model).__module__}:{type(model).__qualname__}" for field, model in given.items() if model
    }
    return options.model_copy(update=names)
