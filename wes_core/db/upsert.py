"""Creating or updating configuration by its code."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Any

from django.db.models import Model
from django.utils.translation import gettext as _

from wes_core.db.bulk import M, Rows
from wes_core.errors import BadInput
from wes_core.redaction import SECRET_FIELDS, is_same_host
from wes_core.wakeups import wake_engine

Values = dict[str, Any]


def upsert_by_code(
    model: type[M], entries: Sequence[dict[str, Any]], sticky: Collection[str] = ()
) -> list[tuple[M | None, M]]:
    """Create or update rows by `code`, and return each as it was and as it is.

    A field that an entry leaves out goes back to its default, unless it is `sticky` or is state, which no form edits.
    """
    refuse_duplicates(entry["code"] for entry in entries)
    stored = Rows(model._default_manager.filter(code__any_of=[entry["code"] for entry in entries]))
    fields = [field for field in model._meta.concrete_fields if field.editable]
    pairs: list[tuple[M | None, M]] = []
    for entry in entries:
        if (row := stored.get(entry["code"])) is None:
            pairs.append((None, stored.add(model(**entry))))
            continue
        _require_secrets_for_new_host(row, entry)
        pairs.append((copy(row), row))
        for field in fields:
            if field.attname in entry or field.name not in sticky:
                setattr(row, field.attname, entry.get(field.attname, field.get_default()))
    stored.save()
    wake_engine()
    return pairs


def differing(
    model: type[Model], entries: Sequence[Values], defaults: Values, only_when_new: Collection[str] = ()
) -> list[tuple[Values | None, Values]]:
    """The entries that are new or would change a row, each after the row's values. It takes no lock.

    `defaults` are the values of the fields that an entry resets by leaving them out.
    """
    key = model._meta.pk.attname
    refuse_duplicates(entry[key] for entry in entries)
    rows = model._default_manager.filter(pk__any_of=[entry[key] for entry in entries])
    stored = {row[key]: row for row in rows.values(key, *set(defaults).union(*entries) - {key})}
    pairs = ((stored.get(entry[key]), defaults | entry) for entry in entries)
    return [
        (old, new)
        for old, new in pairs
        if old is None or any(old[name] != new[name] for name in new if name not in only_when_new)
    ]


def _require_secrets_for_new_host(row: Any, entry: dict[str, Any]) -> None:
    """Or whoever may load a site file could read a stored secret by having it sent to them."""
    if "url" in entry and not is_same_host(entry["url"], row.url):
        for name in sorted(SECRET_FIELDS - entry.keys()):
            if getattr(row, name, ""):
                message = _("The address of %(code)s has another host now. Give its %(field)s again.")
                raise BadInput("invalid", message % {"code": entry["code"], "field": name})


def refuse_duplicates(codes: Iterable[str]) -> None:
    for code, count in Counter(codes).most_common(1):
        if count > 1:
            raise BadInput("invalid", _("The code %(code)s stands twice.") % {"code": code})
