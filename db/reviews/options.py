"""Settings of the review desk."""

from pydantic import BaseModel, Field


class ReviewOptions(BaseModel):
    spot_check_share: float = Field(default=0.05, ge=0, le=1)
    """The share of allowed answers that a person checks blind. Nothing else shows what the verifier misses."""
    held_sample_share: float = Field(default=0.05, ge=0, le=1)
    """The share of held answers that are reviewed blind, with a label on every claim."""
    second_review_share: float = Field(default=0.0, ge=0, le=1)
    """The share of decisions that a second person reviews blind. It needs at least two accounts."""
    reservation_seconds: float = Field(default=180, gt=0)
    """How long an answer stays reserved after its reviewer was last active on it."""
