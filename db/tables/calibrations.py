"""A team's calibrations and adapters, and which of them is in force."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ForeignKey, LargeBinary, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from sourcedesk.core.report import Policy
from sourcedesk.db.tables.base import Base, KeptJSON, KeptText, now
from sourcedesk.db.tables.scope import InProject

Origin = Literal["labels", "training", "file"]
Action = Literal["calibration_activated", "calibration_rolled_back", "policy_switched", "calibration_retired"]


class AdapterRow(InProject, Base):
    """Kept in the database so that workers on other machines can load it."""

    __tablename__ = "adapters"
    __table_args__ = (PrimaryKeyConstraint("name", "project_id"),)

    name: Mapped[str] = mapped_column(KeptText)
    """As it appears in a calibration's models."""
    weights: Mapped[bytes] = mapped_column(LargeBinary, deferred=True)
    trained_on: Mapped[list[str]] = mapped_column(KeptJSON, deferred=True)
    """Fingerprints of the traces that it or its forerunners were trained on, which can no longer measure it."""


class CalibrationRow(InProject, Base):
    """Never changed: a new threshold is a new row."""

    __tablename__ = "calibrations"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(KeptText, index=True)
    """`Calibration.id`, which reports quote."""
    origin: Mapped[Origin] = mapped_column(KeptText)
    document: Mapped[str] = mapped_column(KeptText)
    """The calibration's JSON file."""
    held_out: Mapped[dict[str, Any]] = mapped_column(KeptJSON, deferred=True)
    """The scores behind its preview, free of text."""
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)


class ActivationRow(InProject, Base):
    """Only ever added. The last one is in force; where it leaves something None, the settings decide."""

    __tablename__ = "activations"

    id: Mapped[int] = mapped_column(primary_key=True)
    action: Mapped[Action] = mapped_column(KeptText)
    calibration_id: Mapped[int | None] = mapped_column(ForeignKey("calibrations.id"))
    policy: Mapped[Policy | None] = mapped_column(KeptText)
    previous_id: Mapped[int | None]
    """The activation that rolling this one back restores."""
    created_by: Mapped[str] = mapped_column(KeptText)
    created_at: Mapped[datetime] = mapped_column(default=now)
