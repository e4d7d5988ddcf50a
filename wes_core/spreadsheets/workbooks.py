"""The sheets of an xlsx workbook, read as a stream.

openpyxl's streaming reader does not tell of merged cells, hidden rows or formulas without a result, and builds each
row in full however wide it is. So the cells are read from the XML here.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from string import digits
from typing import Any
from xml.parsers import expat

from django.utils.translation import gettext as _
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import column_index_from_string, coordinate_to_tuple
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601

from wes_core import limits
from wes_core.errors import BadInput, Refusal, TooLarge
from wes_core.spreadsheets import grid
from wes_core.spreadsheets.grid import MergedRange, RawRow, Sheet, Unreadable
from wes_core.spreadsheets.number_formats import Formatted, shown_text

# A real table packs to about a tenth. One that packs far better is one thing repeated without end.
PACKING_RATIO, HARMLESS_BYTES = 100, 10 * 2**20
CHUNK_BYTES, DEEPEST, FORMAT_LENGTH = 2**16, 50, 255
EAST_ASIAN_DATES = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")
ESCAPED = re.compile("_x(00[01][0-9A-F]|005F)_")
TRUE = ("1", "true")


def is_workbook(content: bytes) -> bool:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise BadInput("unreadable_file", _("This is an old or password-protected workbook. Save it as xlsx or CSV."))
    return content.startswith(b"PK\x03\x04")


def sheets_of(content: bytes) -> list[Sheet]:
    with _refusing_damage():
        archive = zipfile.ZipFile(io.BytesIO(content))
        most = min(limits.UNPACKED_BYTES, max(HARMLESS_BYTES, PACKING_RATIO * len(content)))
        if sum(part.file_size for part in archive.infolist()) > most:
            message = _(
                "The workbook unpacks to more than %(most)d MB. "
                "Look for a huge cell or a very wide row, or save it as CSV."
            )
            raise TooLarge("file_too_large", message % {"most": most >> 20})
        return list(Workbook(archive).sheets.values())


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception:  # Whatever zip, any of its codecs, XML or a malformed number raised.
        raise BadInput("unreadable_file", _("The file is damaged, or is not an xlsx workbook.")) from None


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    parent: Any
    text: str = ""


def _elements(archive: zipfile.ZipFile, path: str) -> Iterator[Element]:
    """Each as it closes, without its namespace. No tree is kept, and a text ends a little past the longest allowed."""
    unclosed, closed = [Element("", {}, None)], list[Element]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        unclosed.append(Element(tag.rpartition(":")[2], attributes, unclosed[-1]))
        if len(unclosed) > DEEPEST:
            raise ValueError

    def add_text(text: str) -> None:
        if len(unclosed[-1].text) <= grid.CELL_LENGTH:
            unclosed[-1].text += text

    def refuse_entities(*_declaration: Any) -> None:
        raise ValueError

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = start, add_text
    parser.EndElementHandler = lambda _tag: closed.append(unclosed.pop())
    parser.StartDoctypeDeclHandler = refuse_entities
    with archive.open(path) as part:
        while chunk := part.read(CHUNK_BYTES):
            parser.Parse(chunk, False)
            yield from closed
            closed.clear()
        parser.Parse(b"", True)
        yield from closed


def _with_run(text: str, element: Element) -> str:
    """A text may come in runs of different fonts. A guide to its pronunciation is no part of it."""
    is_wanted = element.parent.tag != "rPh" and len(text) <= grid.CELL_LENGTH
    return text + ESCAPED.sub(lambda match: chr(int(match[1], 16)), element.text) if is_wanted else text


class Workbook:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.epoch, self.is_uncalculated = archive, WINDOWS_EPOCH, False
        self.sheets: dict[str, Worksheet] = {}  # By path.
        main = dict(self._related("").values())["officeDocument"]
        related = self._related(main)
        self.paths = dict(related.values())
        for element in _elements(archive, main):
            given = {name.rpartition(":")[2]: value for name, value in element.attributes.items()}
            if element.tag == "workbookPr" and given.get("date1904") in TRUE:
                self.epoch = MAC_EPOCH
            elif element.tag == "calcPr":
                self.is_uncalculated = given.get("fullCalcOnLoad") in TRUE
            elif element.tag == "sheet" and given.get("id") and related[given["id"]][0] == "worksheet":
                path = related[given["id"]][1]
                self.sheets[path] = Worksheet(self, path, given["name"], given.get("state", "visible") != "visible")

    def _related(self, path: str) -> dict[str, tuple[str, str]]:
        """The kind and the path of each part that this one refers to, by id."""
        folder, name = posixpath.split(path)
        links = (one.attributes for one in _elements(self.archive, posixpath.join(folder, "_rels", f"{name}.rels")))
        return {
            link["Id"]: (
                posixpath.basename(link["Type"]),
                posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/"),
            )
            for link in links
            if "Target" in link
        }

    def _optional_part(self, kind: str) -> Iterator[Element]:
        if self.paths.get(kind) in self.archive.namelist():
            yield from _elements(self.archive, self.paths[kind])

    @cached_property
    def texts(self) -> list[str]:
        texts, text = [], ""
        for element in self._optional_part("sharedStrings"):
            if element.tag == "t":
                text = _with_run(text, element)
            elif element.tag == "si":
                texts.append(grid.trimmed(text))
                text = ""
        return texts

    @cached_property
    def formats(self) -> dict[str, tuple[str, bool]]:
        """By style: its number format, and whether that makes a date. A style that shows a value as it is has none."""
        known, used = BUILTIN_FORMATS | EAST_ASIAN_DATES, []
        for element in self._optional_part("styles"):
            if (element.parent.tag, element.tag) == ("numFmts", "numFmt"):
                known[int(element.attributes["numFmtId"])] = element.attributes["formatCode"][:FORMAT_LENGTH]
            elif (element.parent.tag, element.tag) == ("cellXfs", "xf"):
                used.append(int(element.attributes.get("numFmtId", 0)))
        telling = {
            key: (code, is_date_format(code)) for key, code in known.items() if code.lower() not in ("general", "@", "")
        }
        return {str(style): telling[key] for style, key in enumerate(used) if key in telling}

    def value(self, cell: Element, stored: str | None, formula: str | None) -> Any:
        kind = cell.attributes.get("t", "n")
        # A program that writes formulas leaves their results out, or puts 0 and asks Excel to calculate.
        is_missing = stored is None or (not stored and kind != "str") or (stored == "0" and self.is_uncalculated)
        if formula is not None and is_missing:
            cause = _("This formula has no saved result. Open the workbook in a spreadsheet program and save it.")
            return Unreadable(f"={formula}", cause)
        if not stored:
            return ""
        if kind == "e":
            return Unreadable(stored, _("This is the error of a formula."))
        if kind == "b":
            return "TRUE" if stored in TRUE else "FALSE"
        if kind == "d":
            return from_ISO8601(stored)
        number_format, is_date = self.formats.get(cell.attributes.get("s", "0"), ("", False))
        if kind != "n":
            text = self.texts[int(stored)] if kind == "s" else grid.trimmed(stored)
            return shown_text(text, number_format) if number_format else text
        return self._number(stored, number_format, is_date)

    def _number(self, stored: str, number_format: str, is_date: bool) -> Any:
        try:
            if is_date:
                return from_excel(float(stored), self.epoch)
            rounded = float(f"{float(stored):.15g}")  # As Excel does, which hides the noise of binary fractions.
            number = int(rounded) if rounded == int(rounded) else rounded
        except (ValueError, OverflowError):
            return Unreadable(stored, _("This cell does not hold what its format says. Format the column as text."))
        return Formatted(number, number_format) if number_format else number


class Worksheet(Sheet):
    def __init__(self, book: Workbook, path: str, name: str, is_hidden: bool) -> None:
        self.book, self.path, self.name, self.is_hidden = book, path, name, is_hidden

    def rows(self) -> Iterator[RawRow]:
        with _refusing_damage():
            yield from self._rows()

    def _rows(self) -> Iterator[RawRow]:
        merged, hidden_columns = list[MergedRange](), list[range]()
        cells: dict[int, Any] = {}
        number = column = count = 0
        stored = formula = None
        for element in _elements(self.book.archive, self.path):
            tag, given = element.tag, element.attributes
            if tag == "v":
                stored = element.text
            elif tag == "t":
                stored = _with_run(stored or "", element)
            elif tag == "f":
                formula = element.text
            elif tag == "c":
                column = column_index_from_string(given["r"].rstrip(digits)) if "r" in given else column + 1
                if (value := self.book.value(element, stored, formula)) != "":
                    cells[column - 1] = value
                stored, formula, count = None, None, count + 1
                if count > limits.FILE_COLUMNS or (isinstance(value, str) and len(value) > grid.CELL_LENGTH):
                    _require_small(_row_number(element.parent, number), count, len(cells), value)
            elif tag == "row":
                number = _row_number(element, number)
                if cells:
                    yield RawRow(number, cells, is_hidden=given.get("hidden") in TRUE or given.get("ht") == "0")
                cells, column, count = {}, 0, 0
            elif tag == "mergeCell" and ":" in given["ref"]:
                (top, left), (bottom, right) = map(coordinate_to_tuple, given["ref"].split(":"))
                merged.append(MergedRange(range(top, bottom + 1), range(left - 1, right)))
            elif tag == "col" and given.get("hidden") in TRUE:
                hidden_columns.append(range(int(given["min"]) - 1, int(given["max"])))
        self.merged, self.hidden_columns = merged, hidden_columns


def _row_number(row: Element, previous: int) -> int:
    if not previous < (number := int(row.attributes.get("r", previous + 1))) <= grid.LAST_ROW:
        raise ValueError
    return number


def _require_small(number: int, width: int, filled: int, value: Any) -> None:
    grid.require_narrow(number, width, filled)
    if isinstance(value, str) and len(value) > grid.CELL_LENGTH:
        message = _("Row %(row)d has a cell of more than %(most)d characters. Shorten it.")
        raise TooLarge("file_too_large", message % {"row": number, "most": grid.CELL_LENGTH})
