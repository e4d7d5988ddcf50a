"""From cards to a file that the import reads back unchanged."""

import csv
import io
from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from polling.files.reading import FIELDS
from polling.models import IotCard
from polling.rules.checks import Check
from wes_site.core.errors import TooLarge

STATE = ["stopped_by", "stop_reasons", "realname_verified", "used_mb", *(check.last_check_field for check in Check)]
TITLES = [*FIELDS, *STATE]
COLUMN_OF = {"device_code": "device", "stop_reasons": "reason_codes"}
PAGE = 2000
WORKBOOK_ROWS = 50_000  # A workbook cannot be sent while it is being made.


def _pages(cards: QuerySet[IotCard], zone: tzinfo) -> Iterator[list[list[Any]]]:
    rows, after = cards.order_by("iccid").values_list(*(COLUMN_OF.get(title, title) for title in TITLES)), ""
    while page := list(rows.filter(iccid__gt=after)[:PAGE]):
        yield [[_cell(value, zone) for value in row] for row in page]
        after = page[-1][0]


def _cell(value: Any, zone: tzinfo) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(" ")
    if isinstance(value, str):
        return f"'{value}" if value.startswith(tuple("'=+@-")) else value  # Or a spreadsheet would run it.
    return int(value) if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()) else value


def as_csv(cards: QuerySet[IotCard], zone: tzinfo) -> Iterator[str]:
    """Excel would round a bare ICCID to 15 digits, so it is written as ="8986…"."""
    yield f"\ufeff{','.join(TITLES)}\r\n"
    limit = TITLES.index("data_limit_mb")
    for page in _pages(cards, zone):
        for row in page:
            row[0] = f'="{row[0]}"'
            if isinstance(row[limit], float):
                row[limit] = f"{row[limit]:.6f}"  # With three decimals, it could be read as thousands.
        csv.writer(text := io.StringIO()).writerows(page)
        yield text.getvalue()


def as_workbook(cards: QuerySet[IotCard], zone: tzinfo) -> bytes:
    if cards.order_by()[WORKBOOK_ROWS:].exists():
        message = _("A workbook holds %(most)d cards at most. Filter the list, or export CSV.")
        raise TooLarge("too_many_items", message % {"most": WORKBOOK_ROWS})
    book = Workbook(write_only=True)
    sheet = book.create_sheet("cards")
    sheet.column_dimensions["A"].width = 26
    sheet.append(TITLES)
    for page in _pages(cards, zone):
        for iccid, *others in page:
            first = WriteOnlyCell(sheet, iccid)
            first.number_format = "@"  # So that it is still text after someone has edited it.
            sheet.append([first, *others])
    book.save(content := io.BytesIO())
    return content.getvalue()
