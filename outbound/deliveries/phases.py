"""The deliveries' share of an engine pass."""

from operator import attrgetter, itemgetter
from typing import Any

from dispatch.engine_pass import Phase
from outbound.deliveries.services import arrivals, loops, returns

PHASES: list[Phase[Any]] = [
    # On every pass, so that a line is at its berth in the same transaction as its task completes.
    Phase(
        "follow carts",
        lambda moment: arrivals.changes(moment.site),
        lambda found, moment: arrivals.note(found),
        key=attrgetter("key"),
    ),
    Phase(
        "run delivery loops", loops.with_work, lambda due, moment: loops.request_passes(due), every_s=lambda site: 0.2
    ),
    Phase(
        "put carts away",
        lambda moment: returns.due(),
        lambda due, moment: returns.act(due),
        key=itemgetter(0),
        every_s=lambda site: 1,
    ),
]
