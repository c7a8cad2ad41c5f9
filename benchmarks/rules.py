"""How often each rule fires, how often it is right, and what is lost without it."""

from collections.abc import Iterator, Sequence

from benchmarks.tables import table
from sourcedesk import Calibration, Report, Trace
from sourcedesk.core.calibration.figures import figures, outcomes
from sourcedesk.core.report import ClaimReport
from sourcedesk.core.verify.decision import decide
from sourcedesk.core.verify.rules import RULES


def rule_table(traces: Sequence[Trace], reports: Sequence[Report], calibration: Calibration) -> str:
    """By labelled span. Without a rule, nothing is fitted again."""
    head = [
        "Rule",
        "Decisive: fired",
        "Right",
        "As a feature: fired",
        "Right",
        "Weight",
        "Bad spans lost without it",
        "False holds saved",
    ]
    return table(head, _rows(traces, reports, calibration))


def _rows(traces: Sequence[Trace], reports: Sequence[Report], calibration: Calibration) -> Iterator[list[str]]:
    spans = [span for trace, report in zip(traces, reports, strict=True) for span in outcomes(trace, report)]
    caught, held = _held(traces, reports)
    for name in (rule.__name__ for rule in RULES):
        row = [f"`{name}`"]
        for is_decisive in (True, False):
            fired = [span.must_hold for span in spans if any(c.faults.get(name) is is_decisive for c in span.claims)]
            row += [str(len(fired)), f"{sum(fired) / len(fired):.2f}" if fired else ""]
        without = [
            report.model_copy(update={"claims": [_without(name, c) for c in report.claims]}) for report in reports
        ]
        still_caught, still_held = _held(traces, [decide(report, calibration, "balanced") for report in without])
        yield [*row, f"{calibration.weights.get(name, 0):.2f}", str(caught - still_caught), str(held - still_held)]


def _held(traces: Sequence[Trace], reports: Sequence[Report]) -> tuple[int, int]:
    found = {name: figure or 0.0 for name, figure in figures(traces, reports).items()}
    return round(found["caught"] * found["bad_spans"]), round(found["false_holds"] * found["good_spans"])


def _without(rule: str, claim: ClaimReport) -> ClaimReport:
    if rule not in claim.faults:
        return claim
    is_free = claim.faults[rule] and sum(claim.faults.values()) == 1
    features = claim.features | {rule: 0.0} | ({"ruled_out": 0.0} if is_free else {})
    # Only whether it is held is counted, so any finding will do for one that may now pass.
    return claim.model_copy(update={"features": features} | ({"if_passed": claim.if_held} if is_free else {}))
