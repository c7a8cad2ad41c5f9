"""A reading: one claim set against one source, or against the two or three that it needs together."""

from collections.abc import Sequence
from dataclasses import dataclass

from sourcedesk.core.models.protocols import Pair, Scores
from sourcedesk.core.sources import Source
from sourcedesk.core.text import cues
from sourcedesk.core.verify.retrieval.routing import Route
from sourcedesk.core.verify.rules.checks import Check


@dataclass(eq=False)
class ScoredPair:
    routes: Sequence[Route]
    checks: Sequence[Check]
    pair: Pair
    is_a_copy: bool = False
    """The claim only repeats one of its fields."""
    is_never_done: bool = False
    """The claim reports a deed that no call did."""
    scores: Scores | None = None

    @property
    def sources(self) -> list[Source]:
        return [route.source for route in self.routes]

    @property
    def is_joint(self) -> bool:
        return len(self.routes) > 1

    @property
    def judged(self) -> Scores:
        assert self.scores is not None
        return self.scores

    @property
    def wrong_values(self) -> list[Check]:
        return [check for check in self.checks if check.is_decisive]

    @property
    def shows_no_success(self) -> bool:
        """An error is evidence only that the call failed, and only a call shows that the agent did something."""
        statement = self.pair.hypothesis
        if all(source.is_error for source in self.sources):
            return not cues.tells_of_failure(statement)
        has_a_result = any(source.role == "tool" and not source.is_error for source in self.sources)
        return self.is_never_done or (cues.reports_an_action(statement) and not has_a_result)

    @property
    def is_ruled_out(self) -> bool:
        return bool(self.wrong_values) or self.shows_no_success

    @property
    def support(self) -> float:
        """How far the evidence bears out the statement, whichever source it credits."""
        return self.judged.entailment * (0.1 if self.is_ruled_out else 1.0)
