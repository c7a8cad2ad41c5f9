"""Keeps a database written by this version: `python -m tests.upgrades.write`.

It uses the light models, so the calibration that it stores suits them whichever adapter is shipped.
Run it once for each release. What a released version wrote is never written again, since users have files like it.
"""

import gzip
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from sourcedesk.core.version import VERSION
from sourcedesk.db.engine.backup import back_up
from sourcedesk.db.engine.schema import open_database
from tests.factories import ADMIN
from tests.fakes import light_verifier
from tests.lived_in import as_users_see_it, live_in

FOLDER = Path(__file__).parent


def write(folder, verifier):
    with TemporaryDirectory() as home, open_database(f"sqlite:///{home}/sourcedesk.db") as database:
        live_in(database, verifier)
        back_up(database, ADMIN, snapshot := Path(home, "snapshot.db"))
        files = {"sourcedesk.db": snapshot.read_bytes(), "seen.json": json.dumps(as_users_see_it(database)).encode()}
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    write(FOLDER / VERSION, light_verifier())
