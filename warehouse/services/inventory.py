"""Changes to containers, their stock and their claims, made in memory and stored together."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

from warehouse.models import Claim, Container, Stock, WriteOff
from wes_core.db.bulk import Rows, new
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal

WRITE_OFFS_COUNTED_FOR = timedelta(days=30)


@prepared
def _containers(codes: Collection[str]) -> QuerySet[Container]:
    return Container.objects.filter(code__any_of=codes)


@prepared
def _stock(codes: Collection[str]) -> QuerySet[Stock]:
    return Stock.objects.filter(container__any_of=codes).order_by("received_at", "id")


@prepared
def _claims(codes: Collection[str]) -> QuerySet[Claim]:
    return Claim.objects.filter(container__any_of=codes)


@prepared
def _write_offs(codes: Collection[str]) -> QuerySet[WriteOff]:
    return WriteOff.objects.filter(container__any_of=codes).order_by("-at", "id")


class _RowsByContainer:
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
    def _stock(self) -> _RowsByContainer:
        return _RowsByContainer(_stock(self.codes))

    @cached_property
    def _claims(self) -> _RowsByContainer:
        return _RowsByContainer(_claims(self.codes))

    @cached_property
    def _write_offs(self) -> _RowsByContainer:
        return _RowsByContainer(_write_offs(self.codes))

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
        for table in (self._stock, self._write_offs):
            for row in table.of[code]:
                table.remove(row)

    def take(self, code: str, sku: str, batch: str, qty: int) -> None:
        """A pick. It may take more than is recorded, if the record was lowered while the picker worked."""
        if row := self.stock_row(code, sku, batch):
            self._set_qty(row, max(0, row.qty - qty))

    def correct(self, code: str, sku: str, batch: str, delta: int, reason: str, **more: Any) -> None:
        row = self.stock_row(code, sku, batch) or self._stock.add(
            Stock(container_id=code, sku=sku, batch=batch, qty=0, received_at=self.journal.now)
        )
        self._set_qty(row, row.qty + delta)
        if not row.qty:
            self._note_write_off(row)
        self[code].review_due = True
        self.record_adjustment(code, sku, batch, delta, reason, **more)

    def record_adjustment(self, code: str, sku: str, batch: str, delta: int, reason: str, **more: Any) -> None:
        """The event for a change that has been made."""
        row = self.stock_row(code, sku, batch)
        change = {"sku": sku, "batch": batch or None, "delta": delta, "qty": row.qty if row else 0, "reason": reason}
        self.journal.record("stock.adjusted", container_code=code, **change, **more)

    def write_off(self, row: Stock, **more: Any) -> None:
        """The picker found no more of this lot. A count is due, and may bring it back."""
        lost = self._note_write_off(row)
        lost.missing_qty, lost.count_due = lost.missing_qty + row.qty, True
        self.correct(row.container_id, row.sku, row.batch, -row.qty, "short_pick", **more)

    def _note_write_off(self, row: Stock) -> WriteOff:
        earlier = (one for one in self._write_offs.of[row.container_id] if (one.sku, one.batch) == (row.sku, row.batch))
        lost = next(earlier, None) or self._write_offs.add(
            WriteOff(container_id=row.container_id, sku=row.sku, batch=row.batch)
        )
        lost.received_at, lost.outbound_at, lost.at = row.received_at, row.outbound_at, self.journal.now
        lost.compartment = row.compartment
        return lost

    def _recent_write_offs(self, code: str) -> list[WriteOff]:
        return [one for one in self._write_offs.of[code] if one.at >= self.journal.now - WRITE_OFFS_COUNTED_FOR]

    def skus_to_count(self, code: str) -> list[str]:
        return sorted({row.sku for row in self.stock_in(code)} | {one.sku for one in self._recent_write_offs(code)})

    def recount(self, code: str, sku: str, counted: int, **more: Any) -> None:
        """A count does not tell batches apart.

        A loss comes off the oldest. A surplus first makes up for short picks, and then joins the newest.
        """
        difference = counted - sum(row.qty for row in self._batches(code, sku))
        written_off = [one for one in self._recent_write_offs(code) if one.sku == sku]
        for lost in written_off:
            lost.count_due = False
            if (found := min(difference, lost.missing_qty)) > 0:
                difference, lost.missing_qty = difference - found, lost.missing_qty - found
                self._bring_back(lost, found, **more)
        batches = self._batches(code, sku)
        if difference > 0 and written_off and not batches:
            self._bring_back(max(written_off, key=attrgetter("at")), difference, **more)
        elif difference > 0:
            self.correct(code, sku, batches[-1].batch if batches else "", difference, "count", **more)
        for row in batches:
            if difference < 0:
                loss = min(row.qty, -difference)
                difference += loss
                self.correct(code, sku, row.batch, -loss, "count", **more)

    def _batches(self, code: str, sku: str) -> list[Stock]:
        return sorted((row for row in self.stock_in(code) if row.sku == sku), key=attrgetter("received_at"))

    def _bring_back(self, lost: WriteOff, qty: int, **more: Any) -> None:
        if not self.stock_row(lost.container_id, lost.sku, lost.batch):
            lot = {name: getattr(lost, name) for name in ("sku", "batch", "compartment", "received_at", "outbound_at")}
            self.fill(lost.container_id, [lot | {"qty": 0}])
        self.correct(lost.container_id, lost.sku, lost.batch, qty, "count", **more)

    def _set_qty(self, row: Stock, qty: int) -> None:
        row.qty, row.reserved = qty, min(row.reserved, qty)
        if not qty:
            self._stock.remove(row)

    def save(self) -> None:
        if "containers" in self.__dict__:
            self.containers.save()
        for table in ("_stock", "_claims", "_write_offs"):
            if table in self.__dict__:
                self.__dict__[table].rows.save()


def reserve(codes: Collection[str], totals: Mapping[tuple[str, str, str], int]) -> None:
    """Sets what is reserved in these containers, by (container, SKU, batch). It never goes above what there is."""
    stock = Rows(_stock(codes))
    for row in stock:
        allocated = totals.get((row.container_id, row.sku, row.batch), 0)
        row.reserved = row.qty if row.shipped_for else min(row.qty, allocated)
    stock.save()
