"""Why a task waits."""

from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext_lazy as _

from dispatch import alarms
from dispatch.assignment.rules.waits import Cause
from dispatch.models import STATION_WORK, DeviceType
from dispatch.states import ACTIVE_STEP, Request, Status, StepStatus
from dispatch.tasks.waiting import EXPLANATIONS
from wes_site.dashboard.handheld.services import CONTAINER_MISSING
from wes_site.dashboard.waiting.chains import blocks, devices, traffic
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.links import BUSY, NEXT_PASS, PROGRESS, SITE, ChainLink, ChainNode
from wes_site.dashboard.waiting.fixes.offers import Fix

Lead = Callable[[Facts, Any], ChainNode | None]


def _subject(kind: str, aspect: str = "") -> Lead:
    return lambda facts, step: ChainNode(kind, step.waiting_for, aspect)


def _busy(facts: Facts, step: Any) -> ChainNode:
    if step.action in STATION_WORK:
        for device in facts.devices.values():
            if step.container__location in device.serves and device.type == step.device_type and device.busy:
                return ChainNode("device", device.code)
    return devices.busy_vehicles(facts) if step.device_type == DeviceType.AGV else BUSY


_DEVICE = (_("The task for %(load)s needs %(subject)s, and no other device can do it."), _subject("device"))
_ROOM = _("The task for %(load)s needs room at %(subject)s.")
_SLOT = _("The task for %(load)s needs a storage slot.")
WAITS: dict[str, tuple[Any, Lead]] = {
    Cause.SITE_PAUSED: (_("The task for %(load)s gets no device."), lambda facts, step: SITE),
    Cause.SUSPENDED: (_("The task for %(load)s is suspended until someone resumes it."), lambda facts, step: None),
    Cause.TASK_HELD: (_("The task for %(load)s is on hold until someone releases it."), lambda facts, step: None),
    Cause.HELD: (_("The task for %(load)s may not ship it."), _subject("hold")),
    Cause.DISABLED: (_("The task for %(load)s needs %(subject)s."), _subject("location", "disabled")),
    Cause.BLOCKED: (_("The task for %(load)s needs %(subject)s."), blocks.at_the_place),
    Cause.WAY_BLOCKED: (_("The task for %(load)s has no open way to %(subject)s."), blocks.on_the_way),
    Cause.FRONT_OCCUPIED: (
        _("The task for %(load)s must get past the front slot %(subject)s."),
        _subject("location", "front"),
    ),
    Cause.REAR_IN_USE: (
        _("The task for %(load)s would shut in the rear slot %(subject)s, which is being served."),
        _subject("location", "rear"),
    ),
    Cause.BEING_MOVED_ASIDE: (_("%(load)s is being moved out of another task's way."), _subject("container")),
    Cause.WRONG_TYPE: (_("The task for %(load)s needs %(subject)s."), _subject("location", "wrong_type")),
    Cause.NO_DEVICE_FOR_TYPE: (
        _("No device that gets to %(load)s takes its container type, %(subject)s."),
        lambda facts, step: None,
    ),
    Cause.FULL: (_ROOM, _subject("location")),
    Cause.NO_SLOT: (_SLOT, lambda facts, step: ChainNode("storage", aspect="full")),
    Cause.NO_WAY: (_("The task for %(load)s has no route to %(subject)s."), _subject("location", "no_way")),
    Cause.NO_WAY_TO_STORAGE: (_SLOT, lambda facts, step: ChainNode("storage", aspect="no_way")),
    Cause.NO_VEHICLE_REACHES: (_("The task for %(load)s needs a vehicle."), _subject("location", "no_vehicle")),
    Cause.NO_VEHICLE: (
        _("The task for %(load)s needs a vehicle."),
        lambda facts, step: ChainNode("fleet", aspect="none"),
    ),
    Cause.NO_HANDHELD: (_("The task for %(load)s needs a picker."), _subject("location", "no_handheld")),
    Cause.QUEUED: (_("The task for %(load)s waits its turn on %(subject)s."), _subject("device")),
    Cause.ALL_BUSY: (_("The task for %(load)s waits for a free device."), _busy),
    Cause.OFFLINE: _DEVICE,
    Cause.FAULTED: _DEVICE,
    Cause.LOW_BATTERY: _DEVICE,
    Cause.DEVICE_HELD: _DEVICE,
    Cause.DEVICE_TIED_UP: _DEVICE,
    Cause.RESTING: _DEVICE,
    Cause.NO_PICKER: _DEVICE,
    Cause.UNDER_RACK: _DEVICE,
}
# A wait that may never end, unless the site is changed.
HOPELESS = (
    Cause.WRONG_TYPE,
    Cause.NO_DEVICE_FOR_TYPE,
    Cause.NO_WAY,
    Cause.NO_WAY_TO_STORAGE,
    Cause.NO_VEHICLE_REACHES,
    Cause.DISABLED,
    Cause.HELD,
)


