"""Where idle vehicles should go: to a charger when they are low, and out of the way of others."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dispatch.assignment.rules.device_choice import CHARGED
from dispatch.assignment.rules.waits import Cause
from dispatch.fleet.rules.devices import DeviceState, reaches, why_unfit
from warehouse.layout import Layout, Place

# A vehicle gives its charger up only with this much more than the least for work, or two would keep swapping.
CHARGE_TO_SPARE = 10


class IdleMove(NamedTuple):
    vehicle: DeviceState
    action: str
    end: str


def idle_moves(
    vehicles: Sequence[DeviceState],
    needed: Mapping[str, int],
    heading_to: Mapping[str, str],
    floor: Layout,
    min_battery: float,
    charge_below: float,
) -> Iterator[IdleMove]:
    """`needed` counts the devices that are about to use each place, and `heading_to` has the idle moves under way."""
    taken = Counter(heading_to.get(one.code) or (None if one.busy else one.location) for one in vehicles)
    idle = [
        one
        for one in vehicles
        if not (one.busy or one.resting) and why_unfit(one, min_battery) in (None, Cause.LOW_BATTERY)
    ]

    def send(vehicle: DeviceState, action: str, places: Sequence[Place]) -> IdleMove | None:
        free = [
            one
            for one in places
            if taken[one.code] + needed.get(one.code, 0) < one.capacity and reaches(vehicle, one.code, floor)
        ]
        if not free:
            return None
        end = min(free, key=lambda place: floor.distance(vehicle.location or place.code, place.code)).code
        taken.update({end: 1, vehicle.location: -1})
        idle.remove(vehicle)
        return IdleMove(vehicle, action, end)

    def change_places(flat: DeviceState, charged: Sequence[DeviceState]) -> Iterator[IdleMove]:
        """With no parking place free, the only place for the charged vehicle is the one that the flat one leaves."""
        for other in charged:
            if flat.location and reaches(other, flat.location, floor):
                idle.remove(other)
                idle.remove(flat)
                yield from (IdleMove(other, "PARK", flat.location), IdleMove(flat, "CHARGE", str(other.location)))
                return

    def is_at_charger(vehicle: DeviceState) -> bool:
        return any(charger.code == vehicle.location for charger in floor.chargers)

    low = [one for one in idle if one.battery is not None and one.battery < max(min_battery, charge_below)]
    for vehicle in sorted(low, key=lambda one: one.battery or 0):
        is_flat = (vehicle.battery or 0) < min_battery
        if vehicle not in idle:  # It has given its charger to a flat one.
            continue
        if is_at_charger(vehicle):
            # One that set out from there and gave up before it loaded is still recorded at the charger.
            if not vehicle.charging:
                idle.remove(vehicle)
                yield IdleMove(vehicle, "CHARGE", str(vehicle.location))
        elif move := send(vehicle, "CHARGE", floor.chargers):
            yield move
        elif not any(floor[code].kind == "parking" for code in heading_to.values()):
            spare = (one for one in list(idle) if is_at_charger(one) and reaches(vehicle, str(one.location), floor))
            enough = min_battery + CHARGE_TO_SPARE if is_flat else max(CHARGED, charge_below + CHARGE_TO_SPARE)
            charged = [one for one in spare if one.battery is None or one.battery >= min(enough, 100)]
            if move := next(filter(None, (send(one, "PARK", floor.parking) for one in charged)), None):
                yield move
            elif is_flat:
                yield from change_places(vehicle, charged)
    for vehicle in list(idle):
        here = vehicle.location
        is_in_the_way = here and needed.get(here) and taken[here] + needed[here] > floor[here].capacity
        if is_in_the_way and (move := send(vehicle, "PARK", floor.parking)):
            yield move
