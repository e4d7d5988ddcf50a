"""The options of every command that reads an order file."""

from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from outbound.orders.files.filters import RowFilter
from outbound.orders.files.reading import OrderFile, read_orders
from warehouse.site import current_site
from wes_core.files import read_bytes
from wes_core.spreadsheets.dates import DATE_ORDERS
from wes_core.spreadsheets.sheets import FileOptions


def row_number(text: str) -> int:
    if not 0 < int(text) <= 1000:
        raise ValueError
    return int(text)


def add_format_options(parser: CommandParser) -> None:
    parser.add_argument("--columns", default="", metavar="MAP", help=_("renames: order_id=InvoiceNo,sku=StockCode"))
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="FILTER",
        help=_('take only some rows: "Status=open|paid" or "Status!=shipped"'),
    )
    parser.add_argument("--encoding", default=FileOptions.encoding, help=_("of a CSV file that is not UTF-8"))
    parser.add_argument("--date-order", default="", choices=list(DATE_ORDERS), help=_("for dates such as 01/02/2026"))
    parser.add_argument("--sheet", default="", help=_("of a workbook in which several have orders"))
    parser.add_argument("--header-row", type=row_number, default=0, metavar="N", help=_("the row that has the titles"))


def read_order_file(path: Path, options: dict[str, Any]) -> OrderFile:
    given = FileOptions(**{name: options[name] for name in ("encoding", "sheet", "header_row", "date_order")})
    filters = [RowFilter.parse(text) for text in options["where"]]
    return read_orders(read_bytes(path), options["columns"], filters, given, ZoneInfo(current_site().timezone))
