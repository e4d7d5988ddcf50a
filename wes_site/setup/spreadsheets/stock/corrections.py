"""What a sheet would change in a container that is known."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from warehouse.models import Container, Stock
from warehouse.services.containers import joined_compartments
from warehouse.services.inventory import DATES as LOT_DATES
from wes_core import clock
from wes_site.setup.spreadsheets.base import ImportPreview, RowChange
from wes_site.setup.spreadsheets.reading import ParsedRow
from wes_site.setup.spreadsheets.stock.stamps import Stamp, checksum

DATES = ("received_at", "outbound_at", "expires_at")
Key = tuple[str, str]  # The SKU and the batch.


class Correction(NamedTuple):
    container: str
    sku: str
    batch: str
    delta: int
    dates: dict[str, datetime | None]
    compartment: str | None = None  # None leaves it as it is.
    lot: Mapping[str, Any] = {}  # The dates that tell it from the other lots of its batch.


class Doubt(Exception):
    """A row cannot be acted on without a guess."""


def stamp_of(record: ParsedRow) -> Stamp | None:
    return record.values.get("export_stamp")


def is_as_exported(record: ParsedRow) -> bool:
    """Whether it still names the lot that it was exported for."""
    values, stamp = record.values, stamp_of(record)
    return bool(stamp and stamp.lot == checksum(values["container"], values.get("sku"), values.get("batch") or ""))


def _has_dates(lot: Stock, values: Mapping[str, Any]) -> bool:
    """An empty cell says that it has no expiry, and nothing of when it came."""
    told = [name for name in LOT_DATES if values.get(name) or (name == "expires_at" and name in values)]
    return all(checksum(values[name]) == checksum(getattr(lot, name)) for name in told)


def _differs_in_details(lot: Stock, records: Sequence[ParsedRow]) -> bool:
    given = (
        (name, one.values[name]) for one in records for name in ("outbound_at", "compartment") if one.values.get(name)
    )
    return len(records) == 1 and any(checksum(value) != checksum(getattr(lot, name)) for name, value in given)


class Comparison:
    def __init__(
        self, plan: ImportPreview, container: Container, held: Sequence[Stock], correcting: bool, kept: Collection[str]
    ) -> None:
        """`kept` are the lots, as stamps name them, whose rows the file still has."""
        self.plan, self.container, self.code = plan, container, container.code
        self.correcting, self.kept = correcting, kept
        self.lots = {(lot.sku, lot.batch): lot for lot in held}
        self.all_lots: defaultdict[Key, list[Stock]] = defaultdict(list)
        for lot in held:
            self.all_lots[lot.sku, lot.batch].append(lot)
        self.by_stamp = {checksum(self.code, *key): lot for key, lot in self.lots.items()}
        self.corrections: list[Correction] = []
        self._replaced: set[Key] = set()

    def compare(self, records: Sequence[ParsedRow]) -> list[Correction]:
        plan, first = self.plan, records[0].row
        if self.container.left_at:
            plan.note(first, _("%(code)s has left the building. It comes back through an entry.") % {"code": self.code})
            plan.kept += len(records)
            return []
        if elsewhere := {record.values.get("location") for record in records} - {None, self.container.location_id}:
            message = _("%(code)s is not at %(place)s. An import does not move it.")
            plan.note(first, message % {"code": self.code, "place": min(map(str, elsewhere))})
        for record in filter(lambda record: not record.values.get("sku"), records):
            self._compare_empty(record)
        grouped = self._by_lot([record for record in records if record.values.get("sku")])
        origins = {(lot.sku, lot.batch) for same in grouped.values() for lot in self._origins(same)}
        renamed, unnamed = origins - grouped.keys(), defaultdict(list)
        for sku, batch in sorted(self.lots.keys() - grouped.keys() - origins):
            unnamed[sku].append(self.lots[sku, batch])
        for key, same in grouped.items():
            try:
                is_split = any(len(self.all_lots[lot.sku, lot.batch]) > 1 for lot in self._origins(same))
                if is_split or len(self.all_lots[key]) > 1 or len({one.values.get("expires_at") for one in same}) > 1:
                    self._compare_several(key, same)
                else:
                    self._compare_lot(key, same, unnamed[key[0]], renamed, is_exported=key in origins)
            except Doubt as doubt:
                words = {"code": self.code, "sku": key[0], "batch": key[1] or "–", "qty": self._qty(key)}
                (plan.fault if self.correcting else plan.note)(same[0].row, str(doubt) % words)
                plan.kept += len(same)
        return self.corrections

    def _compare_empty(self, record: ParsedRow) -> None:
        if self.lots and "sku" in record.values:
            message = _("%(code)s is not empty. To remove stock, name its SKU and give the quantity 0.")
            self.plan.note(record.row, message % {"code": self.code})
            self.plan.kept += 1
        else:
            self.plan.unchanged += 1

    def _qty(self, key: Key) -> int:
        return sum(lot.qty for lot in self.all_lots[key])

    def _by_lot(self, records: Sequence[ParsedRow]) -> dict[Key, list[ParsedRow]]:
        """A row without a batch means the container's one batch of its SKU, unless another row names that."""
        named = {(record.values["sku"], record.values.get("batch")) for record in records}
        unnamed, grouped = defaultdict(list), defaultdict(list)
        for sku, batch in self.lots.keys() - named:
            unnamed[sku].append(batch)
        for record in records:
            sku, batch, stamp = record.values["sku"], record.values.get("batch") or "", stamp_of(record)
            if stamp and "batch" not in record.values and stamp.lot in self.by_stamp:
                batch = self.by_stamp[stamp.lot].batch
            elif not (batch or stamp):
                if len(unnamed[sku]) > 1 and "" not in unnamed[sku]:
                    message = _("%(code)s holds %(sku)s in the batches %(batches)s. Name one.")
                    batches = ", ".join(sorted(unnamed[sku]))
                    self.plan.fault(record.row, message % {"code": self.code, "sku": sku, "batches": batches})
                    continue
                batch = min(unnamed[sku], default="")
            grouped[sku, batch].append(record)
        return grouped

    def _stamps(self, same: Sequence[ParsedRow]) -> list[Stamp]:
        """The copy of a row is a new row, whatever stamp came with it."""
        stamped = ((record, stamp) for record in same if (stamp := stamp_of(record)))
        return [stamp for record, stamp in stamped if is_as_exported(record) or stamp.lot not in self.kept]

    def _origins(self, same: Sequence[ParsedRow]) -> list[Stock]:
        return [self.by_stamp[stamp.lot] for stamp in self._stamps(same) if stamp.lot in self.by_stamp]

    def _compare_lot(
        self, key: Key, same: Sequence[ParsedRow], unnamed: Sequence[Stock], renamed: Collection[Key], is_exported: bool
    ) -> None:
        qty, wanted, stamps = self._qty(key), sum(record.values["qty"] for record in same), self._stamps(same)
        own = next((stamp for stamp in stamps if stamp.lot == checksum(self.code, *key)), None)
        origins = [lot for lot in self._origins(same) if (lot.sku, lot.batch) in renamed]
        if origins and not is_exported and len(stamps) == len(same):
            wanted += qty  # They join a lot of which the file says nothing.
        if own and len(stamps) == 1 and own.had("qty", wanted) and wanted != qty:
            message = _(
                "%(code)s holds %(qty)d of %(sku)s now, and no longer %(wanted)d as in the export. It stays so."
            )
            self.plan.note(same[0].row, message % {"code": self.code, "qty": qty, "sku": key[0], "wanted": wanted})
            if not (qty and (self._dates(key, same, own) or self._compartment(key, same, []) is not None)):
                self.plan.kept += len(same)
                return
            wanted = qty
        elif wanted != qty or origins:
            self._require_current(stamps)
        if wanted and not qty and unnamed and not any(map(stamp_of, same)):
            message = _(
                "%(code)s holds %(sku)s in another batch than %(batch)s, which the file leaves out. "
                "Add a row for that batch too, with the quantity 0 if this one replaces it."
            )
            raise Doubt(message)
        dates = self._dates(key, same, own) if wanted else {}
        if origins and not qty:
            dates = {name: getattr(origins[0], name) for name in DATES} | dates
        self._correct(key, same, wanted, dates, origins)

    def _compare_several(self, key: Key, same: Sequence[ParsedRow]) -> None:
        """A batch in several lots. A row finds its lot by its dates, so only its quantity can be corrected."""
        unclear = Doubt(
            _(
                "%(code)s holds %(sku)s in several lots of the batch %(batch)s. Give each a row with its own dates, "
                "and change only quantities."
            )
        )
        if any((lot.sku, lot.batch) != key for lot in self._origins(same)):
            raise unclear
        groups = defaultdict(list)
        for record in same:
            lots = tuple(lot for lot in self.all_lots[key] if _has_dates(lot, record.values))
            groups[lots, () if lots else tuple(map(record.values.get, LOT_DATES))].append(record)
        named = [lot for lots, _dates in groups for lot in lots]
        if len(named) > len(set(named)):
            if sum(record.values["qty"] for record in same) != self._qty(key):
                raise unclear
            self.plan.unchanged += len(same)
            return
        for (lots, _dates), records in groups.items():
            # A row that fits no lot may be one whose date was edited, while its lot goes unnamed.
            is_edited = not lots and len(named) < len(self.all_lots[key]) and not self._is_used_up(key, records)
            if is_edited or (len(lots) == 1 and _differs_in_details(lots[0], records)):
                raise unclear
        for (lots, _dates), records in groups.items():
            self._compare_quantity(key, lots, records)

    def _is_used_up(self, key: Key, records: Sequence[ParsedRow]) -> bool:
        stamps = [stamp_of(record) for record in records]
        lots = self.all_lots[key]
        return all(stamp and not any(stamp.had("received_at", lot.received_at) for lot in lots) for stamp in stamps)

    def _compare_quantity(self, key: Key, lots: Sequence[Stock], records: Sequence[ParsedRow]) -> None:
        plan, row, stamps = self.plan, records[0].row, [stamp for one in records if (stamp := stamp_of(one))]
        qty, wanted = sum(lot.qty for lot in lots), sum(record.values["qty"] for record in records)
        words = {"code": self.code, "qty": qty, "sku": key[0], "wanted": wanted}
        if wanted == qty:
            plan.unchanged += len(records)
            return
        is_unedited = all((stamp := stamp_of(one)) and stamp.had("qty", one.values["qty"]) for one in records)
        is_stale = not all(any(stamp.had("qty", lot.qty) for lot in lots) for stamp in stamps)
        if is_unedited or is_stale or not self.correcting:
            message = (
                _("%(code)s holds %(qty)d of %(sku)s now, and no longer %(wanted)d as in the export. It stays so.")
                if is_unedited
                else _("The stock of %(sku)s in %(code)s has changed since the export. Export again.")
                if self.correcting
                else _("%(code)s holds %(qty)d of %(sku)s, not %(wanted)d. It stays so unless you tick the box.")
            )
            (plan.fault if self.correcting and not is_unedited else plan.note)(row, message % words)
            plan.kept += len(records)
            return
        given = {name: records[0].values[name] for name in LOT_DATES if records[0].values.get(name)}
        shared = {name: getattr(lots[0], name) for name in LOT_DATES if len({getattr(lot, name) for lot in lots}) == 1}
        dates = shared if lots else {"received_at": clock.now(), "expires_at": None} | given
        self.corrections.append(Correction(self.code, *key, wanted - qty, {}, lot=dates))
        values = {"container": self.code, "sku": key[0], "batch": key[1], "qty": wanted} | given
        plan.changes.append(RowChange(row, values, {"qty": qty}))
        plan.changed += len(records)

    def _require_current(self, stamps: Sequence[Stamp]) -> None:
        for stamp in stamps:
            if not ((lot := self.by_stamp.get(stamp.lot)) and stamp.had("qty", lot.qty)):
                message = _(
                    "This row was edited, but its stock has changed since the export, or was in another container. "
                    "%(code)s now holds %(qty)d of %(sku)s in this batch. "
                    "Export again, or empty the row's export stamp to store it as it is."
                )
                raise Doubt(message)

    def _dates(self, key: Key, same: Sequence[ParsedRow], stamp: Stamp | None) -> dict[str, datetime | None]:
        """Those that the rows change. Only in an export does an empty cell clear a due date or an expiry."""
        dates = {}
        for name in filter(same[0].values.__contains__, DATES):
            given = [record.values[name] for record in same if record.values[name]]
            due_out = max(given) if len(given) == len(same) else None
            value = min(given, default=None) if name in LOT_DATES else due_out
            is_cleared = name != "received_at" and not given and any(map(stamp_of, same))
            is_stored = key in self.lots and checksum(value) == checksum(getattr(self.lots[key], name))
            is_unedited = stamp and name in stamp._fields and stamp.had(name, value)
            if (value or is_cleared) and not (is_stored or is_unedited):
                dates[name] = value
        return dates

    def _compartment(self, key: Key, same: Sequence[ParsedRow], origins: Sequence[Stock]) -> str | None:
        """If the rows change it. Only in an export does an empty cell clear it."""
        given, stored = joined_compartments(record.values for record in same), self.lots.get(key)
        if not (given or ("compartment" in same[0].values and any(map(stamp_of, same)))):
            given = next((lot.compartment for lot in (stored, *origins) if lot), "")
        return given if given != (stored.compartment if stored else "") else None

    def _correct(
        self, key: Key, same: Sequence[ParsedRow], wanted: int, dates: dict[str, Any], origins: Sequence[Stock]
    ) -> None:
        plan, row, qty, (sku, batch) = self.plan, same[0].row, self._qty(key), key
        words = {"code": self.code, "qty": qty, "sku": sku, "wanted": wanted}
        compartment = self._compartment(key, same, origins) if wanted else None
        details = dates | ({} if compartment is None else {"compartment": compartment})
        if wanted == qty and not (details or origins):
            plan.unchanged += len(same)
        elif not self.correcting:
            message = (
                _(
                    "%(code)s holds %(sku)s with other dates or in another compartment. "
                    "It stays so unless you tick the box."
                )
                if wanted == qty
                else _("%(code)s holds %(qty)d of %(sku)s, not %(wanted)d. It stays so unless you tick the box.")
            )
            plan.note(row, message % words)
            plan.kept += len(same)
        else:
            for lot in origins:
                self._replace(row, lot)
            self.corrections.append(Correction(self.code, sku, batch, wanted - qty, dates, compartment))
            before = {name: getattr(self.lots[key], name) for name in details if qty}
            before |= {"qty": qty} if wanted != qty else {}
            values = {"container": self.code, "sku": sku, "batch": batch, "qty": wanted}
            plan.changes.append(RowChange(row, values | details, before))
            plan.changed += len(same)

    def _replace(self, row: int, lot: Stock) -> None:
        """Its row names another batch or SKU now."""
        if (lot.sku, lot.batch) not in self._replaced:
            self._replaced.add((lot.sku, lot.batch))
            self.corrections.append(Correction(self.code, lot.sku, lot.batch, -lot.qty, {}))
            values = {"container": self.code, "sku": lot.sku, "batch": lot.batch, "qty": 0}
            self.plan.changes.append(RowChange(row, values, {"qty": lot.qty}))
