"""Which devices can work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from dispatch.assignment.rules.waits import Cause
from warehouse.driving import START_CHARGING
from warehouse.layout import Layout

AGV, LIFT, CONVEYOR, HANDHELD = "agv", "lift", "conveyor", "handheld"


class Heartbeat(NamedTuple):
    at: float
    holding: str | None = None
    working_on: str | None = None
    x: float | None = None
    y: float | None = None
    battery: float | None = None
    fault: str = ""
    # It had both `holding` and `working_on`, so that a null in them is a statement.
    is_full_account: bool = False
    # Only steered vehicles tell these.
    tells_its_command: bool = False  # A null in `working_on` is a statement, even if it senses no load.
    node: str | None = None  # Where it rests, which is not where its last command left it if it has made way.
    charging: bool | None = None
    is_excused: bool = False  # Its command takes long only because of traffic, or because it was told to stop.
    fault_phrase: Any = None  # The fault as a stored message, which each reader gets in their own language.


@dataclass(slots=True)
class DeviceState:
    code: str
    type: str = AGV
    x: float = 0
    y: float = 0
    location: str | None = None
    zone: str = ""
    serves: tuple[str, ...] = ()
    speed: float = 1
    handling_s: float = 0
    capacity: int = 1
    vehicle_type: str = ""
    container_types: Sequence[str] = ()  # With none, it takes any container.
    online: bool = True
    fault: str = ""
    battery: float | None = None
    on_hold: bool = False
    resting: bool = False
    charging: bool = False
    # It owes an answer to a CANCEL, or says that it is doing or holding something that the records do not show.
    unaccounted: bool = False
    holding: str | None = None
    # The rack that it stands under at a station. It takes no other work, and is not to be sent aside.
    kept_for: str | None = None
    # A handheld that is worked from the station page, while nobody is signed on or its picker is on a break.
    lacks_picker: bool = False
    commands: int = 0
    queued: int = 0
    # Where its command leaves it, and in how many seconds that is expected: below 0 when it is late.
    heading_to: str | None = None
    free_in_s: float = 0

    @property
    def busy(self) -> bool:
        return self.commands >= (self.capacity if self.type == CONVEYOR else 1)

    @property
    def tasks(self) -> int:
        return self.commands + self.queued


def why_unfit(device: DeviceState, min_battery: float, to_set_down: str | None = None) -> Cause | None:
    """A vehicle may set down what it holds whatever its battery says: no other vehicle can."""
    if not device.online:
        return Cause.OFFLINE
    if device.fault:
        return Cause.FAULTED
    if device.on_hold:
        return Cause.DEVICE_HELD
    if device.unaccounted or (device.holding not in (None, to_set_down) and not device.commands):
        return Cause.DEVICE_TIED_UP
    if to_set_down:
        return None
    if device.lacks_picker:
        return Cause.NO_PICKER
    if device.kept_for:
        return Cause.UNDER_RACK
    if device.battery is not None and device.battery < min_battery:
        return Cause.LOW_BATTERY
    return Cause.RESTING if device.resting else None


class Fleet:
    """The devices at one moment. Each type is read when it is first needed."""

    def __init__(self, read: Callable[[list[str]], list[DeviceState]], min_battery: float) -> None:
        self._read, self._min_battery = read, min_battery

    @cached_property
    def carriers(self) -> dict[str, DeviceState]:
        return {device.code: device for device in self._read([AGV, LIFT, CONVEYOR])}

    @cached_property
    def vehicles(self) -> list[DeviceState]:
        return [device for device in self.carriers.values() if device.type == AGV]

    @cached_property
    def fit_vehicles(self) -> list[DeviceState]:
        return self.fit_among(self.vehicles)

    def fit_among(self, devices: Sequence[DeviceState]) -> list[DeviceState]:
        return [device for device in devices if not why_unfit(device, self._min_battery)]

    @cached_property
    def under_racks(self) -> dict[str, DeviceState]:
        return {vehicle.kept_for: vehicle for vehicle in self.vehicles if vehicle.kept_for}

    @cached_property
    def handhelds(self) -> list[DeviceState]:
        return self._read([HANDHELD])

    def why_unfit(self, device: DeviceState, to_set_down: str | None = None) -> Cause | None:
        return why_unfit(device, self._min_battery, to_set_down)


def reaches(vehicle: DeviceState, place: str, floor: Layout) -> bool:
    """Without a load. A vehicle that has never been anywhere counts as being on the ground level."""
    if floor.has_rules:
        action = START_CHARGING if floor[place].kind == "charger" else ""
        if not floor.range_of(vehicle.vehicle_type).gets_to(vehicle.location, place, action):
            return False
    return floor.reaches(vehicle.location, place) if vehicle.location else floor[place].level == 0


def contradicts(beat: Heartbeat, recorded_load: str | None) -> bool:
    """For a device that has no command."""
    is_told = beat.is_full_account or beat.holding
    return bool(beat.working_on or (is_told and beat.holding != recorded_load))
