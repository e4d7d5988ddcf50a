"""Receipts and counts in a shift."""

from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any

from outbound.receipts import alarms
from outbound.receipts.models import Receipt, ReceiptLine, ReceiptStatus
from outbound.receipts.serializers import ReceiptInput
from outbound.receipts.services import receipts
from warehouse.counts import services as counts
from wes_core.api.serializers import validated
from wes_core.events.models import Alarm
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.machines import Message
from wes_site.simulator.people import NAME
from wes_site.simulator.proof.site import SKUS

FULL_CONTAINERS, MISCOUNTS = 0.2, 0.2  # Their chances.


class StockDesk:
    def __init__(self, random: Random, document: dict[str, Any], floor: SimulatedFloor) -> None:
        self.random, self.floor, self.numbers = random, floor, count()
        self.racks = [one["code"] for one in document["containers"] if not one["code"].startswith("CART")]
        self.miscounted: set[tuple[str, str]] = set()
        floor.units_fitting, floor.units_miscounted = self._units_fitting, self._units_miscounted

    def _units_fitting(self, put: Message) -> int:
        return self.random.randrange(put["qty"]) if self.random.random() < FULL_CONTAINERS else int(put["qty"])

    def _units_miscounted(self, command: Message) -> int:
        """Once for each SKU in a container, and never by a figure that the records could have had."""
        key = command["container_code"], command["sku"]
        if key in self.miscounted or self.random.random() >= MISCOUNTS:
            return 0
        self.miscounted.add(key)
        return 100

    def receive(self) -> None:
        lines = [
            {
                "sku": sku,
                "qty": self.random.randint(1, 6),
                "container_code": self.random.choice([None, None, self.random.choice(self.racks)]),
            }
            for sku in self.random.sample(SKUS, self.random.randint(1, 2))
        ]
        receipts.submit([validated(ReceiptInput(), {"ref": f"r{next(self.numbers)}", "lines": lines})])

    def end_receipt(self) -> None:
        if receipt := Receipt.objects.filter(status=ReceiptStatus.OPEN).order_by("id").first():
            self.random.choice([receipts.close, receipts.cancel])(receipt.ref, NAME)

    def ask_for_count(self) -> None:
        counts.ask(NAME, containers=self.random.sample(self.racks, 2))

    def close_stuck_receipts(self) -> bool:
        stuck = set(Alarm.objects.open().filter(kind=alarms.KIND).values_list("subject", flat=True))
        for receipt in Receipt.objects.filter(status=ReceiptStatus.OPEN).order_by("id"):
            if alarms.subject(receipt.id) in stuck:
                receipts.close(receipt.ref, NAME)
        return bool(stuck)

    def left_over(self) -> Iterator[str]:
        yield from (f"receipt {one} is still open" for one in Receipt.objects.filter(status=ReceiptStatus.OPEN))
        for line in ReceiptLine.objects.select_related("receipt"):
            put = self.floor.received[line.receipt.ref, line.line_no]
            if put != line.put_qty or put > line.qty:
                yield f"receipt {line.receipt} had {put} of {line} put in, and is credited with {line.put_qty}"
