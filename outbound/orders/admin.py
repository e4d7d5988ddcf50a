from typing import Any

from django.contrib import admin
from django.db.models import F, Q
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from outbound.orders.models import Allocation, Order, OrderLine, OrderStatus
from outbound.orders.serializers import OrderInput
from outbound.orders.services import orders
from wes_core.adminkit import CreatingAdmin, EntryInline, HistoryAdmin, Operation, RecordsInline, link_to, state_filter
from wes_core.api.serializers import validated

LINE_FIELDS = ["line_no", "sku", "batch", "qty", "picked_qty", "missing_qty"]
LINE_STATES = {
    "short": (_("Short of stock"), Q(missing_qty__gt=0)),
    "open": (_("Not fully picked"), Q(picked_qty__lt=F("qty"))),
    "picked": (_("Picked"), Q(picked_qty=F("qty"))),
}
ALLOCATION_STATES = {"open": (_("Reserved"), Q(picked_qty=None)), "picked": (_("Picked"), Q(picked_qty__isnull=False))}


class LineInline(RecordsInline):
    model = OrderLine
    fields = LINE_FIELDS
    ordering = ["line_no"]
    per_page = 100


class NewLineInline(EntryInline):
    model = OrderLine
    fields = ["sku", "qty", "batch"]


@admin.register(Order)
class OrderAdmin(HistoryAdmin, CreatingAdmin):
    list_display = ["order_id", "state", "progress", "priority", "destination", "created_at", "finished_at"]
    list_select_related = ["destination"]
    list_filter = ["status", "created_at"]
    indexed_filters = ["status__exact"]
    indexed_search = ["order_id"]
    search_fields = ["order_id", "=lines__sku"]
    search_help_text = _("Order or SKU")
    fields = [("status", "progress", "priority"), ("destination", "created_at", "finished_at"), "related"]
    inlines = [LineInline]
    add_fields = ["order_id", "priority", "end_point"]
    add_inlines = [NewLineInline]
    autocomplete_fields = ["end_point"]
    operations = [
        Operation(
            "cancel",
            _("Cancel the order"),
            lambda order, by: orders.cancel(order.order_id, by),
            applies=lambda order: not order.finished_at,
            hint=_("What is not yet picked is freed for other orders."),
        )
    ]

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

    @admin.display(description=_("units picked"))
    def progress(self, order: Order) -> str:
        return f"{order.picked_units} / {order.units}"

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
