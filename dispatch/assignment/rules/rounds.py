"""One round of dispatch: for each step that is due, either its device and journey, or why it waits."""

from collections.abc import Sequence
from typing import NamedTuple

from dispatch.assignment.rules.ageing import Ages
from dispatch.assignment.rules.deadlocks import deadlocks
from dispatch.assignment.rules.device_choice import DeviceChooser
from dispatch.assignment.rules.journeys import Blocker, DueStep, Journey, Planner
from dispatch.assignment.rules.routes import expected_s
from dispatch.assignment.rules.waits import Cause, Wait
from dispatch.fleet.rules.devices import DeviceState
from dispatch.policies import Job, Policy
from warehouse.layout import STORAGE

STATION_WORK = ("PICK", "PUT", "COUNT")
FREE_SLOT_SEARCHES = 5
OVERRUN_FACTOR = 3
SHORTEST_TIME_LIMIT_S = 120


class Start(NamedTuple):
    step: DueStep
    device: DeviceState
    expected_s: float
    journey: Journey | None = None  # None for work at a station.
    # The journey only gets a container out of the way, and the step itself comes after it.
    is_aside: bool = False
    keeps: str | None = None  # Meanwhile this place is kept for the step's own container.


class Delay(NamedTuple):
    step: DueStep
    wait: Wait


class Needless(NamedTuple):
    """The container has got to where the step would take it."""

    step: DueStep


Decision = Start | Delay | Needless


class _Ready(NamedTuple):
    step: DueStep
    job: Job
    journey: Journey
    is_aside: bool
    keeps: str | None


def time_limit_s(expected_s: float, flat_limit_s: float | None) -> float:
    return flat_limit_s or max(SHORTEST_TIME_LIMIT_S, OVERRUN_FACTOR * expected_s)


