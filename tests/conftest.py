"""Databases and installs for every test. A fixture named for neither database runs its test on both."""

import gc
import os
import shutil

import pytest

from sourcedesk.db.engine.schema import open_database
from tests.fakes import light_verifier
from tests.postgres import PostgresServer, postgres_programs
from tests.processes import ForkingDesk
from tests.scope_guard import ScopeGuard
from tests.shared_statements import shared_statements


def pytest_configure():
    """Collecting imports every library, and so makes millions of objects that never become garbage."""
    gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()


def pytest_collection_modifyitems(items):
    """Slow files go first, so that no process is left to run one alone at the end."""
    slow = {item.path for item in items if item.get_closest_marker("models") or item.get_closest_marker("browser")}
    slow |= {item.path for item in items if item.path.parent.name in ("faults", "deployment", "calibration")}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(autouse=True, scope="session")
def _own_home(tmp_path_factory):
    """No test or fixture sees the settings or the data of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("SOURCEDESK_")]:
            patch.delenv(name)
        patch.setenv("SOURCEDESK_HOME", str(tmp_path_factory.getbasetemp() / "default-home"))
        yield


@pytest.fixture(autouse=True, scope="session")
def _shared_statements():
    with shared_statements():
        yield


@pytest.fixture(autouse=True, scope="session")
def _scope_guard():
    with ScopeGuard() as guard:
        yield guard


@pytest.fixture(autouse=True)
def _no_query_escapes_its_project(_scope_guard):
    yield
    escapes, _scope_guard.escapes = sorted(set(_scope_guard.escapes)), []
    assert not escapes, "\n".join(escapes)


@pytest.fixture(scope="session")
def postgres():
    if postgres_programs() is None:
        pytest.skip("PostgreSQL's server programs are not installed")
    with PostgresServer() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    url = postgres.create_database()
    yield url
    postgres.drop_database(url)


@pytest.fixture(scope="session")
def _migrated_sqlite_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "sourcedesk.db"
    open_database(f"sqlite:///{path}").close()
    return path


@pytest.fixture
def sqlite_url(_migrated_sqlite_file, tmp_path):
    (tmp_path / "home").mkdir(exist_ok=True)
    return f"sqlite:///{shutil.copy(_migrated_sqlite_file, tmp_path / 'home')}"


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database_url(request):
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def empty_database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'empty.db'}"
    return request.getfixturevalue("postgres").create_database(migrated=False)


@pytest.fixture
def database(database_url):
    with open_database(database_url) as opened:
        yield opened


@pytest.fixture
def sqlite_database(sqlite_url):
    with open_database(sqlite_url) as opened:
        yield opened


@pytest.fixture
def desk(database_url, tmp_path):
    with ForkingDesk(tmp_path / "home", database_url) as install:
        yield install


@pytest.fixture
def sqlite_desk(sqlite_url, tmp_path):
    with ForkingDesk(tmp_path / "home", sqlite_url) as install:
        yield install


@pytest.fixture(scope="session")
def _lived_in_file(_migrated_sqlite_file, tmp_path_factory):
    from tests.lived_in import live_in

    path = shutil.copy(_migrated_sqlite_file, tmp_path_factory.mktemp("lived-in"))
    with open_database(f"sqlite:///{path}") as opened:
        live_in(opened, light_verifier())
    return path


@pytest.fixture
def lived_in_desk(_lived_in_file, tmp_path):
    with ForkingDesk(tmp_path / "lived-in") as install:
        shutil.copy(_lived_in_file, install.home)
        yield install
