"""What must hold of automatic outbound, by the due times in the site file and the stock on the floor."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from wes_core import clock
from wes_core.events.models import Event
from wes_site.simulator.floor import SimulatedFloor


class DueStock:
    def __init__(self, containers: Sequence[dict[str, Any]], floor: SimulatedFloor) -> None:
        self.floor = floor
        self._picked_from: dict[int, str] = {}  # By put-back.
        self._due_at = {
            (container["code"], lot["sku"]): datetime.fromisoformat(lot["outbound_at"])
            for container in containers
            for lot in container["stock"]
            if "outbound_at" in lot
        }

    def _is_due(self, code: str) -> bool:
        times = [self._due_at.get((code, sku)) for sku, _batch in +self.floor.stock[code]]
        return bool(times) and all(time and time <= clock.now() for time in times)

    def watch(self, events: Sequence[Event]) -> Iterator[str]:
        for event in events:
            if event.type == "stock.received":  # New goods are not due, and are the last of their SKU to be picked.
                self._due_at.pop((event.data["container_code"], event.data["sku"]), None)
            if event.type == "order.put_back_due":
                self._picked_from[event.data["put_back_id"]] = event.data["container_code"]
            if event.type == "order.put_back":
                self._note_put_back(event.data)
            if event.type == "automatic_outbound.task_created" and not self._is_due(event.data["container_code"]):
                yield f"{event.data['container_code']} was sent out, but is not due"

    def _note_put_back(self, put: dict[str, Any]) -> None:
        """Goods from elsewhere are due only if they join a lot that is."""
        code, sku = put["container_code"], put["sku"]
        if self._picked_from.get(put["put_back_id"], code) != code and self.floor.stock[code][sku, ""] <= put["qty"]:
            self._due_at.pop((code, sku), None)

    def left_over(self, stored: Iterable[str]) -> Iterator[str]:
        return (f"{code} is due, but was never sent out" for code in stored if self._is_due(code))
