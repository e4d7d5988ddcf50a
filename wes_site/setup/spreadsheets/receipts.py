from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from outbound.receipts.models import Receipt, ReceiptLine
from outbound.receipts.serializers import ReceiptInput, ReceiptLineInput
from outbound.receipts.services import receipts
from warehouse.models import Location
from wes_core.api.serializers import validated
from wes_core.errors import Refusal
from wes_site.setup.spreadsheets.base import ImportPreview, RowChange, Subject
from wes_site.setup.spreadsheets.columns import EXPIRY, Column, Holds
from wes_site.setup.spreadsheets.reading import ParsedRow, ParsedRows, Upload, faults_of, read_records
from wes_site.setup.spreadsheets.stock.stamps import checksum

LINE = ("sku", "qty", "batch", "expires_at", "container_code")
STORED_LINE = ("sku", "qty", "batch", "expires_at", "container")


class Receipts(Subject):
    name, title, heading = "receipts", gettext_lazy("Receipts"), gettext_lazy("Import receipts")
    about = gettext_lazy(
        "A row for each line of a receipt. Import it when the goods are at hand: containers are fetched at once."
    )
    model, lists = Receipt, [Receipt]
    columns = [
        Column(
            "ref", gettext_lazy("reference"), Holds.TEXT, "ASN-17", required=True, also=["receipt", "asn", "入库单"]
        ),
        Column("sku", gettext_lazy("SKU"), Holds.TEXT, "TEA-100", required=True),
        Column("qty", gettext_lazy("quantity"), Holds.WHOLE, "24", required=True, adds_up=True),
        Column("batch", gettext_lazy("batch"), Holds.TEXT, "L2601"),
        EXPIRY,
        Column(
            "container_code",
            gettext_lazy("container"),
            Holds.TEXT,
            "",
            gettext_lazy("Left empty: one that holds the SKU, or an empty one."),
        ),
        Column(
            "end_point",
            gettext_lazy("end point"),
            Holds.TEXT,
            "",
            gettext_lazy("The station at which the goods are. Left empty: any."),
            refers_to=Location,
            also=["station"],
        ),
    ]
    state_titles = ("status", "put_qty")

    def read(self, upload: Upload) -> ParsedRows:
        return read_records(upload, self.columns, {**ReceiptInput().fields, **ReceiptLineInput().fields})

    def plan(self, content: ParsedRows, replacing: bool, by: str) -> ImportPreview:
        plan, rows, new = ImportPreview(notes=list(content.notes)), defaultdict(list), []
        for row, cause in faults_of(content, self.columns, {}):
            plan.fault(row, cause)
        for record in filter(lambda record: not record.causes, content.rows):
            rows[record.values["ref"]].append(record)
        stored = defaultdict(list)
        for ref, *line in ReceiptLine.objects.filter(receipt__ref__any_of=list(rows)).values_list(
            "receipt__ref", *STORED_LINE
        ):
            stored[ref].append(_summary(line))
        for ref, records in rows.items():
            if ref not in stored:
                new += _new_receipt(plan, ref, records)
            elif sorted(stored[ref]) == sorted(_summary(map(one.values.get, LINE)) for one in records):
                plan.unchanged += 1
            else:
                plan.fault(records[0].row, _("%(key)s already exists with other contents.") % {"key": ref})
        plan.new = len(new)
        receipts.require_few(new)

        def store() -> None:
            receipts.submit(new)

        plan.store = store
        return plan

    def rows(self, listed: QuerySet[Any]) -> Iterable[Sequence[Any]]:
        lines = ReceiptLine.objects.filter(receipt__in=listed.values("pk"))
        return lines.values_list(
            "receipt__ref", *STORED_LINE, "receipt__end_point", "receipt__status", "put_qty"
        ).iterator()


def _summary(values: Iterable[Any]) -> str:
    return checksum(*(value or None for value in values))


def _new_receipt(plan: ImportPreview, ref: str, records: Sequence[ParsedRow]) -> list[dict[str, Any]]:
    stations = sorted({record.values.get("end_point") or "" for record in records} - {""})
    if len(stations) > 1:
        message = _("%(code)s is at several locations in this file: %(places)s.")
        plan.fault(records[0].row, message % {"code": ref, "places": ", ".join(stations[:5])})
    lines = [{name: record.values.get(name) for name in LINE} for record in records]
    try:
        body = validated(ReceiptInput(), {"ref": ref, "lines": lines, "end_point": min(stations, default="")})
        receipts.require_sound([body])
    except Refusal as refusal:
        plan.fault(records[0].row, refusal.detail)
        return []
    plan.changes += [RowChange(record.row, record.values) for record in records]
    return [body]
