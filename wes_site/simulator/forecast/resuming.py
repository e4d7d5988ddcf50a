"""A simulated floor as the records have the real one, with its commands in flight."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import F

from dispatch.fleet.configuration import steered_vehicles
from dispatch.fleet.rules.devices import CONVEYOR, HANDHELD
from dispatch.models import CARRYING, Action, Command, Device, Task
from outbound.orders.models import OrderLine
from warehouse.models import Container, Stock
from warehouse.services.floor import layout
from wes_core import clock
from wes_site.forecast.rules import Pace
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.forecast.assumptions import Assumptions
from wes_site.simulator.forecast.batching import BatchingFloor
from wes_site.simulator.machines import Machine, Message
from wes_site.simulator.steered.vehicle import Body
from wes_site.simulator.steered.virtual import SteeredFloor

# The same work gets the same luck in a what-if, so that the two differ only by the question.
LUCK_GOES_BY = ("container_code", "start_point", "end_point", "order_id", "sku")
WORK_PER_BATCHED_EVENT = 250


def _machine(device: Device, pace: Pace, battery: float | None) -> Machine:
    speed, handling_s = device.speed / pace.driving, device.handling_s * pace.handling + pace.extra_s
    machine = Machine(device.code, device.type, device.location_id, device.serves, speed, handling_s, device.capacity)
    machine.battery, machine.charging_since = battery, 0 if device.charging else None
    return machine


def _events_at_once() -> int:
    """Little work is played event by event."""
    work = OrderLine.objects.filter(picked_qty__lt=F("qty")).count() + Task.objects.unfinished().count()
    return 1 + work // WORK_PER_BATCHED_EVENT


def floor_from_records(assumed: Assumptions) -> SimulatedFloor:
    paces, places = assumed.paces, layout().unblocked
    devices = Device.objects.order_by("code")
    machines = [_machine(one, paces[one.code], assumed.batteries.get(one.code)) for one in devices]
    bodies = [Body(*row) for row in steered_vehicles().order_by("code").values_list(*Body._fields)]
    floor = SteeredFloor(places, machines, bodies) if bodies else BatchingFloor(layout(), machines, _events_at_once())

    def slowness_of(command: Message) -> float:
        spread = paces[command["device_code"]].spread or [1]
        return spread[zlib.crc32(str([command.get(name) for name in LUCK_GOES_BY]).encode()) % len(spread)]

    floor.slowness_of = slowness_of
    for code, location, device in Container.objects.filter(left_at=None).values_list("code", "location", "device_code"):
        floor.places[code] = location
        if location:
            floor.standing[location].append(code)
        elif device in floor.machines:
            floor.machines[device].cargo.append(code)
    for code, sku, batch, qty in Stock.objects.values_list("container", "sku", "batch", "qty"):
        floor.stock[code][sku, batch] += qty
    return floor


def resume_commands(floor: SimulatedFloor, down: Iterable[str]) -> None:
    """Each goes on from as far as its device should have got."""
    down, steered = set(down), set(steered_vehicles().values_list("code", flat=True))
    for command in Command.objects.open().filter(cancels=None).order_by("id"):
        message, machine = command.message, floor.machines[command.device_id]
        is_loaded = command.action in CARRYING and message["container_code"] in machine.cargo
        if command.withdrawal or machine.code in down:
            floor.refuse(machine, message)
        elif machine.code in steered:
            floor.accept(message | {"action": Action.DROP} if is_loaded else message)
        else:
            elapsed_s = max(0, (clock.now() - command.created_at).total_seconds()) if command.started else 0
            floor.take_over(message, _head_start_s(floor, machine, message, elapsed_s, is_loaded))


def _head_start_s(
    floor: SimulatedFloor, machine: Machine, command: Message, elapsed_s: float, is_loaded: bool
) -> float:
    """Into the part that it is known to be in: before the pick-up, or after it."""
    if command["action"] not in CARRYING or not (start := command.get("start_point")):
        return elapsed_s
    origin = start if machine.type == CONVEYOR else machine.at or start
    metres = machine.metres(origin, start, floor.layout) if machine.can_go(origin, start, floor.layout) else 0
    to_load_s = metres / machine.speed + machine.handling_s
    return max(0, elapsed_s - to_load_s) if is_loaded else min(elapsed_s, to_load_s)


def times_used(floor: SimulatedFloor, assumed: Assumptions) -> list[dict[str, Any]]:
    alike = defaultdict(list)
    for device in Device.objects.order_by("type", "code"):
        machine, drives = floor.machines[device.code], device.type != HANDHELD
        times = {
            "learned_from": assumed.paces[device.code].samples,
            "speed": round(machine.speed, 2) if drives else None,
            "handling_s": round(machine.handling_s, 1),
            "nominal_speed": device.speed if drives else None,
            "nominal_handling_s": device.handling_s,
        }
        alike[tuple(times.items())].append(device.code)
    return [{"devices": codes, **dict(times)} for times, codes in alike.items()]