def task(facts: Facts, node: ChainNode) -> ChainLink:
    row, step = facts.tasks.get(node.code), facts.steps.get(node.code)
    if not row:
        return ChainLink(node, "under_way", _("The task has just ended."), then=PROGRESS)
    if row.status == Status.EXCEPTION and step:
        return _in_exception(facts, node, step)
    if step and step.status in ACTIVE_STEP:
        return _under_way(facts, node, step)
    values = {"load": row.container, "subject": step.waiting_for if step else ""}
    if row.request == Request.HOLD or (step and step.waiting_cause == Cause.TASK_HELD):
        return ChainLink(node, Cause.TASK_HELD, WAITS[Cause.TASK_HELD][0], values, fixes=[Fix("release-task", row.id)])
    if row.request == Request.SUSPEND or (step and step.waiting_cause == Cause.SUSPENDED):
        return ChainLink(node, Cause.SUSPENDED, WAITS[Cause.SUSPENDED][0], values, fixes=[Fix("resume-task", row.id)])
    cause = Cause.SITE_PAUSED if facts.site.paused else step and step.waiting_cause
    if not cause:
        return ChainLink(node, "new", _("The task for %(load)s is about to be dispatched."), values, NEXT_PASS)
    if cause not in WAITS:
        return ChainLink(node, cause, EXPLANATIONS[cause][1], {"code": values["subject"]}, clears_itself=True)
    template, lead = WAITS[cause]
    fixes = [Fix("cancel-task", row.id)] if cause in HOPELESS and not row.origin else []
    load = facts.containers.get(step.container) if step else None
    if load and facts.is_stuck(load.device_code):
        fixes.insert(0, Fix("place-load", row.id))  # No other device can take over a load that this one holds.
    return ChainLink(node, cause, template, values, lead(facts, step), fixes)


def _under_way(facts: Facts, node: ChainNode, step: Any) -> ChainLink:
    values = {"load": step.container, "device": step.device, "end": step.end_point}
    if facts.is_down(step.device):
        template = _("The task for %(load)s is with %(device)s.")
        return ChainLink(
            node, "device_down", template, values, ChainNode("device", step.device), [Fix("settle-task", step.task)]
        )
    if traffic.is_held_up(facts, step.device):
        template = _("The task for %(load)s is with %(device)s.")
        return ChainLink(node, "vehicle_stands", template, values, ChainNode("vehicle", step.device))
    if step.action in STATION_WORK:
        return ChainLink(node, "under_way", _("The picker with %(device)s is working on %(load)s."), values, PROGRESS)
    return ChainLink(node, "under_way", _("%(device)s is taking %(load)s to %(end)s."), values, PROGRESS)


def _in_exception(facts: Facts, node: ChainNode, step: Any) -> ChainLink:
    alarm, then = facts.task_alarms.get(alarms.task_subject(step.task)), None
    load = facts.containers.get(step.container)
    depends_on_device = step.status in ACTIVE_STEP or (load and load.device_code)
    if depends_on_device and facts.is_down(step.device):
        then = ChainNode("device", step.device)
    elif alarm and alarm.kind == alarms.AlarmKind.UNACKNOWLEDGED and facts.controller_of.get(step.device):
        then = ChainNode("controller", facts.controller_of[step.device])
    template = "%(alarm)s" if alarm else _("The task for %(load)s has stopped, and needs a person.")
    values = {"alarm": alarm, "load": step.container}
    return ChainLink(
        node, alarm.kind if alarm else "exception", template, values, then, fixes_for_exception(facts, step)
    )


def fixes_for_exception(facts: Facts, step: Any) -> list[Fix]:
    load, settle = facts.containers.get(step.container), Fix("settle-task", step.task)
    if load and not (load.location or load.device_code):
        return [settle, Fix("write-off-container", load.code)]  # Retry and cancel are refused until it is found.
    retry, cancel = Fix("retry-task", step.task), Fix("cancel-task", step.task)
    alarm = facts.task_alarms.get(alarms.task_subject(step.task))
    if alarm and alarm.phrase["values"].get("reason") == CONTAINER_MISSING:
        return [Fix("place-load", step.task), retry, cancel]
    return [retry, settle, cancel] if step.status == StepStatus.FAILED else [settle, retry, cancel]
