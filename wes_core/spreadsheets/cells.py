"""From a cell to a value. Each reader raises ValueError with the cause rather than guess."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from datetime import date, time, timedelta
from typing import Any

from django.utils.translation import gettext as _
from openpyxl.cell.cell import ERROR_CODES
from rest_framework import serializers

from wes_core.api.serializers import shorten, validated
from wes_core.errors import Refusal
from wes_core.spreadsheets.grid import Unreadable
from wes_core.spreadsheets.number_formats import Formatted
from wes_core.spreadsheets.sheets import Row

EXCEL_DIGITS = 15
ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r")
YES, NO = ("1", "true", "yes", "y", "on", "是"), ("0", "false", "no", "n", "off", "否")


def read(title: str, cell: Any, reader: Callable[[Any], Any], shape: serializers.Field | None = None) -> Any:
    """Its error names the column and the cell too."""
    try:
        if isinstance(cell, Unreadable):
            raise ValueError(cell.cause)
        return validated(shape, reader(cell)) if shape else reader(cell)
    except (ValueError, Refusal) as error:
        raise ValueError(f"{title} = {shorten(repr(str(cell)))}: {error}") from None


def require_aligned(row: Row) -> None:
    if row.overflow:
        raise ValueError(_("It has more cells than the header. Does a cell hold the separator without quotes?"))


def code(cell: Any) -> str:
    """The text that the cell shows."""
    if isinstance(cell, date | time | timedelta):
        raise ValueError(_("The spreadsheet has turned this code into a date. Format the column as text."))
    text = re.sub(r'\A="(.*)"\Z', r"\1", str(cell))  # How exports keep Excel from dropping leading zeros.
    if ROUNDED.fullmatch(text) or (not isinstance(cell, str) and sum(map(str.isdigit, text)) > EXCEL_DIGITS):
        raise ValueError(_("The spreadsheet has rounded this code as a number. Format the column as text."))
    if text in ERROR_CODES:
        raise ValueError(_("This is the error of a formula."))
    if not isinstance(cell, Formatted):
        return text
    if not (shown := cell.shown):
        message = _("The number format %(format)s shows this code as something else. Format the column as text.")
        raise ValueError(message % {"format": shorten(cell.format)})
    return shown


def as_text(cell: Any) -> str:
    """For comparing and showing, where any cell will do."""
    try:
        return unguarded(cell)
    except ValueError:
        return str(cell)


def unformatted(cell: Any) -> Any:
    """For a quantity or a measure, whose format is only its look."""
    if isinstance(cell, Formatted) and cell.is_percentage:
        raise ValueError(_("This is a percentage. Format the column as a number."))
    return cell.number if isinstance(cell, Formatted) else cell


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
    text = _narrow(unformatted(cell))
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
        if type(cell := unformatted(cell)) in (int, float):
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
