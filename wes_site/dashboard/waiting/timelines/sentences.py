"""Events as sentences."""

from collections import defaultdict
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from dispatch.models import Action
from dispatch.states import Status
from outbound.deliveries.models import Pace
from wes_core.events.models import Event

SENTENCES = {
    "order.created": _("The order came in. Units: %(units)s, priority: %(priority)s."),
    "order.revised": _("The order was revised. Units: %(units)s, priority: %(priority)s."),
    "order.picked": _("%(qty)s × %(sku)s picked from %(container_code)s for line %(line_no)s of %(order_id)s."),
    "order.short": _("The order is short of stock."),
    "order.resumed": _("Stock was found, and the order goes on."),
    "order.completed": _("The order is complete."),
    "order.canceled": _("The order was cancelled."),
    "task.created": _("A task was created for %(container_code)s."),
    "task.status_changed": _("The task for %(container_code)s is now: %(to)s."),
    "task.step_finished": _("%(device_code)s finished step %(seq_no)s: %(action)s."),
    "task.rerouted": _("The task for %(container_code)s was sent to %(end_point)s instead."),
    "task.priority_changed": _("The task for %(container_code)s now has priority %(priority)s."),
    "task.settled": _("A person settled step %(seq_no)s."),
    "container.arrived": _("%(container_code)s arrived at %(location)s."),
    "container.held": _("%(container_code)s was put on hold. Reason: %(reason)s"),
    "container.released": _("The hold on %(container_code)s was released."),
    "container.removed": _("%(container_code)s left the building."),
    "stock.adjusted": _("The stock of %(sku)s changed by %(delta)s to %(qty)s. Reason: %(reason)s"),
    "automatic_outbound.task_created": _("%(container_code)s was due out, and is sent to %(exit)s."),
    "delivery.line_changed": _("Line %(lineNo)s of %(deliveryNo)s is now: %(outPace)s."),
    "alarm.raised": _("Alarm: %(message)s"),
    "alarm.acknowledged": _("The alarm was acknowledged."),
    "alarm.closed": _("The alarm closed."),
}
REQUESTS = {
    "cancel": _("The task for %(container_code)s was asked to cancel."),
    "suspend": _("The task for %(container_code)s was asked to suspend."),
    "resume": _("The task for %(container_code)s was asked to resume."),
    "retry": _("The task for %(container_code)s was asked to retry."),
}
LABELS: dict[str, dict[Any, Any]] = {
    "to": dict(Status.choices),
    "action": dict(Action.choices),
    "outPace": dict(Pace.choices),
}


def sentence(event: Event, message: str | None = None) -> str:
    """`message` is an alarm's, in the reader's language."""
    values: dict[str, Any] = {name: value for name, value in event.data.items() if value not in (None, "")}
    values |= {name: labels.get(values[name], values[name]) for name, labels in LABELS.items() if name in values}
    if message:
        values["message"] = message
    if values.get("withdrawn"):
        values["outPace"] = gettext("Withdrawn")
    if words := _words(event.type, values):
        return str(words) % defaultdict(lambda: "–", values)
    return f"{event.type}: " + ", ".join(f"{name} {value}" for name, value in values.items())


def _words(kind: str, values: dict[str, Any]) -> Any:
    if kind == "task.requested":
        return REQUESTS.get(values.get("request", ""))
    if kind != "container.moved":
        return SENTENCES.get(kind)
    if "location" in values:
        return _("%(container_code)s is now at %(location)s.")
    return (
        _("%(device)s picked up %(container_code)s.") if "device" in values else _("%(container_code)s went missing.")
    )
