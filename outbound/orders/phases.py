"""The orders' share of an engine pass."""

from operator import attrgetter, itemgetter
from typing import Any

from dispatch.engine_pass import Phase
from outbound.orders.services import allocation, counts, crediting, stations, supply, trips

PHASES: list[Phase[Any]] = [
    Phase(
        "credit picks",
        lambda moment: crediting.ended(),
        lambda ends, moment: crediting.credit(ends),
        key=attrgetter("id"),
    ),
    Phase(
        "review containers",
        lambda moment: supply.to_review(moment.set_aside),
        lambda codes, moment: supply.review(codes, moment.site),
        repeats=True,
    ),
    Phase("move stranded orders", stations.stranded, stations.choose_again, every_s=lambda site: 5),
    Phase("allocate within reach", allocation.out_of_reach, allocation.allocate_within_reach, every_s=lambda site: 5),
    Phase(
        "allocate orders",
        lambda moment: allocation.due_for_allocation(moment.set_aside_ids),
        lambda keys, moment: allocation.allocate(keys, moment.site),
        repeats=True,
    ),
    Phase("recall containers", stations.to_recall, trips.call_off, every_s=lambda site: 5),
    Phase("call off trips", lambda moment: trips.unneeded(), trips.call_off, repeats=True),
    Phase("send for containers", trips.wanted, trips.send_for, key=attrgetter("container_code")),
    Phase("add picks", trips.picks_due, trips.add_picks, key=itemgetter(0)),
    Phase("count after short picks", counts.due, counts.create, every_s=lambda site: 5),
]
