"""From a column's cells to moments. It raises ValueError with the cause rather than guess."""

import re
import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo
from functools import cache
from typing import Any

from dateutil import parser
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from openpyxl.utils.datetime import from_excel

from wes_core.errors import BadInput
from wes_core.spreadsheets.sheets import Row

DATE_ORDERS = {
    "dmy": gettext_lazy("Day first (dmy)"),
    "mdy": gettext_lazy("Month first (mdy)"),
    "ymd": gettext_lazy("Year first (ymd)"),
}
# Three numbers whose order is open. A weekday or a time may come before them.
NUMERIC = re.compile(
    r"(?P<before>(?:[^\W\d]+[.,]* *|\d{1,2}:[\d:]+ ?(?:[AP]M)?,? +)?)"
    r"(?P<first>\d{1,2})(?P<mark>[/. -]) ?(?P<second>\d{1,2})(?P=mark) ?(?P<third>\d{4}|\d{1,2})(?![\d:])",
    re.IGNORECASE,
)
# Programs write a day of this year, or of an earlier one, where they mean no date at all.
PLACEHOLDER_YEAR = 1900


class Dates:
    """Reads one column. The order of day, month and year is settled for the column as a whole."""

    def __init__(self, rows: Iterable[Row], field: str, zone: tzinfo, order: str = "") -> None:
        self.zone, self.order = zone, order or _order_in(rows, field)
        self.read = cache(self._read)

    def _read(self, cell: Any) -> datetime:
        try:
            moment = cell if isinstance(cell, datetime) else self._parse(_text(cell))
            if moment.year <= PLACEHOLDER_YEAR:
                raise ValueError
            return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)
        except (ValueError, LookupError, OverflowError, Warning):
            raise ValueError(_("This is not a date such as 2026-01-31 08:00.")) from None

    def _parse(self, text: str) -> datetime:
        if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):  # A spreadsheet's date, without its format.
            return datetime.fromisoformat(str(from_excel(float(text.replace(",", ".")))))
        if re.match(r"\d{6}(?!\d)|\d{12}\Z", text):  # 260304, in an order that nothing tells.
            raise ValueError
        if match := NUMERIC.match(text):
            text = f"{match['before']}{_readings(match)[self.order]}{text[match.end() :]}"
        text = re.sub(r"(\d+)年(\d+)月(\d+)日", lambda parts: f"{_year(parts[1])}-{parts[2]}-{parts[3]} ", text)
        text = re.sub(r"(UTC|GMT)(?=[+-])", "", text)  # dateutil would read UTC+8 as eight hours behind.
        with warnings.catch_warnings(action="error"):  # It only warns of a zone that it does not know.
            readings = {
                parser.parse(text, default=datetime.combine(day, time()))
                for day in (date(2000, 1, 1), date(2004, 3, 3))
            }
        (moment,) = readings  # Two readings: it filled in a part that the text lacks.
        return moment


def is_date(cell: Any) -> bool:
    """In whichever order."""
    for order in DATE_ORDERS:
        with suppress(ValueError):
            return bool(Dates((), "", UTC, order).read(cell))
    return False


def _text(cell: Any) -> str:
    return unicodedata.normalize("NFKC", str(cell))


def _year(digits: str) -> int:
    if len(digits) < 2:
        raise ValueError
    return int(digits) if len(digits) > 2 else int(digits) + (2000 if int(digits) < 69 else 1900)  # As POSIX has it.


def _readings(match: re.Match[str]) -> dict[str, date]:
    """The day that it is in each order that fits."""
    first, second, third = match.group("first", "second", "third")
    parts = {"dmy": (third, second, first), "mdy": (third, first, second), "ymd": (first, second, third)}
    readings = {}
    for order, (year, month, day) in parts.items():
        with suppress(ValueError):
            readings[order] = date(_year(year), int(month), int(day))
    return readings


def _order_in(rows: Iterable[Row], field: str) -> str:
    """The one order that fits every row, unless it makes no difference."""
    first_rows: dict[str, Row] = {}
    for row in rows:
        if isinstance(cell := row.cells.get(field), str):
            first_rows.setdefault(cell, row)
    dated = []
    for cell, row in first_rows.items():
        if (match := NUMERIC.match(_text(cell))) and (readings := _readings(match)):
            if match["mark"] == "." and "dmy" in readings:  # Nobody who writes points puts the month first.
                readings.pop("mdy", None)
            dated.append((row, readings))
    fitting = list(DATE_ORDERS)
    for row, readings in dated:
        if not (fitting := [order for order in fitting if order in readings]):
            message = _("Row %(row)d: %(value)s has day, month and year in another order than the rows above.")
            raise BadInput("ambiguous_date", message % {"row": row.number, "value": row.cells[field]})
    for row, readings in dated:
        if len({readings[order] for order in fitting}) > 1:
            days = ", ".join(f"{readings[order]} ({order})" for order in fitting)
            message = _("Row %(row)d: %(value)s could be any of %(days)s. Give the date order.")
            raise BadInput("ambiguous_date", message % {"row": row.number, "value": row.cells[field], "days": days})
    return fitting[0]
