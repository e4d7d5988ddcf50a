"""Following the carts' tasks: arrivals at berths, and trouble on the way."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dispatch.states import Status
from outbound.deliveries import events
from outbound.deliveries.models import Pace, PlannedLine, Trouble
from outbound.deliveries.rules import Cart, Motion
from outbound.deliveries.services import bay, plans
from warehouse.models import Kind
from warehouse.services.floor import layout
from warehouse.site import Site
from wes_core.events.services import Journal


class CartChange(NamedTuple):
    key: int
    task_id: int | None
    trouble: str
    is_at_berth: bool = False


def changes(site: Site) -> list[CartChange]:
    found = []
    for row in bay.called():
        cart = bay.as_cart(row)
        is_there = cart.motion == Motion.NONE and cart.at is not None and cart.at == cart.place
        task_id = None if cart.motion == Motion.NONE else row.task_id
        if is_there and layout(site)[row.place].kind == Kind.BERTH:
            change = CartChange(row.id, None, "", is_at_berth=True)
        else:
            change = CartChange(row.id, task_id, _trouble(row, cart, is_there))
        if change != CartChange(row.id, row.task_id, row.trouble):
            found.append(change)
    return found


def _trouble(row: Any, cart: Cart, is_there: bool) -> str:
    if row.handcart__container__held:
        return Trouble.CART_HELD
    if not (cart.at or row.open_id):
        return Trouble.CART_MISSING
    had_failed = row.trouble == Trouble.MOVE_FAILED
    if cart.motion == Motion.NONE:
        has_failed = not is_there and (row.task_id or had_failed)
    else:
        has_failed = had_failed or row.open_status == Status.EXCEPTION or row.open_retry_count
    return Trouble.MOVE_FAILED if has_failed else ""


def note(found: Sequence[CartChange]) -> None:
    """Call under the write lock."""
    journal = Journal()
    rows = PlannedLine.objects.select_related("plan").in_bulk([change.key for change in found])
    for change in found:
        row = rows[change.key]
        events.set_trouble(journal, row, change.trouble)
        row.task_id = change.task_id
        if change.is_at_berth:
            row.pace, row.berth, row.arrived_at = Pace.AT_BERTH, str(row.place_id), journal.now
            events.tell_of_line(journal, row)
        row.save()
    journal.save()
    plans.complete_if_done({rows[change.key].plan_id for change in found if change.is_at_berth})
