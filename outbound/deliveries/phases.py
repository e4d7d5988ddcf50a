"""The deliveries' share of an engine pass."""

from operator import attrgetter, itemgetter
from typing import Any

from outbound.deliveries.services import arrivals, loops, returns
from wes_site.core.phases import Phase

PHASES: list[Phase[Any]] = [
    # On every pass, so that a line is at its berth in the same transaction as its task completes.
    Phase(
        "follow carts",
        lambda moment: arrivals.changes(moment.site),
        lambda found, moment: arrivals.note(found),
        key=attrgetter("key"),
    ),
    Phase("run delivery loops", loops.with_work, lambda due, moment: loops.ask_for(due), every_s=lambda site: 0.2),
    Phase(
        "put carts away",
        lambda moment: returns.due(),
        lambda errands, moment: returns.act(errands),
        key=itemgetter(0),
        every_s=lambda site: 1,
    ),
]
