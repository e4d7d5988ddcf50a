"""The seam for device protocols."""

import socket
import threading

import pytest
from django.db import connection

from dispatch.adapters import protocols
from dispatch.adapters.base import Address, Inbox
from dispatch.adapters.http import HttpAdapter
from dispatch.adapters.protocols import Adapters
from dispatch.models import Controller, Device
from tests.support.server import eventually, free_port
from tests.support.sites import empties
from wes_site.engine.leadership import Leadership, Lease
from wes_site.engine.loop import run_engine
from wes_site.engine.passes import Engine
from wes_site.engine.phases import phases


class Radio:
    """A protocol whose reports come back over its own connection."""

    def __init__(self):
        self.calls, self.sent, self.controllers = [], [], None

    def start(self, inbox):
        self.calls.append("start")
        self.inbox = inbox

    def connect(self, controllers):
        self.controllers = [one.url for one in controllers]

    def send(self, address, messages, timeout_s):
        self.sent += messages
        self.inbox.acknowledge(int(message["msg_id"]) for message in messages)

    def stop(self):
        self.calls.append("stop")


def test_each_controller_is_served_by_the_adapter_of_its_protocol(open_plant):
    plant, radio = open_plant(empties(2, vehicles=[1, 2])), Radio()
    Device.objects.filter(code="V2").update(controller=Controller.objects.create(code="r", url="a", protocol="radio"))
    adapters = Adapters({"http": plant.wire, "radio": radio})
    adapters.start()
    plant.engine = Engine(phases(adapters), strict=True)
    tasks = [plant.move("C1", "B1"), plant.move("C2", "B2")]
    plant.run(2)
    (command,) = radio.sent
    assert (plant.sent("device_code"), command["device_code"], radio.controllers) == ([("V1",)], "V2", ["a"])

    assert radio.inbox.receive([{"device_code": "V2", "type": "finished", "msg_id": command["msg_id"]}]) == []
    Controller.objects.filter(code="r").update(url="b")
    plant.run(60)
    assert ([plant.status(task) for task in tasks], radio.sent, radio.controllers) == (
        ["COMPLETED"] * 2,
        [command],
        ["b"],
    )


@pytest.mark.django_db(transaction=True)
def test_an_adapter_runs_only_while_its_engine_leads(monkeypatch):
    radio, stopping, may_lead, claim = Radio(), threading.Event(), threading.Event(), Leadership.claim

    def claim_if_allowed(leadership):
        if may_lead.is_set():
            return claim(leadership)
        leadership.stand_down()
        return Lease.REFUSED

    def run():
        run_engine(stopping)
        connection.close()

    monkeypatch.setattr(protocols, "ADAPTERS", {"radio": lambda: radio})
    monkeypatch.setattr(Leadership, "claim", claim_if_allowed)
    (engine := threading.Thread(target=run)).start()
    try:
        for change, calls in [(may_lead.set, 1), (may_lead.clear, 2), (may_lead.set, 3)]:
            change()
            eventually(lambda calls=calls: len(radio.calls) == calls)
    finally:
        stopping.set()
        engine.join()
    assert radio.calls == ["start", "stop", "start", "stop"]


def test_a_stopped_http_adapter_hangs_up_on_a_post_under_way():
    adapter = HttpAdapter()
    adapter.start(inbox := Inbox())
    with socket.create_server(("127.0.0.1", 0)) as controller:
        address = Address("wcs", "http", f"http://127.0.0.1:{controller.getsockname()[1]}", "")
        adapter.send(address, [{"msg_id": "1", "action": "PARK"}], timeout_s=600)
        with controller.accept()[0] as post:
            post.settimeout(60)
            assert post.recv(4) == b"POST"
            adapter.stop()
            while post.recv(4096):
                pass
    assert inbox.take_acknowledged() == []


@pytest.mark.parametrize(
    ("login", "status", "authorization", "acknowledged"),
    [
        ("", "204 No Content", "Bearer secret", [1]),
        ("ann:p%40ss@", "200 OK", "Basic YW5uOnBAc3M=", [1]),
        ("", "307 Temporary Redirect", "Bearer secret", []),
        ("", "500 Internal Server Error", "Bearer secret", []),
    ],
)
def test_only_a_2xx_acknowledges_and_no_proxy_sees_the_post(
    monkeypatch, caplog, login, status, authorization, acknowledged
):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)
    adapter, taken = HttpAdapter(), []
    adapter.start(inbox := Inbox())
    with socket.create_server(("127.0.0.1", 0)) as controller:
        controller.settimeout(60)
        address = Address("wcs", "http", f"http://{login}127.0.0.1:{controller.getsockname()[1]}/", "secret")
        adapter.send(address, [{"msg_id": "1", "action": "PARK"}], timeout_s=600)
        with controller.accept()[0] as post:
            assert f"Authorization: {authorization}\r\n" in post.recv(4096).decode()
            post.sendall(f"HTTP/1.1 {status}\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n".encode())
            eventually(lambda: taken.extend(inbox.take_acknowledged()) or taken or f"({status[:3]})" in caplog.text)
    adapter.stop()
    assert taken == acknowledged
