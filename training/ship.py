"""Make the shipped adapter and calibration from the stock model: python -m training.ship BENCHMARKS WORK"""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from shutil import copyfile

from benchmarks.files import read_lines
from sourcedesk import Report, Verifier, VerifierOptions
from sourcedesk.core.calibration.model import SHIPPED
from sourcedesk.core.models.finetune.examples import ExampleMaker
from sourcedesk.core.models.loading import load_embedder
from sourcedesk.core.models.names import model_names
from sourcedesk.core.trace import Trace
from training.adapting import first_adapter, second_adapter, third_adapter
from training.calibrating import NEW_AGENTS, Case, fit_calibration
from training.corpus import AGENTS, draw, is_held_out, read_corpus
from training.recordings import is_left_out

_SHARE_SCORED = {AGENTS: 0.7, NEW_AGENTS: 0.42, "held_out": 0.4}
_LONGEST_SCORED = 40
"""In labels. A few listings would otherwise be half of all claims."""


def held_out_cases(corpus: Mapping[str, Sequence[Trace]], options: VerifierOptions, work: Path) -> list[Case]:
    unseen = {suite: [trace for trace in traces if is_held_out(suite, trace)] for suite, traces in corpus.items()}
    new = _scored({NEW_AGENTS: list(filter(is_left_out, unseen[AGENTS]))}, work / "first.safetensors", options)
    return new + _scored(unseen, work / "third.safetensors", options)


def _scored(suites: Mapping[str, Sequence[Trace]], adapter: Path, options: VerifierOptions) -> list[Case]:
    verifier, cases = Verifier(options.model_copy(update={"adapter": str(adapter)})), []
    for suite, held_out in suites.items():
        share = _SHARE_SCORED.get(suite, 1.0)
        traces = [trace for trace in held_out if len(trace.labels) <= _LONGEST_SCORED and draw(trace, "x") < share]
        kept = adapter.with_name(f"{suite}.reports.jsonl")
        if not kept.exists():
            verifier.load()
            kept.write_text("".join(report.to_json() + "\n" for report in verifier.verify_many(traces)))
        reports = map(Report.model_validate, read_lines(kept))
        cases += [Case(suite, trace, report) for trace, report in zip(traces, reports, strict=True)]
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmarks", type=Path)
    parser.add_argument("work", type=Path, help="keeps each finished step; delete a file there to redo its step")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    options, work = VerifierOptions(threads=arguments.threads), arguments.work
    work.mkdir(parents=True, exist_ok=True)
    corpus, maker = read_corpus(arguments.benchmarks), ExampleMaker(options, load_embedder(options))
    first_adapter(corpus, maker, options, work)
    second_adapter(corpus, maker, options, work)
    adapter = third_adapter(corpus, maker, options, work)
    models = model_names(options.model_copy(update={"adapter": str(adapter)}))
    calibration = fit_calibration(held_out_cases(corpus, options, work), models)
    copyfile(adapter, arguments.out / "adapter.safetensors")
    (arguments.out / "calibration.json").write_text(calibration.to_json())
    print(json.dumps(calibration.model_dump()["policies"]))


if __name__ == "__main__":
    main()
