from typing import Any

from django.contrib import admin
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from outbound.orders.models import Allocation, Order, OrderLine, OrderStatus
from outbound.orders.serializers import OrderInput
from outbound.orders.services import orders
from wes_site.core.operations import CreatingAdmin, EntryInline, Operation, RecordsAdmin, RecordsInline, link_to
from wes_site.core.serializers import validated

LINE_FIELDS = ["line_no", "sku", "batch", "qty", "picked_qty", "missing_qty"]


class LineInline(RecordsInline):
    model = OrderLine
    fields = LINE_FIELDS
    ordering = ["line_no"]
    per_page = 100


class NewLineInline(EntryInline):
    model = OrderLine
    fields = ["sku", "qty", "batch"]


@admin.register(Order)
class OrderAdmin(CreatingAdmin):
    list_display = ["order_id", "state", "progress", "priority", "destination", "created_at", "finished_at"]
    list_select_related = ["destination"]
    list_filter = ["status", "created_at"]
    search_fields = ["order_id", "=lines__sku"]
    ordering = ["-id"]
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

    def create(self, values: dict[str, Any], rows: list[dict[str, Any]]) -> int:
        orders.submit([body := validated(OrderInput(), values | {"lines": rows})])
        return Order.objects.get(order_id=body["order_id"]).id

    @display(description=_("status"), ordering="status", label={OrderStatus.SHORT: "warning"})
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
class OrderLineAdmin(RecordsAdmin):
    list_display = fields = ["order", *LINE_FIELDS]
    list_filter = ["order__status"]
    search_fields = ["order__order_id", "sku", "batch"]


@admin.register(Allocation)
class AllocationAdmin(RecordsAdmin):
    list_display = fields = ["order", "sku", "batch", "qty", "picked_qty", "in_container", "by_task"]
    list_filter = [("picked_qty", admin.EmptyFieldListFilter)]
    search_fields = ["order__order_id", "sku", "batch", "container__code"]

    @admin.display(description=_("container"))
    def in_container(self, allocation: Allocation) -> str:
        return link_to("warehouse_container", allocation.container_id)

    @admin.display(description=_("task"))
    def by_task(self, allocation: Allocation) -> str:
        return link_to("dispatch_task", allocation.task_id)
