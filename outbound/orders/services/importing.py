"""Storing the orders of a file: each that is sound, whatever happens to the others."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from outbound.orders.files.reading import OrderFile
from outbound.orders.models import SHIPPED, Order, OrderStatus
from outbound.orders.services import orders
from outbound.orders.services.pruning import pruned_among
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
            unstored, repeats = _sort_out(chunk, file)
            created = len(orders.submit(unstored))
        new, known = new + created, known + repeats
    return new, known


def new_orders(file: OrderFile) -> list[dict[str, Any]]:
    """The orders that an import would add now. It stores nothing. Refusals are added to `file`."""
    return _sort_out(file.orders, file)[0]


def cancellations(file: OrderFile) -> tuple[list[str], int]:
    """The stored orders that the file would cancel, and how many it finds canceled. Refusals are added to `file`."""
    stored = Order.objects.filter(order_id__any_of=list(file.canceled)).order_by("id")
    pruned = [
        (key, OrderStatus.CANCELED if one.was_canceled else OrderStatus.COMPLETED, one.fingerprint)
        for key, one in pruned_among(list(file.canceled)).items()
    ]
    due, done = [], 0
    for order_id, status, fingerprint in [*stored.values_list("order_id", "status", "fingerprint"), *pruned]:
        body, row = file.canceled[order_id], file.first_rows[order_id]
        if status == OrderStatus.CANCELED:
            done += 1
        elif status in SHIPPED:
            file.refuse(order_id, [(row, _("It is canceled in the file, but has been completed here."))])
        elif body and orders.fingerprint(body) == fingerprint:
            due.append(order_id)
        else:  # It may be another shop's order of the same number.
            cause = _("It is canceled in the file, but has other contents here. If it is the same, cancel it by hand.")
            file.refuse(order_id, [(row, cause)])
    return due, done


def cancel_orders(file: OrderFile, order_ids: Sequence[str], by: str) -> int:
    """Returns how many were canceled. Refusals are added to `file`."""
    refused = file.refused
    for (order_id,) in in_turns([[order_id] for order_id in order_ids]):
        try:
            orders.cancel(order_id, by)
        except Refusal as refusal:
            file.refuse(order_id, [(file.first_rows[order_id], refusal.detail)])
    return len(order_ids) - (file.refused - refused)


def _sort_out(bodies: Sequence[dict[str, Any]], file: OrderFile) -> tuple[list[dict[str, Any]], int]:
    """Of the sound ones, those that are new, and how many are there already."""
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
    new = [body for body in sound if body["order_id"] not in stored]
    return new, len(sound) - len(new)
