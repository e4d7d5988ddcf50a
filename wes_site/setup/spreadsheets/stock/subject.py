import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from warehouse.models import Container, Location, Stock
from warehouse.serializers import StockInput
from warehouse.services import containers
from wes_core import limits
from wes_core.api.serializers import Code
from wes_core.errors import TooLarge
from wes_site.setup.spreadsheets.base import ImportPreview, Outdated, RowChange, Subject
from wes_site.setup.spreadsheets.columns import EXPIRY, Column, Holds, by_bare_number
from wes_site.setup.spreadsheets.reading import ParsedRow, ParsedRows, Upload, faults_of, read_records
from wes_site.setup.spreadsheets.stock.corrections import Comparison, Correction, is_as_exported, stamp_of
from wes_site.setup.spreadsheets.stock.stamps import Stamp, checksum

LOT = ("sku", "qty", "batch", "received_at", "outbound_at", "compartment", "expires_at")
REASON = "import"


class Stocks(Subject):
    name, title, heading = "stock", gettext_lazy("Stock"), gettext_lazy("Import stock")
    about = gettext_lazy(
        "A row for each SKU in a container, or one without a SKU for an empty container. "
        "New containers are added. A known one is never moved, and keeps its stock unless you tick the box."
    )
    option = gettext_lazy(
        "Correct the quantities, batches, dates and compartments in known containers to the file's, "
        "as adjustments in my name"
    )
    model, lists = Container, [Container, Stock]
    columns = [
        Column(
            "container", gettext_lazy("container"), Holds.TEXT, "BOX-1", required=True, also=["container code", "code"]
        ),
        Column("location", gettext_lazy("location"), Holds.TEXT, "A-01-01", refers_to=Location, also=["location code"]),
        Column("sku", gettext_lazy("SKU"), Holds.TEXT, "TEA-100"),
        Column("qty", gettext_lazy("quantity"), Holds.WHOLE, "24", adds_up=True),
        Column("batch", gettext_lazy("batch"), Holds.TEXT, "L2601"),
        Column(
            "received_at",
            gettext_lazy("received"),
            Holds.DATE,
            "2026-01-31 08:00",
            gettext_lazy("The oldest is picked first."),
        ),
        Column(
            "outbound_at", gettext_lazy("due out"), Holds.DATE, "2026-03-01", gettext_lazy("For automatic outbound.")
        ),
        Column(
            "compartment",
            gettext_lazy("compartment"),
            Holds.TEXT,
            "B2",
            gettext_lazy("Where in the container the picker finds it."),
        ),
        EXPIRY,
        Column("container_type", gettext_lazy("container type"), Holds.TEXT, ""),
        Column(
            "export_stamp",
            gettext_lazy("export stamp"),
            Holds.TEXT,
            "",
            gettext_lazy("An export fills it in, so that importing that file undoes no pick. Leave it as it is."),
            parse=Stamp.parse,
        ),
    ]

    def read(self, upload: Upload) -> ParsedRows:
        records = read_records(
            upload,
            self.columns,
            dict.fromkeys(["container", "location", "container_type"], Code()) | dict(StockInput().fields),
        )
        for _row, values, causes in records.rows:
            if not causes and values.get("sku") and values.get("qty") is None:
                causes.append(_("%(sku)s has no quantity.") % {"sku": values["sku"]})
            if not causes and not values.get("sku") and any(values.get(name) for name in LOT):
                causes.append(_("It describes stock, but names no SKU."))
        return records

    def plan(self, content: ParsedRows, replacing: bool, by: str) -> ImportPreview:
        plan, rows = ImportPreview(notes=list(content.notes)), defaultdict(list)
        for row, cause in faults_of(content, self.columns, {}):
            plan.fault(row, cause)
        for record in filter(lambda record: not record.causes, content.rows):
            rows[record.values["container"]].append(record)
        known = {one.code: one for one in Container.objects.filter(code__any_of=list(rows))}
        held = defaultdict(list)
        for lot in Stock.objects.filter(container__any_of=list(known)):
            held[lot.container_id].append(lot)
        padded = by_bare_number(Container.objects.filter(code__startswith="0").values_list("code", flat=True))
        kept = {
            stamp.lot for one in content.rows if not one.causes and is_as_exported(one) and (stamp := stamp_of(one))
        }
        _refuse_moved_stock(plan, [one for code in rows.keys() - known.keys() for one in rows[code]], kept)
        arrivals, corrections = [], list[Correction]()
        types: dict[str, str] = {}
        for code, records in rows.items():
            if code in known:
                types |= _new_type(plan, known[code], records, replacing)
                corrections += Comparison(plan, known[code], held[code], replacing, kept).compare(records)
                continue
            arrivals.append(_arrival(plan, code, records))
            if code in padded:
                message = _("%(code)s is new, but %(padded)s exists. Has the spreadsheet dropped its zeros?")
                plan.note(records[0].row, message % {"code": code, "padded": padded[code]})
        if len(corrections) > limits.BATCH:
            message = _("One import may correct %(most)d quantities. Split the file.")
            raise TooLarge("too_many_items", message % {"most": limits.BATCH})
        if any(one.delta > 0 for one in corrections) and not any(map(stamp_of, content.rows)):
            plan.notes.append(
                _("The file has no export stamps, so it is taken as a count made just now, after all picks.")
            )
        plan.sections, plan.store = {"containers": arrivals}, lambda: _correct(corrections, held, types, by)
        return plan

    def rows(self, listed: QuerySet[Any]) -> Iterable[Sequence[Any]]:
        if listed.model is Stock:
            rows = listed.order_by("container", "id").values_list(
                "container", "container__location", *LOT, "container__type"
            )
        else:
            inside = Container.objects.filter(pk__in=listed.values("pk"), left_at=None).order_by("code", "stock__id")
            rows = inside.values_list("code", "location", *(f"stock__{name}" for name in LOT), "type")
        named = (dict(zip(("container", "location", *LOT, "type"), row, strict=True)) for row in rows.iterator())
        return ([*row.values(), row["sku"] and str(Stamp.of(row))] for row in named)


