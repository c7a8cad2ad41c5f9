"""docker-compose.yml without a Docker engine: its settings as Compose resolves them, and its commands as processes."""

import json
import os
import re
import shutil
import signal
import subprocess

import httpx
import psycopg
import pytest
import yaml

from sourcedesk.client import ApiError, Client, read_webhook
from sourcedesk.db.engine.schema import open_database
from sourcedesk.db.outbound.webhooks import list_webhooks
from sourcedesk.db.queue.workers import live_workers
from tests.factories import ADMIN, make_trace
from tests.postgres import PostgresServer, free_port, postgres_programs
from tests.processes import PATIENCE, ROOT, ForkingDesk, wait_for
from tests.web import PASSWORD, Receiver

SECRETS = {"POSTGRES_PASSWORD": "p@ss/w:rd?#%", "SOURCEDESK_ADMIN_PASSWORD": PASSWORD}
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
SERVICES = COMPOSE["services"]


@pytest.fixture
def compose_config(tmp_path):
    """`docker compose config`, with the given variables in .env. It is given no engine to talk to."""
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    env = {name: os.environ[name] for name in ("PATH", "HOME")} | {"DOCKER_HOST": f"unix://{tmp_path}/no-engine"}

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    for compose in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(compose[0]) and "--format" in run(*compose, "config", "--help").stdout:
            break
    else:
        pytest.skip("Docker Compose 2 is not installed")

    def config(variables):
        (tmp_path / ".env").write_text("".join(f"{name}='{value}'\n" for name, value in variables.items()))
        return run(*compose, "config", "--format", "json")

    return config


def test_compose_accepts_the_file_and_publishes_only_the_server_on_loopback(compose_config):
    services = json.loads(compose_config(SECRETS | {"SOURCEDESK_RETENTION_DAYS": "30"}).stdout)["services"]
    published = {
        name: [port["host_ip"] for port in each["ports"]] for name, each in services.items() if "ports" in each
    }
    assert published == {"server": ["127.0.0.1"]}
    assert all("healthcheck" in services[name] for name in ("database", "server", "worker"))
    assert [name for name, each in services.items() if "build" in each] == ["migrate"], "one tag is built once"
    assert "container_name" not in services["worker"], "a named container cannot be scaled"
    assert services["worker"]["environment"]["SOURCEDESK_RETENTION_DAYS"] == "30"


@pytest.mark.parametrize("missing", SECRETS)
def test_no_password_has_a_default(compose_config, missing):
    result = compose_config({name: value for name, value in SECRETS.items() if name != missing})
    assert result.returncode != 0
    assert f"Set {missing} in .env" in result.stderr


def environment(service):
    def fill(variable):
        return variable[3] if variable[2] == "-" else SECRETS[variable[1]]

    return {
        name: re.sub(r"\$\{(\w+):([-?])(.*?)\}", fill, value)
        for name, value in SERVICES[service]["environment"].items()
    }


@pytest.fixture(scope="module")
def database_service():
    """PostgreSQL as its image would set it up from the file: that password, first script and those options."""
    if postgres_programs() is None:
        pytest.skip("PostgreSQL's server programs are not installed")
    given = environment("database")
    [config] = SERVICES["database"]["configs"]
    assert re.fullmatch(r"/docker-entrypoint-initdb\.d/\w+\.sql", config["target"])
    with PostgresServer(superuser="postgres") as server:
        server.execute(f"ALTER ROLE postgres PASSWORD '{given['POSTGRES_PASSWORD']}'")
        psql = [postgres_programs() / "psql", "-X", "-v", "ON_ERROR_STOP=1", f"{server.url('postgres')}?user=postgres"]
        subprocess.run(psql, input=COMPOSE["configs"][config["source"]]["content"], env=given, text=True, check=True)
        for option in SERVICES["database"]["command"][2::2]:
            server.execute(f"ALTER SYSTEM SET {option}")
        server.stop("fast")
        (server.folder / "data" / "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256\n")
        server.start()
        yield server


@pytest.mark.postgres
def test_the_password_gives_no_rights_beyond_its_own_database(database_service):
    url, password = database_service.url("sourcedesk"), SECRETS["POSTGRES_PASSWORD"]
    with psycopg.connect(url, password=password) as connection:
        rights = "SELECT rolsuper, rolcreaterole, rolcreatedb FROM pg_roles WHERE rolname = current_user"
        assert connection.execute(rights).fetchone() == (False, False, False)
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(url, user="postgres", password=password)


@pytest.mark.postgres
def test_its_commands_make_a_working_team_install(database_service, tmp_path, monkeypatch):
    """Only the addresses differ from the file's, and the models are light ones."""
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    url = database_service.url("sourcedesk")
    assert environment("worker")["SOURCEDESK_DATABASE_URL"] == url.replace(
        f"127.0.0.1:{database_service.port}", "database"
    )

    def call(launch, service, *command):
        program, *arguments = command or SERVICES[service]["command"]
        assert program == "sourcedesk"
        own_port = ["--port", port] if arguments[0] in ("serve", "probe") else []
        return launch(*arguments, *own_port, env=environment(service) | {"SOURCEDESK_DATABASE_URL": url})

    def on_the_server(*arguments):
        return call(desk.run, "server", "sourcedesk", *arguments).stdout.strip()

    def is_healthy(service):
        return call(desk.run, service, *SERVICES[service]["healthcheck"]["test"][1:]).returncode == 0

    with ForkingDesk(tmp_path, url) as desk, Receiver() as receiver:
        assert "password" in desk.run("migrate").stderr
        for step in ("migrate", "models"):
            assert (result := call(desk.run, step)).returncode == 0, result.stderr
        server, *workers = (call(desk.start, service) for service in ("server", "worker", "worker"))
        monkeypatch.setenv("PGPASSWORD", SECRETS["POSTGRES_PASSWORD"])
        with open_database(url) as database:
            wait_for(lambda: [each.status for each in live_workers(database)] == ["ready"] * 2)
            wait_for(lambda: "Sourcedesk is at" in desk.output(server))
            assert is_healthy("server")
            assert is_healthy("worker")

            form = {"name": "admin", "password": PASSWORD}
            assert httpx.post(f"{address}/sign-in", data=form, trust_env=False).status_code == 303
            with Client(address) as nobody, pytest.raises(ApiError, match="token"):
                nobody.submit(make_trace())

            token = on_the_server("tokens", "create", "bot", "--scope", "submit")
            secret = on_the_server("webhooks", "add", receiver.url)
            receiver.status = 500
            with Client(address, token) as agent:
                assert agent.gate(make_trace("t"), timeout=PATIENCE).state == "released"
            wait_for(lambda: list_webhooks(database, ADMIN)[0].failures)

        for process in (server, *workers):
            process.send_signal(signal.SIGTERM)
        assert [process.wait(PATIENCE) for process in (server, *workers)] == [0, 0, 0]

        receiver.status = 204
        call(desk.start, "worker")
        wait_for(lambda: len(receiver.accepted) == 2)
        assert [read_webhook(secret, *request).type for request in receiver.accepted] == ["verdict", "released"]
        erased = call(desk.run, "server", "sourcedesk", "erase", "t", "--yes")
        assert erased.returncode == 0, erased.stderr
        assert desk.tracebacks() == []
