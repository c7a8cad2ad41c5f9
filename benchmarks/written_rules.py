"""How often each rule fires on the written cases, which have kinds of fault that recordings lack. No judge is run."""

import argparse
from collections import defaultdict

from benchmarks.tables import print_table
from sourcedesk import VerifierOptions
from sourcedesk.core.models.finetune.examples import ExampleMaker
from sourcedesk.core.models.loading import load_embedder
from sourcedesk.core.trace import MUST_HOLD
from sourcedesk.core.verify.rules import RULES, find_faults
from training.mixture import claims_under
from training.written import HELD_OUT, TRAINED_ON, written_traces


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    options = VerifierOptions()
    maker = ExampleMaker(options, load_embedder(options))
    firings: dict[tuple[str, bool], list[bool]] = defaultdict(list)
    for trace in (trace for name in (*TRAINED_ON, HELD_OUT) for trace in written_traces(name)):
        claims = maker.retrieve(trace)
        for label in trace.labels:
            found = (find_faults(claim.query, claim.first) for claim in claims_under(label, claims))
            for fired in {(rule, fault.is_decisive) for faults in found for rule, fault in faults.items()}:
                firings[fired].append(label.label in MUST_HOLD)
    rows = (
        [f"`{rule.__name__}`", *_cells(firings[rule.__name__, True]), *_cells(firings[rule.__name__, False])]
        for rule in RULES
    )
    print_table(["Rule", "Decisive: fired", "Right", "As a feature: fired", "Right"], rows)


def _cells(right: list[bool]) -> list[str]:
    return [str(len(right)), f"{sum(right) / len(right):.2f}" if right else ""]


if __name__ == "__main__":
    main()
