"""Containers and what is in them. The floor has the last word on a container that is known."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy as lazy

from warehouse.models import Container, Location, Stock
from warehouse.serializers import StockInput
from warehouse.services import containers
from wes_core import limits
from wes_core.api.serializers import Code
from wes_core.errors import TooLarge
from wes_site.setup.spreadsheets.base import ImportPreview, Outdated, RowChange, Subject
from wes_site.setup.spreadsheets.columns import Column, Holds, by_bare_number
from wes_site.setup.spreadsheets.reading import ParsedRow, ParsedRows, Upload, faults_of, read_records

LOT = ("sku", "qty", "batch", "received_at", "outbound_at")
REASON = "import"


class Stocks(Subject):
    name, title, heading = "stock", lazy("Stock"), lazy("Import stock")
    about = lazy(
        "A row for each SKU in a container, or one without a SKU for an empty container. "
        "New containers are added. A known one is never moved, and keeps its stock unless you tick the box."
    )
    option = lazy("Correct the quantities in known containers to the file's, as adjustments in my name")
    model, lists = Container, [Container, Stock]
    columns = [
        Column("container", lazy("container"), Holds.TEXT, "BOX-1", required=True, also=["container code", "code"]),
        Column("location", lazy("location"), Holds.TEXT, "A-01-01", refers_to=Location, also=["location code"]),
        Column("sku", lazy("SKU"), Holds.TEXT, "TEA-100"),
        Column("qty", lazy("quantity"), Holds.WHOLE, "24"),
        Column("batch", lazy("batch"), Holds.TEXT, "L2601"),
        Column("received_at", lazy("received"), Holds.DATE, "2026-01-31 08:00", lazy("The oldest is picked first.")),
        Column("outbound_at", lazy("due out"), Holds.DATE, "2026-03-01", lazy("For automatic outbound.")),
    ]

    def read(self, upload: Upload) -> ParsedRows:
        records = read_records(upload, self.columns, {"container": Code(), "location": Code(), **StockInput().fields})
        for _row, values, causes in records.rows:
            if not causes and values.get("sku") and values.get("qty") is None:
                causes.append(_("%(sku)s has no quantity.") % {"sku": values["sku"]})
            if not causes and not values.get("sku") and any(values.get(name) for name in LOT):
                causes.append(_("It describes stock, but names no SKU."))
        return records

    def plan(self, content: ParsedRows, replacing: bool, by: str) -> ImportPreview:
        plan, rows = ImportPreview(), defaultdict(list)
        for row, cause in faults_of(content, self.columns, {}):
            plan.fault(row, cause)
        for record in filter(lambda record: not record.causes, content.rows):
            rows[record.values["container"]].append(record)
        known = {one.code: one for one in Container.objects.filter(code__any_of=list(rows))}
        held = defaultdict(list)
        for lot in Stock.objects.filter(container__any_of=list(known)):
            held[lot.container_id].append(lot)
        padded = by_bare_number(Container.objects.filter(code__startswith="0").values_list("code", flat=True))
        arrivals, corrections = [], list[tuple[str, dict[str, Any]]]()
        for code, records in rows.items():
            if code in known:
                corrections += _compare(plan, known[code], held[code], records, replacing)
                continue
            arrivals.append(_arrival(plan, code, records))
            if code in padded:
                message = _("%(code)s is new, but %(padded)s exists. Has the spreadsheet dropped its zeros?")
                plan.note(records[0].row, message % {"code": code, "padded": padded[code]})
        if len(corrections) > limits.BATCH:
            message = _("One import may correct %(most)d quantities. Split the file.")
            raise TooLarge("too_many_items", message % {"most": limits.BATCH})

        def correct() -> None:
            codes = {code for code, _correction in corrections}
            now = Stock.objects.filter(container__any_of=codes).values_list("id", "qty")
            if set(now) != {(lot.id, lot.qty) for code in codes for lot in held[code]}:
                raise Outdated
            given = [(code, one | {"ref": f"import-{uuid.uuid4().hex}", "reason": REASON}) for code, one in corrections]
            containers.adjust_each(given, by)

        plan.sections, plan.store = {"containers": arrivals}, correct
        return plan

    def rows(self, listed: QuerySet[Any]) -> Iterable[Sequence[Any]]:
        if listed.model is Stock:
            return listed.order_by("container", "id").values_list("container", "container__location", *LOT).iterator()
        inside = Container.objects.filter(pk__in=listed.values("pk"), left_at=None).order_by("code", "stock__id")
        return inside.values_list("code", "location", *(f"stock__{name}" for name in LOT)).iterator()


def _arrival(plan: ImportPreview, code: str, records: Sequence[ParsedRow]) -> dict[str, Any]:
    places = list(dict.fromkeys(filter(None, (record.values.get("location") for record in records))))
    if not places:
        plan.fault(records[0].row, _("%(code)s is new, so it needs a location.") % {"code": code})
    elif len(places) > 1:
        message = _("%(code)s is at several locations in this file: %(places)s.")
        plan.fault(records[0].row, message % {"code": code, "places": ", ".join(places[:5])})
    if len(records) > limits.STOCK_ROWS_PER_CONTAINER:
        message = _("A container may have %(most)d rows.")
        plan.fault(records[0].row, message % {"most": limits.STOCK_ROWS_PER_CONTAINER})
    plan.changes += [RowChange(record.row, record.values) for record in records]
    plan.new += len(records)
    filled = [record.values for record in records if record.values.get("sku")]
    lots = [{"batch": ""} | {name: one[name] for name in LOT if one.get(name) is not None} for one in filled]
    return {"code": code, "location": min(places, default=""), "stock": lots}


def _compare(
    plan: ImportPreview, container: Container, held: Sequence[Stock], records: Sequence[ParsedRow], correcting: bool
) -> list[tuple[str, dict[str, Any]]]:
    """The adjustments that would bring a known container to the file's quantities."""
    code, first = container.code, records[0].row
    if container.left_at:
        plan.note(first, _("%(code)s has left the building. It comes back through an entry.") % {"code": code})
        plan.kept += len(records)
        return []
    if elsewhere := {record.values.get("location") for record in records} - {None, container.location_id}:
        message = _("%(code)s is not at %(place)s. An import does not move it.")
        plan.note(first, message % {"code": code, "place": min(map(str, elsewhere))})
    plan.unchanged += sum(not record.values.get("sku") for record in records)
    lots, corrections = {(lot.sku, lot.batch): lot for lot in held}, []
    for (sku, batch), same in _by_lot(plan, held, records).items():
        lot, row, wanted = lots.get((sku, batch)), same[0].row, sum(record.values["qty"] for record in same)
        qty, due = lot.qty if lot else 0, lot.outbound_at if lot else None
        if len(same) == 1 and same[0].values.get("outbound_at", due) != due:
            plan.note(row, _("An import does not change when stock in %(code)s is due out.") % {"code": code})
        if wanted == qty:
            plan.unchanged += len(same)
        elif correcting:
            corrections.append((code, {"sku": sku, "batch": batch, "delta": wanted - qty}))
            plan.changes.append(
                RowChange(row, {"container": code, "sku": sku, "batch": batch, "qty": wanted}, {"qty": qty})
            )
            plan.changed += len(same)
        else:
            message = _("%(code)s holds %(qty)d of %(sku)s, not %(wanted)d. It stays so unless you tick the box.")
            plan.note(row, message % {"code": code, "qty": qty, "sku": sku, "wanted": wanted})
            plan.kept += len(same)
    return corrections


def _by_lot(
    plan: ImportPreview, held: Sequence[Stock], records: Sequence[ParsedRow]
) -> dict[tuple[str, str], list[ParsedRow]]:
    """A row without a batch means the one batch that the container has of its SKU, unless another row names that."""
    named = {(record.values.get("sku"), record.values.get("batch")) for record in records}
    unnamed, grouped = defaultdict(list), defaultdict(list)
    for lot in held:
        if (lot.sku, lot.batch) not in named:
            unnamed[lot.sku].append(lot.batch)
    for record in filter(lambda record: record.values.get("sku"), records):
        sku, batch = record.values["sku"], record.values.get("batch")
        if not batch and len(unnamed[sku]) > 1 and "" not in unnamed[sku]:
            message = _("%(code)s holds %(sku)s in the batches %(batches)s. Name one.")
            words = {"code": record.values["container"], "sku": sku, "batches": ", ".join(sorted(unnamed[sku]))}
            plan.fault(record.row, message % words)
        else:
            grouped[sku, batch or min(unnamed[sku], default="")].append(record)
    return grouped
