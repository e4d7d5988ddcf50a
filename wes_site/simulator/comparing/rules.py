"""Growing or shrinking a fleet, and judging which fleet is enough."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import count, cycle, islice
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from dispatch.fleet.rules.devices import AGV
from warehouse.layout import Layout
from wes_core.errors import BadInput

Record = dict[str, Any]

# Without a target, a fleet is enough when its p99 time is within this share above the best of all runs.
MARGIN = 0.25
# Where orders take only minutes, a few more are not worth a larger fleet.
UNNOTICED_S = 600
LATE, ORDER_TIME, TASK_TIME = "orders_late", "order_time_p99_s", "task_time_p99_s"


class Trial(NamedTuple):
    policy: str
    vehicles: int
    result: dict[str, Any]
    busy_share: float  # Of the vehicles' time until the last task ends.
    unfinished: list[tuple[float, int]]  # Tasks, by second.

    @property
    def is_complete(self) -> bool:
        return not (self.result["tasks_unfinished"] or self.result["violations"])


def resized(devices: Sequence[Record], vehicles: int, level_of: Mapping[str, int]) -> list[Record]:
    """Vehicles are dropped from the end of the list, or copied from its start. Each level keeps its share."""
    levels = defaultdict(list)
    for device in devices:
        if device["type"] == AGV:
            levels[level_of.get(device.get("home_id") or "", 0)].append(device)
    shares = [(n / len(level), device) for level in levels.values() for n, device in enumerate(level)]
    fleet = [device for _share, device in sorted(shares, key=lambda pair: pair[0])]
    taken = {device["code"] for device in devices}
    codes = (code for n in count(1) if (code := f"EXTRA-{n:04}") not in taken)
    copies = [device | {"code": next(codes)} for device in islice(cycle(fleet), max(0, vehicles - len(fleet)))]
    dropped = {device["code"] for device in fleet[vehicles:]}
    return [*(device for device in devices if device["code"] not in dropped), *copies]


def placed_apart(devices: Sequence[Record], added: Collection[str], floor: Layout) -> list[Record]:
    """Each of these steered vehicles gets a serial number and a free node of its own, within its original's reach."""
    taken = [
        (floor[floor.nodes_of(one["home_id"])[0]], one["radius"])
        for one in devices
        if one["code"] not in added and one.get("radius") and one.get("home_id")
    ]
    nodes = [place for code, place in floor.places.items() if code in floor.nodes_of(code) and place.enabled]
    nodes.sort(key=lambda place: (place.kind != "parking", place.kind != "waypoint"))
    serial_numbers = {one.get("serial_number") for one in devices}
    numbers = (name for n in count(1) if (name := f"EXTRA-SERIAL-{n:04}") not in serial_numbers)

    def placed(device: Record) -> Record:
        home, reach = device.get("home_id"), floor.range_of(device.get("vehicle_type", ""))
        for place in nodes:
            near = (one for one, radius in taken if math.dist(one[2:4], place[2:4]) < radius + device["radius"])
            is_joined = home and reach.gets_to(home, place.code, "") and reach.gets_to(place.code, home, "")
            if is_joined and all(one.level != place.level for one in near):
                taken.append((place, device["radius"]))
                return device | {"home_id": place.code, "serial_number": next(numbers)}
        raise BadInput(
            "invalid", _("The floor has no free node left for the vehicle %(code)s.") % {"code": device["code"]}
        )

    return [placed(one) if one["code"] in added else one for one in devices]


class Target(NamedTuple):
    """A fleet is enough when this field of its result is at most the limit."""

    measure: str
    limit: float


def target_of(runs: Sequence[Trial], task_p99_s: float | None, has_orders: bool, has_due_times: bool) -> Target:
    """Orders are not judged by their tasks' times, which say little of when an order is done."""
    if task_p99_s:
        return Target(TASK_TIME, task_p99_s)
    measure = LATE if has_due_times else ORDER_TIME if has_orders else TASK_TIME
    best = min((run.result[measure] for run in runs if run.is_complete), default=0)
    allowed = {LATE: 0, ORDER_TIME: max(MARGIN * best, min(best, UNNOTICED_S)), TASK_TIME: MARGIN * best}
    return Target(measure, round(best + allowed[measure], 1))


def vehicles_needed(runs: Sequence[Trial], target: Target) -> dict[str, int | None]:
    """For each policy, the smallest fleet tried that finishes all the work within the target."""
    enough = [run for run in runs if run.is_complete and run.result[target.measure] <= target.limit]
    return {run.policy: min((one.vehicles for one in enough if one.policy == run.policy), default=None) for run in runs}
