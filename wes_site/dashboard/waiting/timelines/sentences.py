"""Events as sentences."""

from collections import defaultdict
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from dispatch.models import Action
from dispatch.states import Status
from outbound.deliveries.models import Pace
from wes_core.accounts.actors import name_of
from wes_core.events.models import Event
from wes_core.labels import EVENT_TYPES, FIELDS, VALUES, label_of

SENTENCES = {
    "order.created": _("The order came in. Units: %(units)s, priority: %(priority)s."),
    "order.revised": _("The order was revised. Units: %(units)s, priority: %(priority)s."),
    "order.picked": _("%(qty)s × %(sku)s picked from %(container_code)s for line %(line_no)s of %(order_id)s."),
    "order.took_slot": _("The order took slot %(slot)s at %(station)s."),
    "order.left_slot": _("The order left slot %(slot)s at %(station)s."),
    "order.reduced": _("The order was reduced. Units: %(units)s."),
    "order.closed": _("The order was closed with what was picked."),
    "order.put_back_due": _("%(qty)s × %(sku)s are to be put back into %(container_code)s."),
    "order.put_back": _("%(qty)s × %(sku)s were put back into %(container_code)s."),
    "tote.opened": _("Tote %(tote)s was put into slot %(slot)s."),
    "tote.closed": _("Tote %(tote)s was taken out of slot %(slot)s."),
    "order.short": _("The order is short of stock."),
    "order.resumed": _("Stock was found, and the order goes on."),
    "order.held": _("The order was put on hold."),
    "order.released": _("The hold on the order was released."),
    "order.rescheduled": _("The order's priority, times or group changed. Priority: %(priority)s, group: %(group)s."),
    "order.hold_ended": _("One of the order's holds ended, and another lasts."),
    "order.already_shipped": _("The order was marked as already shipped."),
    "order.taken_back": _("Containers that came back were taken back, and the order is open again."),
    "order.completed": _("The order is complete."),
    "order.canceled": _("The order was cancelled."),
    "task.created": _("A task was created for %(container_code)s."),
    "task.status_changed": _("The task for %(container_code)s is now: %(to)s."),
    "task.step_finished": _("%(device_code)s finished step %(seq_no)s: %(action)s."),
    "task.rerouted": _("The task for %(container_code)s was sent to %(end_point)s instead."),
    "task.priority_changed": _("The task for %(container_code)s now has priority %(priority)s."),
    "task.settled": _("A person settled step %(seq_no)s: it was not done."),
    "handheld.answered": _("The picker with %(device_code)s confirmed %(qty)s for %(container_code)s."),
    "container.moved": _("%(device)s picked up %(container_code)s."),
    "container.arrived": _("%(container_code)s arrived at %(location)s."),
    "container.held": _("%(container_code)s was put on hold. Reason: %(reason)s"),
    "container.released": _("The hold on %(container_code)s was released."),
    "container.removed": _("%(container_code)s left the building."),
    "stock.adjusted": _("The stock of %(sku)s changed by %(delta)s to %(qty)s. Reason: %(reason)s"),
    "automatic_outbound.task_created": _("%(container_code)s was due out, and is sent to %(exit)s."),
    "delivery.line_changed": _("Line %(lineNo)s of %(deliveryNo)s is now: %(outPace)s."),
    "delivery.approval_asked": _("The handover of line %(lineNo)s awaits approval. Seal: %(sealNo)s, crew: %(crew)s."),
    "delivery.handed_over": _(
        "Handed over for line %(lineNo)s, trip %(trip)s. Seal: %(sealNo)s, crew: %(crew)s, approved by: %(approvedBy)s."
    ),
    "delivery.cart_returned": _(
        "Back from line %(lineNo)s, trip %(trip)s. Seal: %(sealNo)s, crew: %(crew)s, note: %(note)s"
    ),
    "alarm.raised": _("Alarm: %(message)s"),
    "alarm.acknowledged": _("The alarm was acknowledged."),
    "alarm.closed": _("The alarm closed."),
}
REQUESTS = {
    "cancel": _("The task for %(container_code)s was asked to cancel."),
    "suspend": _("The task for %(container_code)s was asked to suspend."),
    "resume": _("The task for %(container_code)s was asked to resume."),
    "hold": _("The task for %(container_code)s was put on hold."),
    "release": _("The task for %(container_code)s was released."),
    "retry": _("The task for %(container_code)s was asked to retry."),
}
SETTLEMENTS = {
    "done": _("A person settled step %(seq_no)s: it was done."),
    "lost": _("A person settled step %(seq_no)s: nobody knows where the container is."),
    "location": _("A person settled step %(seq_no)s: not done, and the container is at %(location)s."),
    "on_device": _("A person settled step %(seq_no)s: not done, and the container is on the device."),
}
LABELS: dict[str, dict[Any, Any]] = {
    "to": dict(Status.choices),
    "action": dict(Action.choices),
    "outPace": dict(Pace.choices),
}
REASONS = {
    "count": _("a count"),
    "short_pick": _("a short pick"),
    "already_shipped": _("already shipped"),
    "picked_twice": _("a pick that was made twice"),
}
# The page shows these beside the sentence, or they mean nothing to a reader.
LEFT_OUT = ("by", "ref", "source_order_no")


