"""What a process makes sure of before it works with the database."""

import logging
from collections.abc import Callable

from sourcedesk.db.calibrations.activation import require_settings_in_force
from sourcedesk.db.calibrations.upgrades import log_upgrade
from sourcedesk.db.engine.database import Database
from sourcedesk.db.engine.safety_record import RecordUnavailableError, update_record
from sourcedesk.db.projects.registry import all_projects
from sourcedesk.settings import Settings

log = logging.getLogger(__name__)


def keep_record(database: Database, settings: Settings, warn: Callable[[str], None]) -> None:
    """Raises if a restore is unfinished. A record that cannot be written stops no work, least of all an erasure."""
    try:
        update_record(database, settings.home)
    except RecordUnavailableError as error:
        warn(str(error))


def require_ready(database: Database, settings: Settings) -> None:
    """For a server or a worker, which decide and announce."""
    keep_record(database, settings, log.warning)
    for project in all_projects(database):
        if upgrade := log_upgrade(database.within(project), settings):
            log.warning("an upgrade changed the calibration", extra={"project": project.name, "notice": str(upgrade)})
    require_settings_in_force(database, settings)
