"""Which devices can work."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dispatch.rules.waits import Cause


class Heartbeat(NamedTuple):
    at: float
    holding: str | None = None
    working_on: str | None = None
    x: float | None = None
    y: float | None = None
    battery: float | None = None
    fault: str = ""


@dataclass(slots=True)
class DeviceState:
    code: str
    type: str = "agv"
    x: float = 0
    y: float = 0
    location: str | None = None
    zone: str = ""
    serves: tuple[str, ...] = ()
    speed: float = 1
    handling_s: float = 0
    online: bool = True
    fault: str = ""
    battery: float | None = None
    on_hold: bool = False
    resting: bool = False
    # It owes an answer to a CANCEL, or says that it is doing or holding something that the records do not show.
    unaccounted: bool = False
    holding: str | None = None
    busy: bool = False
    queued: int = 0

    @property
    def tasks(self) -> int:
        return self.busy + self.queued


def why_unfit(device: DeviceState, min_battery: float, to_set_down: str | None = None) -> Cause | None:
    """A vehicle may set down what it holds whatever its battery says: no other vehicle can."""
    if not device.online:
        return Cause.OFFLINE
    if device.fault:
        return Cause.FAULTED
    if device.on_hold:
        return Cause.DEVICE_HELD
    if device.unaccounted or (device.holding not in (None, to_set_down) and not device.busy):
        return Cause.DEVICE_TIED_UP
    if to_set_down:
        return None
    if device.battery is not None and device.battery < min_battery:
        return Cause.LOW_BATTERY
    return Cause.RESTING if device.resting else None


class Fleet:
    """The devices at one moment. Each type is read when it is first needed."""

    def __init__(self, read: Callable[[list[str]], list[DeviceState]], min_battery: float) -> None:
        self._read, self._min_battery = read, min_battery

    @cached_property
    def vehicles(self) -> dict[str, DeviceState]:
        return {vehicle.code: vehicle for vehicle in self._read(["agv"])}

    @cached_property
    def fit_vehicles(self) -> list[DeviceState]:
        return [vehicle for vehicle in self.vehicles.values() if not self.why_unfit(vehicle)]

    @cached_property
    def handhelds(self) -> list[DeviceState]:
        return self._read(["handheld"])

    def why_unfit(self, device: DeviceState, to_set_down: str | None = None) -> Cause | None:
        return why_unfit(device, self._min_battery, to_set_down)
