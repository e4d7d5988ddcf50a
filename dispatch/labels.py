"""How people read this app's events and alarms."""

from django.utils.translation import gettext_lazy as _

from dispatch.models import Action
from dispatch.states import Request, Status
from wes_core import labels

labels.register(
    events={
        "device.sent": _("Device sent to charge or park"),
        "device.held": _("Device paused"),
        "device.released": _("Device resumed"),
        "device.located": _("Vehicle's place corrected"),
        "device.freed": _("Device freed"),
        "picker.signed_on": _("Picker at work"),
        "picker.on_break": _("Picker on a break"),
        "picker.signed_off": _("Picker signed off"),
        "task.created": _("Task created"),
        "task.status_changed": _("Task changed status"),
        "task.priority_changed": _("Task changed priority"),
        "task.requested": _("Request to a task"),
        "task.rerouted": _("Task rerouted"),
        "task.step_finished": _("Step finished"),
        "task.settled": _("Step settled"),
    },
    alarms={
        "broker_unreachable": _("Broker unreachable"),
        "cancel_unanswered": _("Cancellation not confirmed"),
        "command_unacknowledged": _("Command not acknowledged"),
        "container_lost": _("Container lost"),
        "conveyor_stopped": _("Conveyor stopped"),
        "device_disagrees": _("Device disagrees with the records"),
        "device_fault": _("Device fault"),
        "device_offline": _("Device offline"),
        "held_at_exit": _("Held container at an exit"),
        "held_container_left": _("Held container left"),
        "late_report": _("Late report"),
        "left_standing": _("Load left standing"),
        "load_on_device": _("Load stuck on a device"),
        "load_unknown": _("Load's place unknown"),
        "retry_limit": _("Too many retries"),
        "short_pick": _("Short pick"),
        "source_empty": _("Container not found"),
        "station_work_failed": _("Pick or count failed"),
        "station_work_overrun": _("Pick or count overdue"),
        "step_overrun": _("Step overdue"),
        "traffic_blocked": _("Traffic blocked"),
        "vehicle_unreadable": _("Vehicle's messages unreadable"),
    },
    fields={
        "device": _("device"),
        "device_code": _("device"),
        "device_type": _("device type"),
        "end_point": _("to"),
        "msg_id": _("command"),
        "picker": _("picker"),
        "priority": _("priority"),
        "request": _("asked to"),
        "seq_no": _("step"),
        "source_order_no": _("order"),
        "start_point": _("from"),
        "task_id": _("task"),
    },
    records={"task_id": "dispatch.task", "device_code": "dispatch.device"},
    values={
        "from": dict(Status.choices),
        "to": dict(Status.choices),
        "request": dict(Request.choices),
        "action": dict(Action.choices),
    },
)
