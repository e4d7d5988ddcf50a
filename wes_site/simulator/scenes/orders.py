"""The demo's customers and loading dock, through the public API."""

import contextlib
from itertools import count
from random import Random
from typing import Any

import httpx

from wes_site.simulator import sample
from wes_site.simulator.scenes.base import Stage

ORDER_EVERY_S = 4
MOST_OPEN_ORDERS = 6
PALLET_EVERY = 5  # Orders.


class OrdersScene:
    def __init__(self) -> None:
        self.random = Random()
        self.numbers, self.receipts = count(1001), count(1)
        self.on_trucks: list[str] = []

    def add_to(self, site: dict[str, Any]) -> None:
        """The sample is made for this scene."""

    def run(self, stage: Stage) -> None:
        self.api, self.controller, stopping = stage
        while not stopping.is_set():
            with contextlib.suppress(httpx.HTTPError):
                self._order()
                self._receive_a_pallet()
                self._load_trucks()
            stopping.wait(ORDER_EVERY_S)

    def _post(self, path: str, body: dict[str, Any]) -> None:
        self.api.post(path, json=body).raise_for_status()

    def _order(self) -> None:
        unfinished = self.api.get("/orders?status=OPEN&limit=500").raise_for_status().json()["results"]
        if sum(not order["group"] for order in unfinished) >= MOST_OPEN_ORDERS:
            return
        number = next(self.numbers)
        if number % PALLET_EVERY:
            goods = self.random.sample(sample.GOODS, self.random.randint(1, 3))
            wanted: dict[str, Any] = {"lines": [{"sku": sku, "qty": self.random.randint(1, 6)} for sku in goods]}
        else:
            wanted = {"lines": sample.PALLET_STOCK, "end_point": self.random.choice(sample.EXITS)}
        self._post("/orders", {"order_id": f"SO-{number}"} | wanted)

    def _load_trucks(self) -> None:
        floor = self.controller.floor
        with self.controller.lock:
            for container in [code for exit in sample.EXITS for code in floor.standing[exit]]:
                floor.take_away(container)
                self.on_trucks.append(container)

    def _receive_a_pallet(self) -> None:
        if not self.on_trucks or not self.api.get(f"/containers/{self.on_trucks[0]}").json().get("left_at"):
            return
        code = self.on_trucks[0]
        self._post("/containers", {"code": code, "location": sample.ENTRY, "stock": sample.PALLET_STOCK})
        with self.controller.lock:
            self.controller.floor.put(self.on_trucks.pop(0), sample.ENTRY, sample.PALLET_STOCK)
        self._post("/tasks", {"ref": f"IN-{next(self.receipts)}", "type": "inbound", "container_code": code})
