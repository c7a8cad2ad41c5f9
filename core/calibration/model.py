"""A calibration turns a claim's features into its risk, and holds the threshold of each policy."""

import hashlib
import json
import math
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.report import Policy
from sourcedesk.core.trace import describe_validation_error

SHIPPED = Path(__file__).parents[1] / "shipped"
FEATURE_SET = 2
"""Raised whenever a feature changes its meaning or the shipped adapter changes. That retires all earlier weights."""

_FIT_AGAIN = (
    "Leave it out, and fit a new one from the same labels: `sourcedesk calibrate LABELS --out FILE`, "
    "or `sourcedesk calibrate` for the labels on a desk."
)

_SCORING_ROLES = ("embedding", "nli", "adapter")


class OperatingPoint(BaseModel):
    """A claim is held when its risk is at or above `threshold`. The rates are measured on held-out labels."""

    model_config = ConfigDict(frozen=True)

    threshold: Annotated[float, Field(ge=0, le=1)]
    miss_rate: float | None = None
    false_hold_rate: float | None = None
    clean_answers_allowed: float | None = None
    bad_answers_stopped: float | None = None


class Calibration(BaseModel):
    """Logistic regression over named features; a feature that a claim lacks is 0."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: Literal[1] = 1
    name: str
    models: dict[str, str]
    feature_set: int = FEATURE_SET
    bias: float
    weights: dict[str, float]
    policies: dict[Policy, OperatingPoint]
    fitted_on: dict[str, Any] = Field(default_factory=dict)
    """Counts and method, for people to read. Never trace text."""

    @field_validator("policies")
    @classmethod
    def _has_both_policies(cls, policies: dict[Policy, OperatingPoint]) -> dict[Policy, OperatingPoint]:
        if len(policies) < 2:
            raise ValueError("both `balanced` and `strict` need a threshold")
        return policies

    @cached_property
    def id(self) -> str:
        """The name with a hash of whatever decides verdicts. Copy with `revised`, which does not carry it over."""
        deciding = [self.models, self.bias, self.weights, {k: p.threshold for k, p in self.policies.items()}]
        return f"{self.name}-{hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()[:8]}"

    def revised(self, **changes: Any) -> "Calibration":
        return Calibration.model_validate(self.model_dump() | changes)

    def risk(self, features: Mapping[str, float]) -> float:
        logit = self.bias + sum(weight * features.get(name, 0.0) for name, weight in self.weights.items())
        return 0.5 * (1 + math.tanh(logit / 2))

    @property
    def is_retired(self) -> bool:
        """Fitted for another release's verifier. It can be read, but never applied."""
        return self.feature_set != FEATURE_SET

    def suits(self, models: Mapping[str, str]) -> bool:
        return not self.is_retired and all(self.models.get(role) == models.get(role) for role in _SCORING_ROLES)

    def require_suits(self, models: Mapping[str, str]) -> None:
        self._require_not_retired(f"The calibration {self.id}")
        for role in _SCORING_ROLES:
            if self.models.get(role) != models.get(role):
                raise CalibrationError(
                    f"The calibration {self.id} was fitted with the {role} model {self.models.get(role, 'none')}, "
                    f"but {models.get(role, 'none')} is in use. Use that model, or calibrate again."
                )

    def _require_not_retired(self, origin: str) -> None:
        if self.is_retired:
            raise CalibrationError(
                f"{origin} was fitted for the verifier of another release (feature set {self.feature_set}, and this "
                f"one computes {FEATURE_SET}), so it cannot be applied. {_FIT_AGAIN}"
            )

    def to_json(self) -> str:
        return json.dumps(self.model_dump(), indent=2) + "\n"

    @classmethod
    def read(cls, text: str | bytes, origin: str = "The calibration") -> "Calibration":
        """Of any release, to be shown or exported."""
        try:
            return cls.model_validate(json.loads(text))
        except ValidationError as error:
            raise CalibrationError(f"{origin} cannot be used: {describe_validation_error(error)}") from None
        except ValueError as error:
            raise CalibrationError(f"{origin} is not JSON: {error}") from None

    @classmethod
    def from_json(cls, text: str | bytes, origin: str = "The calibration") -> "Calibration":
        """One that this release can apply."""
        calibration = cls.read(text, origin)
        calibration._require_not_retired(origin)
        if unknown := sorted(calibration.weights.keys() - _known_features()):
            raise CalibrationError(f"{origin} weighs features that this version lacks: {', '.join(unknown)}.")
        return calibration

    @classmethod
    def load(cls, path: str | Path) -> "Calibration":
        try:
            return cls.from_json(Path(path).read_bytes(), origin=str(path))
        except OSError as error:
            raise CalibrationError(f"{path} cannot be read: {error.strerror}") from None


@cache
def _known_features() -> frozenset[str]:
    return frozenset(json.loads((SHIPPED / "calibration.json").read_bytes())["weights"])


@cache
def shipped_calibration() -> Calibration:
    """The calibration of the default models."""
    return Calibration.load(SHIPPED / "calibration.json")
