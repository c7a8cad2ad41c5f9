"""What a desk gains from facts alone: labels stand in for the reviewers of an agent's first answers.

A sentence becomes a fact if it was held and labelled right in several different tasks, was never labelled wrong, and
shares no value with a customer's data. The later answers, with their copies that have a planted fault, are then
verified without those facts and with them.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.tables import print_table
from sourcedesk import Report, Trace, Verifier
from sourcedesk.core.calibration.figures import outcomes
from sourcedesk.core.knowledge import Document, Knowledge
from sourcedesk.core.knowledge.facts import LONGEST_FACT, customers_values, sentence_key
from sourcedesk.settings import load_settings
from training.recordings import labelled_recordings


def split(traces: Sequence[Trace], reviewed: int, later: int | None = None) -> tuple[list[Trace], list[Trace]]:
    """The first answers as they were given, and the later ones with their copies, which follow each."""
    answers: list[list[Trace]] = []
    for trace in traces:
        if answers and trace.name.startswith(f"{answers[-1][0].name}-"):
            answers[-1].append(trace)
        else:
            answers.append([trace])
    cut = min(reviewed, len(answers) // 2)
    return [copies[0] for copies in answers[:cut]], [trace for copies in answers[cut:][:later] for trace in copies]


def facts_from(traces: Sequence[Trace], reports: Sequence[Report], least_tasks: int) -> list[str]:
    """Reviewers see only what is held, so the labels on all else are not used."""
    tasks: dict[str, set[str]] = defaultdict(set)
    wordings: dict[str, str] = {}
    refused: set[str] = set()
    for trace, report in zip(traces, reports, strict=True):
        for span in outcomes(trace, report):
            for text in (claim.text for claim in span.claims if claim.held):
                key = sentence_key(text)
                wordings.setdefault(key, text)
                tasks[key].add(trace.metadata["group"])
                if span.must_hold or len(text) > LONGEST_FACT or customers_values(text, trace):
                    refused.add(key)
    return [text for key, text in wordings.items() if len(tasks[key]) >= least_tasks and key not in refused]


def errors(traces: Sequence[Trace], reports: Sequence[Report]) -> tuple[str, str]:
    """False holds and misses, in labelled spans."""
    spans = [span for trace, report in zip(traces, reports, strict=True) for span in outcomes(trace, report)]
    good, bad = ([span.held for span in spans if span.must_hold == wanted] for wanted in (False, True))
    return f"{sum(good):,} of {len(good):,}", f"{len(bad) - sum(bad):,} of {len(bad):,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmarks", type=Path, help="the benchmarks' folder")
    parser.add_argument("origin", help="an agent that the adapter was not trained on")
    parser.add_argument("--adapter", help="default: the one in the settings")
    parser.add_argument("--calibration", type=Path, help="one that was fitted with that adapter")
    parser.add_argument("--reviewed", type=int, default=150, help="at most half of the answers")
    parser.add_argument("--later", type=int, help="default: all the rest")
    parser.add_argument("--least-tasks", type=int, default=2)
    given = parser.parse_args()

    traces = [trace for trace in labelled_recordings(given.benchmarks) if trace.metadata["origin"] == given.origin]
    first, later = split(traces, given.reviewed, given.later)
    if not first:
        raise SystemExit(f"There are too few labelled answers from {given.origin}.")
    verifier = Verifier(load_settings(adapter=given.adapter, calibration=given.calibration))
    verifier.load()
    facts = facts_from(first, verifier.verify_many(first), given.least_tasks)
    knowledge = Knowledge(Document(f"fact-{at}", text, "1", is_fact=True) for at, text in enumerate(facts, 1))
    before = verifier.verify_many(later)
    after = verifier.verify_many(later, knowledge=knowledge) if facts else before
    print_table(
        ["Origin", "Reviewed answers", "Facts", "False holds", "Misses"],
        [[given.origin, 0, 0, *errors(later, before)], [given.origin, len(first), len(facts), *errors(later, after)]],
    )
    print("".join(f"\n- {text}" for text in facts))


if __name__ == "__main__":
    main()
