"""The SKU list. A spreadsheet takes a barcode for a number, and harms it in several ways."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from warehouse.products import rules, services
from warehouse.products.models import Sku
from warehouse.products.serializers import MOST_BARCODES, SkuInput
from wes_site.setup.spreadsheets.base import ImportPreview
from wes_site.setup.spreadsheets.columns import Column, Holds, by_bare_number
from wes_site.setup.spreadsheets.configuration import Configuration
from wes_site.setup.spreadsheets.reading import ParsedRow, ParsedRows, Upload

IN_THOUSANDS = re.compile(r"\d{1,3}([;.]\d{3}){2,}")  # By now its commas have been taken for separators.
SEVERAL_NUMBERS = re.compile(r"\d{8,}(\s+\d{8,})+")
WITH_DECIMALS = re.compile(r"(\d{7,})[.;]0{1,2}")


class Products(Configuration):
    name, title, heading = "skus", gettext_lazy("Products"), gettext_lazy("Import products")
    about = gettext_lazy(
        "A row for each SKU, or for each of its barcodes. A known SKU changes only in the columns that the file has."
    )
    model, lists, shape = Sku, [Sku], SkuInput
    columns = [
        Column("sku", gettext_lazy("SKU"), Holds.TEXT, "TEA-100", required=True, also=["code", "item", "商品编码"]),
        Column("name", gettext_lazy("name"), Holds.TEXT, "Green tea", also=["product name", "description", "商品名称"]),
        Column(
            "barcodes",
            gettext_lazy("barcodes"),
            Holds.CODES,
            "4006381333931; 96385074",
            gettext_lazy("Format the column as text, or the spreadsheet rounds long numbers."),
            also=["barcode", "ean", "upc", "gtin", "条形码"],
        ),
        Column("unit", gettext_lazy("unit"), Holds.TEXT, "tin", also=["uom"]),
        Column(
            "image_url",
            gettext_lazy("address of a picture"),
            Holds.TEXT,
            "http://wms.example/tea.jpg",
            also=["image", "picture"],
        ),
    ]

    def read(self, upload: Upload) -> ParsedRows:
        records = super().read(upload)
        for record in records.rows:
            if barcodes := record.values.get("barcodes"):
                record.values["barcodes"] = _as_meant(barcodes)
                if IN_THOUSANDS.fullmatch(";".join(barcodes)):
                    record.causes.append(_("This barcode is written in thousands. Format the column as text."))
        _gather_barcodes([record for record in records.rows if "barcodes" in record.values and not record.causes])
        return records

    def plan(self, content: ParsedRows, replacing: bool, by: str) -> ImportPreview:
        stored = self.stored()
        for record in content.rows:
            if (barcodes := record.values.get("barcodes")) and (old := stored.get((record.values.get("sku") or "",))):
                padded = by_bare_number([one for one in old["barcodes"] if one not in barcodes])
                record.values["barcodes"] = [padded.get(barcode, barcode) for barcode in barcodes]
        plan = self.compare(content, stored)
        entries = [self.entry(change.values) for change in plan.changes]
        rows = {change.values["sku"]: change.row or 0 for change in plan.changes}
        for sku, cause in services.barcode_clashes(entries):
            plan.fault(rows[sku], cause)
        message = _("The check digit of %(barcode)s is wrong, so no EAN or UPC label will match it.")
        for entry in entries:
            for barcode in filter(rules.has_wrong_check_digit, entry.get("barcodes", ())):
                plan.note(rows[entry["sku"]], message % {"barcode": barcode})
        plan.sections = {self.name: entries}
        return plan

    def rows(self, listed: QuerySet[Any]) -> Iterator[Sequence[Any]]:
        """The separator after a single number keeps a spreadsheet from treating it as one."""
        for sku, name, barcodes, *more in super().rows(listed):
            yield [sku, name, f"{barcodes};" if barcodes.isdecimal() else barcodes, *more]


def _as_meant(barcodes: Sequence[str]) -> list[str]:
    if number := WITH_DECIMALS.fullmatch(";".join(barcodes)):
        return [number[1]]
    return [one for text in barcodes for one in (text.split() if SEVERAL_NUMBERS.fullmatch(text) else [text])]


def _gather_barcodes(records: Sequence[ParsedRow]) -> None:
    """Every row of a SKU gets the barcodes of them all."""
    gathered: dict[str, dict[str, None]] = {}
    for record in records:
        gathered.setdefault(record.values["sku"], {}).update(dict.fromkeys(record.values["barcodes"] or ()))
    for record in records:
        if len(barcodes := gathered[record.values["sku"]]) > MOST_BARCODES:
            record.causes.append(_("A SKU may have %(most)d barcodes.") % {"most": MOST_BARCODES})
        else:
            record.values["barcodes"] = list(barcodes)
