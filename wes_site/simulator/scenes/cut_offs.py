"""A truck that will leave half empty, unless the demo's visitor hurries its orders on the cut-off board."""

import contextlib
from datetime import timedelta
from itertools import count
from random import Random
from typing import Any

import httpx

from wes_core import clock
from wes_site.simulator import sample
from wes_site.simulator.scenes.base import Stage

STATION = "PICK-3"  # Both keep to one station, so that the other stories have vehicles too.
WAVE_ORDERS, TRUCK_ORDERS = 70, 6
WAVE_PRIORITY = 10
WAVE_DUE_IN, TRUCK_DUE_IN = timedelta(hours=2), timedelta(minutes=7)
LOOK_EVERY_S = 10


class CutOffsScene:
    """A wave with hours to spare has the higher priority, so the truck's orders wait behind all of it."""

    def __init__(self) -> None:
        self.random, self.rounds = Random(), count(1)

    def add_to(self, site: dict[str, Any]) -> None:
        """The sample is made for this scene."""

    def run(self, stage: Stage) -> None:
        while not stage.stopping.is_set():
            with contextlib.suppress(httpx.HTTPError):
                unfinished = stage.api.get("/orders?status=OPEN&limit=500").raise_for_status().json()["results"]
                if not any(order["group"] for order in unfinished):
                    stage.api.post("/orders", json=self.next_orders()).raise_for_status()
            stage.stopping.wait(LOOK_EVERY_S)

    def next_orders(self) -> list[dict[str, Any]]:
        number = next(self.rounds)
        return [
            *self._group(f"WAVE-{number}", WAVE_ORDERS, 3, WAVE_DUE_IN, WAVE_PRIORITY),
            *self._group(f"TRUCK-{number}", TRUCK_ORDERS, 1, TRUCK_DUE_IN, 0),
        ]

    def _group(self, name: str, orders: int, lines: int, due_in: timedelta, priority: int) -> list[dict[str, Any]]:
        due_at = (clock.now() + due_in).replace(second=0, microsecond=0).isoformat()
        shared = {"group": name, "due_at": due_at, "priority": priority, "end_point": STATION}
        return [
            {
                "order_id": f"{name}-{n:02}",
                "lines": [{"sku": sku, "qty": 1} for sku in self.random.sample(sample.GOODS, lines)],
            }
            | shared
            for n in range(1, orders + 1)
        ]
