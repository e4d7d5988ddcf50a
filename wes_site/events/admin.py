import json

from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from wes_site.core.operations import Operation, RecordsAdmin, link_to
from wes_site.events import services
from wes_site.events.models import Alarm, Event
from wes_site.events.webhooks import admin as webhook_admin  # noqa: F401  # Registers its pages.


@admin.register(Event)
class EventAdmin(RecordsAdmin):
    list_display = fields = ["seq", "at", "type", "details"]
    list_filter = ["type"]
    search_fields = ["data"]
    ordering = ["-seq"]

    @admin.display(description=_("data"))
    def details(self, event: Event) -> str:
        told = {name: value for name, value in event.data.items() if value is not None}
        return ", ".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in told.items())


@admin.register(Alarm)
class AlarmAdmin(RecordsAdmin):
    list_display = ["raised_at", "text", "task", "is_open", "acknowledged_by"]
    list_filter = [("closed_at", admin.EmptyFieldListFilter), "kind"]
    search_fields = ["device_code", "container_code", "=task_id"]
    fields = ["text", "kind", "task", "device_code", "container_code", "raised_at", "closed_at", "acknowledged_by"]
    ordering = ["-id"]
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

    @admin.display(description=_("open"))
    def is_open(self, alarm: Alarm) -> str:
        return str(_("closed") if alarm.closed_at else _("open"))
