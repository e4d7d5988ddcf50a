from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget

from outbound.deliveries.admin.handovers import HAND_OVER
from outbound.deliveries.models import DELIVERY_NO, Line, Pace, Plan, PlannedLine, PlanStatus
from outbound.deliveries.services import calls, endings, plans
from wes_core.adminkit import CreatingAdmin, Operation, OperationForm, RecordsAdmin, RecordsInline, link_to, person

PROGRESS_FIELDS = ["trip_no", "state", "handcart", "berth", "called_at", "finished_at", "ended_by"]


class ShowsState:
    ended_by = person("finished_by", _("handed over or withdrawn by"))

    @admin.display(description=_("progress"), ordering="pace")
    def state(self, row: PlannedLine) -> Any:
        return _("Withdrawn") if row.withdrawn else row.get_trouble_display() or row.get_pace_display()


class FindsDeliveryNo:
    """The number is the plan's date, and is not stored."""

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        return super().get_search_results(request, queryset, DELIVERY_NO.sub(r"\1-\2-\3", search_term))  # type: ignore[misc]


class LinesForm(OperationForm):
    line_nos = forms.MultipleChoiceField(label=_("Lines"), widget=UnfoldAdminCheckboxSelectMultipleWidget)

    def __init__(self, data: Any, row: Plan) -> None:
        super().__init__(data, row)
        held = list(row.lines.filter(trip_no=1).values_list("line", flat=True))
        offered = Line.objects.filter(Q(line_type=row.line_type) | Q(code__any_of=held)).order_by("code")
        field: Any = self.fields["line_nos"]
        field.choices, field.initial = [(line.code, f"{line.code} {line.name}".strip()) for line in offered], held


class LineInline(ShowsState, RecordsInline):
    model = PlannedLine
    fk_name = "plan"
    fields = ["page", *PROGRESS_FIELDS]
    readonly_fields = ["page", "state", "ended_by"]
    ordering = ["line", "trip_no"]
    per_page = 100

    @admin.display(description=_("line"))
    def page(self, row: PlannedLine) -> str:
        return link_to("outbound_plannedline", row.id, row.line_id)


@admin.register(Plan)
class PlanAdmin(FindsDeliveryNo, CreatingAdmin):
    list_display = ["number", "line_type", "status", "handed_over", "started_at", "completed_at"]
    list_filter = ["line_type", "status", "edited", "date"]
    search_fields = ["date", "started_by"]
    ordering = ["-date", "line_type"]
    fields = [("number", "line_type", "status", "holds"), ("started_at", "starter", "completed_at")]
    starter = person("started_by", _("started by"))
    inlines = [LineInline]
    add_fields = ["date", "line_type"]
    goes_with_it = _("Its choice of lines.")
    operations = [
        Operation(
            "start",
            _("Start"),
            lambda plan, by: calls.start(plan.line_type, by, plan.date),
            applies=lambda plan: plan.status == PlanStatus.NEW and plan.date == plans.today(),
            hint=_("The lines of earlier plans that were not called are withdrawn."),
        ),
        Operation(
            "lines",
            _("Choose the lines"),
            lambda plan, by, line_nos: plans.edit(plan, line_nos, by),
            hint=_("Once edited, the plan no longer follows the list of active lines."),
            applies=lambda plan: plan.status != PlanStatus.CANCELED,
            form=LinesForm,
        ),
        Operation(
            "cancel",
            _("Cancel the plan"),
            lambda plan, by: endings.cancel_plan(plan.id, by),
            applies=lambda plan: (
                plan.status == PlanStatus.IN_PROGRESS or (plan.completed_at and plan.gone < plan.going)
            ),
            hint=_("Every line that has not been handed over is withdrawn, and its cart returns to storage."),
        ),
        Operation(
            "reopen",
            _("Reopen the plan"),
            lambda plan, by: endings.reopen_plan(plan.id, by),
            applies=lambda plan: plan.status == PlanStatus.CANCELED,
            hint=_("Every withdrawn line is put back, and can be called again."),
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Plan]:
        return Plan.objects.annotate(
            going=Count("lines", filter=Q(lines__withdrawn=False)),
            gone=Count("lines", filter=Q(lines__pace=Pace.HANDED_OVER)),
        )

    def create(self, values: dict[str, Any], rows: list[dict[str, Any]]) -> int:
        return plans.plan_for(values["date"], values["line_type"]).id

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("outbound.delete_plan") and not (obj and obj.status != PlanStatus.NEW)

    def kept_by(self, rows: Sequence[Plan]) -> Sequence[Plan]:
        return [plan for plan in rows if plan.status != PlanStatus.NEW]

    def delete_model(self, request: HttpRequest, obj: Plan) -> None:
        plans.delete([obj.id])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Plan]) -> None:
        plans.delete([plan.id for plan in queryset])

    @admin.display(description=_("number"), ordering="date")
    def number(self, plan: Plan) -> str:
        return plan.delivery_no

    @admin.display(description=_("lines"))
    def holds(self, plan: Plan) -> Any:
        return _("Chosen by a supervisor") if plan.edited else _("Every active line")

    @admin.display(description=_("handed over"))
    def handed_over(self, plan: Any) -> str:
        return f"{plan.gone} / {plan.going}"


@admin.register(PlannedLine)
class PlannedLineAdmin(ShowsState, FindsDeliveryNo, RecordsAdmin):
    list_display = ["line", "plan", *PROGRESS_FIELDS]
    list_select_related = ["plan", "line", "handcart"]
    list_filter = ["pace", "withdrawn", "plan__line_type", "plan__date"]
    search_fields = ["line__code", "handcart__container__code", "plan__date", "finished_by"]
    ordering = ["-plan__date", "line", "trip_no"]
    fields = [
        ("line", "plan", "trip_no", "handcart", "state"),
        ("place", "task", "berth"),
        ("called_at", "caller", "arrived_at"),
        ("finished_at", "ended_by", "superseded_by", "custody"),
    ]
    caller = person("called_by", _("called by"))
    operations = [
        HAND_OVER,
        Operation(
            "next-trip",
            _("Send out again"),
            lambda row, by: calls.add_trip(row.line_id, by, row.plan.date, row.trip_no),
            applies=lambda row: (
                row.pace == Pace.HANDED_OVER
                and not row.plan.lines.filter(line=row.line, trip_no__gt=row.trip_no).exists()
            ),
            hint=_("The line gets another trip in this plan. Call it once its cart is back."),
        ),
        Operation(
            "withdraw",
            _("Withdraw"),
            lambda row, by: endings.withdraw(row.id, by),
            applies=lambda row: not row.finished_at,
            hint=_("The line does not go with this plan, and its cart returns to storage."),
        ),
        Operation(
            "put-back",
            _("Put back into the plan"),
            lambda row, by: endings.put_back(row.id, by),
            applies=lambda row: row.withdrawn,
        ),
    ]

    @admin.display(description=_("handover"))
    def custody(self, row: PlannedLine) -> str:
        return link_to("outbound_handover", row.handover.id if hasattr(row, "handover") else None)

    @admin.display(description=_("task"))
    def task(self, row: PlannedLine) -> str:
        return link_to("dispatch_task", row.task_id)
