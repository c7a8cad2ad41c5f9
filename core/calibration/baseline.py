"""What learning starts from, and the adapter that it may give. Storage uses both, and must load no model for them."""

from collections.abc import Collection
from dataclasses import dataclass

from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.knowledge import Knowledge
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import Policy


@dataclass(frozen=True)
class Baseline:
    """What answers are verified with now, and so what a candidate is compared with."""

    calibration: Calibration
    policy: Policy
    options: VerifierOptions
    trained_on: frozenset[str] = frozenset()
    """The traces that its adapter has seen, which can no longer measure it."""
    knowledge: Knowledge | None = None


@dataclass(frozen=True)
class Adapter:
    weights: bytes
    trained_on: Collection[str]
