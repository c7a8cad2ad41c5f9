"""A team's own adapters: the database holds them, and each machine keeps a file for the model to load."""

import hashlib
from pathlib import Path
from tempfile import NamedTemporaryFile

from sqlalchemy import select
from sqlalchemy.orm import Session

from sourcedesk.core.models.names import options_under
from sourcedesk.core.options import VerifierOptions
from sourcedesk.db.calibrations.activation import InForce
from sourcedesk.db.engine.database import Database
from sourcedesk.db.tables.calibrations import AdapterRow


def options_in_force(database: Database, options: VerifierOptions, force: InForce, home: Path) -> VerifierOptions:
    """The options with the adapter that is in force, fetched into `home` if it is not there yet."""
    if force.adapter is None:
        return options_under(force.calibration if force.activated else None, options)
    path = home / "adapters" / f"{hashlib.sha256(force.adapter.encode()).hexdigest()[:16]}.safetensors"
    if not path.exists():
        with database.read() as session:
            weights = session.scalars(select(AdapterRow.weights).filter_by(name=force.adapter)).one()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Workers share the folder, so none may see a file that is half written.
        with NamedTemporaryFile(dir=path.parent, delete=False) as partial:
            partial.write(weights)
        Path(partial.name).replace(path)
    return options.model_copy(update={"adapter": str(path), "calibration": None})


def trained_on(session: Session, adapter: str | None) -> frozenset[str]:
    return frozenset(session.scalar(select(AdapterRow.trained_on).filter_by(name=adapter)) or ())
