"""A blocked answer that the light models and the real ones both hold, and that has one right repair."""

from sourcedesk.core.models.protocols import Scores
from sourcedesk.core.repair.draft import Draft
from sourcedesk.core.sources import read_sources
from tests.fakes import WordOverlapJudge

ORIGINAL = (
    "Ilse Brandt takes prednisolone 45 mg once daily. "
    "The discharge plan includes a rheumatology appointment [1].\n\n"
    "Penguins migrate across deserts."
)
REPAIRED = (
    "Ilse Brandt takes prednisolone 15 mg once daily. The discharge plan includes a rheumatology appointment [2]."
)


def blocked_trace(name="dose", **fields):
    medication = {"patient": "Ilse Brandt", "drug": "prednisolone", "dose": "15 mg", "frequency": "once daily"}
    calls = [
        {"id": "meds", "tool": "get_medications", "output": medication},
        {"id": "plan", "tool": "get_letter", "output": "The discharge plan includes a rheumatology appointment."},
    ]
    return {"id": name, "question": "What was she sent home with?", "answer": ORIGINAL, "tool_calls": calls} | fields


DOUBTED = "The discharge plan perhaps includes a rheumatology appointment."


class DoubtingJudge(WordOverlapJudge):
    """Can neither bear out nor fault a claim that says "perhaps"."""

    def judge(self, pairs):
        scores = zip(pairs, super().judge(pairs), strict=True)
        return [Scores(0.08, 0.6, 0.32) if "perhaps" in pair.hypothesis else judged for pair, judged in scores]


def first_draft(trace, report, labels=(), **options):
    return Draft(trace, {source.id: source for source in read_sources(trace)}, report, (), report, labels, **options)


class Replying:
    """A language model with one reply, or one error."""

    def __init__(self, reply):
        self.reply, self.prompts = reply, []

    def complete(self, instructions, prompt, max_tokens):
        self.prompts.append(prompt)
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply
