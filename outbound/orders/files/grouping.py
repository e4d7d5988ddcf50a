"""Which rows make up which order. A row that cannot be placed refuses each order that it may belong to."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from django.utils.translation import gettext as _

from wes_core.spreadsheets import cells
from wes_core.spreadsheets.grid import Unreadable
from wes_core.spreadsheets.headers import plain
from wes_core.spreadsheets.sheets import Row, Table, listed

DITTO = ('"', "''", "〃", "-", "同上", "ditto")
TOTAL = re.compile("(sub|grand|order)?totals?|sum|(zwischen|gesamt)?summe|gesamt|合计|小计|总计")
# Titles of columns that tell one customer's rows from another's.
CUSTOMER = re.compile(r"\A((customer|client|buyer|recipient|contact|shipto)(name|no|id)?|客户(名称)?|收[货件]人)\Z")


class Grouping:
    def __init__(self, table: Table) -> None:
        self.rows: defaultdict[str, list[Row]] = defaultdict(list)
        self.faults: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)  # Under "", those of no order.
        self.continued: list[int] = []
        self._table = table
        customers = [name for name in table.watched if CUSTOMER.search(plain(table.titles[name]))]
        self._of_the_order = [
            name
            for name in ("priority", "end_point", "created_at", "due_at", "release_at", "group", *customers)
            if name in table.titles
        ]
        self._ids = [_order_id(row) for row in table.rows]
        self._place_rows()
        self._doubt_slipped_rows()

    @property
    def notes(self) -> list[str]:
        message = _("Rows without an order number are read as lines of the order above (%(count)d): %(rows)s.")
        return [message % {"count": len(self.continued), "rows": listed(self.continued)}] if self.continued else []

    @cached_property
    def _grand_total(self) -> int | None:
        return _total(self._table.rows)

    def _numbers_stand_once(self) -> bool:
        """As in many an ERP's export. Where they are repeated on every line instead, a blank is an omission."""
        lines = [one for one, row in zip(self._ids, self._table.rows, strict=True) if one or _is_line(row)]
        named = list(filter(None, lines))
        return bool(lines and lines[0]) and len(lines) - len(named) > len(named) - len(set(named))

    def _place_rows(self) -> None:
        stand_once, above, last_placed, unplaced = self._numbers_stand_once(), "", 0, list[tuple[int, str]]()
        for order_id, row in zip(self._ids, self._table.rows, strict=True):
            if order_id:
                self.rows[order_id].append(row)
                if not stand_once:
                    self.faults[order_id] += unplaced
                above, unplaced = order_id, []
            elif self._is_total(row, above):
                self.faults[""].append((row.number, _("It looks like a total, and is not read.")))
            elif _is_line(row):
                if not (stand_once and row.number == last_placed + 1 and self._continues(row, self.rows[above][0])):
                    unplaced.append((row.number, self._why_unplaced(row)))
                    self.faults[above].append(unplaced[-1])
                    continue
                self._add_line(self.rows[above], row)
            last_placed = row.number if order_id or row.number == last_placed + 1 else last_placed

    def _continues(self, row: Row, head: Row) -> bool:
        is_blank = row.cells["order_id"] in ("", *DITTO)
        return is_blank and all(row.cells[name] in ("", head.cells[name]) for name in self._of_the_order)

    def _add_line(self, rows: list[Row], row: Row) -> None:
        self.continued.append(row.number)
        own = {name: cell for name, cell in row.cells.items() if cell != "" and name != "order_id"}
        if len(rows) == 1 and not _is_line(rows[0]):  # A heading, which only says what holds for the whole order.
            rows[0] = row._replace(cells=rows[0].cells | own)
        else:
            rows.append(row._replace(cells=row.cells | {"order_id": rows[0].cells["order_id"]}))

    def _is_total(self, row: Row, above: str) -> bool:
        if sku := cells.as_text(row.cells["sku"]):
            return bool(TOTAL.fullmatch(plain(sku)))
        if _is_titled_total(row):
            return True
        with suppress(ValueError):
            return cells.whole_number(row.cells["qty"]) in (self._grand_total, _total(self.rows.get(above, ())))
        return False

    def _why_unplaced(self, row: Row) -> str:
        title, cell = self._table.titles["order_id"], row.cells["order_id"]
        try:
            cells.read(title, cell, cells.code)
        except ValueError as error:
            return str(error)
        message = _(
            "%(title)s is empty, and this line may belong to the order next to it. Fill it in, or delete the row."
        )
        return message % {"title": title}

    def _doubt_slipped_rows(self) -> None:
        """The order's number may have slipped into another column."""
        for order_id, row in zip(self._ids, self._table.rows, strict=True):
            if row.overflow and cells.as_text(row.overflow[0]) != order_id:
                for other in (set(map(cells.as_text, row.overflow)) & self.rows.keys()) - {order_id}:
                    self.rows[other].append(row)


def _order_id(row: Row) -> str:
    cell = row.cells["order_id"]
    is_none = isinstance(cell, Unreadable) or cell in (*DITTO, *cells.ERROR_CODES) or _is_titled_total(row)
    return "" if is_none else cells.as_text(cell).strip()


def _is_titled_total(row: Row) -> bool:
    return row.cells["sku"] == "" and bool(TOTAL.fullmatch(plain(row.cells["order_id"])))


def _is_line(row: Row) -> bool:
    return any(str(row.cells[name]) for name in ("sku", "qty"))


def _total(rows: Iterable[Row]) -> int | None:
    """None for a single line, whose quantity the next may well repeat."""
    quantities = []
    for row in filter(lambda row: row.cells["sku"] != "", rows):
        with suppress(ValueError):
            quantities.append(cells.whole_number(row.cells["qty"]))
    return sum(quantities) if len(quantities) > 1 else None
