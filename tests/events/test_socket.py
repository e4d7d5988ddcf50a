import json
import re

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.server import PASSWORD


def session_cookie(server):
    form = server.http.get("/admin/login/").text
    csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form)[1]
    server.http.post("/admin/login/", data={"username": "admin", "password": PASSWORD, "csrfmiddlewaretoken": csrf})
    return {"Cookie": f"sessionid={server.http.cookies['sessionid']}"}


def test_a_socket_needs_a_token_or_a_login_from_our_own_origin(server):
    server.start().order("SO-1", TEA=1)
    cookie = session_cookie(server)
    refused = [
        {},
        server.bearer("device"),
        {"Authorization": "Bearer wrong"},
        {"Origin": server.address},
        cookie,
        cookie | {"Origin": "http://other.example"},
        cookie | {"Origin": "http://127.0.0.1:1"},
        cookie | {"Origin": "null"},
    ]
    for path in ("/ws/events?after=0", "/ws/floor"):
        for headers in refused:
            with pytest.raises(InvalidStatus, match="403"), server.listen(path, headers):
                pass
    with server.listen(headers=cookie | {"Origin": server.address}) as socket:
        assert json.loads(socket.recv(60))["type"] == "order.created"
        server.http.post("/admin/logout/", data={"csrfmiddlewaretoken": server.http.cookies["csrftoken"]})
        with pytest.raises(ConnectionClosed, match="4401"):
            while True:
                socket.recv(60)


def test_a_socket_catches_up_from_its_cursor_and_then_follows(server):
    server.start()
    for batch in range(3):
        server.post("/orders", [{"order_id": f"{batch}-{n}", "lines": [{"sku": "X", "qty": 1}]} for n in range(400)])
    with server.listen("/ws/events?after=7") as socket, server.listen("/ws/events?after=x") as confused:
        server.order("LAST", TEA=1)
        seen = [json.loads(socket.recv(60))]
        while seen[-1]["data"].get("order_id") != "LAST":
            seen.append(json.loads(socket.recv(60)))
        with pytest.raises(ConnectionClosed, match="4400"):
            confused.recv(60)
    assert [event["seq"] for event in seen] == list(range(8, 8 + len(seen)))


def test_what_a_slow_reader_has_yet_to_read_stays_in_the_database(server):
    def shell(script):
        server.manage("shell", "-v0", "--command", f"from wes_core.events.models import Event\n{script}")

    count = 8000  # 40 MB, which is more than the sockets' own buffers hold.
    note = "Event(seq=n, type='note', at='2099-01-01T00:00Z', data={'text': 'x' * 5000})"
    shell(f"Event.objects.bulk_create({note} for n in range(1, {count + 1}))")
    with server.start().listen() as socket:
        seen = [json.loads(socket.recv(60))]
        shell("import time; time.sleep(2); Event.objects.update(type='changed')")
        seen += [json.loads(socket.recv(60)) for _ in range(count - 1)]
    assert [event["seq"] for event in seen] == list(range(1, count + 1))
    assert (seen[0]["type"], seen[-1]["type"]) == ("note", "changed")


def test_a_socket_crosses_the_gap_of_a_restore_but_takes_no_cursor_inside_it_or_beyond(server):
    server.load({"timezone": "UTC"})
    server.manage("restore", server.manage("backup", server.folder).stdout.strip(), "--replace")
    server.start()
    with server.listen("/ws/events?after=0") as socket:
        assert [json.loads(socket.recv(60))["type"] for _ in range(2)] == ["site.loaded", "site.restored"]
    for after in (2, 2**60):
        with (
            server.listen(f"/ws/events?after={after}") as socket,
            pytest.raises(ConnectionClosed, match="4410"),
        ):
            socket.recv(60)
