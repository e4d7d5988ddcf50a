"""Changes to containers, their stock and their claims, made in memory and stored together."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from warehouse.models import Claim, Container, Stock
from wes_core.db.bulk import Rows, new
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal


@prepared
def _containers(codes: Collection[str]) -> QuerySet[Container]:
    return Container.objects.filter(code__any_of=codes)


@prepared
def _stock(codes: Collection[str]) -> QuerySet[Stock]:
    return Stock.objects.filter(container__any_of=codes).order_by("received_at", "id")


@prepared
def _claims(codes: Collection[str]) -> QuerySet[Claim]:
    return Claim.objects.filter(container__any_of=codes)


class _Owned:
    """The rows that belong to some containers."""

    def __init__(self, rows: list[Any]) -> None:
        self.rows = Rows(rows)
        self.of: defaultdict[str, list[Any]] = defaultdict(list)
        for row in rows:
            self.of[row.container_id].append(row)

    def add(self, row: Any) -> Any:
        self.of[row.container_id].append(self.rows.add(row))
        return row

    def remove(self, row: Any) -> None:
        self.of[row.container_id] = [other for other in self.of[row.container_id] if other is not row]
        self.rows.remove(row)


class Inventory:
    """Use under the write lock. Each table is read when it is first needed."""

    def __init__(self, codes: Collection[str], journal: Journal) -> None:
        self.codes, self.journal = codes, journal

    @cached_property
    def containers(self) -> Rows[Container]:
        return Rows(_containers(self.codes))

    @cached_property
    def _stock(self) -> _Owned:
        return _Owned(_stock(self.codes))

    @cached_property
    def _claims(self) -> _Owned:
        return _Owned(_claims(self.codes))

    def __getitem__(self, code: str) -> Container:
        return self.containers[code]

    def stock_in(self, code: str) -> list[Stock]:
        """Oldest first."""
        return self._stock.of[code]

    def stock_row(self, code: str, sku: str, batch: str) -> Stock | None:
        return next((row for row in self.stock_in(code) if (row.sku, row.batch) == (sku, batch)), None)

    def move(self, code: str, *, location: str | None = None, device: str = "", **more: Any) -> None:
        """With neither a location nor a device, the container is lost."""
        container = self[code]
        if (container.location_id, container.device_code) != (location, device):
            container.review_due |= container.is_lost or not (location or device)
            container.location_id, container.device_code = location, device
            self.journal.record(
                "container.moved", container_code=code, location=location, device=device or None, **more
            )

    def set_claims(
        self, task_id: int, code: str, heading_for: Collection[str | None] = (), home: str | None = None
    ) -> None:
        """These become all the places that this task keeps for the container. Another may be moving it aside."""
        wanted = {place: place not in heading_for for place in (home, *heading_for) if place}
        for claim in [claim for claim in self._claims.of[code] if claim.task_id == task_id]:
            if claim.location_id in wanted:
                claim.is_home = wanted.pop(claim.location_id)
            else:
                self._claims.remove(claim)
        for place, is_home in wanted.items():
            self._claims.add(new(Claim, task_id=task_id, container_id=code, location_id=place, is_home=is_home))

    def fill(self, code: str, items: Collection[dict[str, Any]]) -> None:
        for item in items:
            self._stock.add(Stock(container_id=code, **{"received_at": self.journal.now} | item))

    def empty(self, code: str) -> None:
        for row in self.stock_in(code):
            self._stock.remove(row)

    def take(self, code: str, sku: str, batch: str, qty: int) -> None:
        """A pick. It may take more than is recorded, if the record was lowered while the picker worked."""
        if row := self.stock_row(code, sku, batch):
            self._set_qty(row, max(0, row.qty - qty))

    def correct(self, code: str, sku: str, batch: str, delta: int, reason: str, **more: Any) -> None:
        row = self.stock_row(code, sku, batch) or self._stock.add(
            Stock(container_id=code, sku=sku, batch=batch, qty=0, received_at=self.journal.now)
        )
        self._set_qty(row, row.qty + delta)
        self[code].review_due = True
        change = {"sku": sku, "batch": batch or None, "delta": delta, "qty": row.qty, "reason": reason}
        self.journal.record("stock.adjusted", container_code=code, **change, **more)

    def recount(self, code: str, sku: str, counted: int, **more: Any) -> None:
        """A count does not tell batches apart: a loss comes off the oldest, and a surplus joins the newest."""
        batches = [row for row in self.stock_in(code) if row.sku == sku]
        difference = counted - sum(row.qty for row in batches)
        if difference > 0:
            self.correct(code, sku, batches[-1].batch if batches else "", difference, "count", **more)
        for row in batches:
            if difference < 0:
                loss = min(row.qty, -difference)
                difference += loss
                self.correct(code, sku, row.batch, -loss, "count", **more)

    def _set_qty(self, row: Stock, qty: int) -> None:
        row.qty, row.reserved = qty, min(row.reserved, qty)
        if not qty:
            self._stock.remove(row)

    def save(self) -> None:
        if "containers" in self.__dict__:
            self.containers.save()
        for table in ("_stock", "_claims"):
            if table in self.__dict__:
                self.__dict__[table].rows.save()


def reserve(codes: Collection[str], totals: Mapping[tuple[str, str, str], int]) -> None:
    """Sets what is reserved in these containers, by (container, SKU, batch). It never goes above what there is."""
    stock = Rows(_stock(codes))
    for row in stock:
        row.reserved = min(row.qty, totals.get((row.container_id, row.sku, row.batch), 0))
    stock.save()
