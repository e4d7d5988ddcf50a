from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from dispatch.admin.forms import PriorityForm
from outbound.orders.admin.forms import DueTimeForm, ReleaseTimeForm
from outbound.orders.models import Order, OrderGroup
from outbound.orders.services import groups
from wes_core.adminkit import Operation, OperationForm, ServiceAdmin, actor
from wes_core.adminkit.preconditions import Precondition, Preconditions, depends_on


def _has_work(group: OrderGroup) -> bool:
    return groups.orders_of(group.name).exists()


def _rescheduling(name: str, label: Any, form: type[OperationForm]) -> Operation:
    def run(group: OrderGroup, by: str, **values: Any) -> None:
        groups.change(group.name, values, by)

    hint = _("It applies to the unfinished orders that the group has now.")
    return Operation(name, label, run, applies=_has_work, hint=hint, form=form, suits_many=True)


@depends_on(OrderGroup, "hold", "release", "hurry", "priority", "due-time", "release-time")
def _standing(group: OrderGroup) -> Preconditions:
    """Orders that come and go do not refuse a form."""
    return {
        "held": Precondition(_("held"), _("Yes") if group.held else _("No"), group.held),
        "cut_off": Precondition(_("daily cut-off"), group.cut_off, group.cut_off),
    }


@admin.register(OrderGroup)
class OrderGroupAdmin(ServiceAdmin):
    list_display = ["name", "cut_off", "held", "unfinished"]
    fields = ["name", "cut_off", "held", "unfinished"]
    readonly_fields = ["held", "unfinished"]
    search_fields = ["name"]
    ordering = ["name"]
    operations = [
        Operation(
            "hurry",
            _("Hurry the group"),
            lambda group, by: groups.hurry(group.name, by),
            applies=_has_work,
            hint=_("Its unfinished orders get a priority just above all other work. Other groups may finish later."),
        ),
        _rescheduling("priority", _("Change the priority"), PriorityForm),
        _rescheduling("due-time", _("Change the due time"), DueTimeForm),
        _rescheduling("release-time", _("Change the release time"), ReleaseTimeForm),
        Operation(
            "hold",
            _("Hold the group"),
            lambda group, by: groups.hold(group.name, by),
            applies=lambda group: not group.held,
            hint=_("Work on its orders stops, and orders that join it are held. They keep their stock."),
        ),
        Operation(
            "release",
            _("Release the group"),
            lambda group, by: groups.release(group.name, by),
            applies=lambda group: group.held,
            hint=_("An order that has another hold stays held."),
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> Any:
        unfinished = Order.objects.filter(group=OuterRef("name"), finished_at=None).values("group")
        count = Subquery(unfinished.annotate(count=Count("*")).values("count"))
        return super().get_queryset(request).annotate(unfinished_orders=count)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*self.readonly_fields, *(["name"] if obj else [])]

    def save_model(self, request: HttpRequest, obj: OrderGroup, form: Any, change: bool) -> None:
        groups.set_cut_off(obj.name, obj.cut_off, actor(request))

    @admin.display(description=_("unfinished orders"))
    def unfinished(self, group: OrderGroup) -> str:
        page = reverse("admin:outbound_order_changelist", query={"group": group.name})
        return format_html(
            '<a class="text-primary-600" href="{}">{}</a>', page, getattr(group, "unfinished_orders", None) or 0
        )
