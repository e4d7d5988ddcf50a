from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from wes_core.accounts.actors import name_of
from wes_core.adminkit import HistoryAdmin, Operation, facts, label_filter, link_by_field, person, state_filter
from wes_core.events import services
from wes_core.events.models import Alarm, Event
from wes_core.events.notifications import admin as notification_admin  # noqa: F401
from wes_core.events.webhooks import admin as webhook_admin  # noqa: F401  # Registers its pages.
from wes_core.labels import ALARM_KINDS, EVENT_TYPES, FIELDS, VALUES, label_of

LINKED = ("alarm_id", "container_code", "device_code", "iccid", "task_id")


def _told(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return ", ".join(str(_told("", one)) for one in value)
    if isinstance(value, dict):
        return " ".join(f"{label_of(FIELDS, key)} {one}" for key, one in value.items() if one not in (None, ""))
    if isinstance(value, bool):
        return _("Yes") if value else _("No")
    if name in VALUES:
        return VALUES[name].get(value, value)
    if name in LINKED:
        return link_by_field(name, value)
    if name == "kind":
        return label_of(ALARM_KINDS, value)
    return name_of(value) if name == "by" else value


@admin.register(Event)
class EventAdmin(HistoryAdmin):
    list_display = ["at", "what", "details"]
    fields = [("at", "what"), ("seq", "type"), "details"]
    list_filter = [label_filter("type", _("event"), EVENT_TYPES)]
    indexed_filters = ["type"]
    search_fields = ["data"]
    search_help_text = _("Order, task, container or device")

    @admin.display(description=_("event"))
    def what(self, event: Event) -> str:
        return label_of(EVENT_TYPES, event.type)

    @admin.display(description=_("details"))
    def details(self, event: Event) -> str:
        told = {name: value for name, value in event.data.items() if value not in (None, "", [])}
        return facts((label_of(FIELDS, name), _told(name, value)) for name, value in told.items())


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
        label_filter("kind", _("kind"), ALARM_KINDS),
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
        return link_by_field("task_id", alarm.task_id)

    @admin.display(description=_("device"))
    def device(self, alarm: Alarm) -> str:
        return link_by_field("device_code", alarm.device_code)

    @admin.display(description=_("container"))
    def container(self, alarm: Alarm) -> str:
        return link_by_field("container_code", alarm.container_code)

    @admin.display(description=_("kind"), ordering="kind")
    def what(self, alarm: Alarm) -> str:
        return label_of(ALARM_KINDS, alarm.kind)

    @display(description=_("status"), label={"open": "danger", "closed": None})
    def state(self, alarm: Alarm) -> Any:
        name = "closed" if alarm.closed_at else "open"
        return name, ALARM_STATES[name][0]
