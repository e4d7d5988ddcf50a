"""What depends on a location here."""

from collections.abc import Collection, Iterator
from functools import partial

from dispatch.models import Command, Device, DeviceType, ExitShare, Step, Task
from warehouse.location_uses import Need, Use, register, rows_naming


def _served_by(types: Collection[str], codes: Collection[str]) -> Iterator[Use]:
    wanted = set(codes)
    for device in Device.objects.filter(type__in=types).order_by("code"):
        yield from ((code, device) for code in device.serves if code in wanted)


def _in_exit_rules(codes: Collection[str]) -> Iterator[Use]:
    return (
        (share.exit_id, share.rule) for share in ExitShare.objects.filter(exit__any_of=codes).select_related("rule")
    )


register(
    Need.WORK,
    rows_naming(Task.objects.unfinished(), "start_point", "end_point"),
    rows_naming(Step.objects.filter(ended_at=None, task__finished_at=None), "start_point", "end_point", "goal"),
    rows_naming(Command.objects.open(), "end_point"),
)
register(Need.AS_EXIT, _in_exit_rules)
register(Need.AS_STATION, partial(_served_by, [DeviceType.HANDHELD]))
register(Need.PLACE, partial(_served_by, [DeviceType.LIFT, DeviceType.CONVEYOR]))
