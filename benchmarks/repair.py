"""How well repair mends planted errors: python -m benchmarks.repair FILE...

Each file holds labelled traces in which an id ending in `-swap` or `-fault` is an edited copy of the answer with the
plain id. Copies of clean answers are repaired, and judged against that original. Only "passes" and "rightly credited"
rest on the verifier. A folder stands for its agents.jsonl and conflation.jsonl.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import get_args

from benchmarks.tables import print_table
from sourcedesk.core.outcomes import RepairOutcome
from sourcedesk.core.repair.diff import word_changes, word_diff
from sourcedesk.core.repair.edits import Change, changes_of, moved_span
from sourcedesk.core.repair.loop import repair_answer
from sourcedesk.core.repair.result import Repair, held_claims
from sourcedesk.core.text.words import shorten, terms_of
from sourcedesk.core.trace import MUST_HOLD, Label, Trace
from sourcedesk.core.values.find import find_values
from sourcedesk.core.verify.verifier import Verifier
from sourcedesk.settings import load_settings

VALUE_KINDS = {"value", "number", "date", "identifier", "unit", "binding", "arithmetic"}
FIGURES = (
    "Planted errors left in a text that passes",
    "… of which the verifier never held",
    "Right parts kept unchanged",
    "Right parts in which a value was changed",
    "Answers that end `rewritten`",
    "Answers that end `needs_review`",
    "Wrong values that come back exactly",
    "Swapped sentences that keep their fact, rightly credited",
    "Fallbacks",
)
SURVIVE, NEVER_HELD, KEPT, CORRUPTED, REWRITTEN, NEEDS_REVIEW, RESTORED, RECREDITED, FALLBACKS = FIGURES
_LEAST_OF_THE_FACT = 0.8
_QUESTION_WORDS = 80

Tally = dict[str, list[bool]]


def planted_pairs(file: Path) -> Iterator[tuple[Trace, Trace]]:
    traces = {trace.name: trace for trace in map(Trace.model_validate_json, file.read_bytes().splitlines())}
    for name, trace in traces.items():
        if name.endswith(("-swap", "-fault")):
            original = traces[name.rpartition("-")[0]]
            if original.answer_label != "block" and not any(label.label in MUST_HOLD for label in original.labels):
                yield original, trace


def judge(
    original: Trace, planted: Trace, repair: Repair, held: Sequence[tuple[int, int]]
) -> Iterator[tuple[str, bool]]:
    """Each yes or no that this repair adds to a figure. `held` are the spans that were held before it."""
    yield REWRITTEN, repair.outcome == "rewritten"
    yield NEEDS_REVIEW, repair.outcome == "needs_review"
    yield FALLBACKS, repair.outcome == "fallback"
    undoing = differences(planted.answer, original.answer)
    for label in planted.labels:
        if label.label not in MUST_HOLD:
            continue
        right = original.answer[slice(*moved_span(label.start, label.end, undoing))]
        errors = [change for change in undoing if label.start <= change.end and change.start <= label.end]
        is_restored = _now(repair, label.start, label.end).strip() == right.strip()
        is_recredited = label.label == "wrong_source" and (is_restored or _is_recredited(planted, label, right, repair))
        is_left = not (is_restored or is_recredited) and _survives(planted, label, errors, repair)
        survives = is_left and repair.report.decision == "allow"
        yield SURVIVE, survives
        if survives:
            yield NEVER_HELD, not any(start < label.end and label.start < end for start, end in held)
        if label.kind in VALUE_KINDS:
            yield RESTORED, is_restored
        if label.label == "wrong_source":
            yield RECREDITED, is_recredited
    for start, end in _correct_spans(original, planted):
        yield KEPT, _now(repair, start, end) == planted.answer[start:end]
        yield CORRUPTED, "value" in _strategies(repair, start, end)


def differences(before: str, after: str) -> list[Change]:
    """Line by line where possible, since a list's lines repeat each other's words."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    if len(old) != len(new):
        return word_changes(before, after)
    changes, offset = [], 0
    for line, other in zip(old, new, strict=True):
        changes += [Change(start=c.start + offset, end=c.end + offset, text=c.text) for c in word_changes(line, other)]
        offset += len(line)
    return changes


def _correct_spans(original: Trace, planted: Trace) -> Iterator[tuple[int, int]]:
    planting = differences(original.answer, planted.answer)
    for label in original.labels:
        start, end = moved_span(label.start, label.end, planting)
        is_edited = any(other.start < end and start < other.end for other in planted.labels)
        if label.label == "supported" and not is_edited:
            yield start, end


def _now(repair: Repair, start: int, end: int) -> str:
    return repair.answer[slice(*moved_span(start, end, changes_of(repair.edits)))]


def _strategies(repair: Repair, start: int, end: int) -> set[str]:
    return {edit.strategy for edit in repair.edits for c in edit.changes if c.start < end and start < c.end}


