"""Uses the `wes` that is installed beside this Python, as a newcomer would."""

import hmac
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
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


def check_work(client: httpx.Client) -> None:
    """A vehicle is routed along paths, and a webhook is signed. Each needs a library that the demo may not."""
    posts: list[tuple[str, Message]] = []

    class Peer(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            posts.append((self.rfile.read(int(self.headers["Content-Length"])).decode(), self.headers))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Peer) as peer:
        threading.Thread(target=peer.serve_forever, daemon=True).start()
        url, secret = f"http://127.0.0.1:{peer.server_port}", f"whsec_{b64encode(os.urandom(32)).decode()}"
        site = {
            "locations": [{"code": code, "kind": "storage", "x": x, "y": 0} for x, code in enumerate("ABCD")],
            "paths": [{"from": start, "to": end} for start, end in ("AB", "BC", "CD")],
            "controllers": [{"code": "wcs", "url": url}],
            "devices": [{"code": f"V{at}", "type": "agv", "controller": "wcs", "location": at} for at in "CD"],
            "containers": [{"code": f"C{at}", "location": at} for at in "AB"],
            "webhooks": [{"url": url, "secret": secret, "types": ["task.created"]}],
        }
        (file := Path(os.environ["WES_DATA_DIR"], "site.json")).write_text(json.dumps(site))
        subprocess.run([WES, "load_site", file], check=True)
        token = subprocess.check_output([WES, "create_token", "ci", "--role", "supervisor"], text=True).strip()
        client.headers["Authorization"] = f"Bearer {token}"
        beats = [{"device_code": f"V{at}", "type": "heartbeat", "x": 9, "y": 0} for at in "CD"]
        tasks = [{"ref": at, "type": "move", "container_code": f"C{at}", "end_point": to} for at, to in ("AC", "BD")]
        client.post("/api/v1/reports", json={"reports": beats}).raise_for_status()
        client.post("/api/v1/tasks", json=tasks).raise_for_status()
        wait_for(lambda: {"webhook-id" in headers for _body, headers in posts} == {True, False})
        peer.shutdown()
    body, headers = next(post for post in posts if "webhook-id" in post[1])
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{body}".encode()
    signature = b64encode(hmac.digest(b64decode(secret.removeprefix("whsec_")), signed, "sha256")).decode()
    assert headers["webhook-signature"] == f"v1,{signature}"
    assert client.get("/api/v1/alarms?kind=engine_fault").json()["results"] == []


def main() -> None:
    with running("demo", lines=9) as (client, greeting):
        told = dict(re.findall(r"(Password|API token): +(\S+)", greeting))
        check_pages(client, "demo", told["Password"])
        bearer = {"Authorization": f"Bearer {told['API token']}"}
        wait_for(lambda: client.get("/api/v1/tasks?status=COMPLETED", headers=bearer).json()["results"])
    with running("serve", lines=1) as (client, greeting):
        subprocess.run([WES, "createsuperuser", "--no-input", "--username=admin", "--email=a@example.com"], check=True)
        check_pages(client, "admin", PASSWORD)
        check_work(client)


with tempfile.TemporaryDirectory() as data:
    for variable in ("DATABASE_URL", "REDIS_URL", "WES_PUBLIC_URL", "DJANGO_SETTINGS_MODULE", "PYTHONPATH"):
        os.environ.pop(variable, None)
    os.environ |= {"WES_DATA_DIR": data, "DJANGO_SUPERUSER_PASSWORD": PASSWORD}
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it, and so would its children.
    main()
