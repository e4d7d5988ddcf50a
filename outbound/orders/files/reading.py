"""From a file's rows to orders. An order with a bad row is refused whole, since a part of an order is a wrong order."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from outbound.orders.files.filters import FilteredColumn, RowFilter
from outbound.orders.files.grouping import CUSTOMER, Grouping
from outbound.orders.models import OnShort
from outbound.orders.serializers import Attributes
from wes_core import limits
from wes_core.api.serializers import Code, Priority, Quantity, shorten
from wes_core.errors import BadInput
from wes_core.files import parse_json
from wes_core.spreadsheets import cells
from wes_core.spreadsheets.dates import Dates, is_date
from wes_core.spreadsheets.headers import Columns, plain
from wes_core.spreadsheets.sheets import FileOptions, Row, Table, listed, read_table

REQUIRED = ("order_id", "sku", "qty")
OPTIONAL = (
    "batch",
    "priority",
    "end_point",
    "created_at",
    "canceled",
    "on_short",
    "line_ref",
    "attributes",
    "line_attributes",
    "due_at",
    "release_at",
    "group",
)
TIMES = ("created_at", "due_at", "release_at")
# Kept only where they are given, and the same on each row that gives them.
OF_THE_ORDER = ("on_short", "attributes", "due_at", "release_at", "group")
CANCELED_TITLES = ("cancelled", "canceled at", "cancelled at", "is canceled", "is cancelled", "已取消")
CANCELED_WORDS = ("canceled", "cancelled", "cancel", "x", "已取消", "取消")
STATUS = re.compile(r"status|cancel|fulfilled|状态|取消|\A(order)?state\Z")

Faults = list[tuple[int, str]]


@dataclass
class OrderFile:
    orders: list[dict[str, Any]] = field(default_factory=list)
    # Those that the file calls canceled, each with its body if that could be read.
    canceled: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    first_rows: dict[str, int] = field(default_factory=dict)
    faults: Faults = field(default_factory=list)
    refused: int = 0
    notes: list[str] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)
    filter_values: list[str] = field(default_factory=list)  # What stands in the columns that are filtered on.

    def refuse(self, order_id: str, causes: Sequence[tuple[int, str]]) -> None:
        self.refused += bool(order_id)
        text = _("Row %(row)d, order %(order)s: %(cause)s") if order_id else _("Row %(row)d: %(cause)s")
        self.faults += [(row, text % {"row": row, "order": shorten(order_id), "cause": cause}) for row, cause in causes]


def read_orders(
    content: bytes, renames: str, filters: Sequence[RowFilter], options: FileOptions, zone: tzinfo
) -> OrderFile:
    """`renames` is such as "order_id=InvoiceNo,sku=StockCode". The other fields go by their own names."""
    given = _renamed(renames)
    titles = {name: name for name in (*REQUIRED, *OPTIONAL)} | given
    table = read_table(content, order_columns(titles, [*REQUIRED, *given], filters), options)
    return orders_in(table, filters, zone, options.date_order)


def _renamed(renames: str) -> dict[str, str]:
    titles = {}
    for pair in filter(str.strip, renames.split(",")):
        name, _equals, title = map(str.strip, pair.partition("="))
        if name not in (*REQUIRED, *OPTIONAL) or not title:
            message = _('"%(pair)s" is not a renaming such as sku=StockCode. The fields are: %(names)s.')
            raise BadInput("bad_columns", message % {"pair": pair, "names": ", ".join((*REQUIRED, *OPTIONAL))})
        titles[name] = title
    return titles


def _by_field(filters: Sequence[RowFilter]) -> dict[str, RowFilter]:
    return {f"filter {number}": rule for number, rule in enumerate(filters)}


def order_columns(titles: Mapping[str, str], required: Sequence[str], filters: Sequence[RowFilter]) -> Columns:
    filtered = {name: rule.title for name, rule in _by_field(filters).items()}
    return Columns(
        {**titles, **filtered},
        list(dict.fromkeys([*required, *filtered])),
        also={"canceled": CANCELED_TITLES},
        amounts=["qty"],
        watched=re.compile(f"{STATUS.pattern}|{CUSTOMER.pattern}"),
    )


def orders_in(table: Table, filters: Sequence[RowFilter], zone: tzinfo, date_order: str) -> OrderFile:
    _require_a_line_to_a_row(table)
    grouping, reader = Grouping(table), _OrderReader(table, _dates(table, zone, date_order))
    columns = [FilteredColumn(rule, name, grouping.rows.values()) for name, rule in _by_field(filters).items()]
    file = OrderFile(notes=[*table.notes, *grouping.notes], unused_columns=table.unused_columns)
    file.refuse("", grouping.faults[""])
    taken, left_out, in_part = list[Row](), 0, []
    for order_id, all_rows in grouping.rows.items():
        rows = [row for row in all_rows if all(column.takes(row, all_rows[0]) for column in columns)]
        file.first_rows[order_id] = (rows or all_rows)[0].number
        is_canceled, doubts = reader.standing(all_rows, [column.field for column in columns])
        body, faults = reader.body(order_id, rows or all_rows)
        if doubts := doubts + grouping.faults[order_id]:
            file.refuse(order_id, doubts)
        elif is_canceled:
            file.canceled[order_id] = body
        elif not rows:
            left_out += 1
        elif body is None:
            file.refuse(order_id, faults)
        else:
            file.orders.append(body)
            taken += rows
            in_part += [order_id] * (len(rows) < len(all_rows))
    file.filter_values = [value for column in columns for value in column.values]
    file.notes += _on_what_is_left_out(list(file.canceled), left_out, in_part, columns) + _on_statuses(table, taken)
    return file


def _dates(table: Table, zone: tzinfo, order: str) -> Dates:
    """One file has one order of day and month, so a column may settle it for another."""
    times = (row._replace(cells={"time": row.cells[name]}) for row in table.rows for name in TIMES if name in row.cells)
    return Dates(times, "time", zone, order)


def _require_a_line_to_a_row(table: Table) -> None:
    """Some shops export a row to an order, with columns such as "SKU 1" and "SKU 2"."""

    def siblings(name: str) -> list[str]:
        stem = re.sub(r"\d", "", plain(table.titles[name]))
        return [title for title in table.unused_columns if re.sub(r"\d", "", plain(title)) == stem]

    if siblings("sku") and siblings("qty"):
        message = _("The columns %(titles)s hold more lines of each order. Export the orders with a row to each line.")
        raise BadInput("bad_header", message % {"titles": listed(siblings("sku"))})


def _on_what_is_left_out(
    canceled: list[str], filtered: int, in_part: list[str], columns: list[FilteredColumn]
) -> list[str]:
    notes = []
    if canceled:
        message = _("Canceled in the file, and so not imported (%(count)d): %(orders)s.")
        notes.append(message % {"count": len(canceled), "orders": listed(canceled)})
    if filtered:
        notes.append(_("Orders that the filter leaves out: %(count)d.") % {"count": filtered})
    if in_part:
        message = _("The filter leaves out some lines of these orders (%(count)d): %(orders)s.")
        notes.append(message % {"count": len(in_part), "orders": listed(in_part)})
    for column in filter(lambda column: column.absent, columns):
        words = {
            "title": column.rule.title,
            "absent": listed(column.absent),
            "values": listed(filter(None, column.values)),
        }
        notes.append(_("No row has %(absent)s under %(title)s. It has: %(values)s.") % words)
    return notes


def _on_statuses(table: Table, taken: Sequence[Row]) -> list[str]:
    message = _(
        "The column %(title)s is ignored, so orders are taken whatever it says: %(values)s. "
        "Filter on it to leave some out."
    )
    notes = []
    for name in filter(lambda name: STATUS.search(plain(table.titles[name])), table.watched):
        if counts := Counter(shorten(row.cells[name]) for row in taken if row.cells[name] != ""):
            values = listed(f"{value} ({count})" for value, count in counts.most_common())
            notes.append(message % {"title": table.titles[name], "values": values})
    return notes


def _is_canceled(cell: Any) -> bool:
    if plain(cell) in CANCELED_WORDS:
        return True
    try:
        return cells.yes_or_no(cell)
    except ValueError:
        if is_date(cell):
            return True
        raise ValueError(
            _("Write 1 or a date for canceled, and 0 or nothing for not. For a status, use a filter.")
        ) from None


def _on_short(cell: Any) -> str:
    named = {plain(word): value for value, label in OnShort.choices for word in (value, str(label))}
    if plain(cell) not in named:
        raise ValueError(_("Write one of: %(values)s.") % {"values": ", ".join(OnShort.values)})
    return named[plain(cell)]


def _json_object(cell: Any) -> Any:
    try:
        return parse_json(cells.unguarded(cell))
    except BadInput as refusal:
        raise ValueError(refusal.detail) from None


def _line(values: Mapping[str, Any]) -> dict[str, Any]:
    more = {"line_ref": values.get("line_ref"), "attributes": values.get("line_attributes")}
    given = {name: value for name, value in more.items() if value}
    return {"sku": values["sku"], "batch": values.get("batch", ""), "qty": values["qty"]} | given


class _OrderReader:
    def __init__(self, table: Table, dates: Dates) -> None:
        self.titles, code = table.titles, Code()
        readers: dict[str, tuple[Callable[[Any], Any], serializers.Field | None]] = {
            **dict.fromkeys(["order_id", "sku"], (cells.unguarded, code)),
            "qty": (cells.whole_number, Quantity()),
            **dict.fromkeys(["batch", "end_point", "line_ref", "group"], (cells.unguarded, code)),
            **dict.fromkeys(["attributes", "line_attributes"], (_json_object, Attributes())),
            "on_short": (_on_short, None),
            "priority": (cells.whole_number, Priority()),
            **dict.fromkeys(TIMES, (dates.read, None)),
        }
        self.readers = {name: reader for name, reader in readers.items() if name in self.titles}

    def standing(self, rows: Sequence[Row], filtered: Sequence[str]) -> tuple[bool, Faults]:
        """Whether the order is canceled, and why it cannot be told whether it is wanted."""
        said, doubts = dict[bool, int](), []
        for row in rows:
            try:
                cells.require_aligned(row)
                for name in filtered:
                    cells.read(self.titles[name], row.cells[name], str)
                if (cell := row.cells.get("canceled", "")) != "":
                    said.setdefault(cells.read(self.titles["canceled"], cell, _is_canceled), row.number)
                elif row is rows[0]:  # A later row may leave it to the first, but not the other way round.
                    said[False] = row.number
            except ValueError as error:
                doubts.append((row.number, str(error)))
        if len(said) > 1:
            doubts.append((max(said.values()), self._differs("canceled")))
        return True in said, doubts

    def body(self, order_id: str, rows: Sequence[Row]) -> tuple[dict[str, Any] | None, Faults]:
        faults = Faults()
        lines = [(row.number, self._values(row, faults)) for row in rows]
        if faults := faults or self._faults_across(lines):
            return None, faults

        def given(name: str) -> list[Any]:
            return [values[name] for _number, values in lines if name in values]

        return {
            "order_id": order_id,
            "priority": max(given("priority"), default=0),
            "end_point": max(given("end_point"), default=""),
            "created_at": min(given("created_at"), default=None),
            **{name: values[0] for name in OF_THE_ORDER if (values := given(name))},
            "lines": [_line(values) for _number, values in lines],
        }, []

    def _values(self, row: Row, faults: Faults) -> dict[str, Any]:
        values = {}
        for name, reader in self.readers.items():
            try:
                if row.cells[name] != "":
                    values[name] = cells.read(self.titles[name], row.cells[name], *reader)
                elif name in REQUIRED:
                    faults.append((row.number, _("%(title)s is empty.") % {"title": self.titles[name]}))
            except ValueError as error:
                faults.append((row.number, str(error)))
        return values

    def _faults_across(self, lines: Sequence[tuple[int, dict[str, Any]]]) -> Faults:
        if len(lines) > limits.LINES_PER_ORDER:
            return [(lines[0][0], _("An order may have %(most)d lines.") % {"most": limits.LINES_PER_ORDER})]
        first: dict[str, Any] = {}
        return [
            (number, self._differs(name))
            for number, values in lines
            for name in ("priority", "end_point", *OF_THE_ORDER)
            if name in values and first.setdefault(name, values[name]) != values[name]
        ]

    def _differs(self, name: str) -> str:
        return _("Its %(name)s differs from an earlier row's.") % {"name": self.titles[name]}
