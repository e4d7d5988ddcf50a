import contextlib
import json
import os
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.server import PASSWORD, Installation, Server, descendants, eventually, free_port, is_running
from tests.support.sites import device, empties, hall, lot, place
from wes_core import limits


def completed(server):
    return len(server.all("/tasks?status=COMPLETED"))


def test_a_power_cut_loses_nothing_that_was_answered(server):
    server.open(empties(30, vehicles=(0, 10, 20)))
    for n in range(1, 31):
        server.move(f"C{n}", f"B{n}")
        if n in (12, 30):
            server.cut_power()
            server.start()
    eventually(lambda: completed(server) == 30)
    assert (server.floor.places, server.floor.violations) == ({f"C{n}": f"B{n}" for n in range(1, 31)}, [])
    assert sum(change["to"] == "COMPLETED" for change in server.events("task.status_changed")) == 30


def test_racing_requests_reserve_no_more_than_there_is_and_a_listener_misses_nothing(server):
    server.open(hall([lot("TEA", 10)]))
    bodies = [{"order_id": f"SO-{n % 8}", "lines": [{"sku": "TEA", "qty": 4}]} for n in range(32)]
    with server.listen() as listener, ThreadPoolExecutor(16) as pool:
        statuses = sorted(pool.map(lambda body: server.call("POST", "/orders", body).status_code, bodies))
        eventually(lambda: not server.all("/orders?status=OPEN"))
        stored = server.all("/events?after=0")
        assert [json.loads(listener.recv(60)) for _ in stored] == stored
    assert (statuses, server.floor.units_picked, server.floor.violations) == ([200] * 24 + [201] * 8, 10, [])


def test_a_controller_that_never_answers_delays_no_other(server):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        site = empties(2, vehicles=(2,), ack_timeout_ms=600_000)
        site["locations"].append(place("DEAD-END", "parking", 1, 10))
        site["controllers"].append({"code": "deaf", "url": f"http://127.0.0.1:{deaf.getsockname()[1]}/"})
        site["devices"].append(device("V0", "agv", location="DEAD-END", controller="deaf"))
        server.open(site)
        eventually(lambda: all(one["state"]["online"] for one in server.all("/devices")))
        stuck = server.move("C1", "B1")
        with deaf.accept()[0]:
            other = server.move("C2", "B2")
            server.post("/devices/V0/pause")
            eventually(lambda: server.status(other) == "COMPLETED")
            assert server.status(stuck) == "DISPATCHED"


def test_bodies_may_be_chunked_but_not_larger_than_the_limit(server):
    server.start()

    def post(content):
        answer = server.http.post("/api/v1/orders", content=content, headers=server.bearer())
        return answer.status_code, answer.json().get("code")

    assert post(iter([b'{"order_id": "SO-1", ', b'"lines": [{"sku": "TEA", "qty": 1}]}'])) == (201, None)
    assert post(b" " * (limits.BODY_BYTES + 1)) == post(iter([b" " * 2**20] * 6)) == (413, "body_too_large")
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(b"POST /api/v1/orders HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_workers_are_restarted_and_do_not_outlive_serve(server):
    server.start()
    first = descendants(server.process.pid)
    os.kill(first[0], signal.SIGKILL)
    eventually(lambda: not any(map(is_running, first)) and len(descendants(server.process.pid)) >= len(first))
    second = descendants(server.process.pid)
    server.process.kill()
    eventually(lambda: not any(map(is_running, second)))


def test_a_second_serve_and_a_taken_port_are_refused(server, tmp_path_factory):
    server.start()
    assert "Another serve" in server.manage("serve", "--port", free_port(), check=False).stderr
    elsewhere = {"WES_DATA_DIR": str(tmp_path_factory.mktemp("other")), "DATABASE_URL": ""}
    refused = server.manage("serve", "--port", server.port, check=False, **elsewhere)
    assert (refused.returncode, "in use" in refused.stderr, "Traceback" in refused.stderr) == (1, True, False)


def test_only_the_public_address_opens_it_to_other_hosts(server):
    assert "WES_PUBLIC_URL" in server.manage("serve", "--host", "0.0.0.0", check=False).stderr
    server.start(WES_PUBLIC_URL="https://wes.example")
    statuses = [
        server.http.get("/healthz", headers={"Host": host}).status_code for host in ("wes.example", "other.example")
    ]
    assert statuses == [200, 400]
    server.order("SO-1", TEA=1)
    server.order("SO-2", TEA=1)
    page = server.http.get("/api/v1/events?limit=1", headers=server.bearer() | {"Host": "wes.example"}).json()
    assert page["next"].startswith("https://wes.example/")


def test_a_first_start_sets_itself_up_and_explains_how_to_log_in(tmp_path_factory):
    blank = Installation(tmp_path_factory.mktemp("blank"))
    server = Server(tmp_path_factory.mktemp("first"), blank)
    try:
        assert "migrate" in server.manage("create_token", "erp", "--role", "upstream", check=False).stderr
        server.start()
        assert "createsuperuser" in server.log
        assert stat.S_IMODE((server.folder / "secret_key").stat().st_mode) == 0o600
        assert server.http.get("/").headers["Location"].startswith("/admin/login/")
        server.process.terminate()
        assert server.process.wait(60) == 0
    finally:
        server.remove()
        blank.remove()


def test_healthz_names_what_is_down(db, client):
    answer = client.get("/healthz")
    assert (answer.status_code, answer.json()["down"]) == (503, ["engine", "workers"])


def test_a_stop_in_the_midst_of_requests_ends_every_process(server):
    server.start()
    family, answered = descendants(server.process.pid), []

    def keep_asking(_number):
        with contextlib.suppress(httpx.TransportError):
            while True:
                answered.append(server.http.get("/admin/login/"))

    with ThreadPoolExecutor(8) as pool:
        pool.map(keep_asking, range(8))
        eventually(lambda: len(answered) > 16)
        server.process.send_signal(signal.SIGINT)
        server.process.terminate()
        try:
            assert server.process.wait(60) == 0
        finally:
            server.process.kill()
    eventually(lambda: not any(map(is_running, family)))


@pytest.mark.parametrize(("options", "elsewhere"), [(["--behind-proxy"], 302), ([], 429)])
def test_logins_are_throttled_by_the_address_that_a_proxy_gives_only_behind_one(server, options, elsewhere):
    server.start(*options)
    for n in range(5):  # The first address is the client's own word.
        server.log_in("admin", "wrong", {"X-Forwarded-For": f"198.51.100.{n}, 192.0.2.1"})
    assert server.log_in("admin", PASSWORD, {"X-Forwarded-For": "192.0.2.1"}).status_code == 429
    assert server.log_in("admin", PASSWORD, {"X-Forwarded-For": "192.0.2.2"}).status_code == elsewhere


def test_a_wrong_environment_is_named(server):
    refused = server.manage("engine", check=False, REDIS_URL="")
    assert (refused.returncode, "REDIS_URL" in refused.stderr) == (1, True)
    refused = server.manage("serve", check=False, WES_LOG_FORMAT="xml")
    assert (refused.returncode, refused.stderr) == (1, "WES_LOG_FORMAT must be text or json, not xml\n")
