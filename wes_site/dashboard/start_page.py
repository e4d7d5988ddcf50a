"""The admin's home: the site's state, what needs a person, and the common jobs."""

from typing import Any, NamedTuple

from django.db.models import Count
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from dispatch.models import Task, UnknownVehicle
from dispatch.states import UNFINISHED, Status
from outbound.orders.models import UNFINISHED_ORDER, Order, OrderStatus
from wes_core.accounts.groups import SEE_THE_FLOOR
from wes_core.events.models import Alarm
from wes_site.dashboard.waiting.chains import queries
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.engine import heartbeat

SHOWN = 5


class Figure(NamedTuple):
    label: Any
    value: Any
    url: str
    tone: str = ""


class Shortcut(NamedTuple):
    label: Any
    icon: str
    permission: str
    page: str
    args: tuple[str, ...] = ()

    @property
    def url(self) -> str:
        return reverse(self.page, args=self.args)


SHORTCUTS = [
    Shortcut(_("Watch the live floor"), "map", SEE_THE_FLOOR, "dashboard"),
    Shortcut(_("Open the delivery board"), "local_shipping", SEE_THE_FLOOR, "delivery-board"),
    Shortcut(_("Enter an order"), "receipt_long", "outbound.add_order", "admin:outbound_order_add"),
    Shortcut(_("Import orders"), "upload_file", "outbound.add_order", "setup-import", ("orders",)),
    Shortcut(_("Book a container in"), "pallet", "warehouse.add_container", "admin:warehouse_container_add"),
    Shortcut(_("Move or count a container"), "conveyor_belt", "dispatch.add_task", "admin:dispatch_task_add"),
    Shortcut(_("Look up stock"), "inventory_2", "warehouse.view_stock", "admin:warehouse_stock_changelist"),
    Shortcut(_("Block a location or path"), "block", "warehouse.add_block", "admin:warehouse_block_add"),
    Shortcut(_("Pause or resume a device"), "forklift", "dispatch.change_device", "admin:dispatch_device_changelist"),
    Shortcut(_("Check the site"), "fact_check", "warehouse.change_location", "setup-check"),
    Shortcut(_("Add a user"), "person", "auth.add_user", "admin:auth_user_add"),
    Shortcut(
        _("Lift a login's lockout"), "lock_clock", "axes.change_accessattempt", "admin:axes_accessattempt_changelist"
    ),
]


def add_context(request: Any, context: dict[str, Any]) -> dict[str, Any]:
    context |= {"title": _("Start page"), "jobs": [job for job in SHORTCUTS if request.user.has_perm(job.permission)]}
    if not request.user.has_perm(SEE_THE_FLOOR):
        return context
    facts, alarms = Facts(), Alarm.objects.open().order_by("acknowledged_by", "-id")
    stuck = queries.groups_that_need_a_person(facts)
    return context | {
        "shows_floor": True,
        "engine_is_up": heartbeat.is_up("engine"),
        "is_paused": facts.site.paused,
        "is_stopped": facts.site.stopped,
        "unknown_vehicles": UnknownVehicle.objects.order_by("-heard_at")[:SHOWN],
        "figures": _figures(facts),
        "alarms": alarms[:SHOWN],
        "more_alarms": max(0, alarms.count() - SHOWN),
        "stuck": stuck[:SHOWN],
        "more_stuck": max(0, len(stuck) - SHOWN),
    }


def _figures(facts: Facts) -> list[Figure]:
    unfinished = Order.objects.filter(status__in=UNFINISHED_ORDER)
    orders = dict(unfinished.values_list("status").annotate(Count("id")))
    tasks = dict(Task.objects.filter(status__in=UNFINISHED).values_list("status").annotate(Count("id")))
    stopped, short = sum(map(facts.is_stuck, facts.devices)), orders.get(OrderStatus.SHORT, 0)
    failed, held = tasks.get(Status.EXCEPTION, 0), Order.objects.filter(held=True).count()
    order_list, task_list = reverse("admin:outbound_order_changelist"), reverse("admin:dispatch_task_changelist")
    return [
        Figure(_("Orders open"), orders.get(OrderStatus.OPEN, 0), f"{order_list}?status__exact=OPEN"),
        Figure(_("Orders short"), short, f"{order_list}?status__exact=SHORT", "warn" if short else ""),
        *([Figure(_("Orders on hold"), held, f"{order_list}?held__exact=1", "warn")] if held else []),
        Figure(_("Tasks not finished"), sum(tasks.values()), f"{task_list}?status=unfinished"),
        Figure(_("Tasks in exception"), failed, f"{task_list}?status=EXCEPTION", "bad" if failed else ""),
        Figure(
            _("Devices in service"),
            f"{len(facts.devices) - stopped} / {len(facts.devices)}",
            reverse("admin:dispatch_device_changelist"),
            "warn" if stopped else "",
        ),
        Figure(_("Blocks"), len(facts.blocks), reverse("admin:warehouse_block_changelist")),
    ]
