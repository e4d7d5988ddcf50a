"""One round of dispatch: for each step that is due, either its device and destination, or why it waits."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from dispatch.policies import Job, Policy
from dispatch.rules.fleet import DeviceState, Fleet
from dispatch.rules.room import Room
from dispatch.rules.waits import Cause, Wait
from wes_site.warehouse.layout import EXIT

# Steps beyond these stay open to any vehicle, so that one which comes online later is not left idle.
QUEUE_DEPTH = 3
OVERRUN_FACTOR = 3
SHORTEST_TIME_LIMIT_S = 120


class DueStep(NamedTuple):
    id: int
    task_id: int
    priority: int
    container: str
    stands_at: str | None
    carried_by: str = ""
    held: bool = False
    end: str | None = None
    any_slot: bool = False
    queued_on: str | None = None
    failed_on: list[str] | None = None
    waiting_cause: str = ""
    waiting_for: str = ""


class Start(NamedTuple):
    step: DueStep
    device: DeviceState
    end: str | None
    expected_s: float


class Delay(NamedTuple):
    step: DueStep
    wait: Wait


def time_limit_s(expected_s: float, flat_limit_s: float | None) -> float:
    return flat_limit_s or max(SHORTEST_TIME_LIMIT_S, OVERRUN_FACTOR * expected_s)


class Round:
    """Give it steps by priority, then age. It remembers what it has handed out between calls."""

    def __init__(self, room: Room, fleet: Fleet, policy: Policy) -> None:
        self.room, self.floor, self.fleet, self.policy = room, room.floor, fleet, policy
        self.full: set[str] = set()

    @cached_property
    def queue_lengths(self) -> dict[str, int]:
        """Unlike a vehicle's `queued`, these leave out the steps that are only counted toward it."""
        return {code: vehicle.queued for code, vehicle in self.fleet.vehicles.items()}

    def has_idle_vehicle(self) -> bool:
        return any(
            not one.busy and (one.holding or not self.fleet.why_unfit(one)) for one in self.fleet.vehicles.values()
        )

    def station_work(self, steps: Sequence[DueStep]) -> list[Start | Delay]:
        return [self._hand_to_picker(step) for step in steps]

    def carries(self, steps: Sequence[DueStep]) -> list[Start | Delay]:
        self.room.look_at(place for step in steps for place in (step.stands_at, step.end))
        decisions: list[Start | Delay] = []
        ready: list[tuple[DueStep, Job]] = []
        for step in steps:
            job = self._as_job(step)
            if step.queued_on and (isinstance(job, Wait) or not job.queued_on):
                self._leave_queue(self.fleet.vehicles.get(step.queued_on))
            if isinstance(job, Wait):
                decisions.append(Delay(step, job))
            else:
                self.room.take(job.end.code, step.container, step.stands_at)
                ready.append((step, job))
        chosen = self.policy([job for _, job in ready], self.floor)
        return decisions + [self._give(step, job, vehicle) for (step, job), vehicle in zip(ready, chosen, strict=True)]

    def _hand_to_picker(self, step: DueStep) -> Start | Delay:
        if not (serving := [one for one in self.fleet.handhelds if step.stands_at in one.serves]):
            return Delay(step, Wait(Cause.NO_HANDHELD, step.stands_at or ""))
        fit = [one for one in serving if not self.fleet.why_unfit(one)]
        if not fit:
            return Delay(step, self._first_excuse(serving))
        picker = next((one for one in _untried(fit, step) if not one.busy), None)
        if not picker:
            return Delay(step, Wait(Cause.ALL_BUSY))
        picker.busy = True
        return Start(step, picker, None, picker.handling_s)

    def _as_job(self, step: DueStep) -> Job | Wait:
        carrier = self.fleet.vehicles.get(step.carried_by) if step.carried_by else None
        start = step.stands_at or (carrier and carrier.location) or step.end or next(iter(self.floor.places))
        end = self._destination(step, start)
        if isinstance(end, Wait):
            return end
        if carrier:
            cause = self.fleet.why_unfit(carrier, to_set_down=step.container)
            candidates = Wait(cause, carrier.code) if cause else [carrier]
        else:
            candidates = self._vehicles_for(step, start)
        if isinstance(candidates, Wait):
            return candidates
        queued_on = next((one for one in candidates if one.code == step.queued_on), None) if step.queued_on else None
        return Job(step.priority, self.floor[start], self.floor[end], candidates, queued_on)

    def _destination(self, step: DueStep, start: str) -> str | Wait:
        if step.stands_at and (buried := self.room.why_buried(step.stands_at, step.container, step.stands_at)):
            return buried
        wait = self._why_not(step, start, step.end) if step.end else Wait(Cause.NO_SLOT)
        if not wait:
            return str(step.end)
        if step.any_slot:
            return self.room.free_slot(start, step.container, step.stands_at) or self._why_no_slot(start)
        if wait.cause == Cause.FULL:
            self.full.add(wait.subject)
        return wait

    def _why_not(self, step: DueStep, start: str, end: str) -> Wait | None:
        # A load that is already on a vehicle has nowhere else to be, and raises an alarm when it arrives.
        if step.held and step.stands_at and self.floor[end].kind == EXIT:
            return Wait(Cause.HELD, step.container)
        if not self.floor.reaches(start, end):
            return Wait(Cause.NO_WAY, end)
        return self.room.why_closed(end, step.container, step.stands_at)

    def _why_no_slot(self, start: str) -> Wait:
        slots = self.floor.slots
        is_cut_off = slots and not any(self.floor.reaches(start, slot.code) for slot in slots)
        return Wait(Cause.NO_WAY, slots[0].code) if is_cut_off else Wait(Cause.NO_SLOT)

    def _vehicles_for(self, step: DueStep, start: str) -> list[DeviceState] | Wait:
        if fit := self._reaching(self.fleet.fit_vehicles, start):
            return _untried(fit, step)
        if near := self._reaching(self.fleet.vehicles.values(), start):
            return self._first_excuse(near)
        return Wait(Cause.NO_VEHICLE_REACHES, start) if self.fleet.vehicles else Wait(Cause.NO_VEHICLE)

    def _reaching(self, vehicles: Iterable[DeviceState], start: str) -> list[DeviceState]:
        reaches, on_ground = self.floor.reaches, self.floor[start].level == 0
        return [one for one in vehicles if (reaches(one.location, start) if one.location else on_ground)]

    def _first_excuse(self, devices: list[DeviceState]) -> Wait:
        return Wait(self.fleet.why_unfit(devices[0]) or Cause.ALL_BUSY, devices[0].code)

    def _leave_queue(self, vehicle: DeviceState | None) -> None:
        if vehicle:
            self.queue_lengths[vehicle.code] -= 1
            vehicle.queued -= 1

    def _give(self, step: DueStep, job: Job, vehicle: DeviceState | None) -> Start | Delay:
        self._leave_queue(job.queued_on)
        if vehicle and not vehicle.busy:
            vehicle.busy = True
            return Start(step, vehicle, job.end.code, self._expected_s(vehicle, job))
        if vehicle:
            has_room = self.queue_lengths[vehicle.code] < QUEUE_DEPTH
            vehicle.queued += 1
            if has_room:
                self.queue_lengths[vehicle.code] += 1
                return Delay(step, Wait(Cause.QUEUED, vehicle.code))
        return Delay(step, Wait(Cause.ALL_BUSY))

    def _expected_s(self, vehicle: DeviceState, job: Job) -> float:
        start, end = job.start.code, job.end.code
        metres = self.floor.distance(vehicle.location or start, start) + self.floor.distance(start, end)
        return metres / vehicle.speed + 2 * vehicle.handling_s


def _untried(devices: list[DeviceState], step: DueStep) -> list[DeviceState]:
    """Another device takes over a step that failed, or the same one if no other can."""
    if not step.failed_on:
        return devices
    return [device for device in devices if device.code not in step.failed_on] or devices