def _correct(
    corrections: Sequence[Correction], held: Mapping[str, Sequence[Stock]], types: Mapping[str, str], by: str
) -> None:
    codes, facts = {one.container for one in corrections}, ("id", *LOT)
    now = Stock.objects.filter(container__any_of=codes).values_list(*facts)
    if set(now) != {tuple(getattr(lot, name) for name in facts) for code in codes for lot in held[code]}:
        raise Outdated
    adjustments = [
        (
            one.container,
            {
                "sku": one.sku,
                "batch": one.batch,
                "delta": one.delta,
                "ref": f"import-{uuid.uuid4().hex}",
                "reason": REASON,
                **one.lot,
            },
        )
        for one in corrections
        if one.delta
    ]
    containers.adjust_each(adjustments, by)
    containers.change_dates([(one.container, one.sku, one.batch, one.dates) for one in corrections if one.dates], by)
    moved = [(one.container, one.sku, one.batch, one.compartment) for one in corrections if one.compartment is not None]
    containers.change_compartments(moved, by)
    containers.set_types(types, by)


def _type_in(plan: ImportPreview, code: str, records: Sequence[ParsedRow]) -> str:
    types = sorted({record.values.get("container_type") or "" for record in records} - {""})
    if len(types) > 1:
        message = _("%(code)s has several types in this file: %(types)s.")
        plan.fault(records[0].row, message % {"code": code, "types": ", ".join(types[:5])})
    return min(types, default="")


def _new_type(
    plan: ImportPreview, container: Container, records: Sequence[ParsedRow], replacing: bool
) -> dict[str, str]:
    """One that has no type yet gets the file's even without the box."""
    code, row = container.code, records[0].row
    if (wanted := _type_in(plan, code, records)) in ("", container.type) or container.left_at:
        return {}
    if container.type and not replacing:
        message = _("%(code)s is of the type %(type)s. It stays so unless you tick the box.")
        plan.note(row, message % {"code": code, "type": container.type})
        return {}
    plan.changes.append(
        RowChange(row, {"container": code, "container_type": wanted}, {"container_type": container.type})
    )
    plan.changed += 1
    return {code: wanted}


def _refuse_moved_stock(plan: ImportPreview, records: Sequence[ParsedRow], kept: Collection[str]) -> None:
    """An exported row that was given a new container would add its stock a second time."""
    edited = {stamp.lot: one for one in records if (stamp := stamp_of(one)) and stamp.lot not in kept}
    skus = {one.values["sku"] for one in edited.values() if one.values.get("sku")}
    for code, sku, batch in Stock.objects.filter(sku__any_of=skus).values_list("container", "sku", "batch"):
        if record := edited.get(checksum(code, sku, batch)):
            message = _(
                "This row was exported for %(code)s, which would keep its %(sku)s. "
                "Give that a row with the quantity 0, or empty this row's export stamp if the stock is new."
            )
            plan.fault(record.row, message % {"code": code, "sku": sku})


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
    for row, values, _causes in records:
        plan.changes.append(RowChange(row, {name: values[name] for name in values if name != "export_stamp"}))
    plan.new += len(records)
    filled = [record.values for record in records if record.values.get("sku")]
    lots = [{"batch": ""} | {name: one[name] for name in LOT if one.get(name) is not None} for one in filled]
    return {"code": code, "location": min(places, default=""), "type": _type_in(plan, code, records), "stock": lots}
