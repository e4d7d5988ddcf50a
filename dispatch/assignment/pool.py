"""Reading the pool for a round of dispatch, and storing what the round decided."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from django.db import DatabaseError
from django.db.models import Exists, F, OuterRef, QuerySet

from dispatch.alarms import AlarmKind
from dispatch.assignment import step_queue
from dispatch.assignment.rules.ageing import YOUNGER_BY_S, Ages
from dispatch.assignment.rules.capacity import Capacity
from dispatch.assignment.rules.journeys import Blocker, DueStep, Planner
from dispatch.assignment.rules.rounds import Decision, Delay, Needless, Round, Start
from dispatch.assignment.rules.routes import Network
from dispatch.assignment.rules.waits import Cause
from dispatch.engine_pass import ItemsFailed, Moment
from dispatch.fleet.memory import FleetMemory
from dispatch.fleet.rules.devices import Fleet
from dispatch.fleet.services import device_states, tracks
from dispatch.models import ExitShare, Step, Task
from dispatch.policies import POLICIES
from dispatch.states import ACTIVE_STEP, Request, StepStatus
from dispatch.tasks import state_machine
from dispatch.tasks.batch import Work, open_batch
from warehouse.models import Container, Kind
from warehouse.services import floor
from warehouse.services.container_types import ContainerTypes
from wes_core import ids, limits
from wes_core.db.bulk import Rows
from wes_core.db.prepared import prepared
from wes_core.outages import OUTAGES


@prepared
def _steps(step_ids: Collection[int]) -> QuerySet[Step]:
    return Step.objects.filter(id__any_of=step_ids)


@prepared
def _being_moved_aside() -> QuerySet[Step, str]:
    return Step.objects.filter(is_aside=True, ended_at=None).values_list("container", flat=True)


@prepared
def _named_as_goal(codes: Collection[str]) -> QuerySet[Step, Any]:
    named = Step.objects.filter(status=StepStatus.DUE, any_slot=False, goal__any_of=codes)
    return named.values_list("goal", flat=True).distinct()


@prepared
def _named_as_start(codes: Collection[str]) -> QuerySet[Container, Any]:
    due = Step.objects.filter(task=OuterRef("id"), status=StepStatus.DUE, any_slot=False)
    waits = Task.objects.filter(Exists(due), container=OuterRef("code"), finished_at=None)
    return Container.objects.filter(Exists(waits), location__any_of=codes).values_list("location", flat=True)


@prepared
def _standing_at(codes: Collection[str]) -> QuerySet[Container, Any]:
    return Container.objects.filter(location__any_of=codes).order_by("-code").values_list("location", "code")


@prepared
def _current_steps(codes: Collection[str]) -> QuerySet[Step, Any]:
    own = Step.objects.filter(task__container__any_of=codes, task__finished_at=None, container=F("task__container"))
    return own.filter(status__in=[StepStatus.DUE, *ACTIVE_STEP]).values_list("status", *step_queue.COLUMNS)


class _Lookups:
    def named_slots(self, among: Collection[str]) -> Collection[str]:
        return {*_named_as_goal(among), *_named_as_start(among)}

    @cached_property
    def _exits(self) -> dict[int, list[str]]:
        exits = defaultdict(list)
        for rule, code in (
            ExitShare.objects.filter(exit__kind=Kind.EXIT).order_by("tasks", "id").values_list("rule", "exit")
        ):
            exits[rule].append(code)
        return exits

    def exits_of(self, rule: int) -> Sequence[str]:
        return self._exits[rule]

    @cached_property
    def _aside(self) -> set[str]:
        return set(_being_moved_aside())

    def is_being_moved_aside(self, container: str) -> bool:
        return container in self._aside

    def blockers_at(self, fronts: Collection[str]) -> Mapping[str, Blocker]:
        standing, blockers = dict(_standing_at(fronts)), {}
        current = {row.container: row for row in _current_steps(standing.values())}
        for front, code in standing.items():
            own = current.get(code)
            is_taken = code in self._aside or bool(own and own.status != StepStatus.DUE)
            blockers[front] = Blocker(code, is_taken, DueStep._make(own[1:]) if own else None)
        return blockers


def _age_s(now_id: int, task_id: int) -> float:
    return ((now_id >> ids.COUNTER_BITS) - (task_id >> ids.COUNTER_BITS)) / 1000


def _new_round(moment: Moment, ages: Ages, memory: FleetMemory) -> Round:
    site = moment.site
    layout, fleet = floor.layout(site), Fleet(partial(memory.device_states, site, moment.now), site.min_battery)
    capacity = Capacity(layout, site.watermark, floor.claims(), floor.standing, ContainerTypes(layout))
    return Round(Planner(capacity, Network(layout, tracks(site), fleet), _Lookups()), POLICIES[site.policy], ages)


class Pool:
    def __init__(self) -> None:
        self._fleet = FleetMemory()
        self._swept_to: Any = None
        self._set_aside: set[int] = set()
        self._in_hand: list[DueStep] = []  # What the round is deciding on.

    def decide(self, moment: Moment) -> list[Decision]:
        """The steps that start now, and those whose reason for waiting has changed."""
        if moment.site.paused:
            return []
        page = step_queue.whole.first()
        if not (rows := [*step_queue.out_of_line(), *page]):
            return []
        self._set_aside, self._in_hand = set(moment.set_aside_ids), []
        ages = Ages(partial(_age_s, ids.first_at(moment.now)))
        is_old = step_queue.is_full(page) or ages.of_task(min(row.task for row in rows)) > YOUNGER_BY_S
        if POLICIES[moment.site.policy].ages and is_old:
            ages = ages.after(step_queue.last_served())
        dispatch = _new_round(moment, ages, self._fleet)
        try:
            self._decide_all(dispatch, rows, page, moment)
        except (DatabaseError, *OUTAGES):
            raise
        except Exception as error:
            if errors := _failing_alone(self._in_hand, moment, ages):
                raise ItemsFailed(errors) from error
            raise
        return list(filter(_changes_the_records, dispatch.decisions.values()))

    def _decide_all(self, dispatch: Round, rows: list[Any], page: Sequence[Any], moment: Moment) -> None:
        is_full = step_queue.is_full(page)
        if dispatch.policy.ages and is_full and dispatch.chooser.has_idle_vehicle():
            rows += step_queue.overdue_behind(page, dispatch.ages, moment.now)
        self._decide(dispatch, rows, more_wait=is_full)
        if is_full and dispatch.chooser.has_idle_vehicle():
            self._read_on(dispatch, page)
        if is_full and not dispatch.chooser.has_idle_vehicle():
            self._decide(dispatch, step_queue.unexplained())

    def _decide(self, dispatch: Round, rows: Iterable[Any], more_wait: bool = False) -> list[DueStep]:
        steps = (DueStep._make(row) for row in rows if row.task not in self._set_aside)
        self._in_hand = sorted(steps, key=dispatch.ages.rank)
        dispatch.decide(self._in_hand, more_wait=more_wait)
        return self._in_hand

    def _read_on(self, dispatch: Round, page: Sequence[Any]) -> None:
        """While a vehicle is idle, so that no number of stuck steps can hide one that could start."""
        changes = 0
        for rows in step_queue.pages_behind(page, dispatch.lasting_waits):
            steps = self._decide(dispatch, rows, more_wait=step_queue.is_full(rows))
            changes += sum(_changes_the_records(dispatch.decisions[step.id]) for step in steps)
            if changes >= limits.BATCH or not dispatch.chooser.has_idle_vehicle():
                return  # After so many changes, the next pass follows at once.
        # Now and then a reason lasts for some steps and not for others, so each pass looks at a page of the rest.
        rows = step_queue.whole.after(self._swept_to or page[-1])
        self._decide(dispatch, rows, more_wait=True)
        self._swept_to = rows[-1] if step_queue.is_full(rows) else None


def _failing_alone(steps: Sequence[DueStep], moment: Moment, ages: Ages) -> dict[str, Exception]:
    """The tasks of the steps that a round fails on even without the others."""
    device_states(moment.site, moment.now)  # If the fleet cannot be read, no step is to blame.
    errors: dict[str, Exception] = {}
    for step in steps:
        dispatch = _new_round(moment, ages, FleetMemory())
        try:
            dispatch.decide([step])
        except (DatabaseError, *OUTAGES):
            raise
        except Exception as error:
            errors[str(step.task_id)] = error
    return errors


def _changes_the_records(decision: Decision) -> bool:
    return not isinstance(decision, Delay) or decision.wait != step_queue.stored_reason(decision.step)


def carry_out(decisions: Sequence[Decision], moment: Moment) -> None:
    waits = {one.step.id: one.wait for one in decisions if isinstance(one, Delay)}
    if waits:
        waiting = Rows(_steps(waits))
        for step in waiting:
            step.waiting_cause, step.waiting_for = waits[step.id]
            step.device_id = step.waiting_for if step.waiting_cause == Cause.QUEUED else None
        waiting.save()
    if moves := [one for one in decisions if not isinstance(one, Delay) or one.wait.cause == Cause.NO_WAY_TO_STORAGE]:
        blockers = [one.journey.container for one in moves if isinstance(one, Start) and one.journey]
        with open_batch([one.step.task_id for one in moves], moment.site, containers=blockers) as batch:
            for decision in moves:
                work = batch[decision.step.task_id]
                if isinstance(decision, Start):
                    state_machine.start_step(work, decision)
                elif isinstance(decision, Needless):
                    state_machine.advance(work)
                else:
                    _leave_standing(work)


def _leave_standing(work: Work) -> None:
    """Or a cancel could never end."""
    if work.task.request == Request.CANCEL and work.load.location_id:
        work.raise_alarm(AlarmKind.LEFT_STANDING, "")
        state_machine.give_up_way_back(work)
