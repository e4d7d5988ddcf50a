from typing import Any

from django.apps import apps
from django.contrib import admin
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from wes_site.core.operations import HistoryAdmin, Operation, facts, link_to, person, state_filter
from wes_site.core.people.names import name_of
from wes_site.core.people.words import ALARM_KINDS, EVENT_TYPES, FACTS, in_words
from wes_site.events import services
from wes_site.events.models import Alarm, Event
from wes_site.events.webhooks import admin as webhook_admin  # noqa: F401  # Registers its pages.

LINKS = {
    "alarm_id": "events_alarm",
    "container_code": "warehouse_container",
    "device_code": "dispatch_device",
    "iccid": "polling_iotcard",
    "task_id": "dispatch_task",
}
# The fields whose choices name the values in a task's events. This app cannot import them.
TASK_CHOICES = {
    "from": ("dispatch.Task", "status"),
    "to": ("dispatch.Task", "status"),
    "request": ("dispatch.Task", "request"),
    "action": ("dispatch.Step", "action"),
}


def _choice(name: str, value: Any) -> Any:
    model, field = TASK_CHOICES[name]
    return dict(apps.get_model(model)._meta.get_field(field).flatchoices).get(value, value)


def _told(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return ", ".join(str(_told("", one)) for one in value)
    if isinstance(value, dict):
        return " ".join(f"{in_words(FACTS, key)} {one}" for key, one in value.items() if one not in (None, ""))
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if name in TASK_CHOICES:
        return _choice(name, value)
    if name in LINKS:
        return link_to(LINKS[name], value)
    if name == "kind":
        return in_words(ALARM_KINDS, value)
    return name_of(value) if name == "by" else value


@admin.register(Event)
class EventAdmin(HistoryAdmin):
    list_display = ["at", "what", "details"]
    fields = [("at", "what"), ("seq", "type"), "details"]
    list_filter = [state_filter("type", _("event"), {code: (name, Q(type=code)) for code, name in EVENT_TYPES.items()})]
    indexed_filters = ["type"]
    search_fields = ["data"]
    search_help_text = _("Order, task, container or device")

    @admin.display(description=_("event"))
    def what(self, event: Event) -> str:
        return in_words(EVENT_TYPES, event.type)

    @admin.display(description=_("details"))
    def details(self, event: Event) -> str:
        told = {name: value for name, value in event.data.items() if value not in (None, "", [])}
        return facts((in_words(FACTS, name), _told(name, value)) for name, value in told.items())


ALARM_STATES = {
    "open": (_("Open"), Q(closed_at=None)),
    "new": (_("Open, not acknowledged"), Q(closed_at=None, acknowledged_by="")),
    "closed": (_("Closed"), Q(closed_at__isnull=False)),
}


@admin.register(Alarm)
class AlarmAdmin(HistoryAdmin):
    list_display = ["raised_at", "state", "what", "text", "task", "seen_by"]
    list_filter = [
        state_filter("state", _("status"), ALARM_STATES),
        state_filter("kind", _("kind"), {code: (name, Q(kind=code)) for code, name in ALARM_KINDS.items()}),
    ]
    indexed_filters = ["state"]
    search_fields = ["device_code", "container_code", "=task_id"]
    search_help_text = _("Device, container or task")
    fields = ["text", ("what", "seen_by"), ("task", "device", "container"), ("raised_at", "closed_at")]
    seen_by = person("acknowledged_by", _("acknowledged by"))
    operations = [
        Operation(
            "acknowledge",
            _("Acknowledge"),
            lambda alarm, by: services.acknowledge(alarm.id, by),
            applies=lambda alarm: not alarm.acknowledged_by,
            hint=_("This records that you have seen it. An alarm closes when its cause is gone."),
        )
    ]

    @admin.display(description=_("message"))
    def text(self, alarm: Alarm) -> str:
        return alarm.message

    @admin.display(description=_("task"))
    def task(self, alarm: Alarm) -> str:
        return link_to("dispatch_task", alarm.task_id)

    @admin.display(description=_("device"))
    def device(self, alarm: Alarm) -> str:
        return link_to("dispatch_device", alarm.device_code)

    @admin.display(description=_("container"))
    def container(self, alarm: Alarm) -> str:
        return link_to("warehouse_container", alarm.container_code)

    @admin.display(description=_("kind"), ordering="kind")
    def what(self, alarm: Alarm) -> str:
        return in_words(ALARM_KINDS, alarm.kind)

    @display(description=_("status"), label={"open": "danger", "closed": None})
    def state(self, alarm: Alarm) -> Any:
        name = "closed" if alarm.closed_at else "open"
        return name, ALARM_STATES[name][0]
