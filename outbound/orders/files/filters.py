"""Taking only some rows of a file, by what one of its columns says."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

from django.utils.translation import gettext as _

from wes_core.errors import BadInput
from wes_core.spreadsheets import cells
from wes_core.spreadsheets.sheets import Row


class RowFilter(NamedTuple):
    title: str
    values: Sequence[str]
    excludes: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        title, equals, values = text.partition("=")
        if not (equals and title.removesuffix("!").strip()):
            message = _('"%(text)s" is not a filter such as "Status=open|paid" or "Status!=shipped".')
            raise BadInput("bad_filter", message % {"text": text})
        return cls(title.removesuffix("!").strip(), values.split("|"), title.endswith("!"))


class FilteredColumn:
    def __init__(self, rule: RowFilter, field: str, orders: Collection[Sequence[Row]]) -> None:
        self.rule, self.field, self._wanted = rule, field, set(map(_compared, rule.values))
        # Shops write what holds for a whole order on its first row only.
        self._is_of_the_order = all(self._text(row) in ("", self._text(rows[0])) for rows in orders for row in rows[1:])
        self.values = sorted({self._value(row, rows[0]) for rows in orders for row in rows})

    def _text(self, row: Row) -> str:
        return " ".join(cells.as_text(row.cells[self.field]).split())

    def _value(self, row: Row, first: Row) -> str:
        return self._text(first if self._is_of_the_order else row)

    def takes(self, row: Row, first: Row) -> bool:
        return (_compared(self._value(row, first)) in self._wanted) != self.rule.excludes

    @property
    def absent(self) -> list[str]:
        """The rule's values that no row has, which may be misspelt."""
        return sorted(self._wanted - set(map(_compared, self.values)) - {""})


def _compared(text: str) -> str:
    return " ".join(text.split()).casefold()
