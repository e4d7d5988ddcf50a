"""The orders' share of an engine pass."""

from operator import attrgetter, itemgetter
from typing import Any

from dispatch.services import tasks
from outbound.orders.services import allocation, crediting, supply, trips
from wes_site.core.phases import Phase

PHASES: list[Phase[Any]] = [
    Phase("credit picks", lambda moment: crediting.ended(), crediting.credit, key=attrgetter("id")),
    Phase("review containers", lambda moment: supply.to_review(), supply.review),
    Phase("move stranded orders", allocation.stranded, allocation.choose_stations_again, every_s=lambda site: 5),
    Phase("allocate orders", lambda moment: allocation.due_for_allocation(), allocation.allocate),
    Phase("call off trips", lambda moment: trips.pointless(), lambda ids, moment: tasks.call_off(ids, moment.site)),
    Phase("send for containers", trips.wanted, trips.send_for, key=attrgetter("container_code")),
    Phase("add picks", trips.picks_due, trips.add_picks, key=itemgetter(0)),
]
