import subprocess
import sys

import pytest

from sourcedesk.core.models.download import download_models
from sourcedesk.core.options import VerifierOptions
from sourcedesk.db.traces.status import counts
from tests.lived_in import order, upload
from tests.processes import PATIENCE, Desk

# Each attempt is printed before it is refused, since a library may swallow the error.
WITHOUT_SOCKETS = """
import sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print(event, arguments, flush=True)
        raise PermissionError(event)

sys.addaudithook(refuse)
from sourcedesk.cli import main
main()
"""


@pytest.mark.models
def test_a_worker_whose_models_are_on_disk_never_tries_the_network(sqlite_url, tmp_path):
    download_models(VerifierOptions())
    with Desk(tmp_path / "home", sqlite_url, light=False) as desk:
        upload(desk.database, order("right", right=True), order("wrong"))
        env = {name: value for name, value in desk.env.items() if not name.endswith("_OFFLINE")}

        command = [sys.executable, "-c", WITHOUT_SOCKETS, "worker", "--until-idle"]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=PATIENCE)

        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        assert (counts(desk.database).released, counts(desk.database).held) == (1, 1)
