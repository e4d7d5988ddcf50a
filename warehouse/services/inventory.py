"""Changes to containers, their stock and their claims, made in memory and stored together."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

from warehouse.counts.models import CountDifference, CountRecord, DifferenceStatus
from warehouse.models import Claim, Container, Stock, WriteOff
from warehouse.services import totals
from wes_core import clock
from wes_core.db.bulk import Rows, new
from wes_core.db.prepared import prepared
from wes_core.events.services import Journal

WRITE_OFFS_COUNTED_FOR = timedelta(days=30)
DATES = ("received_at", "expires_at")  # With its SKU and batch, these tell a lot from the others in its container.

# What a picker can tell apart, and so what is allocated: a container's code, a SKU, a batch and an expiry.
Pickable = tuple[str, str, str, datetime | None]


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


@prepared
def _open_differences(codes: Collection[str]) -> QuerySet[CountDifference]:
    return CountDifference.objects.filter(container__any_of=codes, status=DifferenceStatus.OPEN).order_by("id")


def _first_out_first(row: Stock) -> tuple[bool, datetime, datetime]:
    return row.expires_at is None, row.expires_at or row.received_at, row.received_at


def _dates_of(lot: Stock | WriteOff) -> dict[str, Any]:
    return {name: getattr(lot, name) for name in DATES}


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
        self._were_held: set[str] = set()
        self._as_read: list[totals.Share] = []

    @cached_property
    def containers(self) -> Rows[Container]:
        rows = _containers(self.codes)
        self._were_held = {container.code for container in rows if container.held}
        return Rows(rows)

    @cached_property
    def _stock(self) -> _RowsByContainer:
        rows = _stock(self.codes)
        self._as_read = totals.shares_of(rows)
        return _RowsByContainer(rows)

    @cached_property
    def _claims(self) -> _RowsByContainer:
        return _RowsByContainer(_claims(self.codes))

    @cached_property
    def _write_offs(self) -> _RowsByContainer:
        return _RowsByContainer(_write_offs(self.codes))

    @cached_property
    def _differences(self) -> _RowsByContainer:
        return _RowsByContainer(_open_differences(self.codes))

    def __getitem__(self, code: str) -> Container:
        return self.containers[code]

    def stock_in(self, code: str) -> list[Stock]:
        """Oldest first."""
        return self._stock.of[code]

    def lots(self, code: str, sku: str, batch: str | None, **dates: Any) -> list[Stock]:
        """In the order in which they go out. A `batch` of None stands for all."""
        rows = (row for row in self.stock_in(code) if row.sku == sku and batch in (None, row.batch))
        return sorted((row for row in rows if dates.items() <= _dates_of(row).items()), key=_first_out_first)

    def units(self, code: str, sku: str, batch: str | None, **dates: Any) -> int:
        return sum(row.qty for row in self.lots(code, sku, batch, **dates))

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
            self._add_lot(code, **item)

    def _add_lot(self, code: str, **values: Any) -> Stock:
        row: Stock = self._stock.add(Stock(container_id=code, **{"received_at": self.journal.now} | values))
        row.expired = self._has_expired(row)
        return row

    def _has_expired(self, row: Stock) -> bool:
        return bool(row.expires_at and row.expires_at <= self.journal.now)

    def note_expiry(self, row: Stock) -> None:
        """Call when its `expires_at` has been set, or has come."""
        row.expired, self[row.container_id].review_due = self._has_expired(row), True

    def empty(self, code: str) -> None:
        self.supersede_differences(code)
        for table in (self._stock, self._write_offs):
            for row in table.of[code]:
                table.remove(row)

    def take(self, code: str, sku: str, batch: str, qty: int, expires_at: datetime | None = None) -> None:
        """A pick. It may take more than is recorded, if the record was lowered while the picker worked."""
        lots = self.lots(code, sku, batch)
        rows = sorted(lots, key=lambda row: (bool(row.shipped_for), row.expires_at != expires_at, row.expired))
        for row in rows:
            taken = min(qty, row.qty)
            qty -= taken
            self._set_qty(row, row.qty - taken)
            if taken and row.expires_at != expires_at:
                self[code].review_due = True

    def correct(
        self, code: str, sku: str, batch: str, delta: int, reason: str, dates: Mapping[str, Any] = {}, **more: Any
    ) -> None:
        """Among the lots that have these `dates`, a loss comes off those that go out first. A gain joins the last."""
        rows = self.lots(code, sku, batch, **dates)
        if delta > 0:
            row = rows[-1] if rows else self._add_lot(code, sku=sku, batch=batch, qty=0, **dates)
            row.qty += delta
        loss = -delta
        for row in rows:
            if (lost := min(loss, row.qty)) > 0:
                loss -= lost
                self._set_qty(row, row.qty - lost)
                if not row.qty:
                    self._note_write_off(row)
        self[code].review_due = True
        self.record_adjustment(code, sku, batch, delta, reason, **more)

    def record_adjustment(self, code: str, sku: str, batch: str, delta: int, reason: str, **more: Any) -> None:
        """The event for a change that has been made."""
        change = {"sku": sku, "batch": batch or None, "delta": delta, "qty": self.units(code, sku, batch)}
        self.journal.record("stock.adjusted", container_code=code, **change, reason=reason, **more)

    def write_off(self, row: Stock, **more: Any) -> None:
        """The picker found no more of this lot. A count is due, and may bring it back."""
        lost = self._note_write_off(row)
        lost.missing_qty, lost.count_due = lost.missing_qty + row.qty, True
        self.supersede_differences(row.container_id, row.sku, row.batch)
        self.correct(row.container_id, row.sku, row.batch, -row.qty, "short_pick", _dates_of(row), **more)

    def _note_write_off(self, row: Stock) -> WriteOff:
        lot = attrgetter("sku", "batch", *DATES)
        earlier = (one for one in self._write_offs.of[row.container_id] if lot(one) == lot(row))
        lost = next(earlier, None) or self._write_offs.add(
            WriteOff(container_id=row.container_id, sku=row.sku, batch=row.batch, **_dates_of(row))
        )
        lost.compartment, lost.outbound_at, lost.at = row.compartment, row.outbound_at, self.journal.now
        return lost

    def _recent_write_offs(self, code: str) -> list[WriteOff]:
        return [one for one in self._write_offs.of[code] if one.at >= self.journal.now - WRITE_OFFS_COUNTED_FOR]

    def _written_off(self, code: str, sku: str, batch: str | None) -> list[WriteOff]:
        return [one for one in self._recent_write_offs(code) if one.sku == sku and batch in (None, one.batch)]

    def missing(self, code: str, sku: str, batch: str | None) -> int:
        """What short picks have lately written off, and no count has found since."""
        return sum(one.missing_qty for one in self._written_off(code, sku, batch))

    def batches_to_count(self, code: str) -> list[tuple[str, str]]:
        lots: list[Stock | WriteOff] = [*self.stock_in(code), *self._recent_write_offs(code)]
        return sorted({(lot.sku, lot.batch) for lot in lots})

    def recount(self, code: str, sku: str, batch: str | None, counted: int, **more: Any) -> None:
        """A loss comes off the lots that go out first. A surplus makes up for short picks, and then joins the last."""
        difference, written_off = counted - self.units(code, sku, batch), self._written_off(code, sku, batch)
        for lost in written_off:
            lost.count_due = False
            if (found := min(difference, lost.missing_qty)) > 0:
                difference, lost.missing_qty = difference - found, lost.missing_qty - found
                self._bring_back(lost, found, **more)
        lots = self.lots(code, sku, batch)
        if difference > 0 and lots:
            self.correct(code, sku, lots[-1].batch, difference, "count", **more)
        elif difference > 0 and written_off:
            self._bring_back(max(written_off, key=attrgetter("at")), difference, **more)
        elif difference > 0:
            self.correct(code, sku, batch or "", difference, "count", _known_expiry(sku, batch), **more)
        for row in lots:
            if difference < 0:
                loss = min(row.qty, -difference)
                difference += loss
                self.correct(code, sku, row.batch, -loss, "count", _dates_of(row), **more)

    def _bring_back(self, lost: WriteOff, qty: int, **more: Any) -> None:
        code, dates = lost.container_id, _dates_of(lost)
        self.restore_lot(code, lost.sku, lost.batch, dates, compartment=lost.compartment, outbound_at=lost.outbound_at)
        self.correct(code, lost.sku, lost.batch, qty, "count", dates, **more)

    def restore_lot(self, code: str, sku: str, batch: str, dates: Mapping[str, Any], **details: Any) -> None:
        """If it has gone with its last unit. A gain must follow."""
        if not self.lots(code, sku, batch, **dates):
            self._add_lot(code, sku=sku, batch=batch, qty=0, **dates, **details)

    def supersede_differences(self, code: str, sku: str = "", batch: str | None = None, recount: bool = False) -> None:
        """The record that they were found against no longer holds, so approving them could book a loss twice."""
        for one in self._differences.of[code]:
            is_concerned = sku in ("", one.sku) and (not one.by_batch or batch in (None, one.batch))
            if is_concerned and one.status == DifferenceStatus.OPEN:
                self.close_difference(one, DifferenceStatus.SUPERSEDED)
                if recount:
                    CountRecord.objects.update_or_create(container_id=code, defaults={"asked_at": self.journal.now})

    def close_difference(self, difference: CountDifference, status: DifferenceStatus, by: str = "") -> None:
        difference.status, difference.decided_by = status, by
        difference.save()
        about = {"container_code": difference.container_id, "sku": difference.sku, "batch": difference.batch or None}
        self.journal.record("count.decided", difference_id=difference.id, **about, status=status.value, by=by or None)
        self.journal.close_alarm(difference.alarm_subject)

    def _set_qty(self, row: Stock, qty: int) -> None:
        row.qty, row.reserved = qty, min(row.reserved, qty)
        if not qty:
            self._stock.remove(row)

    def save(self) -> None:
        """Call before the journal is saved."""
        self._record_totals()
        if "containers" in self.__dict__:
            self.containers.save()
        for table in ("_stock", "_claims", "_write_offs"):
            if table in self.__dict__:
                self.__dict__[table].rows.save()

    def _record_totals(self) -> None:
        """From the rows themselves, so that no way of changing stock can leave its change out."""
        if "containers" not in self.__dict__ and ("_stock" not in self.__dict__ or self._shares() == self._as_read):
            return
        held = {container.code for container in self.containers if container.held}
        if "_stock" in self.__dict__ or held != self._were_held:
            shares = self._shares()
            changes = totals.note_changes(self._as_read, shares, self.journal.now, self._were_held, held)
            if told := totals.as_told(changes):
                self.journal.record("stock.changed", changes=told)
            self._as_read, self._were_held = shares, held

    def _shares(self) -> list[totals.Share]:
        return totals.shares_of(self._stock.rows)


def _known_expiry(sku: str, batch: str | None) -> dict[str, Any]:
    """Goods that turn up expire when the first of their batch does."""
    dated = Stock.objects.filter(sku=sku, batch=batch, expires_at__isnull=False).order_by("expires_at")
    return dict(dated.values("expires_at").first() or {}) if batch else {}


def reserve(codes: Collection[str], allocated: Mapping[Pickable, int]) -> None:
    """Sets what is reserved in these containers, the oldest lots first. It never goes above what there is."""
    stock, left = Rows(_stock(codes)), Counter(allocated)
    before = totals.shares_of(stock)
    for row in stock:
        key = row.container_id, row.sku, row.batch, row.expires_at
        row.reserved = row.qty if row.shipped_for else min(row.qty, max(0, left[key]))
        left[key] -= 0 if row.shipped_for else row.reserved
    totals.note_changes(before, totals.shares_of(stock), clock.now())
    stock.save()
