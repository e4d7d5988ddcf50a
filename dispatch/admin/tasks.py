import uuid
from typing import Any

from django.contrib import admin
from django.db.models import Q
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from dispatch import alarms
from dispatch.admin.forms import PriorityForm, SettleForm
from dispatch.admin.parts import CommandInline, StepInline
from dispatch.models import Task, TaskType
from dispatch.states import UNFINISHED, Request, Status
from dispatch.tasks import control, settlement
from dispatch.tasks import services as tasks
from dispatch.tasks.serializers import TaskInput
from dispatch.tasks.waiting import waiting_of
from warehouse.site import current_site
from wes_core.adminkit import CreatingAdmin, HistoryAdmin, Operation, state_filter
from wes_core.api.serializers import validated
from wes_core.events.models import Alarm

STATES = {"unfinished": (_("Not finished"), Q(status__in=UNFINISHED))} | {
    status.value: (status.label, Q(status=status)) for status in Status
}


@admin.register(Task)
class TaskAdmin(HistoryAdmin, CreatingAdmin):
    list_display = [
        "number",
        "type",
        "state",
        "container",
        "start_point",
        "end_point",
        "priority",
        "source_order_no",
        "created_at",
    ]
    list_select_related = ["container", "start_point", "end_point"]
    list_filter = [state_filter("status", _("status"), STATES), "type", "created_at"]
    indexed_filters = ["status"]
    indexed_search = ["id", "ref", "source_order_no", "container"]
    search_fields = ["ref", "source_order_no", "container__code"]
    search_help_text = _("Task, reference, container or order")
    fields = [
        ("status", "request", "retry_count"),
        "explanation",
        ("container", "start_point", "end_point"),
        ("type", "priority", "at_risk", "source_order_no"),
        ("ref", "created_at", "finished_at"),
    ]
    inlines = [StepInline, CommandInline]
    add_fields = ["type", "container", "end_point", "priority", "source_order_no"]
    autocomplete_fields = ["container", "end_point"]
    operations = [
        Operation(
            "retry",
            _("Retry"),
            lambda task, by: control.retry(task.id, by),
            applies=lambda task: task.status == Status.EXCEPTION,
            hint=_("The step is sent again, once its device has given up the command that it has."),
        ),
        Operation(
            "settle",
            _("Settle the step"),
            lambda task, by, **answer: settlement.settle(task.id, by, **answer),
            applies=lambda task: settlement.unsettled_step(task.id),
            hint=_(
                "Look at the floor first, and make sure that the device has stopped. Work goes on from what you say."
            ),
            form=SettleForm,
        ),
        Operation(
            "priority",
            _("Change the priority"),
            lambda task, by, priority: control.set_priority(task.id, priority, by),
            applies=lambda task: not task.finished_at,
            form=PriorityForm,
            suits_many=True,
        ),
        Operation(
            "hold",
            _("Hold the task"),
            lambda task, by: control.hold(task.id, by),
            applies=lambda task: control.has_not_started(task) and not task.request,
            hint=_("It does not start until it is released, and its container gets no other task."),
        ),
        Operation(
            "release",
            _("Release the task"),
            lambda task, by: control.release(task.id, by),
            applies=lambda task: task.request == Request.HOLD,
        ),
        Operation(
            "suspend",
            _("Suspend"),
            lambda task, by: control.suspend(task.id, by),
            applies=lambda task: task.status in (Status.DISPATCHED, Status.EXECUTING) and not task.request,
            hint=_("The current step ends, and the next is held."),
        ),
        Operation(
            "resume",
            _("Resume"),
            lambda task, by: control.resume(task.id, by),
            applies=lambda task: task.request == Request.SUSPEND,
        ),
        Operation(
            "cancel",
            _("Cancel the task"),
            lambda task, by: control.cancel(task.id, by),
            applies=lambda task: not task.finished_at,
            hint=_(
                "A load that was picked up is first set down in storage. An order that needs it sends for it again."
            ),
        ),
    ]

    def timeline(self, row: Task) -> str:
        return f"/tasks/{row.id}"

    def _get_obj_does_not_exist_redirect(self, request: Any, opts: Any, object_id: str) -> Any:
        """Links to a task outlive its move to the archive."""
        return redirect("admin:dispatch_archivedtask_change", object_id)

    def create(self, values: dict[str, Any], rows: list[dict[str, Any]]) -> int:
        ref, kind = f"admin-{uuid.uuid4().hex[:12]}", TaskType(values["type"]).name.lower()
        body = {"container_code": values.pop("container")} | values | {"ref": ref, "type": kind}
        tasks.submit([validated(TaskInput(), body)])
        return Task.objects.get(ref=ref).id

    @admin.display(description=_("task"), ordering="id")
    def number(self, task: Task) -> str:
        return str(task.id)

    @display(
        description=_("status"),
        ordering="status",
        label=dict.fromkeys(Status) | {Status.EXCEPTION: "danger", Status.SUSPENDED: "warning"},
    )
    def state(self, task: Task) -> tuple[str, str]:
        return task.status, task.get_status_display()

    @admin.display(description=_("why"))
    def explanation(self, task: Task) -> str:
        if alarm := Alarm.objects.open().filter(subject=alarms.task_subject(task.id)).first():
            return alarm.message
        waiting = waiting_of(task, task.steps.all(), current_site().paused)
        return waiting["detail"] if waiting else "–"
