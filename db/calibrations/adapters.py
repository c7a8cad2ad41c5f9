"""A team's own adapters: the database holds them, and each machine keeps a file for the model to load."""

from pathlib import Path
from tempfile import NamedTemporaryFile

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.calibration.model import Calibration
from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.options import VerifierOptions
from sourcedesk.db.access.actors import Actor
from sourcedesk.db.calibrations.activation import InForce, calibration_of, get_calibration, read_in_force, roll_back
from sourcedesk.db.calibrations.erased import count_erased_in, delete_adapter_row
from sourcedesk.db.calibrations.learning_files import adapter_file
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.set_aside import readable_copies
from sourcedesk.db.tables.calibrations import AdapterRow


def options_in_force(database: Database, options: VerifierOptions, force: InForce, home: Path) -> VerifierOptions:
    """The options with the adapter that is in force, fetched into `home` if it is not there yet."""
    if force.adapter is None:
        return options.model_copy(update={"calibration": None}) if force.activated else options
    path = adapter_file(home, force.adapter)
    if not path.exists():
        with database.read() as session:
            weights = session.scalars(select(AdapterRow.weights).filter_by(name=force.adapter)).one()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Workers share the folder, so none may see a file that is half written.
        with NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(weights)
        Path(partial.name).replace(path)
    return options.model_copy(update={"adapter": str(path), "calibration": None})


def adapter_weights(database: Database, actor: Actor, calibration: Calibration) -> bytes | None:
    """None unless the calibration belongs to an adapter of the team's own."""
    actor.require("admin")
    with database.read() as session:
        return session.scalar(select(AdapterRow.weights).filter_by(name=calibration.models.get("adapter", "")))


def delete_adapter(database: Database, actor: Actor, options: VerifierOptions, key: int | str) -> None:
    """The adapter of this calibration, which stays readable but can never be activated again."""
    actor.require("admin")
    with database.transaction() as session:
        row = get_calibration(session, key)
        name = calibration_of(row).models.get("adapter", "")
        if session.scalar(select(AdapterRow.name).filter_by(name=name)) is None:
            raise CalibrationError(f"The calibration {row.name} has no adapter stored here.")
        if read_in_force(session, options).adapter == name:
            raise CalibrationError(f"The adapter of {row.name} is in force. Roll back, or activate another, first.")
        delete_adapter_row(session, actor, name)
    for copy in readable_copies(database):
        delete_adapter_again(copy, actor, name)


def delete_adapter_again(database: Database, actor: Actor, name: str) -> None:
    """From an older copy of the database, in which it may still be in force."""
    with database.transaction() as session:
        was_in_force = read_in_force(session, VerifierOptions()).adapter == name
        if session.scalar(select(AdapterRow.name).filter_by(name=name)):
            delete_adapter_row(session, actor, name)
    if was_in_force:
        roll_back(database, actor)


def count_erased_traces(database: Database, adapter: str | None) -> int:
    """Of those that it was trained on."""
    with database.read() as session:
        return count_erased_in(session, trained_on(session, adapter))


def trained_on(session: Session, adapter: str | None) -> frozenset[str]:
    return frozenset(session.scalar(select(AdapterRow.trained_on).filter_by(name=adapter)) or ())
