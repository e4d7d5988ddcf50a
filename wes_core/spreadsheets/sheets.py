"""From a file to rows of named cells."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from openpyxl import load_workbook

from wes_core import limits
from wes_core.errors import BadInput, Refusal, TooLarge

DELIMITERS = ",;\t|"
ROWS_ABOVE_HEADER = 50

Cells = Sequence[Any]


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it.
    cells: dict[str, Any]
    overflows: bool  # It has more cells than the header, so its columns may have slipped.


class Table(NamedTuple):
    rows: list[Row]
    unused_columns: list[str]


class Outline(NamedTuple):
    titles: list[str]
    sheets: list[str]


@dataclass(frozen=True)
class Columns:
    titles: Mapping[str, str]  # Each field's title in the file.
    required: Collection[str]

    def missing_from(self, header: Cells) -> list[str]:
        present = set(map(plain, header))
        return [self.titles[field] for field in self.required if plain(self.titles[field]) not in present]

    def positions(self, header: Cells) -> dict[str, int]:
        titles, found = list(map(plain, header)), {}
        for field, title in self.titles.items():
            if titles.count(plain(title)) > 1:
                raise BadInput("bad_header", _("Two columns are called %(title)s.") % {"title": title})
            if plain(title) in titles:
                found[field] = titles.index(plain(title))
        return found


def plain(title: Any) -> str:
    """A title as it is compared: without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", str(title)).casefold()))


def read_table(content: bytes, columns: Columns, encoding: str = "utf-8-sig", sheet: str = "") -> Table:
    if not _is_workbook(content):
        text = _decoded(content, encoding)
        delimiter = _with_header({one: _csv_rows(text, one, False) for one in DELIMITERS}, columns)[0]
        return _table(_csv_rows(text, delimiter, True), columns, may_slip=True)
    with _workbook(content) as sheets:
        fitting = _with_header(_sheets_to_read(sheets, sheet), columns)
        if len(fitting) > 1:
            message = _("Several sheets have these columns: %(names)s. Name the one to read.")
            raise BadInput("bad_sheet", message % {"names": ", ".join(fitting)})
        return _table(_sheet_rows(sheets[fitting[0]]), columns, may_slip=False)


def read_outline(content: bytes, expected: Iterable[str], encoding: str = "utf-8-sig", sheet: str = "") -> Outline:
    """For a person to choose columns from. The header is the row with most of the expected titles, then most words."""
    known = set(map(plain, expected))

    def likeness(row: Cells) -> tuple[int, int]:
        words = {plain(cell) for cell in row if isinstance(cell, str) and any(map(str.isalpha, cell))}
        return len(words & known), len(words)

    def titles(readings: Iterable[Iterable[Cells]]) -> list[str]:
        header = max((row for rows in readings for row in islice(rows, ROWS_ABOVE_HEADER)), key=likeness, default=())
        return list(dict.fromkeys(str(title).strip() for title in header if plain(title)))

    if not _is_workbook(content):
        text = _decoded(content, encoding)
        return Outline(titles(_csv_rows(text, delimiter, False) for delimiter in DELIMITERS), [])
    with _workbook(content) as sheets:
        return Outline(titles(_sheets_to_read(sheets, sheet).values()), list(_sheets_to_read(sheets, "")))


def _is_workbook(content: bytes) -> bool:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput("unreadable_file", _("This is an old or password-protected workbook. Save it as xlsx or CSV."))
    return content.startswith(b"PK\x03\x04")


def _decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except (UnicodeError, LookupError):
        message = _("The file is not %(encoding)s text. Save it as CSV UTF-8, or name its encoding, such as gb18030.")
        raise BadInput("bad_encoding", message % {"encoding": encoding.removesuffix("-sig")}) from None


def _csv_rows(text: str, delimiter: str, strict: bool) -> Iterator[Cells]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    last_whole_line = 0
    try:
        for row in rows:
            yield row
            last_whole_line = rows.line_num
    except csv.Error:
        if strict:
            message = _("Line %(line)d has a quotation mark that is misplaced or never closed, or a huge cell.")
            raise BadInput("bad_csv", message % {"line": last_whole_line + 1}) from None


@contextmanager
def _workbook(content: bytes) -> Iterator[dict[str, Any]]:
    """Its sheets by name. They are parsed as they are read, so read them inside."""
    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > limits.UNPACKED_BYTES:
            message = _("The workbook unpacks to more than %(most)d MB.") % {"most": limits.UNPACKED_BYTES >> 20}
            raise TooLarge("file_too_large", message)
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which do not matter here.
            yield {one.title: one for one in load_workbook(io.BytesIO(content), True, data_only=True).worksheets}
    except Refusal:
        raise
    except Exception:  # openpyxl passes on whatever zip, zlib or XML raised.
        raise BadInput("unreadable_file", _("The file is damaged, or is not an xlsx workbook.")) from None


def _sheets_to_read(sheets: Mapping[str, Any], sheet: str) -> dict[str, Iterator[Cells]]:
    if sheet and sheet not in sheets:
        raise BadInput("bad_sheet", _("The sheets are: %(names)s.") % {"names": ", ".join(sheets)})
    shown = [sheet] if sheet else [name for name in sheets if sheets[name].sheet_state == "visible"]
    return {name: _sheet_rows(sheets[name]) for name in shown}


def _sheet_rows(sheet: Any) -> Iterator[Cells]:
    sheet.reset_dimensions()  # Some programs state a size that is too small.
    for row in sheet.iter_rows():
        yield [_as_shown(cell) for cell in row]


def _as_shown(cell: Any) -> Any:
    value = int(cell.value) if isinstance(cell.value, float) and cell.value.is_integer() else cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else value


def _with_header(readings: Mapping[str, Iterable[Cells]], columns: Columns) -> list[str]:
    """The ways of reading the file in which a header shows up."""
    gaps = {
        name: min(map(columns.missing_from, islice(rows, ROWS_ABOVE_HEADER)), key=len, default=columns.missing_from([]))
        for name, rows in readings.items()
    }
    if missing := min(gaps.values(), key=len):
        message = _("No header row was found that has the columns %(titles)s.")
        raise BadInput("bad_header", message % {"titles": ", ".join(missing)})
    return [name for name, missing in gaps.items() if not missing]


def _table(rows: Iterable[Cells], columns: Columns, may_slip: bool) -> Table:
    numbered = enumerate(rows, 1)
    header = next(cells for _number, cells in numbered if not columns.missing_from(cells))
    positions, found = columns.positions(header), []
    first_field = next(iter(columns.required))
    for number, raw in numbered:
        cells = [cell.strip().strip("\ufeff\u200b") if isinstance(cell, str) else cell for cell in raw]
        named = {field: cells[at] if at < len(cells) else "" for field, at in positions.items()}
        is_header_again = plain(named[first_field]) == plain(columns.titles[first_field])
        if any(cell != "" for cell in cells) and not (is_header_again and not columns.missing_from(cells)):
            found.append(Row(number, named, may_slip and any(cell != "" for cell in cells[len(header) :])))
        if len(found) > limits.FILE_ROWS:
            raise TooLarge("file_too_large", _("A file may have %(most)d rows.") % {"most": limits.FILE_ROWS})
    unused = [str(title).strip() for at, title in enumerate(header) if at not in positions.values() and plain(title)]
    return Table(found, unused)