class Round:
    """Give it steps in the order of their claim. It remembers what it has handed out between calls."""

    def __init__(self, planner: Planner, policy: Policy, ages: Ages) -> None:
        self.planner, self.capacity, self.floor, self.policy = planner, planner.capacity, planner.floor, policy
        self.chooser, self.ages = DeviceChooser(planner.network, planner.capacity.types), ages
        self.decisions: dict[int, Decision] = {}
        self.lasting_waits: set[Wait] = set()  # Those that a step has met in this round.
        self._blockers: dict[str, Blocker] = {}
        self._slot_searches = 0
        self._ready: dict[int, _Ready] = {}
        self._moving: dict[str, bool] = {}  # The containers that got a journey, each with whether it is an aside.

    def decide(self, steps: Sequence[DueStep], more_wait: bool = False) -> None:
        carries = [step for step in steps if step.action not in STATION_WORK]
        self.capacity.types.announce(step.container for step in carries)
        ends = {place for step in carries for place in (step.stands_at, step.goal) if place}
        self.capacity.look_at([*ends, *self.planner.network.handovers] if ends else ())
        if fronts := {front for place in ends if (front := self.floor[place].behind)}:
            self._blockers.update(self.planner.records.blockers_at(fronts))
        for step in steps:
            if step.id in self.decisions or step.id in self._ready:
                continue
            if step.action in STATION_WORK:
                picker = self.chooser.picker_for(step)
                self.decisions[step.id] = (
                    Delay(step, picker) if isinstance(picker, Wait) else Start(step, picker, picker.handling_s)
                )
            elif decision := self._prepare(step):
                self._note(decision)
                self.chooser.leave_queue(step.queued_on)
        self._break_deadlocks()
        self._hand_out(more_wait)

    def _note(self, decision: Delay | Needless) -> None:
        self.decisions[decision.step.id] = decision
        if isinstance(decision, Delay) and not decision.step.failed_on:  # Such a step has fewer devices than others.
            self.lasting_waits.add(decision.wait)

    def _prepare(self, step: DueStep) -> Delay | Needless | None:
        """None: it is ready for the policy."""
        if not step.is_aside and (
            self._moving.get(step.container) or self.planner.records.is_being_moved_aside(step.container)
        ):
            return Delay(step, Wait(Cause.BEING_MOVED_ASIDE, step.container))
        if step.stands_at and (
            self.floor[step.stands_at].kind == STORAGE if step.any_slot else step.stands_at == step.goal
        ):
            return Needless(step)
        if step.any_slot and not step.goal and self._is_pointless_to_seek_a_slot(step):
            return Delay(step, self.chooser.all_busy_at(str(step.stands_at)))
        journey = self.planner.plan(step)
        wait = journey if isinstance(journey, Wait) else self._set_out(step, journey)
        return Delay(step, wait) if wait else None

    def _set_out(self, step: DueStep, journey: Journey, is_aside: bool = False) -> Wait | None:
        front = self._front_in_the_way(journey)
        if not front:
            return self._offer(step, journey, is_aside)
        blocker, occupied = self._blockers.get(front), Wait(Cause.FRONT_OCCUPIED, front)
        if not blocker or blocker.is_taken or blocker.container in self._moving or self._goes_first(blocker.own_step):
            return occupied
        if self._is_pointless_to_seek_a_slot(step._replace(stands_at=front)):
            return occupied
        fronts = [self.floor[code].behind for code in (journey.stands_at, journey.goal) if code]
        dig = self.planner.plan_aside(blocker.container, front, avoid=[journey.goal, *fronts])
        # A detour may never be made, and a claim for it would then close the front slot for good.
        keeps = None if is_aside else journey.goal
        return dig if isinstance(dig, Wait) else self._offer(step, dig, is_aside=True, keeps=keeps)

    def _is_pointless_to_seek_a_slot(self, step: DueStep) -> bool:
        """Each search looks at every free slot, so past the first few it is made only if a device could set out now."""
        self._slot_searches += 1
        return (
            self._slot_searches > FREE_SLOT_SEARCHES
            and bool(step.stands_at)
            and not self.chooser.has_idle_at(str(step.stands_at))
        )

    def _front_in_the_way(self, journey: Journey) -> str | None:
        ends = (journey.stands_at, journey.goal)
        return next(filter(None, (self.capacity.front_in_the_way(end, *journey[:2]) for end in ends)), None)

    def _goes_first(self, own: DueStep | None) -> bool:
        """A blocker that has a task of its own leaves by that, if it can start."""
        if not own or own.id in self.decisions or own.id in self._ready or own.action in STATION_WORK:
            return False
        journey = self.planner.plan(own)
        return isinstance(journey, Journey) and not self._front_in_the_way(journey) and not self._offer(own, journey)

    def _offer(self, step: DueStep, journey: Journey, is_aside: bool = False, keeps: str | None = None) -> Wait | None:
        leg = journey.legs[0]
        candidates = self.chooser.candidates(step, leg, journey.container, is_carried=not journey.stands_at)
        if isinstance(candidates, Wait):
            return candidates
        for later in journey.legs:
            self.capacity.take(later.end, journey.container, journey.stands_at)
        if keeps:
            self.capacity.take(keeps, step.container, step.stands_at)
        promised = None if step.id in self.decisions else step.queued_on  # A step that was delayed has left its queue.
        queued_on = next((one for one in candidates if one.code == promised), None) if promised else None
        if not queued_on:
            self.chooser.leave_queue(promised)
        start, leg_end, goal = self.floor[leg.start], self.floor[leg.end], self.floor[journey.goal]
        age = self.ages.of_task(step.task_id), self.ages.is_overdue(step)
        job = Job(step.priority, start, goal, candidates, queued_on, leg_end, *age)
        self._ready[step.id], self._moving[journey.container] = _Ready(step, job, journey, is_aside, keeps), is_aside
        return None

    def _break_deadlocks(self) -> None:
        """A container that keeps another from its place, and is itself stuck, goes to a free slot for a while."""
        delays = [one for one in self.decisions.values() if isinstance(one, Delay) and one.step.id not in self._ready]
        for group in deadlocks(delays, self.floor):
            any(self._make_way(step) for step in group)

    def _make_way(self, step: DueStep) -> bool:
        if step.container in self._moving:
            return False
        aside = self.planner.plan_aside(step.container, str(step.stands_at))
        return isinstance(aside, Journey) and not self._set_out(step, aside, is_aside=True)

    def _hand_out(self, more_wait: bool) -> None:
        ready, self._ready = list(self._ready.values()), {}
        if not ready:
            return
        chosen = self.policy.choose([one.job for one in ready], self.floor, more_wait)
        for (step, job, journey, is_aside, keeps), device in zip(ready, chosen, strict=True):
            taker = self.chooser.hand_over(job, device)
            if isinstance(taker, Wait):
                self._note(Delay(step, taker))
            else:
                seconds = expected_s(taker, journey.legs[0], self.floor)
                self.decisions[step.id] = Start(step, taker, seconds, journey, is_aside, keeps)
