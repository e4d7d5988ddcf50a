"""What a column of a spreadsheet means, and how its cells become values."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from django.conf import settings
from django.utils import translation
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from wes_core.files import parse_json
from wes_core.spreadsheets import cells
from wes_core.spreadsheets.headers import plain

SEPARATORS = re.compile(r"[;,|\n；，、]")


class Holds(Enum):
    TEXT = auto()
    CODES = auto()
    CHOICE = auto()
    WHOLE = auto()
    DECIMAL = auto()
    FLAG = auto()
    DATE = auto()


@dataclass(frozen=True)
class Column:
    name: str
    label: Any
    holds: Holds
    example: str
    hint: Any = ""
    required: bool = False  # In every file and every row.
    choices: Sequence[tuple[str, Any]] = ()
    refers_to: Any = None  # The model whose codes it names.
    also: Sequence[str] = ()  # Other titles that it goes by.
    adds_up: bool = False
    parse: Callable[[str], Any] | None = None  # For a text that has a form of its own.

    def titles(self) -> list[str]:
        """Best first."""
        return [self.name, *in_every_language(self.label), *self.also]


def labels_of(columns: Sequence[Column], names: Collection[str]) -> str:
    """As the form has them."""
    return ", ".join(str(capfirst(column.label)) for column in columns if column.name in names)


def in_every_language(label: Any) -> list[str]:
    spellings = []
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            spellings.append(str(label))
    return spellings


def choice_reader(column: Column) -> Callable[[Any], str]:
    named = {plain(word): value for value, label in column.choices for word in (*in_every_language(label), value)}

    def read(cell: Any) -> str:
        if plain(cell) not in named:
            values = ", ".join(value for value, _label in column.choices)
            raise ValueError(_("Write one of: %(values)s.") % {"values": values})
        return named[plain(cell)]

    return read


def read_codes(cell: Any) -> Any:
    text = cells.unguarded(cell)
    if text.startswith('["'):
        return parse_json(text)
    return [code.strip() for code in SEPARATORS.split(text) if code.strip()]


def write_codes(codes: Sequence[str]) -> str:
    """As a JSON list, where a code itself holds a separator."""
    is_plain = not any(SEPARATORS.search(code) or code.startswith('["') for code in codes)
    return "; ".join(codes) if is_plain else json.dumps(codes, ensure_ascii=False)


def by_bare_number(codes: Collection[str]) -> dict[str, str]:
    """The codes that have leading zeros, by what a spreadsheet would make of them."""
    return {code.lstrip("0") or "0": code for code in codes if code.isdecimal() and code.startswith("0")}


# Several sheets have these.
EXPIRY = Column(
    "expires_at",
    gettext_lazy("expires"),
    Holds.DATE,
    "2099-03-01",
    gettext_lazy("From then on it is not picked."),
    also=["expiry", "expiry date", "best before", "use by"],
)
CONTAINER_TYPES = Column(
    "container_types",
    gettext_lazy("container types"),
    Holds.CODES,
    "",
    gettext_lazy("The types that it takes. Left empty: all."),
)
