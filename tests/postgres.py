"""A throw-away PostgreSQL server on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from sourcedesk.db.engine.schema import open_database


def postgres_programs():
    """The folder that holds `initdb` and `pg_ctl`, or None."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class PostgresServer:
    """`durable=False` turns off fsync, which loses nothing unless the machine itself goes down."""

    def __init__(self, *, durable=False, parent=None, superuser="sourcedesk"):
        self.folder = Path(tempfile.mkdtemp(prefix="sourcedesk-postgres-", dir=parent))
        self.port = free_port()
        self._durable, self._superuser = durable, superuser
        self._numbers = itertools.count(1)
        self._has_template = False
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", self._superuser, "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
            settings.write(f"max_connections = 200\nfsync = {'on' if self._durable else 'off'}\n")
        self.start()
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "-m", "immediate", check=False)
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log")

    def stop(self, mode="immediate"):
        """By default as in a crash: no checkpoint, and every connection cut."""
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def url(self, name):
        return f"postgresql://sourcedesk@127.0.0.1:{self.port}/{name}"

    def create_database(self, *, migrated=True):
        if migrated and not self._has_template:
            self.execute("CREATE DATABASE migrated")
            open_database(self.url("migrated")).close()
            self._has_template = True
        name = f"desk_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name}" + (" TEMPLATE migrated" if migrated else ""))
        return self.url(name)

    def drop_database(self, url):
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), user=self._superuser, autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments, check=True):
        command = [postgres_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)
