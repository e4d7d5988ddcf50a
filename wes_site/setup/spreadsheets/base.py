"""What every importable list provides, and the plan that an import shows before it changes anything."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Model, QuerySet

from wes_core import idempotency
from wes_core.errors import in_row
from wes_site.setup.spreadsheets.columns import Column
from wes_site.setup.spreadsheets.reading import Upload


class Outdated(Exception):
    """The site has changed since the import was worked out."""


class RowChange(NamedTuple):
    row: int | None
    values: dict[str, Any]  # By column.
    before: dict[str, Any] | None = None  # The values that it replaces. None for something new.
    removed: bool = False


@dataclass
class ImportPreview:
    changes: list[RowChange] = field(default_factory=list)
    new: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    kept: int = 0  # They differ from the file, and stay as they are.
    refused: int = 0
    faults: list[tuple[int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    filter_values: list[str] = field(default_factory=list)  # To choose from, in the column that is filtered on.
    sections: dict[str, Any] = field(default_factory=dict)  # What is stored as a site file's sections are.
    store: Callable[[], None] = lambda: None  # Stores all else.

    def fault(self, row: int, cause: str) -> None:
        self.faults.append((row, in_row(row, cause)))

    def note(self, row: int, text: str) -> None:
        self.notes.append(in_row(row, text))

    @property
    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("new", "changed", "removed", "unchanged", "kept", "refused")}

    @property
    def digest(self) -> str:
        """Tells whether this is still the plan that the person saw."""
        return idempotency.fingerprint(repr(self.changes))


class Subject(ABC):
    name: str
    title: Any
    heading: Any
    about: Any
    model: type[Model]  # An import needs its add and change permissions.
    lists: Sequence[type[Model]]  # The admin lists that offer it.
    columns: Sequence[Column]
    option: Any = ""  # The label of a box that lets the import replace what it would otherwise leave.
    option_needs: Sequence[str] = ("add", "change")
    state_titles: Sequence[str] = ()  # Exported after the columns, and not read back.
    is_all_or_nothing = True
    has_filter = False

    @abstractmethod
    def read(self, upload: Upload) -> Any:
        """The slow part, which needs no lock."""

    @abstractmethod
    def plan(self, content: Any, replacing: bool, by: str) -> ImportPreview: ...

    @abstractmethod
    def rows(self, listed: QuerySet[Any]) -> Iterable[Sequence[Any]]: ...
