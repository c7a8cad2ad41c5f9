"""Settings of repair."""

from pydantic import BaseModel, Field

DEFAULT_FALLBACK = "I'm sorry, I can't provide a reliable answer to this from the available sources."


class RepairOptions(BaseModel):
    repair_rounds: int = Field(default=3, ge=1, le=20)
    """How often every strategy is tried. Claims that still have a fault after that are removed."""
    repair_fallback: str = Field(default=DEFAULT_FALLBACK, pattern=r"\S")
    """Stands in for an answer of which nothing useful remains. It is verified too, so it should state no fact."""
    auto_repair: bool = False
    """Repair every blocked answer in advance. A person still has to approve each repair."""
