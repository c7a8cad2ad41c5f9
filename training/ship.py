"""Make the shipped adapter and calibration: python -m training.ship FIT_FOLDER"""

import argparse
import json
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from sourcedesk import Report, Trace, Verifier, VerifierOptions
from sourcedesk.core.calibration import SHIPPED
from sourcedesk.core.models.download import model_folder
from sourcedesk.core.models.loading import load_embedder
from sourcedesk.core.models.names import model_names
from sourcedesk.core.training.examples import Example, ExampleMaker
from training.adapters import examples_from, train
from training.calibrating import fit_calibration
from training.corpus import FOLDS, fold_of, read_corpus

Share = tuple[str, int, list[Trace]]
"""The traces of one suite in one fold."""

_AGENT_SUITES = ("conflation", "airline")
_TRAINING_ONLY = ("written", "listings")


def _examples(options: VerifierOptions, share: Share) -> list[Example]:
    return examples_from(share[2], ExampleMaker(options, load_embedder(options)))


def _held_out(options: VerifierOptions, work: Path, share: Share) -> list[tuple[Trace, Report]]:
    _, fold, traces = share
    verifier = Verifier(options.model_copy(update={"adapter": str(work / f"{fold}.safetensors")}))
    return list(zip(traces, verifier.verify_many(traces), strict=True))


def ship(fit: Path, work: Path, out: Path, options: VerifierOptions, jobs: int) -> None:
    shares = [
        (suite, fold, [trace for trace in traces if fold_of(trace) == fold])
        for suite, traces in sorted(read_corpus(fit).items(), key=lambda item: -len(item[1]))
        for fold in range(FOLDS)
    ]
    adapter = out / "adapter.safetensors"
    with ProcessPoolExecutor(jobs, mp_context=get_context("spawn")) as pool:
        folds: list[list[Example]] = [[] for _ in range(FOLDS)]
        for (_, fold, _), examples in zip(shares, pool.map(partial(_examples, options), shares), strict=True):
            folds[fold] += examples
        print(f"Training on {sum(map(len, folds)):,} examples.", flush=True)
        train_without = partial(train, model_folder(options.nli_model, options), folds)
        final = pool.submit(train_without, None, adapter)
        paths = [work / f"{fold}.safetensors" for fold in range(FOLDS)]
        list(pool.map(train_without, range(FOLDS), paths))
        print("Scoring each fold with the adapter that has not seen it.", flush=True)
        shares = [share for share in shares if share[0] not in _TRAINING_ONLY]
        suites: dict[str, list[tuple[Trace, Report]]] = {}
        for (suite, _, _), cases in zip(shares, pool.map(partial(_held_out, options, work), shares), strict=True):
            suites.setdefault(suite, []).extend(cases)
        final.result()
    for suite, cases in suites.items():
        (work / f"{suite}.jsonl").write_text("".join(report.to_json() + "\n" for _, report in cases))
    models = model_names(options.model_copy(update={"adapter": str(adapter)}))
    calibration = fit_calibration(suites, _AGENT_SUITES, models)
    (out / "calibration.json").write_text(calibration.to_json())
    print(json.dumps(calibration.model_dump()["policies"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fit", type=Path, help="the folder of labelled suites to fit on")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--work", type=Path, help="keep the folds' adapters and out-of-fold reports here")
    parser.add_argument("--models-folder", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="processes; with a GPU, about one for each CPU")
    arguments = parser.parse_args()
    threads = max(1, (os.cpu_count() or 1) // arguments.jobs)
    options = VerifierOptions(
        adapter="none", precision="float32", models_folder=arguments.models_folder, threads=threads
    )
    with tempfile.TemporaryDirectory() as scratch:
        ship(arguments.fit, arguments.work or Path(scratch), arguments.out, options, arguments.jobs)


if __name__ == "__main__":
    main()
