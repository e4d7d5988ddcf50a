"""Reading the pool for a round of dispatch, and storing what the round decided."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from dispatch.models import DeviceType, Step
from dispatch.policies import POLICIES
from dispatch.rules.assignment import Delay, DueStep, Round, Start
from dispatch.rules.fleet import Fleet
from dispatch.rules.room import Room
from dispatch.rules.waits import Cause
from dispatch.services import progress
from dispatch.services.batch import changing
from dispatch.services.fleet import device_states
from dispatch.states import StepStatus
from wes_site.core import limits
from wes_site.core.phases import Moment
from wes_site.core.queries import prepared
from wes_site.core.rows import Rows
from wes_site.warehouse.services import floor

PAGE = 100
COLUMNS = (
    *("id", "task", "priority", "container", "container__location", "container__device_code", "container__held"),
    *("end_point", "any_slot", "device", "failed_on", "waiting_cause", "waiting_for"),
)


def _due(device_type: str) -> QuerySet[Step]:
    return Step.objects.filter(status=StepStatus.DUE, device_type=device_type).order_by("-priority", "task_id")


@prepared
def _station_work() -> QuerySet[Step, Any]:
    return _due(DeviceType.HANDHELD).values_list(*COLUMNS)


@prepared
def _carries_after(priority: int, task_id: int, still_full: Collection[str]) -> QuerySet[Step, Any]:
    later = _due(DeviceType.AGV).filter(Q(priority__lt=priority) | Q(task__gt=task_id), priority__lte=priority)
    return later.exclude(waiting_cause=Cause.FULL, waiting_for__any_of=still_full).values_list(*COLUMNS)[:PAGE]


@prepared
def _unexplained_carries() -> QuerySet[Step, Any]:
    return _due(DeviceType.AGV).filter(waiting_cause="").order_by().values_list(*COLUMNS)[: limits.BATCH]


@prepared
def _named_slots() -> QuerySet[Step, str]:
    return _due(DeviceType.AGV).filter(any_slot=False).order_by().values_list("end_point", flat=True).distinct()


@prepared
def _steps(step_ids: Collection[int]) -> QuerySet[Step]:
    return Step.objects.filter(id__any_of=step_ids)


def _as_due(rows: list[Any]) -> list[DueStep]:
    return list(map(DueStep._make, rows))


def decide(moment: Moment) -> list[Start | Delay]:
    """The steps that start now, and those whose reason for waiting has changed."""
    site = moment.site
    if site.paused:
        return []
    station_work, carries = _as_due(_station_work()), _as_due(_carries_after(limits.PRIORITY, 0, ()))
    if not (station_work or carries):
        return []
    room = Room(floor.layout(site), site.watermark, floor.claims() if carries else (), floor.standing, _named_slots)
    fleet = Fleet(partial(device_states, site, moment.now), site.min_battery)
    dispatch = Round(room, fleet, POLICIES[site.policy])
    decisions = [*dispatch.station_work(station_work), *_decide_carries(dispatch, carries)]
    return [
        one for one in decisions if isinstance(one, Start) or one.wait != (one.step.waiting_cause, one.step.waiting_for)
    ]


def _decide_carries(dispatch: Round, page: list[DueStep]) -> Iterator[Start | Delay]:
    """Reads on while a vehicle is idle, so that no number of stuck steps can hide one that could start."""
    seen = set()
    while True:
        yield from dispatch.carries(page)
        if len(page) < PAGE:
            return
        seen |= {step.id for step in page}
        if not dispatch.has_idle_vehicle():
            break
        page = _as_due(_carries_after(page[-1].priority, page[-1].task_id, dispatch.full))
    unexplained = [step for step in _as_due(_unexplained_carries()) if step.id not in seen]
    yield from dispatch.carries(sorted(unexplained, key=lambda step: (-step.priority, step.task_id)))


def carry_out(decisions: Sequence[Start | Delay], moment: Moment) -> None:
    if starts := [one for one in decisions if isinstance(one, Start)]:
        with changing([start.step.task_id for start in starts], moment.site) as batch:
            for start in starts:
                progress.start_step(batch[start.step.task_id], start)
    if waits := {one.step.id: one.wait for one in decisions if isinstance(one, Delay)}:
        steps = Rows(_steps(waits))
        for step in steps:
            step.waiting_cause, step.waiting_for = waits[step.id]
            step.device_id = step.waiting_for if step.waiting_cause == Cause.QUEUED else None
        steps.save()
