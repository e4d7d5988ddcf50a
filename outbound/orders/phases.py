"""The orders' share of an engine pass."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from dispatch.engine_pass import Moment, Phase
from dispatch.tasks import counting
from outbound.orders.services import (
    allocation,
    counts,
    crediting,
    holds,
    shortages,
    stations,
    supply,
    trips,
    urgency,
    visits,
)
from outbound.stations.services import pool, put_backs, slots
from warehouse.services import expiry


def phases() -> list[Phase[Any]]:
    judge = urgency.Judge()

    def allocate(keys: Sequence[int], moment: Moment) -> None:
        allocation.allocate(keys, moment.site)
        judge.look_again()

    return [
        Phase(
            "credit picks",
            lambda moment: crediting.ended(),
            lambda ends, moment: crediting.credit(ends),
            key=attrgetter("id"),
        ),
        Phase(
            "expire stock",
            lambda moment: expiry.due(moment.now, moment.set_aside),
            lambda codes, moment: expiry.expire(codes),
            every_s=lambda site: 1,
        ),
        Phase(
            "review containers",
            lambda moment: supply.to_review(moment.set_aside),
            lambda codes, moment: supply.review(codes, moment.site),
            repeats=True,
        ),
        Phase(
            "release orders",
            lambda moment: holds.due_for_release(moment.now, moment.set_aside_ids),
            lambda keys, moment: holds.release_on_time(keys),
            every_s=lambda site: 1,
        ),
        Phase("move stranded orders", stations.stranded, stations.choose_again, every_s=lambda site: 5),
        Phase(
            "allocate within reach", allocation.out_of_reach, allocation.allocate_within_reach, every_s=lambda site: 5
        ),
        Phase(
            "allocate orders",
            lambda moment: allocation.due_for_allocation(moment.set_aside_ids),
            allocate,
            repeats=True,
        ),
        Phase(
            "close short orders",
            lambda moment: shortages.to_close(moment.set_aside_ids),
            lambda keys, moment: shortages.close_all(keys),
            every_s=lambda site: 1,
        ),
        Phase("watch short orders", shortages.alarm_change, shortages.change_alarm, every_s=lambda site: 2),
        Phase("judge due times", judge.changes, urgency.store, key=attrgetter("order")),
        Phase("free slots", slots.to_free, lambda keys, moment: slots.free(keys)),
        Phase("fill slots", pool.Pool().decide, pool.carry_out, key=attrgetter("order"), repeats=True),
        Phase("recall containers", stations.to_recall, trips.call_off, every_s=lambda site: 5),
        Phase("call off trips", lambda moment: trips.unneeded(), trips.call_off, repeats=True),
        # Before any trip, or a container could ship with whatever the picker had overlooked.
        Phase("count after short picks", counts.due, counts.create),
        Phase("send for containers", trips.wanted, trips.send_for, key=attrgetter("container_code")),
        Phase("see to put-backs", put_backs.to_see_to, put_backs.see_to, every_s=lambda site: 1),
        Phase("add picks", visits.due, visits.add, key=attrgetter("task_id")),
        Phase(
            "send for counts", counts.wanted, counting.send_for, attrgetter("container_code"), every_s=lambda site: 2
        ),
    ]
