"""From a state that frees a node to the release of that node, with a real `serve` and a real Mosquitto.

    python -m benchmarks.releases MAP [--vehicles 100] [--seconds 60] [--seed 1]

The vehicles work the backlog of benchmarks.traffic in real time. Both moments are taken at the vehicles. A release
counts where its vehicle stood before the node, waiting, when another vehicle said that it had left it.
"""

import argparse
import os
import tempfile
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

import django
import numpy as np
import psutil

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from benchmarks.traffic import backlog, steered  # noqa: E402
from tests.steered.brokers import Mosquitto  # noqa: E402
from tests.support.server import Server, eventually  # noqa: E402
from wes_core.accounts.models import Role  # noqa: E402
from wes_site.setup.site.loading import read_site  # noqa: E402
from wes_site.simulator.staging import floor_of  # noqa: E402
from wes_site.simulator.steered.floor import VehicleFloor  # noqa: E402
from wes_site.simulator.steered.mqtt import MqttVehicles  # noqa: E402
from wes_site.simulator.steered.vehicle import SimulatedVehicle  # noqa: E402


class Stopwatch:
    def __init__(self, floor: VehicleFloor) -> None:
        self.floor, self.latencies = floor, list[float]()
        self._wanted: dict[str, str] = {}  # By vehicle: the first node of its horizon.
        self._freed_at: dict[str, float] = {}  # By the vehicle that waits for the node.
        floor.trace = self._note_freed
        for vehicle in floor.vehicles.values():
            vehicle.receive = partial(self._receive, vehicle, vehicle.receive)  # type: ignore[method-assign]

    def _note_freed(self, drive: dict[str, Any]) -> None:
        for code, node in self._wanted.items():
            if node == drive["from"] and code != drive["device"] and self.floor.vehicles[code].due_at == float("inf"):
                self._freed_at[code] = time.monotonic()

    def _receive(self, vehicle: SimulatedVehicle, receive: Any, topic: str, message: dict[str, Any]) -> None:
        if topic == "order":
            released = [node["nodeId"] for node in message["nodes"][1:2] if node["released"]]
            freed_at = self._freed_at.pop(vehicle.code, None)
            if freed_at and released == [self._wanted[vehicle.code]]:
                self.latencies.append(time.monotonic() - freed_at)
            self._wanted[vehicle.code] = next((one["nodeId"] for one in message["nodes"] if not one["released"]), "")
            # Where another vehicle was to pass first, the node is freed for this one only after that.
            taken = {node["nodeId"] for node in message["nodes"][1:] if node["released"]}
            self._freed_at = {code: at for code, at in self._freed_at.items() if self._wanted[code] not in taken}
        receive(topic, message)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("floor", type=Path)
    parser.add_argument("--vehicles", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    site, tasks = backlog(options.floor.read_text(encoding="utf-8-sig"), options.vehicles, None, options.seed)
    with tempfile.TemporaryDirectory() as folder:
        broker, server = Mosquitto(Path(folder)), Server(Path(folder))
        try:
            stopwatch = play(server, steered(site, broker.url), broker.url, tasks, options.seconds)
        finally:
            server.remove()
            broker.crash()
    p50, p99, most = 1000 * np.percentile(stopwatch.latencies, [50, 99, 100])
    print(f"{len(stopwatch.latencies)} releases: p50 {p50:.0f} ms, p99 {p99:.0f} ms, longest {most:.0f} ms")
    print(
        f"Driven: {stopwatch.floor.empty_m + stopwatch.floor.loaded_m:.0f} m. Violations: {stopwatch.floor.violations}"
    )
    print(f"Load average: {os.getloadavg()[0]:.1f}")


def play(server: Any, site: dict[str, Any], url: str, tasks: list[dict[str, Any]], seconds: float) -> Stopwatch:
    server.manage("migrate")
    server.tokens = {Role.SUPERVISOR: server.manage("create_token", "all", "--role", "supervisor").stdout.strip()}
    server.load(site)
    server.start()
    floor = floor_of(read_site(site), VehicleFloor)
    assert isinstance(floor, VehicleFloor)
    stopwatch, vehicles = Stopwatch(floor), MqttVehicles(floor, threading.Lock(), url)
    vehicles.start()
    eventually(lambda: all(one["state"]["online"] for one in server.all("/devices")))
    used = sum((process := psutil.Process(server.process.pid)).cpu_times()[:2])
    server.post("/tasks", [{name: value for name, value in task.items() if name != "at"} for task in tasks])
    time.sleep(seconds)
    print(f"CPU of serve: {(sum(process.cpu_times()[:2]) - used) / seconds:.0%} of a core")
    vehicles.stop()
    return stopwatch


if __name__ == "__main__":
    main()
