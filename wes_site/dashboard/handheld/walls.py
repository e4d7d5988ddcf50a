"""Each station's wall, as its page shows it."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from outbound.orders.models import SHIPPED, Order, OrderStatus
from outbound.stations.models import Tote
from outbound.stations.services.contents import totes_of
from outbound.stations.services.slots import on_the_wall
from warehouse.services.stations import stations
from warehouse.site import current_site
from wes_core import clock
from wes_core.events.models import Event

# Without totes no scan clears a slot, so the page says for a while which orders have left theirs.
DEPARTURES_SHOWN_FOR = timedelta(minutes=10)
DEPARTURES_READ_PER_STATION = 20


def state_of(order: Order, tote: Tote | None) -> str:
    is_at_work = order.status == OrderStatus.OPEN and not order.held and not (tote and tote.leaving)
    return "picking" if is_at_work else _parting(order.status)


def _parting(status: str) -> str:
    return "finished" if status in SHIPPED else "canceled" if status == OrderStatus.CANCELED else "set_aside"


def walls() -> dict[str, dict[str, Any]]:
    settings, orders, totes = stations(current_site()), list(on_the_wall()), defaultdict(list)
    for tote in totes_of([order.id for order in orders]):
        totes[tote.order_id].append(tote)
    slots: dict[str, dict[int, dict[str, Any]]] = {
        code: {n: {"slot": n} for n in range(1, one.slots + 1)} for code, one in settings.items()
    }
    for order in orders:
        standing = next((tote for tote in totes[order.id] if tote.in_slot), None)
        slots.get(str(order.destination_id), {})[order.slot or 0] = {
            "slot": order.slot,
            "order_id": order.order_id,
            "picked": order.picked_units,
            "units": order.units,
            "state": state_of(order, standing),
            "tote": standing and standing.code,
            "other_totes": [tote.code for tote in totes[order.id] if not tote.in_slot],
        }
    left = _departures(len(settings))
    return {
        code: {
            "station": code,
            "needs_totes": one.needs_totes,
            "slots": [slots[code][n] for n in sorted(slots[code])],
            "departures": left[code],
        }
        for code, one in settings.items()
    }


def _departures(station_count: int) -> defaultdict[str, list[dict[str, Any]]]:
    """By station, newest first."""
    newest = Event.objects.filter(type="order.left_slot").order_by("-seq")[
        : DEPARTURES_READ_PER_STATION * station_count
    ]
    since, found = clock.now() - DEPARTURES_SHOWN_FOR, defaultdict(list)
    for at, data in newest.values_list("at", "data"):
        if at > since and data["units"] and not data["totes"]:
            about = {"slot": data["slot"], "order_id": data["order_id"], "state": _parting(data["status"])}
            found[data["station"]].append(about)
    return found
