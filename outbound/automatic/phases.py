"""Automatic outbound's share of an engine pass."""

from typing import Any

from dispatch.engine_pass import Phase
from outbound.automatic.services import checks, schedule, shipments

PHASES: list[Phase[Any]] = [
    Phase(
        "close automatic shipments",
        lambda moment: shipments.ended(),
        lambda task_ids, moment: shipments.close(task_ids),
        every_s=lambda site: 0.25,
    ),
    Phase(
        "check for due containers",
        lambda moment: schedule.due(moment.now),
        lambda due, moment: checks.queue_check(),
        every_s=lambda site: 0.25,
    ),
]
