"""Seconds an answer: the yardstick and Sourcedesk in turn, each in a fresh process."""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.files import Json, read_lines, script
from benchmarks.suites import SUITES, suite_file
from benchmarks.tables import table
from sourcedesk import Verifier
from sourcedesk.core.verify.verifier import BATCH_SIZE
from sourcedesk.settings import load_settings

_HEADER = ["Mean s", "Median s", "95th percentile s", "Times the yardstick", "Start-up s", "Peak MB"]
_WARM_UP = {
    "id": "w",
    "question": "",
    "answer": "The shop is open.",
    "tool_calls": [{"id": "1", "tool": "a", "output": "Open."}],
}


class Timing(NamedTuple):
    start_up: float
    seconds: list[float]
    """For each answer; in bulk, its share of its batch."""
    megabytes: float
    stages: dict[str, float]
    nli_operations: Mapping[str, float] = {}
    """By the number type that they are computed in."""

    def cells(self, yardstick_seconds: float) -> list[str]:
        spread = (f"{seconds:.2f}" for seconds in (np.mean(self.seconds), *np.percentile(self.seconds, [50, 95])))
        ratio = yardstick_seconds / sum(self.seconds)
        return [*spread, f"{ratio:.1f}", f"{self.start_up:.1f}", f"{self.megabytes:,.0f}"]

    def nli_cells(self, rates: Mapping[str, float]) -> list[str]:
        """Each operation counts against the rate of its own number type."""
        at_best = sum(count / rates[kind] for kind, count in self.nli_operations.items())
        seconds = self.stages["nli"]
        return [f"{sum(self.nli_operations.values()) / seconds / 1e9:.0f}", f"{at_best / seconds:.0%}"]


def mix(benchmarks: Path, suites: Sequence[str], each: int) -> list[Json]:
    """No two answers share their evidence, which the caches would flatter."""
    chance, chosen = random.Random(0), []
    for suite in suites:
        distinct = {json.dumps(t["tool_calls"][:1]): t for t in read_lines(suite_file(benchmarks, suite))}
        chosen += chance.sample(list(distinct.values()), min(each, len(distinct)))
    return chance.sample(chosen, len(chosen))


def timed(run: Callable[[], object]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def yardstick(benchmarks: Path, traces: Sequence[Json]) -> Timing:
    started = time.perf_counter()
    module = script(benchmarks, "baseline")
    baseline = module.Baseline(False, module.torch.float32)
    baseline.verify(_WARM_UP)
    start_up = time.perf_counter() - started
    return Timing(start_up, [timed(lambda t=trace: baseline.verify(t)) for trace in traces], _peak_megabytes(), {})


def product(traces: Sequence[Json], batch: int, settings: Json) -> Timing:
    verifier: Any = Verifier(load_settings().model_copy(update=settings))
    start_up = timed(lambda: verifier.verify(_WARM_UP))
    verifier.seconds.clear()
    lengths, logits = [], verifier._judge._packed.logits
    verifier._judge._packed.logits = lambda texts: (lengths.extend(map(len, texts)), logits(texts))[1]
    seconds = []
    for part in (traces[at : at + batch] for at in range(0, len(traces), batch)):
        seconds += [timed(lambda part=part: verifier.verify_many(part)) / len(part)] * len(part)
    operations = _operations(lengths, verifier._judge._packed)
    return Timing(start_up, seconds, _peak_megabytes(), dict(verifier.seconds), operations)


def _operations(lengths: Sequence[int], model: Any, width: int = 768) -> Counter[str]:
    """Multiplications and additions that the pairs need. Most of the last layer is needed for one token only."""
    floats, layer, layers = str(model._dtype).removeprefix("torch."), model._layers[0], len(model._layers)
    operations = Counter({floats: sum(2 * layers * 4 * tokens**2 * width for tokens in lengths)})
    squares = {
        layer.project: 3 * layers,
        layer._mix: layers - 1,
        layer._widen: 4 * (layers - 1),
        layer._narrow: 4 * (layers - 1),
    }
    for linear, count in squares.items():
        operations["int8" if type(linear).__name__ == "Int8Linear" else floats] += 2 * sum(lengths) * count * width**2
    return operations


def matrix_rates() -> dict[str, float]:
    """The best of many products of the model's own size, in operations a second, with nothing around them."""
    import torch

    from sourcedesk.core.models.hardware import fastest_dtype, set_threads
    from sourcedesk.core.models.kernels.packing import PackedLinear

    set_threads(load_settings())
    rows, weight = torch.randn(1024, 768), torch.randn(3072, 768)
    integers, packed = rows.abs().to(torch.uint8), torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), None)
    plain = (torch.ones(3072), torch.zeros(3072, dtype=torch.long), None, 1.0, 0, torch.float32, "none", [], "")
    products = {"int8": partial(torch.ops.onednn.qlinear_pointwise, integers, 1.0, 0, packed, *plain)}
    for dtype in (torch.float32, fastest_dtype(torch.device("cpu"))):
        products[str(dtype).removeprefix("torch.")] = partial(PackedLinear(weight, weight[:, 0], dtype), rows.to(dtype))
    return {name: 2 * 1024 * 768 * 3072 / min(timed(run) for _ in range(40)) for name, run in products.items()}


