"""Short orders: closing them with what was picked, and the alarm about those that wait."""

from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from dispatch.engine_pass import Moment
from dispatch.models import Task, TaskType
from outbound.orders import alarms
from outbound.orders.models import OnShort, Order, OrderLine, OrderStatus
from outbound.orders.services.orders import change_statuses, orders_by_key
from warehouse.models import WriteOff
from wes_core.db.bulk import Rows
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.errors import Conflict
from wes_core.events.services import Journal, open_alarms_of

CLOSED_PER_PASS = 200


def _short_for_certain() -> QuerySet[Order]:
    """After a short pick, the count may yet find the goods."""
    counts = Task.objects.unfinished().filter(container=OuterRef("container"), type=TaskType.COUNT)
    uncounted = WriteOff.objects.filter(Q(count_due=True) | Exists(counts), missing_qty__gt=0)
    in_doubt = OrderLine.objects.filter(order=OuterRef("id"), missing_qty__gt=0, sku__in=uncounted.values("sku"))
    return Order.objects.filter(~Exists(in_doubt), status=OrderStatus.SHORT, held=False, allocation_due=False)


@prepared
def to_close(set_aside: Collection[int]) -> QuerySet[Order, int]:
    due = _short_for_certain().filter(on_short=OnShort.SHIP_PARTIAL).exclude(id__any_of=set_aside)
    return due.order_by("id").values_list("id", flat=True)[:CLOSED_PER_PASS]


def close_all(keys: Sequence[int], **more: str) -> None:
    orders, journal = Rows(orders_by_key(keys)), Journal()
    change_statuses([(order, OrderStatus.CLOSED) for order in orders], journal, **more)
    orders.save()
    journal.save()
    OrderLine.objects.filter(order__any_of=keys).update(missing_qty=0)


@writing()
def close(order_id: str, by: str) -> None:
    order = Order.objects.get(order_id=order_id)
    if order.status == OrderStatus.SHORT:
        close_all([order.id], by=by)
    elif order.status != OrderStatus.CLOSED:
        message = _("Only an order that is short of stock can be closed, and %(id)s is not.")
        raise Conflict("order_not_short", message % {"id": order_id})


@prepared
def _any_waiting() -> QuerySet[Order, int]:
    return _short_for_certain().exclude(on_short=OnShort.SHIP_PARTIAL).values_list("id", flat=True)[:1]


def alarm_change(moment: Moment) -> list[bool]:
    """One alarm stands for all of them. Returns whether it should, if it is otherwise now."""
    is_due = bool(_any_waiting())
    return [] if is_due == bool(open_alarms_of([alarms.SHORT_KIND])) else [is_due]


def change_alarm(is_due: Sequence[bool], moment: Moment) -> None:
    journal = Journal()
    if is_due[0]:
        journal.raise_alarm(alarms.orders_short())
    else:
        journal.close_alarm(alarms.SHORT_SUBJECT)
    journal.save()
