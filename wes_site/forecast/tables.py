"""Which rows a forecast starts from. Every table is either taken, with all its columns, or left out on purpose."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from dispatch.models import Command, Report, Step, Task
from outbound.orders.models import UNFINISHED_ORDER, Allocation, Order, OrderLine
from outbound.receipts.models import Receipt, ReceiptLine, ReceiptStatus
from outbound.stations.models import PutBack
from warehouse.models import Claim, Stock, WriteOff
from wes_core.redaction import ADDRESS_FIELDS, SECRET_FIELDS

# In the tables that are taken, these get their defaults.
BLANKED = SECRET_FIELDS | ADDRESS_FIELDS | {"username", "ca_certificate", "load_parameters", "attributes"}
BLANKED |= {"count_every_days"}  # The schedule makes new work.


def _keys(field: str, *sources: QuerySet[Any]) -> set[Any]:
    return {key for rows in sources for key in rows.values_list(field, flat=True)} - {None}


class OpenWork:
    """The keys of what is unfinished, and of all that this refers to. Each is found through an index."""

    @cached_property
    def orders(self) -> set[int]:
        unfinished = Order.objects.filter(status__in=UNFINISHED_ORDER)
        lingering = _keys("order", Allocation.objects.open(), PutBack.objects.open())
        return _keys("id", unfinished, Order.objects.filter(slot__isnull=False)) | lingering

    @cached_property
    def commands(self) -> set[int]:
        return _keys("id", Command.objects.open()) | _keys("msg_id", Report.objects.all())

    @cached_property
    def tasks(self) -> set[int]:
        in_hand = _keys("task", Command.objects.filter(id__any_of=self.commands), Allocation.objects.open())
        return _keys("id", Task.objects.unfinished()) | in_hand

    @cached_property
    def receipts(self) -> set[int]:
        in_hand = _keys("receipt_ref", Step.objects.filter(task__any_of=self.tasks))
        return _keys(
            "id", Receipt.objects.filter(status=ReceiptStatus.OPEN), Receipt.objects.filter(ref__any_of=in_hand)
        )

    @cached_property
    def containers(self) -> set[str]:
        """Those whose stock matters. Any other only takes up its place."""
        skus = _keys("sku", OrderLine.objects.filter(order__any_of=self.orders))
        return _keys(
            "container",
            Stock.objects.filter(sku__any_of=skus),
            Step.objects.filter(task__any_of=self.tasks),
            Task.objects.filter(id__any_of=self.tasks),
            *(model.objects.filter(order__any_of=self.orders) for model in (Allocation, PutBack)),
            WriteOff.objects.filter(count_due=True),
            Claim.objects.all(),
            ReceiptLine.objects.filter(receipt__any_of=self.receipts),
            Stock.objects.filter(sku__in=ReceiptLine.objects.filter(is_open=True).values("sku")),
            Stock.objects.filter(container__count_record__asked_at__isnull=False),
        )


def _all(work: OpenWork) -> Q:
    return Q()


def _of_orders(work: OpenWork) -> Q:
    return Q(order__any_of=work.orders)


def _of_containers(work: OpenWork) -> Q:
    return Q(container__any_of=work.containers)


TAKEN: dict[str, Callable[[OpenWork], Q]] = {
    **dict.fromkeys(["core.site", "warehouse.location", "warehouse.path", "warehouse.block", "warehouse.claim"], _all),
    **dict.fromkeys(["dispatch.controller", "dispatch.device", "dispatch.devicehold", "dispatch.signon"], _all),
    **dict.fromkeys(["dispatch.exitrule", "dispatch.exitshare", "dispatch.report", "dispatch.steeringrecord"], _all),
    "events.alarm": lambda work: Q(closed_at=None, task_id__any_of=work.tasks),
    "warehouse.container": lambda work: Q(left_at=None) | Q(code__any_of=work.containers),
    "warehouse.stock": _of_containers,
    "warehouse.writeoff": _of_containers,
    "dispatch.task": lambda work: Q(id__any_of=work.tasks),
    "dispatch.step": lambda work: Q(task__any_of=work.tasks),
    "dispatch.command": lambda work: Q(id__any_of=work.commands) | Q(task__any_of=work.tasks),
    "outbound.ordergroup": lambda work: Q(name__any_of=_keys("group", Order.objects.filter(id__any_of=work.orders))),
    "outbound.order": lambda work: Q(id__any_of=work.orders),
    **dict.fromkeys(["outbound.orderline", "outbound.allocation", "outbound.tote", "outbound.putback"], _of_orders),
    "outbound.receipt": lambda work: Q(id__any_of=work.receipts),
    "outbound.receiptline": lambda work: Q(receipt__any_of=work.receipts),
    "warehouse.countrecord": lambda work: Q(asked_at__isnull=False, container__left_at=None),
    "outbound.handcart": lambda work: Q(container__left_at=None),
}

# Whole apps, or single tables.
LEFT_OUT = {
    # People, their access, and running processes.
    *("admin", "auth", "axes", "contenttypes", "sessions", "django_q", "forecast"),
    *("core.readygroup", "core.token", "core.workerheartbeat"),
    # Other systems.
    *("ordersync", "polling", "events.subscription", "events.webhookdelivery", "events.senderlease"),
    "events.notificationchannel",
    # History.
    *("reports", "core.auditentry", "core.prunedkey", "events.event", "warehouse.adjustment", "warehouse.arrival"),
    *("warehouse.totalschange", "warehouse.countdifference"),
    *("dispatch.archivedtask", "dispatch.archivedtaskorder", "outbound.handover", "outbound.shipment"),
    # What makes new work. The tasks that it has made so far are taken.
    *("outbound.automaticoutbound", "outbound.deliverysettings", "outbound.line", "outbound.plan"),
    *("outbound.plannedline", "outbound.intakehold"),
    # What does not bear on when work ends.
    *("warehouse.sku", "warehouse.picture", "warehouse.barcode", "dispatch.unknownvehicle"),
}
