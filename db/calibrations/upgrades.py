"""An upgrade that changes how answers are decided is logged once, and told to admins until one of them acts on it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.calibration.model import shipped_calibration
from sourcedesk.core.options import VerifierOptions
from sourcedesk.db.access.actors import SYSTEM, Actor
from sourcedesk.db.calibrations import activation
from sourcedesk.db.calibrations.adapters import trained_on
from sourcedesk.db.engine.database import Database
from sourcedesk.db.events.log import latest_event, record_event
from sourcedesk.db.projects.project import DEFAULT_PROJECT, Project
from sourcedesk.db.tables.calibrations import CalibrationRow
from sourcedesk.db.tables.verification import RunRow

if TYPE_CHECKING:
    from sourcedesk.core.calibration.promise import Promise

_RETIRED = "calibration_retired"
_REPLACED = "shipped_calibration_changed"
_DISMISSED = "upgrade_notice_dismissed"


@dataclass(frozen=True)
class Upgrade:
    was: str
    now: str
    project: Project | None
    is_retirement: bool = False
    """The team's own calibration was in force. Otherwise it was an earlier shipped one."""
    promise: "Promise | None" = None
    had_adapter: bool = False

    def __str__(self) -> str:
        if not self.is_retirement:
            return (
                f"An upgrade replaced the shipped calibration {self.was} with {self.now}, so new answers may be "
                "decided otherwise than before. Earlier decisions stand."
            )
        policy = (
            f", under the strict policy, since its promise ({self.promise}) no longer holds" if self.promise else ""
        )
        return (
            f"An upgrade brought a new verifier, which cannot use your calibration {self.was}"
            f"{' or its adapter' if self.had_adapter else ''}. The shipped one took its place{policy}. "
            "Your labels are kept."
        )

    @property
    def command_advice(self) -> str:
        if not self.is_retirement:
            return "An admin can dismiss this notice in the dashboard."
        words = ["sourcedesk", "train" if self.had_adapter else "calibrate"]
        if self.promise:
            words.append(f"--max-miss-rate {self.promise.max_miss_rate:g}")
        if self.promise and self.promise.confidence:
            words.append(f"--confidence {self.promise.confidence:g}")
        if self.project and self.project != DEFAULT_PROJECT:
            words.append(f"--project {self.project.name}")
        return f"Fit again from them with `{' '.join(words)}`."


def log_upgrade(database: Database, options: VerifierOptions) -> Upgrade | None:
    """Returns it only to the one process that logged it."""
    with database.read() as session:
        if _unlogged(session, options) is None:
            return None
    with database.transaction() as session:
        if (found := _unlogged(session, options)) is None:
            return None
        kind, details = found
        if kind == _RETIRED:
            activation.log_retirement(session)
        else:
            record_event(session, SYSTEM, kind, details=details)
        return _upgrade(database, session, kind, details)


def standing_upgrade(database: Database, options: VerifierOptions) -> Upgrade | None:
    """The latest, until it is dismissed or another calibration is activated."""
    with database.read() as session:
        if found := _unlogged(session, options):
            return _upgrade(database, session, *found)
        event = latest_event(session, _RETIRED, _REPLACED, _DISMISSED, "calibration_activated")
        is_standing = event is not None and event.kind in (_RETIRED, _REPLACED)
        return _upgrade(database, session, event.kind, event.details) if event and is_standing else None


def dismiss_upgrade(database: Database, actor: Actor, options: VerifierOptions) -> None:
    actor.require("admin")
    log_upgrade(database, options)
    if standing_upgrade(database, options):
        with database.transaction() as session:
            record_event(session, actor, _DISMISSED)


def _unlogged(session: Session, options: VerifierOptions) -> tuple[str, dict[str, Any]] | None:
    """The kind and details of the event that is due."""
    if row := activation.retired_in_force(session):
        return _RETIRED, activation.retirement_details(session, row)
    shipped, logged = shipped_calibration(), latest_event(session, _RETIRED, _REPLACED)
    if options.calibration or (logged and logged.details["now"] == shipped.id):
        return None
    if activation.read_in_force(session, options).activated:
        return None
    # The latest report says what the desk was deciding by. A saved copy of the shipped file goes by the same name.
    was = session.scalar(select(RunRow.calibration).order_by(RunRow.id.desc()).limit(1))
    if was is None or was == shipped.id or not was.startswith(f"{shipped.name}-"):
        return None
    is_saved = session.scalar(select(CalibrationRow.id).where(CalibrationRow.name == was).limit(1))
    return None if is_saved else (_REPLACED, {"was": was, "now": shipped.id})


def _upgrade(database: Database, session: Session, kind: str, details: dict[str, Any]) -> Upgrade:
    # Every command imports this module, and few have another need of SciPy.
    from sourcedesk.core.calibration.candidate import promise_of

    was, now = details["was"], details["now"]
    if kind != _RETIRED:
        return Upgrade(was, now, database.project)
    retired = activation.calibration_of(activation.get_calibration(session, was))
    had_adapter = bool(trained_on(session, retired.models.get("adapter")))
    return Upgrade(was, now, database.project, True, promise_of(retired), had_adapter)
