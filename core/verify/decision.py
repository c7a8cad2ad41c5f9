"""From stored features to verdicts. No model runs here, so a report can be decided again at any time."""

from collections.abc import Iterable

from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.report import ClaimReport, Decision, Policy, Report

_HELD_BY_RULE = 0.5
"""A claim that a rule holds is more likely bad than not, even where the model believes it."""


def decide_claim(claim: ClaimReport, calibration: Calibration, policy: Policy) -> ClaimReport:
    risk = round(calibration.risk(claim.features), 6) if claim.features else claim.risk
    if claim.if_passed is None:
        risk = max(risk, _HELD_BY_RULE)
    too_risky = risk >= calibration.policies[policy].threshold
    held = claim.if_passed is None or (claim.if_held is not None and too_risky)
    finding = claim.if_held if held else claim.if_passed
    return claim.model_copy(update={"risk": risk, "held": held, **(finding.model_dump() if finding else {})})


def decision_of(claims: Iterable[ClaimReport]) -> Decision:
    return "block" if any(claim.held for claim in claims) else "allow"


def decide(report: Report, calibration: Calibration, policy: Policy) -> Report:
    """The report as it would be under this calibration and policy. An `unavailable` one stays so."""
    if report.decision == "unavailable":
        return report
    claims = tuple(decide_claim(claim, calibration, policy) for claim in report.claims)
    verifier = report.verifier.model_copy(
        update={"calibration": calibration.id, "policy": policy, "threshold": calibration.policies[policy].threshold}
    )
    return report.model_copy(update={"claims": claims, "decision": decision_of(claims), "verifier": verifier})
