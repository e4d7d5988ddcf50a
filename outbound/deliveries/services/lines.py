"""Delivery lines and their handcarts."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from outbound.deliveries.models import Handcart, Line, PlannedLine
from outbound.deliveries.services import plans
from warehouse.models import Container
from warehouse.services.containers import open_inventory
from wes_core.db.locks import writing
from wes_core.db.upsert import refuse_duplicates, upsert_by_code
from wes_core.errors import BadInput, Conflict


@writing()
def load_handcarts(entries: Sequence[dict[str, Any]]) -> None:
    """A cart whose entry has no note keeps its own."""
    codes = [entry["container_id"] for entry in entries]
    refuse_duplicates(codes)
    _require_containers(codes)
    Handcart.objects.bulk_create([Handcart(container_id=code) for code in codes], ignore_conflicts=True)
    noted = [Handcart(**entry) for entry in entries if "note" in entry]
    Handcart.objects.bulk_create(noted, update_conflicts=True, update_fields=["note"], unique_fields=["container"])


@writing()
def load_lines(entries: Sequence[dict[str, Any]]) -> None:
    """A line that was called keeps its progress, and the cart that it was called with."""
    codes = [entry["code"] for entry in entries]
    refuse_duplicates(codes)
    carts = [entry["handcart_id"] for entry in entries if entry.get("handcart_id")]
    _require_containers(carts)
    kept = Line.objects.filter(handcart__any_of=carts).exclude(code__any_of=codes).values_list("handcart", flat=True)
    if shared := [cart for cart, count in Counter([*carts, *kept]).items() if count > 1]:
        message = _("These carts would belong to more than one line: %(carts)s.")
        raise BadInput("cart_shared", message % {"carts": plans.abridged(shared)})
    Handcart.objects.bulk_create([Handcart(container_id=cart) for cart in carts], ignore_conflicts=True)
    review_stock_of(set(carts) ^ _carts_of(codes))
    # Lines may swap carts, and the database checks their uniqueness row by row.
    Line.objects.filter(code__any_of=codes).update(handcart=None)
    upsert_by_code(Line, entries, sticky=["active", "name"])
    plans.follow_lines()


def _carts_of(line_nos: Collection[str]) -> set[str]:
    return set(Handcart.objects.filter(line__code__any_of=line_nos).values_list("container", flat=True))


def review_stock_of(carts: Collection[str]) -> None:
    """Orders never take from a line's cart, so they must look again at one that becomes or stops being one."""
    with open_inventory(carts) as inventory:
        for cart in inventory.containers:
            cart.review_due = True


def ever_called(line_nos: Collection[str]) -> QuerySet[PlannedLine]:
    return PlannedLine.objects.filter(line__any_of=line_nos, called_at__isnull=False)


@writing()
def delete_lines(line_nos: Collection[str]) -> None:
    """They leave every plan. A line that was ever called stays, as the record of where its cart went."""
    if called := sorted(set(ever_called(line_nos).values_list("line", flat=True))):
        message = _("These lines were called, so they stay on record: %(lines)s. Make them inactive instead.")
        raise Conflict("line_called", message % {"lines": plans.abridged(called)})
    review_stock_of(_carts_of(line_nos))
    rows = PlannedLine.objects.filter(line__any_of=line_nos)
    plan_ids = set(rows.values_list("plan", flat=True))
    rows.delete()
    Line.objects.filter(code__any_of=line_nos).delete()
    plans.update_status(plan_ids)


def _require_containers(codes: Collection[str]) -> None:
    known = set(Container.objects.filter(code__any_of=codes).values_list("code", flat=True))
    if unknown := [code for code in codes if code not in known]:
        raise BadInput("unknown_container", _("There is no container %(code)s.") % {"code": plans.abridged(unknown)})


@writing()
def save_handcart(code: str, note: str) -> None:
    Handcart.objects.update_or_create(container_id=code, defaults={"note": note})