def scaling() -> list[list[object]]:
    verifier, rows = Verifier(load_settings()), []
    verifier.verify(_WARM_UP)
    for records, claims in ((200, 5), (2000, 5), (200, 50)):
        orders = [{"order": f"K-{n}", "status": "shipped", "boxes": 100 + n} for n in range(records)]
        answer = " ".join(f"Order K-{n} has {100 + n} boxes." for n in range(100, 100 + claims))
        trace = {"answer": answer, "tool_calls": [{"tool": "list_orders", "output": orders}]}
        runs = []
        for _ in range(3):
            verifier.forget()
            verifier.seconds.clear()
            runs.append((timed(lambda trace=trace: verifier.verify(trace)), verifier.seconds["nli"]))
        rows.append([f"{records:,}", claims, *(f"{seconds:.2f}" for seconds in min(runs))])
    return rows


def command_seconds(traces: Sequence[Json]) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        print(*map(json.dumps, traces), sep="\n", file=file, flush=True)
        command = [sys.executable, "-m", "sourcedesk", "verify", "--json", file.name]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))


def fresh(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _stages(timing: Timing) -> str:
    stages = ([stage, f"{1000 * seconds / len(timing.seconds):.0f}"] for stage, seconds in timing.stages.items())
    return table(["Stage", "ms an answer"], stages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path, help="the folder with check/ and baseline.py")
    parser.add_argument("--answers", type=int, default=8, help="from each suite")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--brief", action="store_true", help="only the yardstick and the default settings")
    arguments = parser.parse_args()
    traces = mix(arguments.benchmarks, arguments.suites, arguments.answers)
    timings = {"Yardstick": fresh(yardstick, arguments.benchmarks, traces), "Singly": fresh(product, traces, 1, {})}
    if arguments.brief:
        rows = [[name, *timing.cells(sum(timings["Yardstick"].seconds))] for name, timing in timings.items()]
        print(table([f"{len(traces)} answers", *_HEADER], rows), end="\n\n")
        print(_stages(timings["Singly"]))
        return
    rates = fresh(matrix_rates)
    precisions = ["auto", "int8", *(["bfloat16"] if "bfloat16" in rates else []), "float32"]
    bulk = {precision: fresh(product, traces, BATCH_SIZE, {"precision": precision}) for precision in precisions}
    timings |= {f"In bulk, `precision={precision}`": timing for precision, timing in bulk.items()}
    plain = sum(timings["Yardstick"].seconds)
    rows = [[name, *timing.cells(plain)] for name, timing in timings.items()]
    start_up = command_seconds([_WARM_UP])
    whole = command_seconds(traces) - start_up
    rows.append(
        ["`sourcedesk verify`", f"{whole / len(traces):.2f}", "", "", f"{plain / whole:.1f}", f"{start_up:.1f}", ""]
    )
    print(table([f"{len(traces)} answers", *_HEADER], rows), end="\n\n")
    print(_stages(bulk["auto"]), end="\n\n")
    print(
        table(["Matrix multiply", *rates], [["Gop/s", *(f"{rate / 1e9:,.0f}" for rate in rates.values())]]), end="\n\n"
    )
    shares = ([f"`{precision}`", *timing.nli_cells(rates)] for precision, timing in bulk.items())
    print(table(["Precision", "NLI stage, Gop/s", "Share of the matrix-multiply rate"], shares), end="\n\n")
    print(table(["Records", "Claims", "Seconds", "Of which NLI"], fresh(scaling)))


if __name__ == "__main__":
    main()
