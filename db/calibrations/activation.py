"""The calibration and policy in force, and the logged steps that change them."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.calibration.model import Calibration, OperatingPoint, shipped_calibration
from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.models.names import model_names
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.report import Policy
from sourcedesk.db.access.actors import SYSTEM, Actor
from sourcedesk.db.calibrations.erased import ADAPTER_DELETED
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.failures import NotFoundError
from sourcedesk.db.events.log import record_event
from sourcedesk.db.projects.project import DEFAULT_PROJECT
from sourcedesk.db.tables.calibrations import Action, ActivationRow, AdapterRow, CalibrationRow
from sourcedesk.db.tables.events import EventRow


@dataclass(frozen=True)
class InForce:
    calibration: Calibration
    policy: Policy
    activated: bool
    """False where the calibration is the one that the settings give."""
    adapter: str | None
    """The name of the team's own adapter, where the calibration belongs to one."""

    @property
    def point(self) -> OperatingPoint:
        return self.calibration.policies[self.policy]

    def models(self, options: VerifierOptions) -> dict[str, str]:
        """The models that workers with these options run."""
        return _models_with(options, self.adapter)


@dataclass(frozen=True)
class Change:
    id: int
    action: Action
    calibration: str | None
    policy: Policy | None
    by: str
    at: datetime

    @property
    def can_be_rolled_back(self) -> bool:
        return self.action != "calibration_retired" and (self.calibration is not None or self.policy is not None)


def in_force(database: Database, options: VerifierOptions) -> InForce:
    with database.read() as session:
        return read_in_force(session, options)


def read_in_force(session: Session, options: VerifierOptions) -> InForce:
    last = _standing_activation(session)
    policy = last.policy if last and last.policy else options.policy
    if last is None or last.calibration_id is None:
        default = Calibration.load(options.calibration) if options.calibration else shipped_calibration()
        return InForce(default, policy, activated=False, adapter=None)
    calibration = calibration_of(session.get_one(CalibrationRow, last.calibration_id))
    return InForce(calibration, policy, activated=True, adapter=_own_adapter(session, calibration))


def require_settings_in_force(database: Database, options: VerifierOptions) -> None:
    """Raises where a policy or calibration is set that an admin's choice would override."""
    with database.read() as session:
        last = _standing_activation(session)
    if last:
        _require_no_other_setting(database, options, last.policy, has_calibration=last.calibration_id is not None)


def calibration_of(row: CalibrationRow) -> Calibration:
    return Calibration.read(row.document, origin=f"The calibration {row.name}")


def get_calibration(session: Session, key: int | str) -> CalibrationRow:
    """By its row id, or the latest with this name."""
    column = CalibrationRow.name if isinstance(key, str) else CalibrationRow.id
    row = session.scalar(select(CalibrationRow).where(column == key).order_by(CalibrationRow.id.desc()).limit(1))
    if row is None:
        raise NotFoundError(f"There is no calibration {key}.")
    return row


def models_for(session: Session, options: VerifierOptions, calibration: Calibration) -> dict[str, str]:
    """The models that workers would run under this calibration. Raises if it was fitted with others."""
    models = _models_with(options, _own_adapter(session, calibration))
    calibration.require_suits(models)
    return models


def activate(
    database: Database, actor: Actor, options: VerifierOptions, key: int | str, policy: Policy = "balanced"
) -> None:
    actor.require("admin")
    with database.transaction() as session:
        log_retirement(session)
        row = get_calibration(session, key)
        if _has_lost_its_adapter(session, row):
            raise CalibrationError(
                f"The adapter of {row.name} was deleted, by an admin or with a trace that it was trained on. "
                "Learn from the reviews again."
            )
        models_for(session, options, calibration_of(row))
        _require_no_other_setting(database, options, policy, has_calibration=True)
        last = _last_activation(session)
        # By name, since the same calibration may have been saved twice.
        active = get_calibration(session, last.calibration_id).name if last and last.calibration_id else None
        if last is None or (active, last.policy) != (row.name, policy):
            _record(session, actor, "calibration_activated", row.id, policy, last.id if last else None)


def switch_policy(database: Database, actor: Actor, options: VerifierOptions, policy: Policy) -> None:
    actor.require("admin")
    with database.transaction() as session:
        log_retirement(session)
        _require_no_other_setting(database, options, policy, has_calibration=False)
        last = _last_activation(session)
        if policy != (last.policy if last and last.policy else options.policy):
            calibration_id, previous_id = (last.calibration_id, last.id) if last else (None, None)
            _record(session, actor, "policy_switched", calibration_id, policy, previous_id)


