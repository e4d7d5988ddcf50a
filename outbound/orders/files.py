"""Orders in a CSV or xlsx file, a line to a row."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from wes_core import limits
from wes_core.api.serializers import Code, Priority, Quantity, shorten, validated
from wes_core.errors import BadInput, Refusal
from wes_core.spreadsheets import cells
from wes_core.spreadsheets.sheets import Columns, Row, Table, read_table

REQUIRED = ("order_id", "sku", "qty")
OPTIONAL = ("batch", "priority", "end_point", "created_at")


@dataclass(frozen=True)
class FileFormat:
    """How to read the file."""

    columns: str = ""  # Such as "order_id=InvoiceNo,sku=StockCode".
    encoding: str = "utf-8-sig"
    date_order: str = ""
    sheet: str = ""


@dataclass
class OrderFile:
    orders: list[dict[str, Any]] = field(default_factory=list)
    first_rows: dict[str, int] = field(default_factory=dict)
    faults: list[tuple[int, str]] = field(default_factory=list)
    refused: int = 0
    unused_columns: list[str] = field(default_factory=list)

    def refuse(self, order_id: str, causes: Sequence[tuple[int, str]]) -> None:
        self.refused += bool(order_id)
        text = _("Row %(row)d, order %(order)s: %(cause)s") if order_id else _("Row %(row)d: %(cause)s")
        self.faults += [(row, text % {"row": row, "order": shorten(order_id), "cause": cause}) for row, cause in causes]


def _columns(renames: str) -> Columns:
    titles = {}
    for pair in filter(str.strip, renames.split(",")):
        name, _equals, title = map(str.strip, pair.partition("="))
        if name not in (*REQUIRED, *OPTIONAL) or not title:
            message = _('"%(pair)s" is not a renaming such as sku=StockCode. The fields are: %(names)s.')
            raise BadInput("bad_columns", message % {"pair": pair, "names": ", ".join((*REQUIRED, *OPTIONAL))})
        titles[name] = title
    return Columns({name: name for name in (*REQUIRED, *OPTIONAL)} | titles, list(dict.fromkeys([*REQUIRED, *titles])))


class _RowReader:
    def __init__(self, columns: Columns, dates: cells.Dates) -> None:
        self.titles, code = columns.titles, Code()
        self.readers: dict[str, tuple[Callable[[Any], Any], serializers.Field | None]] = {
            **dict.fromkeys(["order_id", "sku", "batch", "end_point"], (cells.unguarded, code)),
            "qty": (cells.whole_number, Quantity()),
            "priority": (cells.whole_number, Priority()),
            "created_at": (dates.read, None),
        }

    def read(self, row: Row) -> tuple[dict[str, Any], list[str]]:
        """The values that could be read, and what is wrong with the others."""
        values, causes = {}, []
        if row.overflows:
            causes.append(_("It has more cells than the header. Does a cell hold the separator without quotes?"))
        for name, cell in row.cells.items():
            convert, shape = self.readers[name]
            try:
                if cell != "":
                    values[name] = validated(shape, convert(cell)) if shape else convert(cell)
                elif name in REQUIRED:
                    causes.append(_("%(title)s is empty.") % {"title": self.titles[name]})
            except (ValueError, Refusal) as error:
                causes.append(f"{self.titles[name]} = {shorten(repr(str(cell)))}: {error}")
        return values, causes


def read_orders(content: bytes, form: FileFormat, zone: tzinfo) -> OrderFile:
    columns = _columns(form.columns)
    return orders_in(read_table(content, columns, form.encoding, form.sheet), columns, zone, form.date_order)


def orders_in(table: Table, columns: Columns, zone: tzinfo, date_order: str) -> OrderFile:
    """An order with a bad row is refused whole, since a part of an order is a wrong order."""
    reader = _RowReader(columns, cells.Dates(table.rows, "created_at", zone, date_order))
    file = OrderFile(unused_columns=table.unused_columns)
    rows = defaultdict(list)
    faults: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for row in table.rows:
        values, causes = reader.read(row)
        order_id = values.get("order_id") or str(row.cells["order_id"])
        rows[order_id].append((row.number, values))
        faults[order_id] += [(row.number, cause) for cause in causes]
    for order_id, lines in rows.items():
        if order_faults := faults[order_id] or _faults_across(lines):
            file.refuse(order_id, order_faults)
        else:
            file.first_rows[order_id] = lines[0][0]
            file.orders.append(_body(order_id, [values for _number, values in lines]))
    return file


def _faults_across(lines: Sequence[tuple[int, dict[str, Any]]]) -> list[tuple[int, str]]:
    if len(lines) > limits.LINES_PER_ORDER:
        return [(lines[0][0], _("An order may have %(most)d lines.") % {"most": limits.LINES_PER_ORDER})]
    first: dict[str, Any] = {}
    return [
        (number, _("Its %(name)s differs from an earlier row's.") % {"name": name})
        for number, values in lines
        for name in ("priority", "end_point")
        if name in values and first.setdefault(name, values[name]) != values[name]
    ]


def _body(order_id: str, lines: Sequence[dict[str, Any]]) -> dict[str, Any]:
    def given(name: str) -> list[Any]:
        return [values[name] for values in lines if name in values]

    return {
        "order_id": order_id,
        "priority": max(given("priority"), default=0),
        "end_point": max(given("end_point"), default=""),
        "created_at": min(given("created_at"), default=None),
        "lines": [{"sku": values["sku"], "batch": values.get("batch", ""), "qty": values["qty"]} for values in lines],
    }
