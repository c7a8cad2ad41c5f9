"""Small traces, and a verifier whose judge believes everything, so that only the rules can hold a claim."""

from sourcedesk import Verifier
from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.models.protocols import Scores
from tests.fakes import HashingEmbedder


class GullibleJudge:
    def __init__(self):
        self.pairs = []

    def judge(self, pairs):
        self.pairs += pairs
        return [Scores(0.998, 0.001, 0.001)] * len(pairs)


def trace(answer, question="", **outputs):
    """Each keyword is a tool, and also the id of its call."""
    calls = [{"id": tool, "tool": tool, "output": output} for tool, output in outputs.items()]
    return {"question": question, "answer": answer, "tool_calls": calls}


def by_rules(trace, options=None, *, weighing=()):
    """The shipped weights play no part. A fault that only raises the risk holds if its rule is in `weighing`."""
    verifier = Verifier(options, embedder=HashingEmbedder(), judge=GullibleJudge())
    policies = {"balanced": {"threshold": 0.5}, "strict": {"threshold": 0.5}}
    weights = dict.fromkeys(weighing, 10)
    calibration = Calibration(name="rules", models=verifier.models, bias=-5, weights=weights, policies=policies)
    verifier.use(calibration, verifier.policy)
    return verifier.verify(trace)


def only_claim(answer, question="", **outputs):
    (claim,) = by_rules(trace(answer, question, **outputs)).claims
    return claim


def faults_of(claim):
    """The rules that found one, whether or not it holds the claim by itself."""
    return set(claim.faults)


def evidence_text(report, evidence):
    text = next(source.text for source in report.sources if source.id == evidence.source_id)
    return text[evidence.start : evidence.end]
