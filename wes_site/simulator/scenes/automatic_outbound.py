"""The demo's cheese: it ripens in storage, leaves by itself when it is due, and takes three exits in turn."""

import contextlib
from datetime import timedelta
from itertools import count
from typing import Any

import httpx

from wes_core import clock
from wes_site.simulator.scenes.base import Stage

EXITS = {"10081": 2, "10082": 1, "10083": 1}
ENTRY = "CHEESE-IN"
CELLAR = [(x, y) for y in (16, 18) for x in (23, 24, 25)]
RIPENS_S = 15  # For each cheese in the cellar, so that one is due about this often.
LOOK_EVERY_S = 3


def _cheese(due_in_s: float) -> list[dict[str, Any]]:
    return [{"sku": "CHEESE", "qty": 12, "outbound_at": (clock.now() + timedelta(seconds=due_in_s)).isoformat()}]


class AutomaticOutboundScene:
    """Its places lie on the aisles of the deliveries' scene."""

    def __init__(self) -> None:
        self.receipts = count(1)
        self.on_trucks: list[str] = []

    def add_to(self, site: dict[str, Any]) -> None:
        def add(code: str, kind: str, x: int, y: int, beside: str, **more: Any) -> None:
            site["locations"].append({"code": code, "kind": kind, "x": x, "y": y} | more)
            site["paths"].append({"from": code, "to": beside})

        for n, (x, y) in enumerate(CELLAR, 1):
            add(f"CELLAR-{n}", "storage", x, y, f"W{x}-17", roadway="GW01")
            site["containers"].append(
                {"code": f"CHEESE-{n}", "location": f"CELLAR-{n}", "stock": _cheese(n * RIPENS_S)}
            )
        for code, y in zip(EXITS, (17, 20, 23), strict=True):
            add(code, "exit", 29, y, f"W26-{y}", capacity=2)
        add(ENTRY, "entry", 24, 21, "W24-20")
        site["AutoOutboundTask"] = {"Enable": True, "CheckIntervalSeconds": 5, "TargetAddresses": {"GW": EXITS}}

    def run(self, stage: Stage) -> None:
        self.api, self.controller, stopping = stage
        while not stopping.wait(LOOK_EVERY_S):
            with contextlib.suppress(httpx.HTTPError):
                self._receive_new_cheese()
            with self.controller.lock:
                floor = self.controller.floor
                for container in [code for exit in EXITS for code in floor.standing[exit]]:
                    floor.take_away(container)
                    self.on_trucks.append(container)

    def _receive_new_cheese(self) -> None:
        if not self.on_trucks or not self.api.get(f"/containers/{self.on_trucks[0]}").json().get("left_at"):
            return
        code, stock = self.on_trucks[0], _cheese(len(CELLAR) * RIPENS_S)
        self.api.post("/containers", json={"code": code, "location": ENTRY, "stock": stock}).raise_for_status()
        with self.controller.lock:
            floor = self.controller.floor
            floor.put(self.on_trucks.pop(0), ENTRY, stock)
        slot = code.replace("CHEESE", "CELLAR")
        task = {"ref": f"CHEESE-IN-{next(self.receipts)}", "type": "inbound", "container_code": code, "end_point": slot}
        self.api.post("/tasks", json=task).raise_for_status()
