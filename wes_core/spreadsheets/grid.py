"""What a text file and a workbook have in common: sheets of numbered rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from wes_core import limits
from wes_core.errors import TooLarge

# The size of a sheet in Excel.
LAST_COLUMN, LAST_ROW, CELL_LENGTH = 2**14, 2**20, 2**15 - 1


@dataclass(frozen=True)
class Unreadable:
    """A cell that is not empty, and yet has no value that could be trusted."""

    text: str
    cause: str

    def __str__(self) -> str:
        return self.text


class RawRow(NamedTuple):
    number: int  # As a spreadsheet shows it.
    cells: dict[int, Any]  # Those that are not empty, by position from 0.
    width: int = 0  # In a text file: how many cells it has, with the empty ones.
    is_hidden: bool = False


class MergedRange(NamedTuple):
    rows: range
    columns: range


class Sheet(ABC):
    name = ""
    is_hidden = False
    # Known once all rows have been read.
    merged: Sequence[MergedRange] = ()
    hidden_columns: Sequence[range] = ()

    @abstractmethod
    def rows(self) -> Iterator[RawRow]:
        """Those that are not empty."""

    def skim(self) -> Iterator[RawRow]:
        """The rows, for a look at whether this is the sheet to read."""
        return self.rows()


def trimmed(text: str) -> str:
    return text.strip().strip("\ufeff\u200b")


def require_narrow(number: int, width: int, filled: int) -> None:
    if width > LAST_COLUMN or filled > limits.FILE_COLUMNS:
        message = _("Row %(row)d has more than %(most)d cells. Delete the columns that are not needed.")
        raise TooLarge("file_too_large", message % {"row": number, "most": limits.FILE_COLUMNS})
