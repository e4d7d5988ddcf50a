"""Following the outbound carts: arrivals at berths, and trouble on the way or at the berth."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dispatch.states import Status
from outbound.deliveries import events
from outbound.deliveries.models import Handover, Pace, PlannedLine, Trouble
from outbound.deliveries.rules import Cart, Motion
from outbound.deliveries.services import bay, plans
from warehouse.models import Kind
from warehouse.services.floor import layout
from warehouse.site import Site
from wes_core.events.services import Journal


class CartState(NamedTuple):
    """What a line's row should say of its cart."""

    key: int
    pace: int
    place: str | None
    task_id: int | None
    trouble: str


def changes(site: Site) -> list[CartState]:
    rows = bay.outbound()
    berths = _berths_reached(rows, site) if rows else {}
    found = []
    for row in rows:
        state = _state(row, bay.as_cart(row, site), berths.get(row.id))
        if row.id not in berths and row.place in berths.values():
            state = state._replace(place=None)
        if state != (row.id, row.pace, row.place, row.task_id, row.trouble):
            found.append(state)
    return found


def _berths_reached(rows: Sequence[Any], site: Site) -> dict[int, str]:
    """After a correction, a cart may stand at another berth than its own. It stays there, unless that one is kept."""
    floor = layout(site)
    standing = {
        row.id: at
        for row in rows
        if (at := row.handcart__container__location) and floor[at].kind == Kind.BERTH and not row.open_id
    }
    keepers = {row.place: row.id for row in rows if standing.get(row.id, row.place) == row.place}
    return {key: berth for key, berth in standing.items() if keepers.setdefault(berth, key) == key}


def _state(row: Any, cart: Cart, berth: str | None) -> CartState:
    is_missing = not (cart.at or row.open_id)
    # A missing cart may have left with its crew, so its line can still be handed over.
    is_at_berth = berth or (is_missing and row.pace == Pace.AT_BERTH)
    if row.handcart__container__held:
        trouble: str = Trouble.CART_HELD
    elif is_missing:
        trouble = Trouble.CART_MISSING
    else:
        trouble = "" if berth else _trouble_on_the_way(row, cart)
    task_id = None if cart.motion == Motion.NONE else row.task_id
    return CartState(row.id, Pace.AT_BERTH if is_at_berth else Pace.CALLED, berth or row.place, task_id, trouble)


def _trouble_on_the_way(row: Any, cart: Cart) -> str:
    had_failed = row.trouble == Trouble.MOVE_FAILED
    if cart.motion == Motion.NONE:
        has_failed = cart.at != cart.place and (row.task_id or had_failed)
    else:
        has_failed = had_failed or row.open_status == Status.EXCEPTION or row.open_retry_count
    if has_failed:
        return Trouble.MOVE_FAILED
    return Trouble.CART_DISPLACED if row.pace == Pace.AT_BERTH or row.trouble == Trouble.CART_DISPLACED else ""


def note(found: Sequence[CartState]) -> None:
    """Call under the write lock."""
    journal, progressed = Journal(), set()
    rows = PlannedLine.objects.select_related("plan").in_bulk([state.key for state in found])
    # Carts may have swapped berths, and the database checks their uniqueness row by row.
    if taken_over := [state.place for state in found if state.place != rows[state.key].place_id]:
        PlannedLine.objects.filter(place__any_of=taken_over).update(place=None)
    for state in found:
        row = rows[state.key]
        events.set_trouble(journal, row, state.trouble)
        has_progressed = state.pace != row.pace or state.place != row.place_id
        row.pace, row.place_id, row.task_id = state.pace, state.place, state.task_id
        if has_progressed:
            row.berth, row.arrived_at = (str(state.place), journal.now) if row.pace == Pace.AT_BERTH else ("", None)
            events.record_line_change(journal, row)
            progressed.add(row.plan_id)
            Handover.objects.awaiting_approval().filter(trip=row).delete()  # Its clerk saw the cart somewhere else.
        row.save()
    journal.save()
    plans.update_status(progressed)
