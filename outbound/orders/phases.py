"""The orders' share of an engine pass."""

from operator import attrgetter, itemgetter
from typing import Any

from dispatch.engine_pass import Phase
from outbound.orders.services import allocation, crediting, supply, trips

PHASES: list[Phase[Any]] = [
    Phase(
        "credit picks",
        lambda moment: crediting.ended(),
        lambda ends, moment: crediting.credit(ends),
        key=attrgetter("id"),
    ),
    Phase(
        "review containers",
        lambda moment: supply.to_review(),
        lambda codes, moment: supply.review(codes, moment.site),
        repeats=True,
    ),
    Phase("move stranded orders", allocation.stranded, allocation.choose_stations_again, every_s=lambda site: 5),
    Phase(
        "allocate orders",
        lambda moment: allocation.due_for_allocation(),
        lambda keys, moment: allocation.allocate(keys, moment.site),
        repeats=True,
    ),
    Phase("call off trips", lambda moment: trips.unneeded(), trips.call_off, repeats=True),
    Phase("send for containers", trips.wanted, trips.send_for, key=attrgetter("container_code")),
    Phase("add picks", trips.picks_due, trips.add_picks, key=itemgetter(0)),
]
