"""What depends on a location. Each app registers its own dependents, in its `locations` module."""

from collections.abc import Callable, Collection, Iterable, Iterator
from enum import Enum, auto
from itertools import chain, islice
from typing import Any

from django.db.models import PROTECT, ForeignObjectRel, QuerySet
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from warehouse.models import Location
from wes_core.errors import Conflict

SHOWN = 10

Use = tuple[str, Any]  # A location's code, and a record that depends on it.
Finder = Callable[[Collection[str]], Iterable[Use]]


class Need(Enum):
    WORK = auto()  # It relies on the location's kind until it is done.
    # Settings that rely on one kind. A site file may change them along with the kind.
    AS_EXIT = auto()
    AS_STATION = auto()
    PLACE = auto()  # The location must only exist.


_finders: dict[Need, list[Finder]] = {need: [] for need in Need}


def register(need: Need, *finders: Finder) -> None:
    _finders[need] += finders


def rows_naming(rows: QuerySet[Any], *fields: str) -> Finder:
    def find(codes: Collection[str]) -> Iterator[Use]:
        for field in fields:
            for row in rows.filter(**{f"{field}__any_of": codes}).order_by("pk")[: SHOWN + 1]:
                yield row.serializable_value(field), row

    return find


def _protecting_keys() -> Iterator[tuple[QuerySet[Any], str]]:
    """These include finished work, whose record would lose its places."""
    for link in Location._meta.get_fields(include_hidden=True):
        if isinstance(link, ForeignObjectRel) and link.on_delete is PROTECT:
            yield link.field.model._default_manager.all(), link.field.name


def in_use(codes: Collection[str], restated: Collection[str] = ()) -> set[str]:
    """Those that cannot be deleted. What the `restated` locations are served from does not count."""
    free = set(codes)
    for rows, field in _protecting_keys() if free else ():
        free -= set(rows.filter(**{f"{field}__any_of": list(free)}).values_list(field, flat=True).distinct())
    # A finder stops after a few, and a location that must stay keeps its nodes.
    while free and (
        found := {
            code
            for finder in chain.from_iterable(_finders.values())
            for code, row in finder(list(free))
            if not (isinstance(row, Location) and row.pk in restated)
        }
    ):
        free -= found
    return set(codes) - free


def uses_of(codes: Collection[str], *needs: Need) -> list[str]:
    """The first few, in words. Without `needs`, all that keeps these locations from being deleted."""
    finders = [finder for need in needs or Need for finder in _finders[need]]
    finders += [] if needs else [rows_naming(*key) for key in _protecting_keys()]
    found = chain.from_iterable(finder(codes) for finder in finders)
    words = (f"{code} ← {capfirst(row._meta.verbose_name)} {row}" for code, row in found)
    return list(dict.fromkeys(islice(words, 3 * SHOWN)))[:SHOWN] if codes else []


def require_unused(codes: Collection[str]) -> None:
    if uses := uses_of(codes):
        raise Conflict(
            "location_in_use", _("A location that is in use cannot be deleted: %(uses)s.") % {"uses": "; ".join(uses)}
        )


def require_free_to_change_kind(codes: Collection[str], need: Need) -> None:
    if uses := uses_of(codes, need):
        message = _("The kind of a location cannot change while anything depends on it: %(uses)s.")
        raise Conflict("location_in_use", message % {"uses": "; ".join(uses)})
