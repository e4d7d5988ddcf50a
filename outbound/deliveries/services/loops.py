"""The queue loop and the wait loop. All plans share them, as they share the berths.

A loop keeps no state of its own. The engine asks for a pass whenever one would move a cart, so a restart, a lost job
or a doubled one changes nothing.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from enum import StrEnum
from typing import Any

from dispatch.engine_pass import Moment
from dispatch.models import TaskType
from dispatch.tasks import services as tasks
from outbound.deliveries import rules
from outbound.deliveries.models import TASK_ORIGIN, DeliverySettings, PlannedLine
from outbound.deliveries.services import arrivals, bay
from warehouse.site import Site, current_site
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.jobs import Queue, enqueue
from wes_core.wakeups import wake_engine

# A crew stands waiting for these, and a berth that is filled first frees a spot for the rest.
TO_BERTH_PRIORITY, TO_LANE_PRIORITY = 600, 500
JOB_IS_LOST_AFTER = timedelta(seconds=5)


class Loop(StrEnum):
    WAIT = "wait"
    QUEUE = "queue"


def _moves(loop: str, places: rules.Bay, rows: Sequence[Any], settings: DeliverySettings) -> list[rules.Move]:
    site = current_site()
    carts = [bay.as_cart(row, site) for row in rows]
    if loop == Loop.WAIT:
        return rules.wait_pass(places, carts)
    return rules.queue_pass(places, carts, settings.straight_to_berth)


def _is_queued(loop: Loop, settings: DeliverySettings) -> bool:
    since = getattr(settings, f"{loop}_job_at")
    return since is not None and abs(clock.now() - since) < JOB_IS_LOST_AFTER


def with_work(moment: Moment) -> list[Loop]:
    if not (rows := bay.called()):
        return []
    places, settings = bay.read_bay(moment.site), bay.current_settings()
    return [loop for loop in Loop if not _is_queued(loop, settings) and _moves(loop, places, rows, settings)]


def request_passes(loops: Iterable[Loop]) -> None:
    """Call under the write lock."""
    settings = bay.current_settings()
    for loop in loops:
        if not _is_queued(loop, settings):
            bay.change_settings(**{f"{loop}_job_at": clock.now()})
            enqueue(Queue.FLOOR, run_pass, loop.value)


@writing()
def run_pass(loop: str) -> int:
    """The job. Returns how many carts it sent on their way."""
    site = current_site()
    bay.change_settings(**{f"{loop}_job_at": None})
    if found := arrivals.changes(site):
        arrivals.note(found)
    rows, places = bay.called(), bay.read_bay(site)
    if moves := _moves(loop, places, rows, bay.current_settings()):
        _send(moves, {row.id: row for row in rows}, places, site)
    wake_engine()
    return len(moves)


def _send(moves: Sequence[rules.Move], rows: dict[int, Any], places: rules.Bay, site: Site) -> None:
    if replaced := [rows[move.key].task_id for move in moves if rows[move.key].task_id]:
        tasks.call_off(replaced, site)
    wanted = [
        tasks.NewTask(
            TaskType.MOVE,
            rows[move.key].handcart,
            move.to,
            TO_BERTH_PRIORITY if move.to in places.berths else TO_LANE_PRIORITY,
            origin=TASK_ORIGIN,
        )
        for move in moves
    ]
    for move, task in zip(moves, tasks.create(wanted, site), strict=True):
        PlannedLine.objects.filter(id=move.key).update(place=move.to, task_id=task.id)