def sentence(event: Event, message: str | None = None) -> str:
    """`message` is an alarm's, in the reader's language."""
    values: dict[str, Any] = {name: value for name, value in event.data.items() if value not in (None, "")}
    values |= {name: _label(name, value) for name, value in values.items() if isinstance(value, str | int)}
    if message:
        values["message"] = message
    if "approvedBy" in values:
        values["approvedBy"] = name_of(values["approvedBy"])
    if values.get("withdrawn"):
        values["outPace"] = gettext("Withdrawn")
    if event.type == "stock.adjusted" and "ref" not in values:  # An adjustment's reason is a person's own text.
        values["reason"] = REASONS.get(reason := values.get("reason", "")) or label_of(VALUES.get("reason", {}), reason)
    if template := _template(event.type, values):
        return str(template) % defaultdict(lambda: "–", values)
    return _from_labels(event.type, values)


def _label(name: str, value: Any) -> Any:
    return value if name in ("reason", "request") else (LABELS.get(name) or VALUES.get(name, {})).get(value, value)


def _template(kind: str, values: dict[str, Any]) -> Any:
    match kind:
        case "task.requested":
            return REQUESTS.get(values.get("request", ""))
        case "task.step_finished" if "device_code" not in values:
            return _("Step %(seq_no)s counts as finished: %(action)s.")
        case "task.settled":
            return next((text for name, text in SETTLEMENTS.items() if values.get(name)), SENTENCES[kind])
        case "handheld.answered":
            has_qty = "qty" in values
            return SENTENCES[kind] if has_qty else _("The picker with %(device_code)s did not find %(container_code)s.")
        case "container.moved" if "location" in values:
            return _("%(container_code)s is now at %(location)s.")
        case "container.moved" if "device" not in values:
            return _("%(container_code)s went missing.")
        case "container.moved" if "by" in values:
            return _("%(container_code)s is on %(device)s.")
    return SENTENCES.get(kind)


def _from_labels(kind: str, values: dict[str, Any]) -> str:
    """For an event without a sentence of its own: the labels that its app has registered."""
    details = [
        f"{label_of(FIELDS, name)}: {_in_words(value)}"
        for name, value in values.items()
        if name not in LEFT_OUT and (name == "order_id" or not name.endswith("_id")) and value != []
    ]
    return label_of(EVENT_TYPES, kind) + (f" ({'; '.join(details)})" if details else "")


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    if isinstance(value, dict):
        return " ".join(
            f"{label_of(FIELDS, name)} {_in_words(one)}" for name, one in value.items() if one not in (None, "")
        )
    if isinstance(value, bool):
        return gettext("Yes") if value else gettext("No")
    return str(value)
