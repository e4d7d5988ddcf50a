"""The steps, commands and reports of tasks."""

from typing import Any

from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from dispatch.models import Command, Report, Step
from wes_core.adminkit import HistoryAdmin, RecordsInline, facts, link_to
from wes_core.labels import FIELDS, label_of

STEP_FIELDS = [
    "seq_no",
    "action",
    "status",
    "container",
    "device",
    "start_point",
    "end_point",
    "sku",
    "qty",
    "reported_qty",
]
COMMAND_FIELDS = ["id", "action", "device", "created_at", "sends", "acknowledged_at", "outcome"]


class StepInline(RecordsInline):
    model = Step
    fields = STEP_FIELDS
    ordering = ["seq_no"]


class CommandInline(RecordsInline):
    model = Command
    fields = COMMAND_FIELDS[1:]
    show_change_link = True
    ordering = ["id"]


class PartOfTaskAdmin(HistoryAdmin):
    search_help_text = _("Task, container, order or device")

    @admin.display(description=_("task"))
    def of_task(self, row: Any) -> str:
        return link_to("dispatch_task", row.task_id)


@admin.register(Step)
class StepAdmin(PartOfTaskAdmin):
    list_display = [*STEP_FIELDS, "of_task"]
    list_select_related = ["container", "device", "start_point", "end_point"]
    list_filter = ["status", "action"]
    search_fields = ["container__code", "device__code", "order_id"]
    indexed_search = ["task", "task__container"]
    fields = [
        ("of_task", "seq_no", "action", "status"),
        ("container", "device", "start_point", "end_point"),
        ("sku", "batch", "qty", "reported_qty"),
        ("order_id", "started_at", "ended_at"),
    ]


@admin.register(Command)
class CommandAdmin(PartOfTaskAdmin):
    list_display = [*COMMAND_FIELDS, "of_task"]
    list_filter = ["action", "outcome"]
    search_fields = ["device__code"]
    indexed_search = ["id", "task", "task__container", "task__source_order_no"]
    fields = [
        ("of_task", "action", "device"),
        "sent",
        ("created_at", "sends", "acknowledged_at"),
        ("deadline", "withdrawal"),
        ("outcome", "ended_at"),
    ]

    @admin.display(description=_("message"))
    def sent(self, command: Command) -> str:
        return facts((label_of(FIELDS, name), value) for name, value in command.message.items() if value is not None)


@admin.register(Report)
class ReportAdmin(PartOfTaskAdmin):
    list_display = ["type", "device_code", "msg_id", "of_task"]
    list_filter = ["type"]
    search_fields = ["device_code"]
    search_help_text = _("Device")
