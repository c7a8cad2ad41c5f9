"""Ways to verify a suite: the product, the product without one of its parts, and the yardstick."""

import importlib.util
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from sourcedesk import Verifier
from sourcedesk.core.attribution.credited import Attribution
from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.claims.markup import plain
from sourcedesk.core.sources import read
from sourcedesk.core.text.words import sentence_spans
from sourcedesk.core.verify.claim_check import ClaimCheck
from sourcedesk.settings import load_settings

Json = dict[str, Any]
SUITES = ("conflation", "airline", "records", "passages", "expertqa", "lookalike")
AGENT_SUITES = SUITES[:2]
YARDSTICKS = {"yardstick": False, "pooled": True}


class Variant(NamedTuple):
    description: str
    adapter: str = "auto"
    patched: Callable[[], AbstractContextManager[object]] = nullcontext


def _records_as_text() -> AbstractContextManager[object]:
    filled = read._filled
    return patch.object(
        read,
        "_filled",
        lambda source, data, about: filled(source, data if isinstance(data, str) else json.dumps(data), None),
    )


def _bare_sentences() -> AbstractContextManager[object]:
    def split(answer: str, splitter: object) -> list[Claim]:
        spans = [span for span in sentence_spans(answer) if any(map(str.isalpha, answer[slice(*span)]))]
        return [Claim(*span, plain(answer[slice(*span)]), span) for span in spans]

    return patch("sourcedesk.core.verify.trace_check.split_claims", split)


@contextmanager
def _no_attribution() -> Iterator[None]:
    with (
        patch("sourcedesk.core.attribution.credited.Attributor.attribution", lambda *_: Attribution()),
        patch("sourcedesk.core.verify.retrieval.source_names.Naming.weight_elsewhere", lambda *_: 0.0),
        patch(
            "sourcedesk.core.verify.scored_pair.ScoredPair.judged",
            property(lambda r: r.scores._replace(miscredit=None)),
        ),
    ):
        yield


def _no_embeddings() -> AbstractContextManager[object]:
    begin = ClaimCheck.begin
    return patch.object(
        ClaimCheck, "begin", lambda inquiry, _: begin(inquiry, defaultdict(lambda: np.zeros(1, np.float32)))
    )


VARIANTS = {
    "default": Variant("Everything"),
    "sources": Variant("Sources: JSON read as plain text", patched=_records_as_text),
    "claims": Variant("Claims: bare sentences", patched=_bare_sentences),
    "embeddings": Variant("Routing: no embeddings", patched=_no_embeddings),
    "candidates": Variant(
        "Routing: one candidate",
        patched=lambda: patch("sourcedesk.core.verify.claim_check.ClaimCheck.widen", lambda _: []),
    ),
    "values": Variant(
        "Values: not compared",
        patched=lambda: patch("sourcedesk.core.verify.rules.checks.ValueChecker.checks", lambda _: []),
    ),
    "attribution": Variant("Attribution: credits ignored", patched=_no_attribution),
    "adapter": Variant("Support: the stock NLI model", adapter="none"),
}


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def script(benchmarks: Path, name: str) -> ModuleType:
    """`score.py` or `baseline.py`, which stay with the suites."""
    spec = importlib.util.spec_from_file_location(name, benchmarks / f"{name}.py")
    if spec is None or spec.loader is None:
        raise SystemExit(f"{benchmarks} has no {name}.py.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def suite_file(benchmarks: Path, suite: str) -> Path:
    return benchmarks / ("edge-cases.jsonl" if suite == "edge-cases" else f"check/{suite}.jsonl")


def reports_of(name: str, suites: Sequence[str], benchmarks: Path, kept: Path) -> dict[str, list[Json]]:
    """By suite. Reports that are already in `kept` are not made again."""
    files = {suite: kept / name / f"{suite}.jsonl" for suite in suites}
    if missing := [suite for suite, file in files.items() if not file.exists()]:
        verify = _yardstick(benchmarks, YARDSTICKS[name]) if name in YARDSTICKS else _product(VARIANTS[name])
        (kept / name).mkdir(parents=True, exist_ok=True)
        for suite in missing:
            files[suite].write_text("".join(line + "\n" for line in verify(read_lines(suite_file(benchmarks, suite)))))
    return {suite: read_lines(file) for suite, file in files.items()}


@cache
def _verifier(adapter: str) -> Verifier:
    """Shared, so that a variant scores only the pairs that it changes."""
    verifier = Verifier(load_settings().model_copy(update={"adapter": adapter}))
    verifier.load()
    return verifier


def _product(variant: Variant) -> Callable[[list[Json]], list[str]]:
    verifier = _verifier(variant.adapter)

    def verify(traces: list[Json]) -> list[str]:
        with variant.patched():
            reports = verifier.verify_many(traces)
        if errors := [report.error for report in reports if report.error]:
            raise SystemExit(f"{variant.description}: {errors[0]}")
        return [report.to_json() for report in reports]

    return verify


@cache
def _stock_logits(tokens: tuple[int, ...]) -> Any:
    judge: Any = _verifier("none")._judge
    return judge._packed.logits([list(tokens)])[0]


def _yardstick(benchmarks: Path, pooled: bool) -> Callable[[list[Json]], list[str]]:
    """Its own code, with its NLI model run on our kernels: in stock float32 the pooled mode takes ten times as long."""
    import torch

    class FasterModel(SimpleNamespace):
        def __call__(self, input_ids: Any, attention_mask: Any, **_: Any) -> SimpleNamespace:
            texts = (tuple(ids[mask.bool()].tolist()) for ids, mask in zip(input_ids, attention_mask, strict=True))
            return SimpleNamespace(logits=torch.stack([_stock_logits(text) for text in texts]))

    baseline = script(benchmarks, "baseline").Baseline(pooled, torch.float32)
    baseline.nli = FasterModel(config=baseline.nli.config)
    _verifier("none")
    return lambda traces: [json.dumps(baseline.verify(trace)) for trace in traces]
