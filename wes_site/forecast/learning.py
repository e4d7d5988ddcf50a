"""The pace of each device in the recent past."""

from collections import defaultdict
from collections.abc import Hashable
from datetime import datetime, timedelta

from dispatch.fleet.configuration import steered_vehicles
from dispatch.models import STATION_WORK, Action, Command, Device, DeviceType
from dispatch.states import Outcome
from wes_core import ids
from wes_site.forecast.rules import Pace, Sample, learn

# Far enough back that a shift's first forecast knows the last shift. The newest samples are used.
LOOKS_BACK = timedelta(days=4)
MOST_COMMANDS, MOST_SAMPLES = 20_000, 400


def _peers(device: Device) -> Hashable:
    """Vehicles of one make drive alike. Pickers, lifts and conveyors each have their own pace."""
    return (device.controller_id, device.vehicle_type) if device.type == DeviceType.AGV else device.code


def paces(now: datetime) -> dict[str, Pace]:
    """A picker who has done too little to tell is taken to work like the others."""
    devices, samples = Device.objects.in_bulk(), defaultdict[Hashable, list[Sample]](list)
    recent = Command.objects.filter(id__gte=ids.first_at(now - LOOKS_BACK), outcome=Outcome.FINISHED, withdrawal="")
    timed = recent.filter(action__in=[Action.MOVE, Action.LIFT, *STATION_WORK], expected_at__isnull=False)
    rows = timed.order_by("-id").values_list("device", "action", "created_at", "expected_at", "ended_at")
    for code, action, began, expected, ended in rows[:MOST_COMMANDS]:
        if expected and ended and ended >= began:
            device, handlings = devices[code], 1 if action in STATION_WORK else 2
            handling_s = handlings * device.handling_s
            driving_s = 0 if action in STATION_WORK else max(0, (expected - began).total_seconds() - handling_s)
            sample = Sample(driving_s, handling_s, handlings, (ended - began).total_seconds())
            for key in [_peers(device), *([None] if action in STATION_WORK else [])]:
                samples[key].append(sample)
    steered = set(map(_peers, steered_vehicles()))
    learned = defaultdict(Pace, {key: learn(some[:MOST_SAMPLES], key in steered) for key, some in samples.items()})
    return {
        code: learned[None if one.type == DeviceType.HANDHELD and not learned[code].samples else _peers(one)]
        for code, one in devices.items()
    }
