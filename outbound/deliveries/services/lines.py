"""Delivery lines and their handcarts."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.utils.translation import gettext as _

from outbound.deliveries.models import Handcart, Line
from outbound.deliveries.services import plans
from warehouse.models import Container
from wes_core.db.locks import writing
from wes_core.db.upsert import refuse_duplicates, upsert_by_code
from wes_core.errors import BadInput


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
        raise BadInput("cart_shared", message % {"carts": plans.naming(shared)})
    Handcart.objects.bulk_create([Handcart(container_id=cart) for cart in carts], ignore_conflicts=True)
    # Lines may swap carts, and the database checks their uniqueness row by row.
    Line.objects.filter(code__any_of=codes).update(handcart=None)
    upsert_by_code(Line, entries, sticky=["active", "name"])
    plans.follow_lines()


def _require_containers(codes: Collection[str]) -> None:
    known = set(Container.objects.filter(code__any_of=codes).values_list("code", flat=True))
    if unknown := [code for code in codes if code not in known]:
        raise BadInput("unknown_container", _("There is no container %(code)s.") % {"code": plans.naming(unknown)})


@writing()
def save_handcart(code: str, note: str) -> None:
    Handcart.objects.update_or_create(container_id=code, defaults={"note": note})
