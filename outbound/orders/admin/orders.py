from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, F, Max, Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path, reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.timezone import localtime
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from dispatch.admin.forms import PriorityForm
from outbound.orders.admin.forms import DueTimeForm, GroupForm, ReleaseTimeForm
from outbound.orders.models import IN_DOUBT, SHIPPED, UNLISTED, Allocation, HoldReason, Order, OrderLine, OrderStatus
from outbound.orders.serializers import OrderInput
from outbound.orders.services import holds, orders, revision, scheduling, shipments, shortages
from wes_core import clock, limits
from wes_core.adminkit import (
    CreatingAdmin,
    EntryInline,
    HistoryAdmin,
    Operation,
    OperationForm,
    RecordsInline,
    actor,
    link_to,
    state_filter,
)
from wes_core.adminkit.preconditions import Precondition, Preconditions, depends_on
from wes_core.api.serializers import validated
from wes_core.spreadsheets.sheets import listed

LINE_FIELDS = ["line_no", "sku", "batch", "qty", "picked_qty", "missing_qty", "line_ref"]
LINE_STATES = {
    "short": (_("Short of stock"), Q(missing_qty__gt=0)),
    "unlisted": (_("Not in the list of products"), Q(UNLISTED)),
    "open": (_("Not fully picked"), Q(picked_qty__lt=F("qty"))),
    "picked": (_("Picked"), Q(picked_qty=F("qty"))),
}
ALLOCATION_STATES = {"open": (_("Reserved"), Q(picked_qty=None)), "picked": (_("Picked"), Q(picked_qty__isnull=False))}


class LineInline(RecordsInline):
    model = OrderLine
    fields = [*LINE_FIELDS, "attributes", "remark"]
    readonly_fields = ["remark"]
    ordering = ["line_no"]
    per_page = 100

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).annotate(unlisted=UNLISTED)

    @admin.display(description=_("product"))
    def remark(self, line: Any) -> str:
        return str(_("Not in the list of products")) if line.unlisted else "–"


class NewLineInline(EntryInline):
    model = OrderLine
    fields = ["sku", "qty", "batch", "line_ref"]


class ReleaseAllForm(forms.Form):
    """Orders that arrive after the page was drawn stay on hold."""

    newest = forms.IntegerField(min_value=0, max_value=2**63 - 1, widget=forms.HiddenInput)


class ReductionForm(OperationForm):
    line_no = forms.IntegerField(label=_("Order line"), min_value=1, max_value=limits.LINES_PER_ORDER)
    qty = forms.IntegerField(label=_("Quantity wanted now"), min_value=0, max_value=limits.QUANTITY)


def _rescheduling(name: str, label: Any, form: type[OperationForm]) -> Operation:
    def run(order: Order, by: str, **values: Any) -> None:
        scheduling.change_one(order.order_id, values, by)

    return Operation(name, label, run, applies=lambda order: not order.finished_at, form=form, suits_many=True)


def _readable(value: Any) -> str:
    return f"{localtime(value):%Y-%m-%d %H:%M}" if isinstance(value, datetime) else "–" if value is None else str(value)


@depends_on(Order, "priority", "due-time", "release-time", "group", "hold", "end-hold")
def _schedule(order: Order) -> Preconditions:
    """A change to its whole group is not in the order's own log."""
    values = scheduling.own_values(order)
    facts = {
        name: Precondition(label, _readable(values[name]), values[name])
        for name, label in zip(values, (_("priority"), _("due time"), _("release time"), _("order group")), strict=True)
    }
    return facts | {"held": Precondition(_("held"), order.get_hold_reason_display(), order.held_with_group)}


