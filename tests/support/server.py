"""A real `serve`, with its own data, and a simulated controller that talks to it over sockets."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

import httpx
import psycopg2
from websockets.sync.client import connect

from tests.support.api import Api
from wes_site.setup.site.loading import read_site
from wes_site.simulator.controller import SimulatedController
from wes_site.simulator.staging import floor_of

PROJECT = Path(__file__).resolve().parents[2]
POSTGRES = os.environ.get("TEST_DATABASE_URL")
PASSWORD = "correct horse battery"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(probe, seconds=90):
    """The limit only ends a test that has failed. It measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"It did not happen within {seconds} s."
        time.sleep(0.05)
    return result


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")


def descendants(pid):
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
    pairs, family = [tuple(map(int, line.split())) for line in listing.splitlines()], [pid]
    for member in family:
        family += [child for child, parent in pairs if parent == member]
    return family[1:]


def on_postgres(statement):
    with contextlib.closing(psycopg2.connect(POSTGRES)) as connection:
        connection.autocommit = True
        connection.cursor().execute(statement)


class Installation:
    """A data folder and a database. `like` is an installation to copy."""

    def __init__(self, folder, like=None):
        self.folder, self.database = folder, f"berthline_{uuid.uuid4().hex}"
        self.tokens = like.tokens if like else {}
        self.prefix = []  # What its commands are run through.
        self.env = os.environ | {"WES_DATA_DIR": str(folder), "DJANGO_SETTINGS_MODULE": "wes_site.settings"}
        if POSTGRES:
            on_postgres(f"CREATE DATABASE {self.database} TEMPLATE {like.database if like else 'template0'}")
            self.env["DATABASE_URL"] = f"{POSTGRES.rpartition('/')[0]}/{self.database}"
        for file in like.folder.iterdir() if like else ():
            (folder / file.name).write_bytes(file.read_bytes())

    def manage(self, *arguments, check=True, **variables):
        command = [*self.prefix, sys.executable, "manage.py", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=PROJECT, env=self.env | variables, capture_output=True, text=True, timeout=300
        )
        assert not (check and done.returncode), done.stderr
        return done

    def remove(self):
        if POSTGRES:
            on_postgres(f"DROP DATABASE {self.database} WITH (FORCE)")


class Server(Installation, Api):
    def __init__(self, folder, template=None):
        super().__init__(folder, like=template)
        self.port, self.process, self.launched = free_port(), None, []
        self.address = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.address, trust_env=False, timeout=60)
        self.stopping = threading.Event()

    def open(self, site, speed=100):
        """Loads the site, starts the server, and connects a controller whose vehicles drive at `speed`."""
        self.controller = SimulatedController()
        wcs = {"code": "wcs", "url": self.controller.url, "token": self.controller.token}
        site = {"timezone": "UTC"} | site
        site["controllers"] = [wcs, *(one for one in site.get("controllers", []) if one["code"] != "wcs")]
        site["devices"] = [device | {"speed": speed, "handling_s": 0} for device in site.get("devices", [])]
        self.load(site)
        self.start()
        self.floor = floor_of(read_site(site))
        api = httpx.Client(base_url=f"{self.address}/api/v1", headers=self.bearer("device"), trust_env=False)
        self.controller.start(self.floor, api, self.stopping)
        return self

    def load(self, site):
        (self.folder / "site.json").write_text(json.dumps(site))
        self.manage("load_site", self.folder / "site.json")

    def start(self, *options, **variables):
        self.process = self.launch("serve", "--port", self.port, *options, **variables)
        eventually(self.is_healthy)
        return self

    def launch(self, *arguments, **variables):
        command = [*self.prefix, sys.executable, "manage.py", *map(str, arguments)]
        with (self.folder / "serve.log").open("a") as log:
            process = subprocess.Popen(command, cwd=PROJECT, env=self.env | variables, stdout=log, stderr=log)
        self.launched.append(process)
        return process

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    def is_healthy(self):
        assert self.process.poll() is None, self.log
        with contextlib.suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success
        return False

    def cut_power(self):
        for process in [process for process in self.launched if process.poll() is None]:
            for pid in [process.pid, *descendants(process.pid)]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            process.wait()

    def remove(self):
        self.stopping.set()
        self.cut_power()
        super().remove()

    def log_in(self, name, password, headers=None):
        with httpx.Client(base_url=self.address, headers=headers, trust_env=False, timeout=60) as browser:
            form = {"csrfmiddlewaretoken": browser.get("/admin/login/").cookies["csrftoken"]}
            return browser.post("/admin/login/", data=form | {"username": name, "password": password})

    def bearer(self, role="supervisor"):
        return {"Authorization": f"Bearer {self.tokens[role]}"}

    def call(self, method, path, body=None, role="supervisor"):
        return self.http.request(method, f"/api/v1{path}", json=body, headers=self.bearer(role))

    def listen(self, path="/ws/events?after=0", headers=None):
        headers = self.bearer("upstream") if headers is None else headers
        return connect(f"ws://127.0.0.1:{self.port}{path}", additional_headers=headers, proxy=None, open_timeout=60)