def _is_renamed(planted: Trace, repair: Repair, label: Label) -> bool:
    """Its credit was given other words, and not just dropped."""
    changes = changes_of(edit for edit in repair.edits if edit.strategy in ("credit", "value"))
    own = [change for change in changes if change.start <= label.end and label.start <= change.end]
    return any(terms_of(c.text) - terms_of(planted.answer[c.start : c.end]) or re.search(r"\d", c.text) for c in own)


def _is_recredited(planted: Trace, label: Label, right: str, repair: Repair) -> bool:
    wrong, now = planted.answer[label.start : label.end], _now(repair, label.start, label.end)
    blocks = SequenceMatcher(None, wrong.split(), right.split(), autojunk=False).get_matching_blocks()
    fact = " ".join(word for block in blocks for word in wrong.split()[block.a : block.a + block.size])
    figures = {value.text for value in find_values(fact)}
    keeps_its_fact = len(terms_of(fact) & terms_of(now)) >= _LEAST_OF_THE_FACT * len(terms_of(fact))
    start, end = moved_span(label.start, label.end, changes_of(repair.edits))
    claims = [claim for claim in repair.report.claims if claim.start < end and start < claim.end]
    stated = {name for claim in claims for name in claim.stated_source_ids}
    if not stated and _is_renamed(planted, repair, label):
        # The verifier does not take every name for a credit. The name that was written is that of its source.
        stated = {claim.source_id or "" for claim in claims}
    true = set(label.source_ids or ())
    # A label may name a whole call where the report names one of its documents.
    is_credited = bool(stated) and all(name in true or name.partition("#")[0] in true for name in stated)
    if not true:
        # Where the label names no true source, only the verifier can say that the new credit is right.
        is_credited = bool(claims) and not any(claim.held for claim in claims)
        is_credited &= "credit" in _strategies(repair, label.start, label.end)
    return now != wrong and keeps_its_fact and all(figure in now for figure in figures) and is_credited


def _survives(planted: Trace, label: Label, errors: Sequence[Change], repair: Repair) -> bool:
    """It survives where its words still stand, or where another wrong value or wrong credit took their place."""
    strategies = _strategies(repair, label.start, label.end)
    now = _now(repair, label.start, label.end)
    if "fallback" in strategies or not re.search(r"\w", now):
        return False
    if label.label == "wrong_source" and "credit" in strategies and not _is_renamed(planted, repair, label):
        return False
    for error in errors:
        touching = _strategies(repair, error.start - 1, error.end + 1)
        if not touching & {"remove", "tidy"} and _now(repair, error.start, error.end).strip() != error.text.strip():
            return True
    return False


def _cell(marks: list[bool]) -> str:
    return f"{sum(marks) / len(marks):.1%} ({sum(marks)} of {len(marks)})" if marks else "none to count"


def _show(planted: Trace, repair: Repair, marks: Sequence[tuple[str, bool]]) -> None:
    forms = {"kept": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
    wanted = {SURVIVE: False, CORRUPTED: False, KEPT: True, RESTORED: True, RECREDITED: True}
    missed = sorted({name for name, mark in marks if mark != wanted.get(name, mark)})
    print(f"## {planted.name}: {repair.outcome}; missed: {missed}")
    print(f"Question: {shorten(planted.question, _QUESTION_WORDS)}")
    print("".join(forms[piece.kind].format(piece.text) for piece in word_diff(planted.answer, repair.edits)))
    for edit in repair.edits:
        print(f"  {edit.strategy}: {edit.reason}")
    for held in held_claims(repair.report):
        print(f"  still held: {held}")
    for label in planted.labels:
        print(f"  planted ({label.kind}): {planted.answer[label.start : label.end]}")


def _suites(path: Path) -> list[Path]:
    return [path / "agents.jsonl", path / "conflation.jsonl"] if path.is_dir() else [path]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth edited answer")
    parser.add_argument(
        "--show",
        nargs="?",
        const="all",
        choices=("all", *get_args(RepairOutcome)),
        help="print each repair, or those with this outcome, as a diff under its question",
    )
    parser.add_argument("--drop-unsure", action="store_true", help="as for `sourcedesk repair`")
    arguments = parser.parse_args()
    settings = load_settings()
    verifier = Verifier(settings)
    verifier.load()
    tallies: dict[str, Tally] = {}
    for file in (file for path in arguments.files for file in _suites(path)):
        tally = tallies[file.stem] = defaultdict(list)
        for original, planted in list(planted_pairs(file))[:: arguments.every]:
            held = [(claim.start, claim.end) for claim in verifier.verify(planted).claims if claim.held]
            repair = repair_answer(planted, verifier, settings, drop_unsure=arguments.drop_unsure)
            marks = list(judge(original, planted, repair, held))
            for name, mark in marks:
                tally[name].append(mark)
            if arguments.show in ("all", repair.outcome):
                _show(planted, repair, marks)
    rows = ([name, *(_cell(tally[name]) for tally in tallies.values())] for name in FIGURES)
    print_table(["Figure", *tallies], rows)


if __name__ == "__main__":
    main()
