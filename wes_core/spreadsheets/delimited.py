"""Text files with commas, semicolons, tabs or bars between the cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from statistics import mode

from django.utils.translation import gettext as _

from wes_core.errors import BadInput
from wes_core.spreadsheets.grid import RawRow, Sheet, require_narrow, trimmed

DELIMITERS = ",;\t|"
CODE_FENCE = re.compile(r"```\w*\s*")  # Around a table that was copied from a chat.
QUOTED = re.compile(r' *"((?:[^"]|"")*)" *')


def readings_of(content: bytes, encoding: str) -> list[Sheet]:
    """A sheet for each delimiter. The header shows which is right."""
    try:
        text = content.decode(encoding)
    except (UnicodeError, LookupError):
        message = _("The file is not %(encoding)s text. Save it as CSV UTF-8, or name its encoding, such as gb18030.")
        raise BadInput("bad_encoding", message % {"encoding": encoding.removesuffix("-sig")}) from None
    lines = list(io.StringIO(text, newline=""))
    filled = [at for at, line in enumerate(lines) if line.strip()]
    for at in filled[:1] + filled[-1:]:
        lines[at] = "\n" if CODE_FENCE.fullmatch(lines[at]) else lines[at]
    return [DelimitedText(lines, delimiter) for delimiter in DELIMITERS]


class DelimitedText(Sheet):
    def __init__(self, lines: Sequence[str], delimiter: str) -> None:
        self.lines, self.delimiter = lines, delimiter

    def rows(self) -> Iterator[RawRow]:
        return _numbered(self._unquoted() if self._is_unquoted else self._quoted())

    def skim(self) -> Iterator[RawRow]:
        with suppress(csv.Error):
            lenient = csv.reader(self.lines, delimiter=self.delimiter, skipinitialspace=True)
            yield from _numbered(self._unquoted() if self._is_unquoted else lenient)

    @cached_property
    def _is_unquoted(self) -> bool:
        """Spreadsheets quote the cells of a tab file. Marketplaces do not, so there a quotation mark is just text."""
        if self.delimiter != "\t" or not (tabs := [count for line in self.lines if (count := line.count("\t"))]):
            return False
        if {line.count("\t") for line in self.lines if '"' in line} != {mode(tabs)}:
            return False
        try:
            return any("\t" in cell for record in self._quoted() for cell in record)
        except BadInput:
            return True

    def _unquoted(self) -> Iterator[list[str]]:
        for line in self.lines:
            cells = line.rstrip("\r\n").split("\t")
            yield [match[1].replace('""', '"') if (match := QUOTED.fullmatch(cell)) else cell for cell in cells]

    def _quoted(self) -> Iterator[list[str]]:
        records = csv.reader(self.lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        start = width = 0
        try:
            for record in records:
                if records.line_num > start + 1 and self._swallows(record, self.lines[start : records.line_num], width):
                    message = _(
                        "Line %(line)d opens a quotation mark that line %(last)d closes, which joins their rows. "
                        "Remove the mark, or save the file as xlsx."
                    )
                    raise BadInput("bad_csv", message % {"line": start + 1, "last": records.line_num})
                yield record
                start, width = records.line_num, max(width, len(record))
        except csv.Error:
            message = _("Line %(line)d has a quotation mark that is misplaced or never closed, or a huge cell.")
            raise BadInput("bad_csv", message % {"line": start + 1}) from None

    def _swallows(self, record: Sequence[str], lines: Sequence[str], width: int) -> bool:
        """Whether a record of several lines is rather several rows, between two stray quotation marks."""
        if self.delimiter == "\t":
            return any("\t" in cell and re.search("[\r\n]", cell) for cell in record)
        return width > 1 and all(line.count(self.delimiter) + 1 >= width for line in lines if line.strip())


def _numbered(records: Iterable[Sequence[str]]) -> Iterator[RawRow]:
    for number, record in enumerate(records, 1):
        require_narrow(number, len(record), len(record) - record.count(""))
        if cells := {at: text for at, cell in enumerate(record) if cell and (text := trimmed(cell))}:
            yield RawRow(number, cells, len(record))
