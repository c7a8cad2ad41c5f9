"""A candidate in words, the same on the command line and on the Calibration page."""

from collections.abc import Iterable

from sourcedesk.core.calibration.arrays import Estimate
from sourcedesk.core.calibration.candidate import Candidate
from sourcedesk.core.calibration.model import OperatingPoint
from sourcedesk.core.trace import MUST_HOLD

ASSUMPTIONS = (
    "The promise assumes that future answers are like the labelled ones, that those were drawn at random with the "
    "recorded probabilities, and that the labels are right. Calibrate again when the agent or its tools change."
)

RETIRED = "It was fitted for the verifier of another release, so it is kept to be read and is never applied."

_KINDS = {
    "spot_check": "spot checks",
    "held_sample": "sampled held answers",
    "queue": "ordinary reviews",
    "imported": "imported, taken as a random sample",
}


def basis(candidate: Candidate) -> str:
    held_out = candidate.held_out
    if not held_out.answers:
        return "There are no labels here to preview it on."
    bad = sum(span.label in MUST_HOLD for span in held_out.spans)
    kinds = ", ".join(f"{count:,} {_KINDS[kind]}" for kind, count in held_out.kinds.most_common())
    return (
        f"{len(held_out.spans):,} labelled claims, {bad:,} of them bad, in {len(held_out.answers):,} answers ({kinds})."
    )


def caveat(candidate: Candidate) -> str | None:
    why = candidate.held_out.why_no_miss_rate
    return why and (
        f"{why} The other figures count labelled claims only. Those are mostly held ones, so the figures overstate "
        "what is held now, and leave out what the candidate would newly hold."
    )


def comparison_rows(candidate: Candidate) -> list[tuple[str, str, str]]:
    """Each figure, for the current calibration and for the candidate, with 95% intervals."""
    held_out, (current, new) = candidate.held_out, candidate.comparison()
    answers = zip(
        ("Clean answers allowed", "Bad answers stopped"),
        held_out.answer_rates("current", held_out.current_threshold),
        held_out.answer_rates("candidate", candidate.threshold),
        strict=True,
    )
    return [
        ("Bad claims missed", _share(current.misses), _share(new.misses)),
        ("Good claims held", _share(current.false_holds), _share(new.false_holds)),
        *((name, str(before), str(after)) for name, before, after in answers if before and after),
        ("Reviews per 100 answers", _per_hundred(current.reviews), _per_hundred(new.reviews)),
        ("Held from a risk of", f"{held_out.current_threshold:.4f}", f"{candidate.threshold:.4f}"),
    ]


def as_text(candidate: Candidate) -> str:
    table = [("", "Current", "Candidate"), *comparison_rows(candidate)]
    promise = f"Promise: {candidate.promise}. {ASSUMPTIONS}" if candidate.promise else "No miss rate is promised."
    lines = [
        f"Calibration {candidate.calibration.id}",
        *([RETIRED] if candidate.calibration.is_retired else []),
        basis(candidate),
        "",
        *(f"{name:26}{current:28}{new}" for name, current, new in table),
        "",
        promise,
    ]
    return "\n".join([*lines, warning] if (warning := caveat(candidate)) else lines)


def measured_rates(point: OperatingPoint) -> list[str]:
    """What a policy was measured to do: with claims, then with whole answers. Either may be missing."""
    claims = ("misses {} of bad claims", point.miss_rate), ("holds {} of good ones", point.false_hold_rate)
    answers = (
        ("allows {} of clean answers", point.clean_answers_allowed),
        ("stops {} of bad answers", point.bad_answers_stopped),
    )
    return [text for pair in (claims, answers) if (text := known_rates(pair, " and "))]


def known_rates(wordings: Iterable[tuple[str, float | None]], joiner: str) -> str:
    return joiner.join(wording.format(_percent(share)) for wording, share in wordings if share is not None)


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.1 <= share <= 0.99 else f"{share:.1%}"


def _share(share: Estimate | None) -> str:
    return str(share) if share else "unknown"


def _per_hundred(share: Estimate | None) -> str:
    return "{:.0f} ({:.0f} to {:.0f})".format(*(100 * part for part in share)) if share else "unknown"
