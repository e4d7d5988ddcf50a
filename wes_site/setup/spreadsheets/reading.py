"""From an uploaded file, and the person's choice of its columns, to checked values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from outbound.orders.files.filters import RowFilter
from wes_core.errors import BadInput, TooLarge
from wes_core.spreadsheets import cells
from wes_core.spreadsheets.dates import Dates
from wes_core.spreadsheets.headers import Columns, plain
from wes_core.spreadsheets.sheets import FileOptions, Table, read_table
from wes_site.setup.spreadsheets.columns import Column, Holds, by_bare_number, choice_reader, labels_of, read_codes

MOST_ROWS = 50_000  # An import is one transaction, and the engine waits for it.


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    titles: Mapping[str, str]  # Each column's title in the file.
    constants: Mapping[str, str] = field(default_factory=dict)  # For new rows, in place of a column.
    options: FileOptions = field(default_factory=FileOptions)
    filters: Sequence[RowFilter] = ()


class ParsedRow(NamedTuple):
    row: int
    values: dict[str, Any]  # None for an empty cell. A column that the file lacks is left out.
    causes: list[str]


class ParsedRows(NamedTuple):
    rows: list[ParsedRow]
    upload: Upload
    notes: list[str]


def match_titles(columns: Sequence[Column], titles: Iterable[str]) -> dict[str, str]:
    present = {plain(title): title for title in titles}
    fitting = {column.name: [one for one in map(plain, column.titles()) if one in present] for column in columns}
    return {name: present[found[0]] for name, found in fitting.items() if found}


def table_of(upload: Upload, columns: Sequence[Column], wanted: Columns) -> Table:
    if missing := [column.name for column in columns if column.required and column.name not in upload.titles]:
        message = _("Choose which column of the file holds: %(names)s.")
        raise BadInput("bad_header", message % {"names": labels_of(columns, missing)})
    table = read_table(upload.content, wanted, upload.options)
    if not table.rows:
        raise BadInput("empty_file", _("The file has a header, but no rows under it."))
    if len(table.rows) > MOST_ROWS:
        raise TooLarge("file_too_large", _("An import may have %(most)d rows. Split the file.") % {"most": MOST_ROWS})
    return table


def read_records(upload: Upload, columns: Sequence[Column], shapes: Mapping[str, serializers.Field]) -> ParsedRows:
    amounts = [column.name for column in columns if column.adds_up]
    table = table_of(upload, columns, Columns(upload.titles, list(upload.titles), amounts=amounts))
    decimals = [column.name for column in columns if column.holds is Holds.DECIMAL]
    numbers = cells.Decimals(table.rows, decimals, upload.options.decimal_mark)
    present = [(one, _reader(one, table, upload, numbers)) for one in columns if one.name in upload.titles]
    records = []
    for row in table.rows:
        records.append(record := ParsedRow(row.number, {}, []))
        try:
            cells.require_aligned(row)
        except ValueError as error:
            record.causes.append(str(error))
            continue
        for column, read in present:
            cell, title = row.cells[column.name], upload.titles[column.name]
            try:
                record.values[column.name] = (
                    None if cell == "" else cells.read(title, cell, read, shapes.get(column.name))
                )
            except ValueError as error:
                record.causes.append(str(error))
            if cell == "" and column.required:
                record.causes.append(_("%(title)s is empty.") % {"title": title})
    return ParsedRows(records, upload, table.notes)


def _reader(column: Column, table: Table, upload: Upload, numbers: cells.Decimals) -> Callable[[Any], Any]:
    if parse := column.parse:
        return lambda cell: parse(str(cell))
    if column.holds is Holds.DATE:
        return Dates(table.rows, column.name, timezone.get_current_timezone(), upload.options.date_order).read
    readers: dict[Holds, Callable[[Any], Any]] = {
        Holds.TEXT: cells.unguarded,
        Holds.CODES: read_codes,
        Holds.CHOICE: choice_reader(column),
        Holds.WHOLE: cells.whole_number,
        Holds.DECIMAL: numbers.read,
        Holds.FLAG: cells.yes_or_no,
    }
    return readers[column.holds]


def faults_of(records: ParsedRows, columns: Sequence[Column], coming: Mapping[Any, set[str]]) -> list[tuple[int, str]]:
    """The bad cells, and the codes that name nothing. `coming` has the codes that this file adds, by model."""
    faults = [(record.row, cause) for record in records.rows for cause in record.causes]
    for column in columns:
        if not column.refers_to or column.name not in records.upload.titles:
            continue
        known = {*column.refers_to.objects.values_list("pk", flat=True), *coming.get(column.refers_to, ())}
        padded = by_bare_number(known)
        for record in records.rows:
            value = record.values.get(column.name) or []
            for code in [value] if isinstance(value, str) else value:
                if code not in known:
                    message = (
                        _("There is no %(thing)s %(code)s. Has the spreadsheet dropped the zeros of %(padded)s?")
                        if code in padded
                        else _("There is no %(thing)s %(code)s.")
                    )
                    words = {"thing": column.refers_to._meta.verbose_name, "code": code, "padded": padded.get(code)}
                    faults.append((record.row, message % words))
    return faults
