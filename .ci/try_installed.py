"""Uses the `wes` that is installed beside this Python, as a newcomer would."""

import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

WES = Path(sys.executable).with_name("wes")
PASSWORD = "correct horse battery"


def wait_for(probe: Callable[[], object]) -> None:
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if probe():
                return
        time.sleep(0.2)
    raise TimeoutError


@contextmanager
def running(command: str, lines: int) -> Iterator[tuple[httpx.Client, str]]:
    """Gives a client and the first lines printed. Ctrl-C must then stop it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([WES, command, "--port", str(port)], stdout=subprocess.PIPE, text=True) as process:
        try:
            greeting = "".join(process.stdout.readline() for _ in range(lines))
            assert process.poll() is None, f"wes {command} has ended."
            client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60)
            wait_for(lambda: client.get("/healthz").is_success)
            yield client, greeting
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def check_pages(client: httpx.Client, name: str, password: str) -> None:
    form = {"csrfmiddlewaretoken": client.get("/admin/login/").cookies["csrftoken"]}
    assert client.post("/admin/login/", data=form | {"username": name, "password": password}).is_redirect
    for path in ("/", "/admin/", "/api/v1/docs"):
        page = client.get(path, follow_redirects=True).raise_for_status().text
        files = re.findall(r'"(/static/[^"]+)"', page)
        assert files, f"{path} uses no static file."
        for file in files:
            client.get(file).raise_for_status()
    refusal = client.get("/api/v1/nothing", headers={"Accept-Language": "zh-Hans"}).json()["detail"]
    assert not refusal.isascii(), "The translations are missing."


def main() -> None:
    with running("demo", lines=9) as (client, greeting):
        told = dict(re.findall(r"(Password|API token): +(\S+)", greeting))
        check_pages(client, "demo", told["Password"])
        bearer = {"Authorization": f"Bearer {told['API token']}"}
        wait_for(lambda: client.get("/api/v1/tasks?status=COMPLETED", headers=bearer).json()["results"])
    with running("serve", lines=1) as (client, greeting):
        subprocess.run([WES, "createsuperuser", "--no-input", "--username=admin", "--email=a@example.com"], check=True)
        check_pages(client, "admin", PASSWORD)


with tempfile.TemporaryDirectory() as data:
    for variable in ("DATABASE_URL", "REDIS_URL", "WES_PUBLIC_URL", "DJANGO_SETTINGS_MODULE", "PYTHONPATH"):
        os.environ.pop(variable, None)
    os.environ |= {"WES_DATA_DIR": data, "DJANGO_SUPERUSER_PASSWORD": PASSWORD}
    main()
