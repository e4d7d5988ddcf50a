"""From a file to rows of named cells."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import mode
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from wes_core import limits
from wes_core.errors import BadInput, TooLarge
from wes_core.spreadsheets import delimited, workbooks
from wes_core.spreadsheets.grid import MergedRange, RawRow, Sheet, Unreadable
from wes_core.spreadsheets.headers import TITLE_LENGTH, Candidate, Columns, candidates, header_among, plain

LISTED = 8


@dataclass(frozen=True)
class FileOptions:
    """What a person may have to say about a file."""

    encoding: str = "utf-8-sig"
    sheet: str = ""
    header_row: int = 0
    date_order: str = ""
    decimal_mark: str = ""


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it.
    cells: dict[str, Any]
    overflow: Sequence[Any] = ()  # All its cells, if it has more than the header: its columns may have slipped.


class Table(NamedTuple):
    rows: list[Row]
    titles: dict[str, str]  # As the file spells them, by field.
    watched: list[str]  # The fields under which the watched columns are kept.
    unused_columns: list[str]
    notes: list[str]  # What the person may not expect to be read, or to be left out.


class Outline(NamedTuple):
    titles: list[str]
    sheets: list[str]
    header_row: int
    top_rows: dict[int, str]


def listed(items: Iterable[Any]) -> str:
    texts = list(map(str, items))
    return ", ".join(texts[:LISTED] + ["…"] * (len(texts) > LISTED))


def read_table(content: bytes, columns: Columns, options: FileOptions) -> Table:
    sheets = _sheets(content, options)
    tops = {one: candidates(one, columns.titles.values(), options.header_row) for one in _to_read(sheets, options)}
    sheet, header = _with_header(tops, columns, options.header_row)
    table = _table(sheet, header, columns)
    if not options.header_row and any(
        one.row.number < header.number and not one.is_caption and len(one.row.cells) > 2 for one in tops[sheet]
    ):
        table.notes.append(_("The header is row %(row)d. The rows above it are not read.") % {"row": header.number})
    others = [one.name for one in sheets if one.name != sheet.name and (one.is_hidden or tops.get(one))]
    if others and not options.sheet:
        message = _("Only the sheet %(name)s is read, and not: %(others)s.")
        table.notes.append(message % {"name": sheet.name, "others": listed(others)})
    return table


def read_outline(content: bytes, expected: Collection[str], options: FileOptions) -> Outline:
    """For a person to choose the sheet, the header and the columns from."""
    sheets = _sheets(content, options)
    names = [one.name for one in sheets if one.name]
    tops = [top for one in _to_read(sheets, options) if (top := candidates(one, expected))]
    if not tops:
        return Outline([], names, 0, {})
    top = max(tops, key=lambda top: max(one.likeness for one in top))
    likeliest, rows = max(top, key=lambda one: one.likeness).row, {one.row.number: one.row for one in top}
    titles = [_title(cell) for cell in rows.get(options.header_row, likeliest).cells.values() if plain(cell)]
    beginnings = {number: listed(map(_title, row.cells.values())) for number, row in rows.items()}
    return Outline(list(dict.fromkeys(titles)), names, likeliest.number, beginnings)


def _title(cell: Any) -> str:
    """On one line, since a browser changes the line ends in a form's values."""
    return " ".join(str(cell)[:TITLE_LENGTH].split())


def _sheets(content: bytes, options: FileOptions) -> list[Sheet]:
    if workbooks.is_workbook(content):
        return workbooks.sheets_of(content)
    return delimited.readings_of(content, options.encoding)


def _to_read(sheets: Sequence[Sheet], options: FileOptions) -> list[Sheet]:
    names = [one.name for one in sheets if one.name]
    if not (options.sheet and names):
        return [one for one in sheets if not one.is_hidden]
    if options.sheet not in names:
        raise BadInput("bad_sheet", _("The sheets are: %(names)s.") % {"names": ", ".join(names)})
    return [one for one in sheets if one.name == options.sheet]


def _with_header(tops: Mapping[Sheet, Sequence[Candidate]], columns: Columns, number: int) -> tuple[Sheet, RawRow]:
    allowed = {sheet: [one for one in top if number in (0, one.row.number)] for sheet, top in tops.items()}
    headers = {sheet: header for sheet, top in allowed.items() if (header := header_among(top, columns))}
    if not headers:
        rows = [RawRow(0, {}), *(one.row for top in allowed.values() for one in top)]
        message = _("No header row was found that has the columns %(titles)s.")
        fewest = min(map(columns.missing_from, rows), key=len)
        raise BadInput("bad_header", message % {"titles": ", ".join(fewest)})
    if len(names := [sheet.name for sheet in headers if sheet.name]) > 1:
        message = _("Several sheets have these columns: %(names)s. Name the one to read.")
        raise BadInput("bad_sheet", message % {"names": ", ".join(names)})
    best = max(headers, key=lambda sheet: headers[sheet].likeness)
    return best, headers[best].row


