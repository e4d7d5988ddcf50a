"""Whole tasks on a site that has run at the same rate for months, so that history falls due as fast as it is made."""

import asyncio
import json
from collections.abc import AsyncIterator
from datetime import datetime, timedelta

from benchmarks.speed.load import CONTAINERS, WARM_UP_S, Figures, Traffic, measure, send_tasks
from benchmarks.speed.plant import running_plant
from dispatch.models import ArchivedTask, Command, Step, Task, TaskType
from dispatch.tasks.archive import KEPT_FOR
from warehouse.site import change_site
from wes_core import clock, ids
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.events.models import Event
from wes_site.reports.models import Quarter
from wes_site.reports.rules import QUARTER, quarter_of

HISTORY, EVENTS_PER_TASK = timedelta(days=14), 9
SPARE_S = 40  # For the start of the server, and the time between runs.
LATE = timedelta(seconds=3)


@writing()
def make_history(rate: float, seconds: float) -> None:
    change_site(keep_history_days=HISTORY.days, keep_logs_days=HISTORY.days)
    Quarter.objects.create(start=quarter_of(clock.now()) - QUARTER, sums={})
    Event.objects.all().delete()
    due = [clock.now() + timedelta(seconds=n / rate) for n in range(int(rate * seconds))]
    for rows in zip(*(_finished(n, at - KEPT_FOR) for n, at in enumerate(due)), strict=True):
        bulk.insert(rows)
    bulk.insert([_archived(n, at - HISTORY) for n, at in enumerate(due)])
    bulk.insert([_event(n, due[n // EVENTS_PER_TASK] - HISTORY) for n in range(EVENTS_PER_TASK * len(due))])


def _finished(n: int, at: datetime) -> tuple[Task, Step, Command]:
    key, slot = ids.first_at(at) + n, n % CONTAINERS
    move = {"container_id": f"C{slot}", "start_point_id": f"B{slot}", "end_point_id": f"A{slot}"}
    work = {"id": key, "task_id": key, "action": "MOVE", "device_id": "V0", "ended_at": at}
    return (
        bulk.new(
            Task, id=key, ref=f"old{n}", type=TaskType.MOVE, status="COMPLETED", created_at=at, finished_at=at, **move
        ),
        bulk.new(Step, seq_no=1, status="FINISHED", device_type="agv", started_at=at, **move, **work),
        bulk.new(Command, step_id=key, message=move, created_at=at, acknowledged_at=at, outcome="finished", **work),
    )


def _archived(n: int, at: datetime) -> ArchivedTask:
    stored = {"container_code": f"C{n % CONTAINERS}", "record": "x" * 900, "commands": "x" * 450}
    return bulk.new(ArchivedTask, id=ids.first_at(at) + n, ref=f"older{n}", finished_at=at, **stored)


def _event(n: int, at: datetime) -> Event:
    about = {"container_code": f"C{n // EVENTS_PER_TASK % CONTAINERS}", "task_id": n // EVENTS_PER_TASK}
    return bulk.new(Event, seq=n + 1, type="task.status_changed", at=at, data=about, **about)


def print_overdue(since: str) -> None:
    before = datetime.fromisoformat(since) - LATE
    overdue = {
        "Tasks": Task.objects.filter(finished_at__lt=before - KEPT_FOR),
        "Archived tasks": ArchivedTask.objects.filter(finished_at__lt=before - HISTORY),
        "Events": Event.objects.filter(at__lt=before - HISTORY),
    }
    print(json.dumps({f"{name} more than {LATE.seconds} s overdue": rows.count() for name, rows in overdue.items()}))


def _call(function: str) -> str:
    return f"from benchmarks.speed import history; history.{function}"


async def beside_history(traffic: Traffic, runs: int) -> AsyncIterator[Figures]:
    """The server is frozen while it is counted, so that it cannot catch up meanwhile."""
    set_up = _call(f"make_history({traffic.rate}, {runs * (traffic.seconds + 5) + SPARE_S})")
    async with running_plant(CONTAINERS, set_up=set_up) as plant:
        await asyncio.sleep(10)  # What fell due during the set-up is worked off.
        for _run in range(runs):
            await send_tasks(plant, traffic._replace(seconds=WARM_UP_S))
            figures = await measure(plant, traffic)
            with plant.frozen():
                overdue = json.loads(plant.shell(_call(f"print_overdue('{clock.now()}')")))
            yield figures | overdue
