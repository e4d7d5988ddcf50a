"""The order sync's share of an engine pass."""

from operator import attrgetter, itemgetter
from typing import Any

from dispatch.engine_pass import Phase
from ordersync.services import parts, pruning, sources, sync

PHASES: list[Phase[Any]] = [
    Phase("trigger order sources", lambda at: sync.scheduled(at.now), sync.run_schedule, every_s=lambda site: 0.25),
    Phase(
        "resume parts of slices",
        lambda at: parts.done_waiting(at.now),
        parts.resume,
        key=attrgetter("pk"),
        every_s=lambda site: 0.25,
    ),
    Phase("watch order sources", sources.lag_changes, sources.note_lag, key=itemgetter(0), every_s=lambda site: 1),
    Phase("prune slices", pruning.old_slices, pruning.prune_slices, every_s=lambda site: 10),
    Phase("prune orders set aside", pruning.old_set_aside, pruning.prune_set_aside, every_s=lambda site: 10),
]
