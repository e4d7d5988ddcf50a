"""From rows to a file in which no text is a formula, and which `cells` reads back unchanged."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from wes_core.spreadsheets import cells

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
TEXT_FORMAT = "@"
ROWS_PER_CHUNK = 2000


def _cell(value: Any, zone: tzinfo) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(zone).isoformat(" ")
    if isinstance(value, str):
        return cells.guarded(value)
    return int(value) if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()) else value


def _csv_cell(value: Any, zone: tzinfo) -> Any:
    cell = _cell(value, zone)
    if isinstance(cell, str) and cell.isdecimal() and len(cell) > cells.EXCEL_DIGITS:
        return f"'{cell}"  # Or Excel would round it.
    # With three decimals, it could be read as thousands.
    return f"{cell}0" if isinstance(cell, float) and cells.EITHER_MARK.fullmatch(str(cell)) else cell


def as_csv(titles: Sequence[str], rows: Iterable[Sequence[Any]], zone: tzinfo) -> Iterator[str]:
    yield f"\ufeff{','.join(titles)}\r\n"  # Excel needs the BOM to read UTF-8.
    remaining = iter(rows)
    while chunk := [[_csv_cell(value, zone) for value in row] for row in islice(remaining, ROWS_PER_CHUNK)]:
        csv.writer(text := io.StringIO()).writerows(chunk)
        yield text.getvalue()


def as_workbook(titles: Sequence[str], rows: Iterable[Sequence[Any]], zone: tzinfo, texts: Collection[str]) -> bytes:
    """The columns in `texts` are formatted as text, so that a code typed into them keeps its leading zeros."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for position, title in enumerate(titles, 1):
        column = sheet.column_dimensions[get_column_letter(position)]
        column.width = 26 if title.endswith("_at") else 16
        column.number_format = TEXT_FORMAT if title in texts else "General"

    def written(value: Any, font: Font | None = None) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        cell.number_format = TEXT_FORMAT
        if font:
            cell.font = font
        return cell

    sheet.append([written(title, Font(name="Calibri", bold=True)) for title in titles])
    for row in rows:
        sheet.append([written(_cell(value, zone)) for value in row])
    book.save(content := io.BytesIO())
    return content.getvalue()
