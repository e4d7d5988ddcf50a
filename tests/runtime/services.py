"""A PostgreSQL, a Redis and a small disk that belong to one test, which may break them."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg2
import pytest
import redis

from tests.support.server import eventually, free_port

IS_ROOT = os.geteuid() == 0


def program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return shutil.which(name) or (debian[-1] if debian else pytest.skip(f"{name} is not installed."))


class SmallDisk:
    """A file system in memory, mounted where only the programs run through `enter` see it."""

    def __init__(self, megabytes):
        as_user = [] if IS_ROOT else ["--map-current-user", "--keep-caps"]
        unshare, nsenter = program("unshare"), program("nsenter")
        self.folder = Path(tempfile.mkdtemp(prefix="berthline-disk-"))
        script = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && echo mounted && exec cat'
        command = [unshare, "--mount", *as_user, "sh", "-c", script, self.folder]
        self.holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        if not self.holder.stdout.readline():
            self.remove()
            pytest.skip("This user may not mount a file system.")
        as_user = [] if IS_ROOT else ["--user", "--preserve-credentials"]
        self.enter = [nsenter, f"--target={self.holder.pid}", "--mount", *as_user]
        self.from_outside = Path(f"/proc/{self.holder.pid}/root{self.folder}")

    @contextlib.contextmanager
    def full(self):
        ballast = self.from_outside / "ballast"
        with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
            while True:
                file.write(bytes(2**20))
        yield
        ballast.unlink()

    def remove(self):
        self.holder.communicate()
        self.folder.rmdir()


class Postgres:
    def __init__(self, disk=None):
        self.programs, self.port = Path(program("initdb")).resolve().parent, free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="berthline-postgres-"))
        self.data = (disk.folder if disk else self.folder) / "data"
        self.prefix = list(disk.enter) if disk else []
        if IS_ROOT:  # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "postgres")
            self.prefix += ["runuser", "-u", "postgres", "--"]
        self.url = f"postgres://berthline@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "-U", "berthline", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()

    def _run(self, name, *arguments):
        command = [*self.prefix, self.programs / name, "-D", self.data, *arguments]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", f"-p {self.port} -h 127.0.0.1 -k ''", "start")

    def crash(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def connect(self):
        connection = psycopg2.connect(self.url)
        connection.autocommit = True
        return contextlib.closing(connection)

    def ask(self, sql, *params):
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(sql, params)
            return [row[0] for row in cursor.fetchall()] if cursor.description else []

    def remove(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            self.crash()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)
        self.start()

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        with contextlib.suppress(redis.ConnectionError):
            return self.client.ping()

    def crash(self):
        self.process.kill()
        self.process.wait()
