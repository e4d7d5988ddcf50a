from collections import ChainMap
from typing import Any

from django.contrib import admin
from django.utils.html import format_html_join
from django.utils.translation import gettext_lazy as _

from dispatch.models import Action, ArchivedTask, ArchivedTaskOrder, TaskType
from dispatch.states import Outcome, Status, StepStatus
from wes_core.adminkit import HistoryAdmin, RecordsInline, facts
from wes_core.labels import FIELDS, label_of

VALUE_LABELS = {
    "action": dict(Action.choices),
    "outcome": dict(Outcome.choices),
    "status": dict(StepStatus.choices) | dict(Status.choices),
    "type": {kind.name.lower(): kind.label for kind in TaskType},
}
LABELS = ChainMap({"outcome": _("outcome"), "reported_qty": _("reported"), "sends": _("times sent")}, FIELDS)
STEP_FIELDS = ["action", "status", "device_code", "start_point", "end_point", "sku", "batch", "qty", "reported_qty"]


def _lines(records: list[dict[str, Any]], names: list[str]) -> str:
    def line(record: dict[str, Any]) -> str:
        present = {name: record[name] for name in names if record.get(name) not in (None, "")}
        return facts(
            (label_of(LABELS, name), VALUE_LABELS.get(name, {}).get(value, value)) for name, value in present.items()
        )

    return format_html_join("", "{}", ((line(record),) for record in records))


class ServedOrderInline(RecordsInline):
    model = ArchivedTaskOrder


@admin.register(ArchivedTask)
class ArchivedTaskAdmin(HistoryAdmin):
    list_display = ["id", "container_code", "ref", "finished_at"]
    list_filter = ["finished_at"]
    indexed_search = ["id", "ref", "container_code", "orders__order_id"]
    search_fields = ["ref", "container_code"]
    search_help_text = _("Task, reference, container or order")
    fields = [("container_code", "ref", "finished_at"), "summary", "steps", "sent"]
    inlines = [ServedOrderInline]

    def timeline(self, row: ArchivedTask) -> str:
        return f"/tasks/{row.id}"

    @admin.display(description=_("task"))
    def summary(self, task: ArchivedTask) -> str:
        return _lines([task.record], ["type", "status", "start_point", "end_point", "priority"])

    @admin.display(description=_("steps"))
    def steps(self, task: ArchivedTask) -> str:
        return _lines(task.record["steps"], STEP_FIELDS)

    @admin.display(description=_("commands"))
    def sent(self, task: ArchivedTask) -> str:
        return _lines(
            [one["message"] | one for one in task.commands], ["msg_id", "action", "device_code", "sends", "outcome"]
        )
