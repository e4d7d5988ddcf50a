"""The options of every command that reads an order file."""

from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from django.core.management.base import CommandParser
from django.utils.translation import gettext as _

from outbound.orders.files import FileFormat, OrderFile, read_orders
from warehouse.site import current_site
from wes_core.files import read_bytes


def add_format_options(parser: CommandParser) -> None:
    parser.add_argument("--columns", default="", metavar="MAP", help=_("renames: order_id=InvoiceNo,sku=StockCode"))
    parser.add_argument("--encoding", default=FileFormat.encoding, help=_("of a CSV file that is not UTF-8"))
    parser.add_argument("--date-order", default="", choices=["dmy", "mdy"], help=_("for dates such as 01/02/2026"))
    parser.add_argument("--sheet", default="", help=_("of a workbook in which several have orders"))


def read_order_file(path: Path, options: dict[str, Any]) -> OrderFile:
    form = FileFormat(options["columns"], options["encoding"], options["date_order"], options["sheet"])
    return read_orders(read_bytes(path), form, ZoneInfo(current_site().timezone))
