"""Sending idle vehicles to charge or park."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from dispatch.assignment.rules.routes import Leg, expected_s
from dispatch.engine_pass import Moment
from dispatch.fleet import services as fleet
from dispatch.fleet.rules.charging_parking import IdleMove, idle_moves
from dispatch.models import Command, Device, DeviceType, Step
from dispatch.states import ACTIVE_STEP, Outcome
from dispatch.tasks.batch import open_batch
from warehouse.services.floor import layout
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared


@prepared
def _carries_under_way() -> QuerySet[Step, Any]:
    """Each with the place where its container still stands, if it does, and where it is going."""
    return Step.objects.filter(status__in=ACTIVE_STEP, end_point__isnull=False).values_list(
        "container__location", "end_point"
    )


@prepared
def _where_idle_vehicles_stand() -> QuerySet[Device, Any]:
    has_command = Exists(Command.objects.open().filter(device=OuterRef("code")))
    return Device.objects.filter(~has_command, type=DeviceType.AGV).values_list("location", flat=True)


@prepared
def _idle_moves_under_way() -> QuerySet[Command, Any]:
    return Command.objects.open().filter(task=None, cancels=None).values_list("device", "end_point")


def due(moment: Moment) -> list[IdleMove]:
    site, floor = moment.site, layout(moment.site)
    if site.paused or not (floor.chargers or floor.parking):
        return []
    needed = Counter(place for ends in _carries_under_way() for place in ends if place)
    idle = Counter(_where_idle_vehicles_stand()) if needed else Counter()
    is_crowded = any(place in needed and count + needed[place] > floor[place].capacity for place, count in idle.items())
    beats = fleet.heartbeats().values() if floor.chargers else ()
    low = max(site.min_battery, site.charge_below)
    if not (is_crowded or any(beat.battery is not None and beat.battery < low for beat in beats)):
        return []
    heading_to = dict(_idle_moves_under_way())
    vehicles = fleet.device_states(site, moment.now, [DeviceType.AGV])
    return list(idle_moves(vehicles, needed, heading_to, floor, site.min_battery, site.charge_below))


def send(due: Sequence[IdleMove], moment: Moment) -> None:
    with open_batch(site=moment.site) as batch:
        for vehicle, action, end in due:
            seconds = expected_s(vehicle, Leg(vehicle.type, end, end), batch.floor)
            batch.commands.issue(
                action, vehicle.code, {"device_type": vehicle.type, "end_point": end}, **batch.commands.timing(seconds)
            )
            batch.journal.record("device.sent", device_code=vehicle.code, action=action, end_point=end)


@writing()
def free_device(code: str, by: str) -> None:
    """A person vouches that the device has stopped. It ends the commands that no step depends on."""
    loose = Command.objects.open().filter(device=code, step=None, cancels=None).values_list("id", "task")
    with open_batch({task for _id, task in loose if task}, commands=[key for key, _task in loose]) as batch:
        for key, _task in loose:
            batch.commands.close(batch.commands[key], Outcome.FAILED_BY_HAND)
        batch.journal.record("device.freed", device_code=code, by=by)
