"""deploy/nginx.conf, in a real nginx."""

import contextlib
import ssl
import subprocess

import httpx
import pytest

from tests.runtime.services import program
from tests.support.server import PROJECT, eventually, free_port


@pytest.fixture
def proxy(server):
    folder, port = server.folder, free_port()
    certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=wes -addext subjectAltName=IP:127.0.0.1"
    files = ["-keyout", folder / "key.pem", "-out", folder / "fullchain.pem"]
    subprocess.run([program("openssl"), *certify.split(), *files], check=True, capture_output=True)
    site = (PROJECT / "deploy/nginx.conf").read_text().replace("/etc/ssl/wes.example", str(folder))
    site = site.replace(":8000", f":{server.port}").replace("listen 443", f"listen 127.0.0.1:{port}")
    site = site.replace("listen 80", f"listen 127.0.0.1:{free_port()}")
    temporary = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {temporary} {site} }}")
    client = httpx.Client(
        base_url=f"https://127.0.0.1:{port}/api/v1",
        headers=server.bearer(),
        verify=ssl.create_default_context(cafile=folder / "fullchain.pem"),
        trust_env=False,
    )

    def answers():
        with contextlib.suppress(httpx.ConnectError):
            return client.get("/orders")

    with subprocess.Popen([program("nginx"), "-p", folder, "-c", "nginx.conf"]) as nginx:
        try:
            eventually(answers)
            yield client
        finally:
            nginx.terminate()


def test_while_berthline_is_down_the_proxy_gives_the_promised_503(server, proxy):
    order = {"order_id": "SO-1.html", "lines": [{"sku": "TEA", "qty": 1}]}
    for answer in (proxy.post("/orders", json=order), proxy.get("/orders/SO-1.html")):
        told = answer.status_code, answer.headers["Content-Type"], answer.headers["Retry-After"], answer.json()["code"]
        assert told == (503, "application/problem+json", "1", "unavailable")
    server.start()
    assert proxy.post("/orders", json=order).status_code == 201
