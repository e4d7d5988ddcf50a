"""Each order's outcome, against what the pickers took and what the vehicles brought to the exits."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from django.db.models import QuerySet

from outbound.orders.models import Allocation, OnShort, Order, OrderStatus
from wes_core.events.models import Event
from wes_site.simulator.floor import SimulatedFloor


def _by_sku(units: Iterable[tuple[tuple[str, str], int]]) -> Counter[str]:
    totals = Counter[str]()
    for (sku, _batch), qty in units:
        totals[sku] += qty
    return totals


def _listed(units: Counter[str]) -> str:
    return ", ".join(f"{qty} {sku}" for sku, qty in sorted((+units).items())) or "nothing"


def _asked(order: Order) -> Counter[str]:
    return _by_sku(((line.sku, line.batch), line.qty) for line in order.lines.all())


def _credited(order: Order) -> Counter[str]:
    return _by_sku(((line.sku, line.batch), line.picked_qty) for line in order.lines.all())


class OrderChecks:
    def __init__(self, floor: SimulatedFloor) -> None:
        self.floor = floor

    def _received(self, order: Order) -> Counter[tuple[str, str]]:
        """By SKU and batch. No command to an exit names an order, so the records say which containers were its."""
        if not order.whole_containers:
            return self.floor.picked[order.order_id]
        brought = (self.floor.brought_to_exits.get((code, str(order.end_point_id))) for code in _containers_of(order))
        return sum(filter(None, brought), Counter())

    def watch(self, events: Sequence[Event]) -> Iterator[str]:
        """At the end, an order that completed too early may look right, because its other picks went on."""
        completed = [event.data["order_id"] for event in events if event.type == "order.completed"]
        for order in _orders().filter(order_id__any_of=completed) if completed else ():
            if missing := _asked(order) - _by_sku(self._received(order).items()):
                yield f"order {order} completed without {_listed(missing)}"

    def outcomes(self) -> Iterator[str]:
        """Call once all reports are in."""
        shipped_for: dict[str, Order] = {}
        for order in _orders().iterator(chunk_size=1000):
            yield from self._outcome(order)
            for code in _containers_of(order) if order.whole_containers else ():
                if (other := shipped_for.setdefault(code, order)) != order:
                    yield f"{code} counts for both order {other} and order {order}"
                if self.floor.places.get(code, order.end_point_id) != order.end_point_id:
                    yield f"{code} counts for order {order}, but has come back from its exit"

    def _outcome(self, order: Order) -> Iterator[str]:
        lots = self._received(order)
        asked, credited, picked = _asked(order), _credited(order), _by_sku(lots.items())
        if surplus := picked - asked - _by_sku(((line.sku, ""), line.reduced_by) for line in order.lines.all()):
            yield f"order {order} got {_listed(surplus)} too many"
        # Every unit that was picked has shipped, is in a tote, or is in a rack again.
        to_put_back = _by_sku(((one.sku, ""), one.qty) for one in order.put_backs.all() if not one.finished_at)
        received = picked - _by_sku(self.floor.returned[order.order_id].items()) - to_put_back
        if order.status == OrderStatus.CANCELED and not order.whole_containers:
            if received:
                yield f"order {order} is cancelled, but {_listed(received)} are not put back"
        elif credited != received:
            yield f"order {order} got {_listed(received)}, but is credited with {_listed(credited)}"
        if order.on_short == OnShort.SHIP_PARTIAL and order.status == OrderStatus.SHORT and not order.held:
            yield f"order {order} should have closed short"
        if order.status != OrderStatus.CANCELED and (order.status == OrderStatus.COMPLETED) != (asked <= received):
            yield f"order {order} is {order.status}, with {_listed(received)} of {_listed(asked)}"
        for line in order.lines.all():
            if line.batch and line.picked_qty > lots[line.sku, line.batch]:
                yield f"order {order} got another batch of {line.sku} than {line.batch}"

    def needlessly_short(self, available: Iterable[str]) -> Iterator[str]:
        """Call when no order is open. Orders may take from the `available` containers."""
        contents = {code: _by_sku((+self.floor.stock[code]).items()) for code in available}
        for order in _orders().filter(status=OrderStatus.SHORT).exclude(on_short=OnShort.ALL_OR_NOTHING):
            missing = _asked(order) - _credited(order)
            for code, units in contents.items():
                if units & missing and (units <= missing or not order.whole_containers):
                    yield f"order {order} is short of {_listed(missing)}, although {code} holds {_listed(units)}"


def _orders() -> QuerySet[Order]:
    return Order.objects.order_by("id").prefetch_related("lines", "put_backs")


def _containers_of(order: Order) -> list[str]:
    return sorted(set(Allocation.objects.filter(order=order, picked_qty__gt=0).values_list("container", flat=True)))