def roll_back(database: Database, actor: Actor, expected: int | None = None) -> None:
    """Restore what was in force before the last change; again, the one before that.

    `expected` is the id of the change that the caller saw last, so that a second click undoes nothing more.
    """
    actor.require("admin")
    with database.transaction() as session:
        log_retirement(session)
        last = _last_activation(session)
        if last is None or (last.calibration_id is None and last.policy is None):
            raise CalibrationError("There is nothing to roll back: the settings' calibration and policy are in force.")
        if last.action == "calibration_retired":
            raise CalibrationError(
                "There is nothing to roll back to: the earlier calibrations were retired by an upgrade."
            )
        if expected not in (None, last.id):
            raise CalibrationError(f"Nothing was rolled back, because {last.created_by} made a change meanwhile.")
        earlier = _before(session, last)
        # What has lost its adapter cannot be put back, so it is passed over.
        while earlier.calibration_id and _has_lost_its_adapter(
            session, get_calibration(session, earlier.calibration_id)
        ):
            earlier = _before(session, earlier)
        _record(session, actor, "calibration_rolled_back", earlier.calibration_id, earlier.policy, earlier.previous_id)


def retired_in_force(session: Session) -> CalibrationRow | None:
    """The calibration that was activated last, if this release cannot apply it and has not yet logged so."""
    last = _last_activation(session)
    row = session.get_one(CalibrationRow, last.calibration_id) if last and last.calibration_id else None
    return row if row and calibration_of(row).is_retired else None


def retirement_details(session: Session, row: CalibrationRow) -> dict[str, str | None]:
    return {"was": row.name, "now": shipped_calibration().id, "policy": _retirement(session, row).policy}


def log_retirement(session: Session) -> None:
    if row := retired_in_force(session):
        record_event(session, SYSTEM, "calibration_retired", details=retirement_details(session, row))
        session.add(_retirement(session, row))
        session.flush()


def changes(database: Database, actor: Actor, limit: int = 20) -> list[Change]:
    """Newest first."""
    actor.require("viewer")
    row = ActivationRow
    query = select(row.id, row.action, CalibrationRow.name, row.policy, row.created_by, row.created_at)
    with database.read() as session:
        rows = session.execute(query.outerjoin(CalibrationRow).order_by(row.id.desc()).limit(limit))
        return [Change(*fields) for fields in rows]


def _require_no_other_setting(
    database: Database, options: VerifierOptions, policy: Policy | None, *, has_calibration: bool
) -> None:
    """The settings are the default project's own. For any other they are only where it starts."""
    if database.project != DEFAULT_PROJECT:
        return
    if "policy" in options.model_fields_set and policy not in (None, options.policy):
        raise CalibrationError(
            f"The setting SOURCEDESK_POLICY is {options.policy}, and the desk's own policy, {policy}, would override "
            f"it. Remove the setting, or put it in force with `sourcedesk calibrations policy {options.policy}`."
        )
    if has_calibration and options.calibration is not None:
        raise CalibrationError(
            "An activated calibration would override the setting SOURCEDESK_CALIBRATION. Remove the setting, or keep "
            "it with no calibration activated: `sourcedesk calibrations roll-back`."
        )


def _last_activation(session: Session) -> ActivationRow | None:
    return session.scalar(select(ActivationRow).order_by(ActivationRow.id.desc()).limit(1))


def _standing_activation(session: Session) -> ActivationRow | None:
    """A retirement holds from the moment of the upgrade, whether or not it is logged yet."""
    row = retired_in_force(session)
    return _retirement(session, row) if row else _last_activation(session)


def _retirement(session: Session, row: CalibrationRow) -> ActivationRow:
    """A promise cannot be kept without its calibration, so the policy that misses least stands in for it."""
    last = _last_activation(session)
    policy = "strict" if calibration_of(row).fitted_on.get("promise") else last and last.policy
    return ActivationRow(action="calibration_retired", policy=policy, created_by=SYSTEM.name)


def _before(session: Session, activation: ActivationRow) -> ActivationRow:
    return session.get_one(ActivationRow, activation.previous_id) if activation.previous_id else ActivationRow()


def _has_lost_its_adapter(session: Session, row: CalibrationRow) -> bool:
    calibration = calibration_of(row)
    deletions = session.scalars(select(EventRow.details).where(EventRow.kind == ADAPTER_DELETED))
    was_deleted = any(details["adapter"] == calibration.models.get("adapter") for details in deletions)
    return was_deleted and _own_adapter(session, calibration) is None


def _own_adapter(session: Session, calibration: Calibration) -> str | None:
    return session.scalar(select(AdapterRow.name).where(AdapterRow.name == calibration.models.get("adapter", "")))


def _models_with(options: VerifierOptions, own_adapter: str | None) -> dict[str, str]:
    return model_names(options) | ({"adapter": own_adapter} if own_adapter else {})


def _record(
    session: Session,
    actor: Actor,
    action: Action,
    calibration_id: int | None,
    policy: Policy | None,
    previous_id: int | None,
) -> None:
    session.add(
        ActivationRow(
            action=action, calibration_id=calibration_id, policy=policy, previous_id=previous_id, created_by=actor.name
        )
    )
    name = get_calibration(session, calibration_id).name if calibration_id else None
    record_event(session, actor, action, details={"calibration": name, "policy": policy})
