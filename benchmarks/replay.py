"""What a desk gains from reviewing an agent's first answers: by facts, by "Learn from reviews", and by both.

Labels stand in for the reviewers, who see only what is held or drawn for a blind sample. False holds are then counted
on the later answers, and misses on those and on their copies with a planted fault or a wrong credit.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.reviewers import facts_from, reviewed
from benchmarks.tables import print_table
from sourcedesk import Report, Trace, Verifier, VerifierOptions
from sourcedesk.core import learning
from sourcedesk.core.calibration import split
from sourcedesk.core.calibration.baseline import Baseline
from sourcedesk.core.calibration.figures import outcomes
from sourcedesk.core.calibration.gain import advise
from sourcedesk.core.calibration.labelled import Labelled
from sourcedesk.core.knowledge import Document, Knowledge
from sourcedesk.db.reviews.options import ReviewOptions
from sourcedesk.settings import load_settings
from training.corpus import case_of
from training.recordings import labelled_recordings


def first_and_later(traces: Sequence[Trace], first: int, later: int | None) -> tuple[list[Trace], list[Trace]]:
    """The first answers as they were given, and the later ones with their faulty copies."""
    given = [trace for trace in traces if case_of(trace) == trace.name]
    names = {trace.name for trace in given[first:][:later]}
    return given[:first], [trace for trace in traces if case_of(trace) in names and not trace.name.endswith("-credit")]


def errors(traces: Sequence[Trace], reports: Sequence[Report]) -> tuple[str, str]:
    """False holds and misses, in labelled spans."""
    spans = [span for trace, report in zip(traces, reports, strict=True) for span in outcomes(trace, report)]
    good, bad = ([span.held for span in spans if span.must_hold == wanted] for wanted in (False, True))
    return f"{sum(good):,} of {len(good):,}", f"{len(bad) - sum(bad):,} of {len(bad):,}"


def learn(reviews: Sequence[Labelled], verifier: Verifier, options: VerifierOptions, folder: Path) -> Verifier:
    """As the job does it, with its candidate activated whether or not it is recommended."""
    sides, baseline = split.hold_out(reviews, split.HELD_OUT_SHARE), Baseline(verifier.calibration, "balanced", options)
    candidate = learning.train(sides, baseline, folder, lambda *_: None).candidate.missing_no_more()
    print(advise(candidate))
    adapted = options.model_copy(update={"adapter": str(folder / learning.ADAPTER_FILE)})
    return Verifier(adapted, calibration=candidate.calibration)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmarks", type=Path, help="the benchmarks' folder")
    parser.add_argument("origin", help="an agent that the adapter was not trained on")
    parser.add_argument("--adapter", help="default: the one in the settings")
    parser.add_argument("--calibration", type=Path, help="one that was fitted with that adapter")
    parser.add_argument("--first", type=int, default=150, help="how many answers reach the desk before it learns")
    parser.add_argument("--later", type=int, help="default: all the rest")
    parser.add_argument("--least-tasks", type=int, default=2, help="in how many a sentence is held to become a fact")
    given = parser.parse_args()

    traces = [trace for trace in labelled_recordings(given.benchmarks) if trace.metadata["origin"] == given.origin]
    first, later = first_and_later(traces, given.first, given.later)
    if not later:
        raise SystemExit(f"There are no more than {given.first} labelled answers from {given.origin}.")
    settings = load_settings(adapter=given.adapter, calibration=given.calibration, policy="balanced")
    verifier = Verifier(settings)
    verifier.load()
    reports = verifier.verify_many(first)
    reviews = [found for pair in zip(first, reports, strict=True) if (found := reviewed(*pair, ReviewOptions()))]
    facts = facts_from(first, reports, given.least_tasks)
    knowledge = Knowledge(Document(f"fact-{at}", text, "1", is_fact=True) for at, text in enumerate(facts, 1))
    print(f"{len(reviews)} answers were reviewed, and gave {len(facts)} facts.", *facts, sep="\n- ")
    with TemporaryDirectory() as folder:
        trained = learn(reviews, verifier, settings, Path(folder))
        desks = {
            "Nothing": (verifier, None),
            "Facts": (verifier, knowledge),
            "Training": (trained, None),
            "Both": (trained, knowledge),
        }
        rows = [[name, *errors(later, one.verify_many(later, knowledge=known))] for name, (one, known) in desks.items()]
    print_table(["Learned by", "False holds", "Misses"], rows)


if __name__ == "__main__":
    main()
