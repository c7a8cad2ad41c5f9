"""Claim splitting by the rules beside a language model: python -m benchmarks.splitting MODEL FILE

Both split the same sentences of the file's answers. The model can improve on the rules only where its reply is usable
and cuts the sentence finer, so those are counted, and printed with --show.
CPU time is this process's, not an endpoint's.
"""

import argparse
import random
import time
from pathlib import Path

from benchmarks.tables import print_table
from sourcedesk.core.claims.model_split import split_sentence
from sourcedesk.core.claims.split import split_claims
from sourcedesk.core.models.language import load_language_model
from sourcedesk.core.trace import Trace
from sourcedesk.settings import load_settings


def offered_sentences(file: Path) -> list[tuple[str, str]]:
    """What the verifier would hand to a model: each sentence with its context."""
    offered: dict[str, str] = {}

    def record(sentence: str, context: str) -> None:
        offered.setdefault(sentence, context)

    for line in file.read_bytes().splitlines():
        split_claims(Trace.model_validate_json(line).answer, record)
    return list(offered.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="named as in the language_model setting")
    parser.add_argument("file", type=Path)
    parser.add_argument("--sentences", type=int, default=20)
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    model = load_language_model(load_settings().model_copy(update={"language_model": arguments.model}))
    assert model is not None
    model.complete("", "Hello", 1)
    offered = offered_sentences(arguments.file)
    sample = random.Random(0).sample(offered, min(arguments.sentences, len(offered)))

    started = time.process_time()
    by_rule = [len(split_claims(sentence)) for sentence, _ in sample]
    halfway = time.process_time()
    replies = [split_sentence(model, sentence, context) or [] for sentence, context in sample]
    seconds = halfway - started, time.process_time() - halfway

    finer = [reply for reply, count in zip(replies, by_rule, strict=True) if len(reply) > count]
    coarser = sum(0 < len(reply) < count for reply, count in zip(replies, by_rule, strict=True))
    for reply in finer if arguments.show else ():
        print([statement for _, _, statement in reply])
    print_table(
        [f"Of {len(sample)} sentences", "Rules", arguments.model],
        [
            ["Usable splits", len(sample), sum(map(bool, replies))],
            ["Cut into several claims", sum(count > 1 for count in by_rule), sum(len(r) > 1 for r in replies)],
            ["Cut finer than the other did", coarser, len(finer)],
            ["CPU seconds a sentence", *(f"{spent / len(sample):.2g}" for spent in seconds)],
        ],
    )


if __name__ == "__main__":
    main()