def _table(sheet: Sheet, header: RawRow, columns: Columns) -> Table:
    positions = columns.positions(header)
    unused = {at: _title(cell) for at, cell in header.cells.items() if at not in positions.values() and plain(cell)}
    watched = {f"#{at}": at for at in unused if columns.watched and columns.watched.search(plain(unused[at]))}
    kept, rows, widths, hidden = positions | watched, [], [], []
    for raw in _under(header, sheet, columns):
        cells = {name: raw.cells.get(at, "") for name, at in kept.items()}
        rows.append(Row(raw.number, cells, list(raw.cells.values()) if raw.width > header.width else ()))
        widths.append((raw.width, max(raw.cells) >= header.width))
        if raw.is_hidden:
            hidden.append(raw.number)
        if len(rows) > limits.FILE_ROWS:
            raise TooLarge("file_too_large", _("A file may have %(most)d rows.") % {"most": limits.FILE_ROWS})
    # Some programs end every row with a delimiter, which shifts nothing.
    usual = (mode([width for width, _spills in widths] or [0]), False)
    rows = [
        row._replace(overflow=()) if row.overflow and one == usual else row
        for row, one in zip(rows, widths, strict=True)
    ]
    titles = {name: _title(header.cells[at]) for name, at in kept.items()}
    notes = []
    if hidden:
        message = _("Hidden rows are read like the others (%(count)d): %(rows)s. Delete those that are not meant.")
        notes.append(message % {"count": len(hidden), "rows": listed(hidden)})
    if unseen := [titles[name] for name, at in positions.items() if any(at in span for span in sheet.hidden_columns)]:
        notes.append(_("Hidden columns are read like the others: %(titles)s.") % {"titles": listed(unseen)})
    rows = _unmerged(rows, sheet.merged, kept, columns.amounts)
    return Table(rows, titles, list(watched), list(unused.values()), notes)


def _under(header: RawRow, sheet: Sheet, columns: Columns) -> Iterator[RawRow]:
    """Without the header's repeats, which a printed report has on every page."""
    positions, titles = columns.positions(header), set(map(plain, header.cells.values())) - {""}
    first = positions[next(iter(columns.required))]
    for raw in sheet.rows():
        if raw.number <= header.number:
            continue
        if plain(raw.cells.get(first, "")) not in titles or columns.missing_from(raw):
            yield raw
        elif columns.positions(raw) != positions:
            message = _(
                "Row %(row)d is a header with other columns than row %(first)d. Put each table in its own file."
            )
            raise BadInput("bad_header", message % {"row": raw.number, "first": header.number})


def _unmerged(
    rows: list[Row], merged: Sequence[MergedRange], positions: Mapping[str, int], amounts: Collection[str]
) -> list[Row]:
    """A merged cell holds for all its rows. A row that has nothing but such cells is part of the row above."""
    numbers, covered = [row.number for row in rows], dict[int, set[str]]()
    for name, at in positions.items():
        done = 0  # Ranges cannot overlap, so no row is visited twice.
        for span in sorted((one for one in merged if at in one.columns), key=lambda one: one.rows.start):
            inside = rows[
                max(done, bisect_left(numbers, span.rows.start)) : (end := bisect_left(numbers, span.rows.stop))
            ]
            done = max(done, end)
            value = inside[0].cells[name] if inside and inside[0].number == span.rows.start else ""
            if at != span.columns.start:
                value = Unreadable("", _("This cell is merged with the one to its left. Unmerge them."))
            elif name in amounts and value != "":
                cause = _("This cell is merged over several rows, so it could be for each or for all. Unmerge it.")
                value = Unreadable(str(value), cause)
            for row in inside:
                if row.number != span.rows.start:
                    covered.setdefault(row.number, set()).add(name)
                if (row.number, at) != (span.rows.start, span.columns.start):
                    row.cells[name] = value
    return [
        row
        for row in rows
        if row.number not in covered
        or any(cell != "" and name not in covered[row.number] for name, cell in row.cells.items())
    ]
