"""What a forecast came to, for each group and in all."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Max

from dispatch.models import Task
from outbound.orders.models import Order
from wes_core import clock
from wes_site.simulator.forecast.limits import Limits

MOST_LATE_ORDERS = 500


class Outlook:
    def __init__(self) -> None:
        """Make it before anything is played."""
        self.taken_at = clock.now()
        self._keys = list(Order.objects.filter(finished_at=None).values_list("id", flat=True))

    def result(self, is_whole: bool) -> dict[str, Any]:
        """If the play was cut short, an unfinished order is late only if its due time has passed."""
        now, limits = clock.now(), Limits(self.taken_at, is_whole)
        orders = list(Order.objects.filter(id__any_of=self._keys).order_by("id"))
        late = [one for one in orders if one.due_at and _is_late(one, one.due_at, None if is_whole else now)]
        late.sort(key=lambda one: one.due_at or now)
        members, late_members = defaultdict[str, list[Order]](list), defaultdict[str, list[Order]](list)
        for of_group, some in ((members, orders), (late_members, late)):
            for order in some:
                of_group[group_of(order)].append(order)
        ends = [one.finished_at for one in orders] + [Task.objects.aggregate(last=Max("finished_at"))["last"]]
        finish_at = max([self.taken_at, *filter(None, ends)])
        groups = [_group(name, some, late_members[name], limits) for name, some in members.items()]
        upcoming = (one for one in reversed(late) if one.due_at and one.due_at > self.taken_at)
        return {
            "taken_at": self.taken_at,
            "finish_at": finish_at if is_whole else None,
            "cut_short_at": None if is_whole else now,
            "limited_by": limits.of_all(orders, finish_at),
            "groups": sorted(groups, key=lambda one: (not one["due_at"], one["due_at"] or now, one["group"])),
            "late_orders": [
                {"order_id": one.order_id, "group": group_of(one), "due_at": one.due_at, "finish_at": one.finished_at}
                for one in late[:MOST_LATE_ORDERS]
            ],
            "next_misses": {group_of(one): one.due_at for one in upcoming},
        }


def group_of(order: Order) -> str:
    return order.group_id or ""


def _is_late(order: Order, due_at: datetime, played_until: datetime | None) -> bool:
    ends_at = order.finished_at or played_until
    return not ends_at or ends_at > due_at


def _group(name: str, orders: Sequence[Order], late: Sequence[Order], limits: Limits) -> dict[str, Any]:
    ends = [one.finished_at for one in orders if one.finished_at]
    spare = [(one.due_at - one.finished_at).total_seconds() for one in orders if one.due_at and one.finished_at]
    return {
        "group": name,
        "due_at": min((one.due_at for one in late or orders if one.due_at), default=None),
        "finish_at": max(ends) if len(ends) == len(orders) else None,
        "orders": len(orders),
        "orders_late": len(late),
        "orders_unfinished": len(orders) - len(ends),
        "spare_s": min(spare, default=None),
        "limited_by": limits.of(late or orders),
    }
