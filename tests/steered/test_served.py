"""A real `serve` as the master control, on a real broker."""

import contextlib
import json
import signal
import subprocess
import threading

import pytest

from tests.runtime.conftest import blank_cluster  # noqa: F401  A fixture.
from tests.runtime.services import program
from tests.runtime.test_plant import freeze
from tests.steered.brokers import LOAD_PARAMETERS, Listener, Mosquitto, ThirdPartyFleet
from tests.steered.floors import BROKER, LOOP, TRACK, drawn
from tests.support.server import eventually, free_port
from wes_core.accounts.models import Role
from wes_site.setup.site.loading import read_site
from wes_site.simulator.staging import floor_of
from wes_site.simulator.steered.floor import VehicleFloor
from wes_site.simulator.steered.mqtt import MqttVehicles


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


class Shift:
    """Three of another maker's vehicles, and two containers that go to and fro across the loop."""

    def __init__(self, folder, cleanup):
        self.broker = Mosquitto(folder)
        cleanup.callback(lambda: self.broker.crash())
        self.site = drawn(LOOP, "pq6", "AD", speed=8, vda_version="2.0.0")
        self.site["controllers"] = [BROKER | {"url": self.broker.url, "load_parameters": LOAD_PARAMETERS}]
        self.listener = cleanup.enter_context(contextlib.closing(Listener(self.broker)))
        cleanup.enter_context(contextlib.closing(ThirdPartyFleet(self.site, self.broker)))
        eventually(lambda: len(self.listener.positions) == 3)
        self.laps = 0

    def lap(self, wes, meanwhile):
        ends = dict(zip(["boxA", "boxD"], ["CB", "AD"][self.laps % 2], strict=True))
        self.laps += 1
        tasks = [wes.move(code, end) for code, end in ends.items()]
        eventually(lambda: any(wes.where(code).startswith("V") for code in ends))
        meanwhile()
        eventually(lambda: {wes.status(task) for task in tasks} == {"COMPLETED"})
        assert ({code: wes.where(code) for code in ends}, self.listener.least_m >= 1) == (ends, True)

    def assert_each_load_was_picked_once(self):
        states = [state for code in self.listener.positions for state in self.listener.heard(code, "state")]
        assert {error["errorType"] for state in states for error in state["errors"]} == set()
        assert len({load["loadId"] for state in states for load in state.get("loads", [])}) == 2 * self.laps


def test_another_makers_vehicles_work_through_a_power_cut_and_an_empty_broker(server, tmp_path, cleanup):
    shift = Shift(tmp_path, cleanup)
    server.load(shift.site)
    server.start()
    shift.lap(server, lambda: (server.cut_power(), server.start()))
    shift.lap(server, lambda: (shift.broker.crash(), shift.broker.start()))
    shift.assert_each_load_was_picked_once()
    assert server.alarms() == []


def test_a_standby_takes_over_from_a_frozen_leader(blank_cluster, tmp_path, cleanup):  # noqa: F811
    cluster, shift = blank_cluster, Shift(tmp_path, cleanup)
    cluster.manage("migrate")
    token = cluster.manage("create_token", "all", "--role", "supervisor").stdout.strip()
    cluster.tokens = dict.fromkeys(Role.values, token)
    cluster.load(shift.site)
    cluster.start()
    leader, standby = eventually(cluster.leader), cluster.standby()
    shift.lap(cluster, lambda: freeze(leader))
    assert cluster.leader() is standby
    shift.lap(cluster, lambda: leader.send_signal(signal.SIGCONT))
    shift.assert_each_load_was_picked_once()


def test_tls_a_login_malformed_messages_and_a_vehicle_that_is_not_set_up(server, tmp_path, cleanup):
    key, certificate, logins, port = tmp_path / "key", tmp_path / "certificate", tmp_path / "logins", free_port()
    certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *certify.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    secured = [f"listener {port} 127.0.0.1", f"certfile {certificate}", f"keyfile {key}", f"password_file {logins}"]
    logins.touch(0o600)
    subprocess.run([program("mosquitto_passwd"), "-b", logins, "wes", "pass word"], check=True)
    cleanup.callback((broker := Mosquitto(tmp_path, *secured)).crash)
    listener = cleanup.enter_context(contextlib.closing(Listener(broker)))
    site = drawn(TRACK, "p3", "A", speed=10, handling_s=0, vda_version="3.0.0") | {"settings": {"offline_after_s": 1}}
    vehicles = MqttVehicles(floor_of(read_site(site), VehicleFloor), threading.Lock(), broker.url)
    vehicles.start()
    cleanup.callback(vehicles.stop)
    controller = BROKER | {"url": f"mqtts://127.0.0.1:{port}", "username": "wes", "token": "wrong"}

    def alarm_says(words):
        return eventually(lambda: any(words in one["message"] for one in server.all("/alarms?open=true")))

    server.load(site | {"controllers": [controller], "devices": site["devices"][:1]})
    server.start()
    alarm_says("CERTIFICATE_VERIFY_FAILED")
    server.load({"controllers": [controller := controller | {"ca_certificate": certificate.read_text()}]})
    alarm_says("Not authorized")
    server.load({"controllers": [controller | {"token": "pass word"}]})
    eventually(lambda: server.get("/devices/V1")["state"]["online"] and "broker_unreachable" not in server.alarms())

    state = listener.heard("V1", "state")[-1]
    for junk in (b"\xff{", "[" * 100_000, "[]", json.dumps(state | {"nodeStates": [1]})):
        listener.client.publish("uagv/v3/maker/V1/state", junk)
    eventually(lambda: "Malformed state message from maker/V1: it is not JSON" in server.log)

    task = server.move("boxA", "B")
    alarm_says("V1 cannot get past maker/V2 at 3")
    assert listener.heard("V2", "order") == []
    server.load({"devices": site["devices"]})
    eventually(lambda: server.status(task) == "COMPLETED" and not server.alarms())
    assert (vehicles.floor.places, vehicles.floor.violations) == ({"boxA": "B"}, [])
