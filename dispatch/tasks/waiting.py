"""A wait as the API and the pages tell it: the contract's reason, and a sentence."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, TypedDict

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from dispatch.assignment.rules.waits import Cause
from dispatch.fleet.rules.devices import DeviceState
from dispatch.models import Step, Task
from dispatch.states import Request, Status, StepStatus
from warehouse.site import Site

EXPLANATIONS: dict[str, tuple[str, Any]] = {
    Cause.SITE_PAUSED: ("paused", _("The site is paused.")),
    Cause.SUSPENDED: ("suspended", _("The task is suspended until someone resumes it.")),
    Cause.TASK_HELD: ("suspended", _("The task is on hold until someone releases it.")),
    Cause.HELD: ("blocked", _("%(code)s is on hold, so it is not shipped.")),
    Cause.DISABLED: ("blocked", _("%(code)s is disabled.")),
    Cause.BLOCKED: ("blocked", _("%(code)s is blocked.")),
    Cause.WAY_BLOCKED: ("blocked", _("The way to %(code)s is blocked.")),
    Cause.BEING_MOVED_ASIDE: ("blocked", _("%(code)s is being moved out of another task's way.")),
    Cause.NO_WAY_TO_STORAGE: ("no_route", _("No route leads from the container to a storage slot.")),
    Cause.FRONT_OCCUPIED: ("blocked", _("The front slot %(code)s is occupied.")),
    Cause.REAR_IN_USE: ("blocked", _("The rear slot %(code)s is being served.")),
    Cause.WRONG_TYPE: ("no_route", _("%(code)s does not take this type of container.")),
    Cause.NO_DEVICE_FOR_TYPE: ("no_device", _("No device that gets there takes the container type %(code)s.")),
    Cause.FULL: ("destination_full", _("%(code)s has no room, counting what is on its way.")),
    Cause.NO_SLOT: ("destination_full", _("No storage slot is free.")),
    Cause.NO_WAY: ("no_route", _("No route leads from the container to %(code)s.")),
    Cause.NO_VEHICLE_REACHES: ("no_route", _("No vehicle can reach %(code)s.")),
    Cause.NO_VEHICLE: ("no_device", _("The site has no vehicle.")),
    Cause.NO_HANDHELD: ("no_device", _("No handheld serves %(code)s.")),
    Cause.QUEUED: ("no_device", _("It waits its turn on %(code)s.")),
    Cause.ALL_BUSY: ("no_device", _("The devices that suit it are busy.")),
    Cause.OFFLINE: ("no_device", _("%(code)s is offline, and no other device can do it.")),
    Cause.FAULTED: ("no_device", _("%(code)s reports a fault, and no other device can do it.")),
    Cause.LOW_BATTERY: ("no_device", _("%(code)s is low on battery, and no other device can do it.")),
    Cause.DEVICE_HELD: ("no_device", _("%(code)s is paused, and no other device can do it.")),
    Cause.DEVICE_TIED_UP: ("no_device", _("%(code)s has unsettled work or a load, and no other device can do it.")),
    Cause.NO_PICKER: ("no_device", _("Nobody is signed on with %(code)s, or its picker is on a break.")),
    Cause.UNDER_RACK: ("no_device", _("%(code)s waits under a rack at a station, and no other device can do it.")),
    Cause.RESTING: ("no_device", _("%(code)s has just given up a step, and is back at work in a few seconds.")),
}
CONDITIONS = {
    Cause.OFFLINE: _("offline"),
    Cause.FAULTED: _("reports a fault"),
    Cause.LOW_BATTERY: _("low battery"),
    Cause.DEVICE_HELD: _("paused"),
    Cause.DEVICE_TIED_UP: _("has unsettled work or a load"),
    Cause.NO_PICKER: _("no picker"),
    Cause.UNDER_RACK: _("waits under a rack"),
    Cause.RESTING: _("just gave up a step"),
}


class Waiting(TypedDict):
    reason: str
    cause: str
    detail: str


def explain(cause: str, subject: str = "") -> Waiting:
    reason, text = EXPLANATIONS[cause]
    return {"reason": reason, "cause": cause, "detail": text % {"code": subject}}


def waiting_of(task: Task, steps: Iterable[Step], site_paused: bool) -> Waiting | None:
    if task.request == Request.SUSPEND and task.status in (Status.POOLED, Status.SUSPENDED):
        return explain(Cause.SUSPENDED)
    if task.request == Request.HOLD:
        return explain(Cause.TASK_HELD)
    due = next((step for step in steps if step.status == StepStatus.DUE), None)
    if due and site_paused:
        return explain(Cause.SITE_PAUSED)
    return explain(due.waiting_cause, due.waiting_for) if due and due.waiting_cause else None


def add_details(tasks: Iterable[Any], steps: Iterable[Step], site: Site) -> None:
    """Gives each task its `all_steps` and `waiting`, which the API shows."""
    of_task = defaultdict(list)
    for step in sorted(steps, key=attrgetter("seq_no")):
        of_task[step.task_id].append(step)
    for task in tasks:
        task.all_steps, task.waiting = of_task[task.id], waiting_of(task, of_task[task.id], site.paused)


def device_condition(device: DeviceState, unfit: Cause | None) -> str:
    if unfit:
        return str(CONDITIONS[unfit])
    if device.holding:
        return gettext("carrying %(code)s") % {"code": device.holding}
    return gettext("working") if device.commands else gettext("idle")
