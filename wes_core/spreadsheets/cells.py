"""From a cell to a value. Each reader raises ValueError with the cause rather than guess."""

import re
import unicodedata
import warnings
from collections.abc import Collection, Iterable
from datetime import UTC, date, datetime, time, tzinfo
from functools import cache
from typing import Any

from dateutil import parser
from django.utils.translation import gettext as _
from openpyxl.cell.cell import ERROR_CODES
from openpyxl.utils.datetime import from_excel

from wes_core.errors import BadInput
from wes_core.spreadsheets.sheets import Row

DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?!\d)")
EXCEL_DIGITS = 15
ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r")
YES, NO = ("1", "true", "yes", "y", "on", "是"), ("0", "false", "no", "n", "off", "否")


def code(cell: Any) -> str:
    if isinstance(cell, date | time):
        raise ValueError(_("The spreadsheet has turned this code into a date. Format the column as text."))
    text = re.sub(r'\A="(.*)"\Z', r"\1", str(cell))  # How exports keep Excel from dropping leading zeros.
    if ROUNDED.fullmatch(text) or (isinstance(cell, int) and len(text) > EXCEL_DIGITS):
        raise ValueError(_("The spreadsheet has rounded this code as a number. Format the column as text."))
    if text in ERROR_CODES:
        raise ValueError(_("This is the error of a formula."))
    return text


def guarded(value: str) -> str:
    """With an apostrophe first, where a spreadsheet would run the text or `code` would refuse it."""
    needs_guard = value.startswith(("'", *FORMULA_STARTS)) or value in ERROR_CODES or ROUNDED.fullmatch(value)
    return f"'{value}" if needs_guard else value


def unguarded(cell: Any) -> str:
    """A code, without the apostrophe that `guarded` put before it, or that a person put before digits."""
    if isinstance(cell, str) and cell.startswith("'") and (guarded(cell[1:]) == cell or cell[1:].isdecimal()):
        return cell[1:]
    return code(cell)


def _narrow(cell: Any) -> str:
    return unicodedata.normalize("NFKC", str(cell)).replace("−", "-")


def yes_or_no(cell: Any) -> bool:
    if (word := _narrow(cell).casefold()) not in (*YES, *NO):
        raise ValueError(_("Write 1 for yes or 0 for no."))
    return word in YES


def whole_number(cell: Any) -> int:
    text = _narrow(cell)
    if re.fullmatch(r"\d(\.\d+)?[Ee]\+?0?\d", text) and float(text).is_integer():
        return int(float(text))
    if EITHER_MARK.fullmatch(text):
        raise ValueError(_("This mark could group thousands or begin decimals. Write the number without it."))
    match = re.fullmatch(r"([+-]?(?:\d{1,30}|\d{1,3}([ '’,.])\d{3}(?:\2\d{3}){0,9}))(?:(?!\2)[.,]0+)?", text, re.ASCII)
    if not match:
        raise ValueError(_("This is not a whole number."))
    return int(re.sub(r"[^\d-]", "", match[1]))


class Decimals:
    """Reads some columns. Whether 1.234 has decimals or thousands is settled by the other numbers in them."""

    def __init__(self, rows: Iterable[Row], fields: Collection[str], mark: str = "") -> None:
        texts = (cell for row in rows for field in fields if isinstance(cell := row.cells.get(field), str))
        marks = {mark} if mark else {_decimal_mark(_narrow(text)) for text in texts} - {""}
        self.mark = marks.pop() if len(marks) == 1 else ""

    def read(self, cell: Any) -> float:
        if type(cell) in (int, float):
            return float(str(cell))  # As text, a huge number becomes infinity instead of an error.
        text = _narrow(cell)
        if EITHER_MARK.fullmatch(text) and not self.mark:
            raise ValueError(_("This mark could group thousands or begin decimals. Choose the decimal mark."))
        mark = self.mark or _decimal_mark(text) or "."
        groups = rf"[1-9]\d{{0,2}}(?:(?![{mark}])[ '’,.]\d{{3}})+"
        match = re.fullmatch(rf"([+-]?)(\d*|{groups})(?:[{mark}](\d*))?([Ee][+-]?\d{{1,3}})?", text, re.ASCII)
        if not match or not (match[2] or match[3]):
            raise ValueError(_("This is not a number such as %(example)s.") % {"example": f"12{mark}5"})
        digits = "".join(filter(str.isdigit, match[2]))
        return float(f"{match[1]}{digits}.{match[3] or 0}{match[4] or ''}")


def _decimal_mark(text: str) -> str:
    """The mark that can only be the decimal one in this number, if there is one."""
    marks = re.findall(r"[.,]", text)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 and not EITHER_MARK.fullmatch(text) else ""


class Dates:
    """Reads one column. Whether the day or the month comes first is settled for the column as a whole."""

    def __init__(self, rows: Iterable[Row], field: str, zone: tzinfo, order: str = "") -> None:
        self.zone = zone
        self.day_first = order == "dmy" if order else _day_comes_first(rows, field)
        self.read = cache(self._read)

    def _read(self, cell: Any) -> datetime:
        try:
            moment = cell if isinstance(cell, datetime) else self._parse(unicodedata.normalize("NFKC", str(cell)))
            return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)
        except (ValueError, OverflowError, Warning):
            raise ValueError(_("This is not a date such as 2026-01-31 08:00.")) from None

    def _parse(self, text: str) -> datetime:
        if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):  # A spreadsheet's date, without its format.
            return datetime.fromisoformat(str(from_excel(float(text.replace(",", ".")))))
        text = re.sub(r"(\d+)年(\d+)月(\d+)日", r"\1-\2-\3 ", text)
        text = re.sub(r"(UTC|GMT)(?=[+-])", "", text)  # dateutil would read UTC+8 as eight hours behind.
        match = DAY_AND_MONTH.match(text)
        if match and int(match[3 if self.day_first else 1]) > 12:
            raise ValueError
        with warnings.catch_warnings(action="error"):  # It only warns of a zone that it does not know.
            readings = {
                parser.parse(text, dayfirst=bool(match and self.day_first), default=datetime.combine(day, time()))
                for day in (date(2000, 1, 1), date(2004, 3, 3))
            }
        (moment,) = readings  # Two readings: it filled in a part that the text lacks.
        return moment


def _day_comes_first(rows: Iterable[Row], field: str) -> bool:
    evidence, doubtful = {}, None
    for row in rows:
        if match := DAY_AND_MONTH.match(unicodedata.normalize("NFKC", str(row.cells.get(field, "")))):
            first, second = int(match[1]), int(match[3])
            if match[2] == "." or first > 12 >= second:
                evidence[True] = row
            elif second > 12 >= first:
                evidence[False] = row
            elif first != second and first <= 12:
                doubtful = doubtful or row
    if len(evidence) == 2 or (doubtful and not evidence):
        row = doubtful or evidence[True]
        message = _("Row %(row)d: in %(value)s, does the day or the month come first? Give the date order: dmy or mdy.")
        raise BadInput("ambiguous_date", message % {"row": row.number, "value": row.cells[field]})
    return True in evidence