@admin.register(Order)
class OrderAdmin(HistoryAdmin, CreatingAdmin):
    list_display = [
        "order_id",
        "state",
        "hold",
        "progress",
        "lacks",
        "priority",
        "group",
        "due_at",
        "destination",
        "slot",
        "created_at",
        "finished_at",
    ]
    list_select_related = ["destination", "group"]
    list_filter = ["status", "held", "created_at"]
    indexed_filters = ["status__exact", "held__exact"]
    list_before_template = "admin/outbound/held_orders.html"
    indexed_search = ["order_id"]
    search_fields = ["order_id", "=lines__sku", "=group__name"]
    search_help_text = _("Order, SKU or group")
    fields = [
        ("status", "hold", "progress", "priority"),
        ("group", "due_at", "release_at", "risk"),
        ("destination", "slot", "created_at", "finished_at"),
        ("on_short", "lacks", "in_totes"),
        "attributes",
        "related",
    ]
    inlines = [LineInline]
    add_fields = ["order_id", "priority", "end_point", "on_short", "group", "due_at", "release_at"]
    add_inlines = [NewLineInline]
    autocomplete_fields = ["end_point", "group"]
    operations = [
        _rescheduling("priority", _("Change the priority"), PriorityForm),
        _rescheduling("due-time", _("Change the due time"), DueTimeForm),
        _rescheduling("release-time", _("Change the release time"), ReleaseTimeForm),
        _rescheduling("group", _("Change the group"), GroupForm),
        Operation(
            "hold",
            _("Hold the order"),
            lambda order, by: holds.hold_manually(order.order_id, by),
            applies=lambda order: not (order.finished_at or order.held_manually),
            hint=_("Its work stops, and it gives up its slot. It keeps its stock, and what has been picked."),
        ),
        Operation(
            "end-hold",
            _("End the manual hold"),
            lambda order, by: holds.lift(Order.objects.filter(id=order.id), holds.BY_PEOPLE, by),
            applies=lambda order: order.held_manually or order.held_with_group,
            hint=_("It goes on, even if its group is held. Any other hold stays, and so does its release time."),
        ),
        Operation(
            "cancel",
            _("Cancel the order"),
            lambda order, by: orders.cancel(order.order_id, by),
            applies=lambda order: not order.finished_at,
            hint=_("What is not yet picked is freed for other orders, and what was picked is put back."),
        ),
        Operation(
            "close",
            _("Close it with what was picked"),
            lambda order, by: shortages.close(order.order_id, by),
            applies=lambda order: order.status == OrderStatus.SHORT,
            hint=_("What was picked ships, and the rest is no longer waited for."),
        ),
        Operation(
            "reduce",
            _("Reduce a line"),
            lambda order, by, line_no, qty: revision.reduce(order.order_id, {line_no: qty}, by),
            applies=lambda order: not order.finished_at,
            hint=_("What has been picked beyond the new quantity is put back."),
            form=ReductionForm,
        ),
        Operation(
            "already-shipped",
            _("Mark as already shipped"),
            lambda order, by: holds.mark_shipped(order.order_id, by),
            applies=lambda order: order.hold_reason in IN_DOUBT,
            hint=_("The order is completed without any work, and the stock set aside for it comes off the records."),
        ),
        Operation(
            "release",
            _("Release the order"),
            lambda order, by: holds.release(order.order_id, by, order.hold_reason),
            applies=lambda order: order.hold_reason in IN_DOUBT,
            hint=_("What is not yet picked will be picked. Make sure that it has not shipped."),
        ),
        Operation(
            "take-back",
            _("Take back its returned containers"),
            lambda order, by: shipments.take_back(order.order_id, by),
            applies=lambda order: order.whole_containers and order.status in SHIPPED,
            hint=_("Containers that came back from the exit no longer count, and the order is open again."),
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> Any:
        short = OrderLine.objects.filter(missing_qty__gt=0).order_by("line_no")
        return super().get_queryset(request).prefetch_related(Prefetch("lines", short, "short_lines"))

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self.release_all_view)
        return [path("release-all/", view, name="outbound_order_release_all"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(
            request, {"held_count": orders.held_by_restore().count(), **(extra_context or {})}
        )

    def release_all_view(self, request: HttpRequest) -> HttpResponse:
        if not self.may_operate(request):
            raise PermissionDenied
        back = reverse("admin:outbound_order_changelist")
        if request.method == "POST" and (form := ReleaseAllForm(request.POST)).is_valid():
            count = holds.release_all(actor(request), form.cleaned_data["newest"])
            messages.success(request, _("Orders released: %(count)d.") % {"count": count})
            return redirect(back)
        held = orders.held_by_restore().aggregate(count=Count("*"), newest=Max("id", default=0))
        page = {"title": _("Release all held orders"), "opts": self.opts, "back": back}
        context = self.admin_site.each_context(request) | page | held
        return TemplateResponse(request, "admin/outbound/release_all.html", context)

    def timeline(self, row: Order) -> str:
        return f"/orders/{row.order_id}"

    def create(self, values: dict[str, Any], rows: list[dict[str, Any]]) -> int:
        orders.submit([body := validated(OrderInput(), values | {"lines": rows})])
        return Order.objects.get(order_id=body["order_id"]).id

    @display(
        description=_("status"), ordering="status", label=dict.fromkeys(OrderStatus) | {OrderStatus.SHORT: "warning"}
    )
    def state(self, order: Order) -> tuple[str, str]:
        return order.status, order.get_status_display()

    @admin.display(description=_("reason for the hold"))
    def hold(self, order: Order) -> str:
        return "; ".join(str(HoldReason(reason).label) for reason in order.holds(clock.now())) or "–"

    @admin.display(description=_("risks a due time"), boolean=True)
    def risk(self, order: Order) -> bool:
        return order.at_risk and not (order.finished_at or order.held)

    @admin.display(description=_("units picked"))
    def progress(self, order: Order) -> str:
        return f"{order.picked_units} / {order.units}"

    @admin.display(description=_("no stock for"))
    def lacks(self, order: Any) -> str:
        return listed(f"{line.missing_qty} × {line.sku}" for line in order.short_lines) or "–"

    @admin.display(description=_("totes"))
    def in_totes(self, order: Order) -> str:
        return ", ".join(order.totes.order_by("id").values_list("code", flat=True)) or "–"

    @admin.display(description=_("stock and tasks"))
    def related(self, order: Order) -> str:
        page = f"{reverse('admin:outbound_allocation_changelist')}?{urlencode({'order': order.id})}"
        return format_html('<a class="text-primary-600" href="{}">{}</a>', page, _("Show its allocations"))


@admin.register(OrderLine)
class OrderLineAdmin(HistoryAdmin):
    list_display = fields = ["order", *LINE_FIELDS]
    list_filter = [state_filter("state", _("status"), LINE_STATES)]
    list_select_related = ["order"]
    search_fields = ["order__order_id", "sku", "batch"]
    indexed_search = ["order__order_id"]
    search_help_text = _("Order, SKU or batch")


@admin.register(Allocation)
class AllocationAdmin(HistoryAdmin):
    list_display = fields = ["order", "sku", "batch", "qty", "picked_qty", "in_container", "by_task"]
    list_filter = [state_filter("state", _("status"), ALLOCATION_STATES)]
    list_select_related = ["order"]
    indexed_search = ["order__order_id"]
    search_help_text = _("Order, SKU, batch or container")
    search_fields = ["order__order_id", "sku", "batch", "container__code"]

    @admin.display(description=_("container"))
    def in_container(self, allocation: Allocation) -> str:
        return link_to("warehouse_container", allocation.container_id)

    @admin.display(description=_("task"))
    def by_task(self, allocation: Allocation) -> str:
        return link_to("dispatch_task", allocation.task_id)
