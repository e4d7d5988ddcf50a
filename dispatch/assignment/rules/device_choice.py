"""Giving work to devices: who is fit for a leg, who takes it, and who queues."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from dispatch.assignment.rules.capacity import ContainerTypes
from dispatch.assignment.rules.journeys import DueStep
from dispatch.assignment.rules.routes import Leg, Network
from dispatch.assignment.rules.waits import Cause, Wait
from dispatch.fleet.rules.devices import AGV, DeviceState
from dispatch.policies import Job

# Steps beyond these stay open to any device, so that one which comes online later is not left idle.
QUEUE_DEPTH = 3
# Below this, a vehicle at a charger is left there if another can do the job.
CHARGED = 80


class DeviceChooser:
    def __init__(self, network: Network, types: ContainerTypes) -> None:
        self.types = types
        self.network, self.fleet, self.floor = network, network.fleet, network.floor
        self._shared: dict[object, list[DeviceState] | Wait] = {}

    @cached_property
    def _queue_lengths(self) -> dict[str, int]:
        """Unlike a device's `queued`, these leave out the steps that are only counted toward it."""
        return {code: device.queued for code, device in self.fleet.carriers.items()}

    @cached_property
    def _has_types(self) -> bool:
        return any(device.container_types for device in self.fleet.carriers.values())

    def has_idle_vehicle(self) -> bool:
        return not all(vehicle.busy for vehicle in self.fleet.fit_vehicles)

    def has_idle_at(self, place: str) -> bool:
        tracks = (self.fleet.carriers[track.code] for track in self.network.tracks_at.get(place, ()))
        vehicles = (one for one in self.network.vehicles_reaching(place) if not (one.busy or self.fleet.why_unfit(one)))
        return any(not device.busy for device in chain(tracks, vehicles))

    def all_busy_at(self, place: str, end: str | None = None) -> Wait:
        """It names one vehicle of those that get there, so that the steps which wait for the same ones can be told."""
        able = self.network.vehicles_carrying(place, end) if end else self.network.vehicles_reaching(place)
        return Wait(Cause.ALL_BUSY, next((one.code for one in able), ""))

    def _all_busy_for(self, job: Job) -> Wait:
        if self._has_types and job.candidates[0].type == AGV:
            return Wait(Cause.ALL_BUSY, job.candidates[0].code)
        return self.all_busy_at(job.start.code, (job.leg_end or job.end).code)

    def picker_for(self, step: DueStep) -> DeviceState | Wait:
        if not (serving := [one for one in self.fleet.handhelds if step.stands_at in one.serves]):
            return Wait(Cause.NO_HANDHELD, step.stands_at or "")
        if not (fit := [one for one in serving if not self.fleet.why_unfit(one)]):
            return self._why_none_is_fit(serving)
        picker = next((one for one in _untried(fit, step) if not one.busy), None)
        if picker:
            picker.commands += 1
        return picker or Wait(Cause.ALL_BUSY)

    def candidates(self, step: DueStep, leg: Leg, load: str, is_carried: bool) -> list[DeviceState] | Wait:
        if is_carried:
            carrier = self.fleet.carriers[step.carried_by]
            cause = self.fleet.why_unfit(carrier, to_set_down=load)
            return Wait(cause, carrier.code) if cause else [carrier]
        keeper = self.fleet.under_racks.get(step.container)
        if keeper and (leg.device_type, leg.start) == (AGV, keeper.location):
            cause = self.fleet.why_unfit(keeper)
            if cause == Cause.UNDER_RACK:  # A low battery must wait, since no other vehicle gets under this rack.
                cause = Cause.RESTING if keeper.resting else None
            return Wait(cause, keeper.code) if cause else [keeper]
        way = self.network.regions_of(leg.start, leg.end) if leg.device_type == AGV else leg
        load_type = self.types.of(load) if self._has_types else ""
        alike = way, load_type, *(step.failed_on or ())
        if alike not in self._shared:
            self._shared[alike] = self._fit_for(step, leg, load_type)
        return self._shared[alike] or self._why_out_of_reach(leg.start)

    def _fit_for(self, step: DueStep, leg: Leg, load_type: str) -> list[DeviceState] | Wait:
        able = self.network.devices_for(leg)
        if able and self._has_types:
            able = [device for device in able if load_type in (device.container_types or [load_type])]
            if not able:
                return Wait(Cause.NO_DEVICE_FOR_TYPE, load_type or "–")
        if fit := self.fleet.fit_among(able):
            fit = _untried(fit, step)
            return [device for device in fit if not self._is_charging(device)] or fit
        return self._why_none_is_fit(able) if able else []

    def _why_out_of_reach(self, start: str) -> Wait:
        if self.network.unblocked.vehicles_reaching(start):
            return Wait(Cause.WAY_BLOCKED, start)
        return Wait(Cause.NO_VEHICLE_REACHES, start) if self.fleet.vehicles else Wait(Cause.NO_VEHICLE)

    def _is_charging(self, device: DeviceState) -> bool:
        if device.battery is None or device.battery >= CHARGED or device.type != AGV or not device.location:
            return False
        return self.floor[device.location].kind == "charger"

    def _why_none_is_fit(self, devices: Sequence[DeviceState]) -> Wait:
        return Wait(self.fleet.why_unfit(devices[0]) or Cause.ALL_BUSY, devices[0].code)

    def leave_queue(self, code: str | None) -> None:
        if code and code in self._queue_lengths:
            self._queue_lengths[code] -= 1
            self.fleet.carriers[code].queued -= 1

    def hand_over(self, job: Job, device: DeviceState | None) -> DeviceState | Wait:
        self.leave_queue(job.queued_on.code if job.queued_on else None)
        if not device:
            return self._all_busy_for(job)
        if not device.busy:
            device.commands += 1
            return device
        has_room = self._queue_lengths[device.code] < QUEUE_DEPTH
        self._queue_lengths[device.code] += has_room
        device.queued += 1
        return Wait(Cause.QUEUED, device.code) if has_room else self._all_busy_for(job)


def _untried(devices: list[DeviceState], step: DueStep) -> list[DeviceState]:
    """Another device takes over a step that failed, or the same one if no other can."""
    if not step.failed_on:
        return devices
    return [device for device in devices if device.code not in step.failed_on] or devices
