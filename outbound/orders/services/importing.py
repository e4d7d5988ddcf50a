"""Storing the orders of a file: each that is sound, whatever happens to the others."""

from collections.abc import Sequence
from typing import Any

from outbound.orders.files import OrderFile
from outbound.orders.services import orders
from warehouse.services.floor import layout
from wes_core import idempotency
from wes_core.db.locks import in_turns, parts_of, writing
from wes_core.errors import Refusal


def import_orders(file: OrderFile, bodies: Sequence[dict[str, Any]] | None = None) -> tuple[int, int]:
    """Returns how many were new and how many were there already. Refusals are added to `file`."""
    new = known = 0
    most_urgent_first = sorted(file.orders if bodies is None else bodies, key=lambda body: -body["priority"])
    for chunk in in_turns(parts_of(most_urgent_first, lambda body: len(body["lines"]))):
        with writing():
            sound = _sound(chunk, file)
            created = len(orders.submit(sound))
        new, known = new + created, known + len(sound) - created
    return new, known


def new_orders(file: OrderFile) -> list[dict[str, Any]]:
    """The orders that an import would add now. It stores nothing. Refusals are added to `file`."""
    sound = _sound(file.orders, file)
    stored = orders.stored_fingerprints([body["order_id"] for body in sound])
    return [body for body in sound if body["order_id"] not in stored]


def _sound(bodies: Sequence[dict[str, Any]], file: OrderFile) -> list[dict[str, Any]]:
    floor, stored, sound = layout(), orders.stored_fingerprints([body["order_id"] for body in bodies]), []
    for body in bodies:
        order_id = body["order_id"]
        try:
            orders.check_end_point(floor, body["end_point"])
            if order_id in stored and stored[order_id] != orders.fingerprint(body):
                raise idempotency.key_reused(order_id)
        except Refusal as refusal:
            file.refuse(order_id, [(file.first_rows[order_id], refusal.detail)])
        else:
            sound.append(body)
    return sound
