import contextlib
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import Any

from dispatch.alarms import AlarmKind
from dispatch.fleet import services as fleet
from dispatch.models import Task
from dispatch.tasks import control
from dispatch.tasks import services as tasks
from dispatch.tasks.serializers import TaskInput
from outbound.orders.models import OnShort, Order, OrderStatus
from outbound.orders.serializers import OrderInput
from outbound.orders.services import counts, orders, revision, shipments, shortages
from warehouse.models import Block, Container, Kind, Location, Stock
from warehouse.serializers import BlockInput
from warehouse.services import blocks, containers
from wes_core.api.serializers import validated
from wes_core.errors import Refusal
from wes_core.events.models import Alarm
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.machines import Message
from wes_site.simulator.people import NAME, cancel_an_impossible_move
from wes_site.simulator.proof.agenda import Agenda
from wes_site.simulator.proof.carts import CartDesk
from wes_site.simulator.proof.layout_edits import LayoutEditor
from wes_site.simulator.proof.site import DOCK, SHIFT_S, SKUS
from wes_site.simulator.proof.stock_desk import StockDesk

ACTS = 45
SHORT_PICKS = 0.1  # The chance that a picker overlooks goods that are there.


class Shift:
    """What upstream and the supervisor ask for."""

    def __init__(self, random: Random, document: dict[str, Any], floor: SimulatedFloor) -> None:
        self.random, self.document, self.floor, self.numbers = random, document, floor, count()
        self.agenda, self.canceled = Agenda(), set[str]()
        self.carts, self.layout = CartDesk(random, floor, self.agenda), LayoutEditor(random, document)
        self.stock = StockDesk(random, document, floor)
        floor.units_overlooked = self._units_overlooked
        weights = {
            self._task: 7,
            self._swap: 2,
            self._fetch_back: 2,
            self._order: 7,
            self._cancel: 3,
            self._change_order: 3,
            self._suspend: 1,
            self._obstruct: 2,
            self.carts.call: 2,
            self.carts.change_plan: 1,
            self.layout.edit: 4,
            self.stock.receive: 3,
            self.stock.end_receipt: 1,
            self.stock.ask_for_count: 1,
        }
        for act in random.choices(list(weights), list(weights.values()), k=ACTS):
            self.agenda.add(random.uniform(0, SHIFT_S), act)
        self.agenda.add(SHIFT_S, self._lift_obstructions)
        self.agenda.add(SHIFT_S, self.layout.undo)

    def _units_overlooked(self, pick: Message) -> int:
        is_short = self.floor.now < SHIFT_S and self.random.random() < SHORT_PICKS
        return self.random.randint(1, pick["qty"]) if is_short else 0

    def _any(self, section: str) -> str:
        return str(self.random.choice(self.document[section])["code"])

    def _submit(self, *bodies: dict[str, Any]) -> None:
        shared = {"priority": self.random.choice([0, 0, 5])}
        tasks.submit([validated(TaskInput(), body | shared | {"ref": f"t{next(self.numbers)}"}) for body in bodies])

    def _task(self) -> None:
        kind = self.random.choice(["move", "move", "move", "count", "outbound"])
        slot = self.random.choice([one["code"] for one in self.document["locations"] if one["kind"] == "storage"])
        end = {"move": slot, "outbound": self.random.choice(["OUT1", "OUT2", DOCK, None])}.get(kind)
        self._submit({"type": kind, "container_code": self._any("containers"), "end_point": end})

    def _swap(self) -> None:
        stored = list(
            Container.objects.filter(location__kind="storage").order_by("code").values_list("code", "location")
        )
        circle = self.random.sample(stored, min(len(stored), self.random.randint(2, 3)))
        ends = [location for _code, location in (*circle[1:], *circle[:1])]
        self._submit(
            *(
                {"type": "move", "container_code": code, "end_point": end}
                for (code, _), end in zip(circle, ends, strict=True)
            )
        )

    def _fetch_back(self) -> None:
        if there := self.floor.standing[DOCK]:
            self._submit({"type": "inbound", "container_code": self.random.choice(there)})

    def _order(self) -> None:
        is_whole = self.random.random() < 0.3
        lines = [
            {"sku": sku, "qty": 6 if is_whole else self.random.randint(1, 7)}
            for sku in self.random.sample(SKUS, self.random.randint(1, 2))
        ]
        body = {"order_id": f"o{next(self.numbers)}", "lines": lines, "priority": self.random.choice([0, 0, 5])}
        exits = Location.objects.filter(code__in=["OUT1", DOCK], kind=Kind.EXIT).order_by("code")
        end_point = self.random.choice(exits).code if is_whole else None
        on_short = self.random.choice([OnShort.WAIT, *OnShort])
        orders.submit([validated(OrderInput(), body | {"end_point": end_point, "on_short": on_short})])

    def _change_order(self) -> None:
        """Preferably one that is part-picked."""
        unfinished = Order.objects.filter(finished_at=None, whole_containers=False).order_by("-picked_units", "id")
        if not (order := unfinished.first()):
            return
        change = self.random.choice(["reduce", "cancel", "close"])
        if change == "reduce":
            revision.reduce(order.order_id, {1: self.random.randint(0, 2)}, NAME)
        elif change == "cancel":
            self.canceled.add(order.order_id)
            orders.cancel(order.order_id, NAME)
        else:
            shortages.close(order.order_id, NAME)

    def _unfinished(self) -> list[int]:
        """Without its count, a short pick would rightly leave the records wrong."""
        unfinished = Task.objects.unfinished().exclude(origin=counts.TASK_ORIGIN)
        return list(unfinished.order_by("id").values_list("id", flat=True))

    def _cancel(self) -> None:
        open_orders = list(Order.objects.filter(finished_at=None).order_by("id").values_list("order_id", flat=True))
        if open_orders and self.random.random() < 0.3:
            self.canceled.add(order_id := self.random.choice(open_orders))
            orders.cancel(order_id, NAME)
        elif unfinished := self._unfinished():
            control.cancel(self.random.choice(unfinished), NAME)

    def _suspend(self) -> None:
        if unfinished := self._unfinished():
            control.suspend(self.random.choice(unfinished), NAME)

    def _obstruct(self) -> None:
        obstacle = self.random.choice(["block", "hold", "pause"])
        if obstacle == "block":
            blocks.place(validated(BlockInput(), {"location": self._any("locations")}), NAME)
        elif obstacle == "hold":
            containers.hold(self._any("containers"), "", NAME)
        else:
            fleet.pause_device(self._any("devices"), NAME)

    def _lift_obstructions(self) -> None:
        for block in Block.objects.order_by("id"):
            blocks.lift(block.id, NAME)
        self._release_containers()
        for device in self.document["devices"]:
            fleet.resume_device(device["code"], NAME)
        for task_id in self._unfinished():
            with contextlib.suppress(Refusal):
                control.resume(task_id, NAME)

    def _release_containers(self) -> bool:
        held = list(Container.objects.filter(held=True, left_at=None).order_by("code"))
        for container in held:
            containers.release(container.code, NAME)
        return bool(held)

    def tidy_up(self) -> bool:
        """Does what rightly waits for a person once the floor stands still. Returns whether there was any."""
        chores = (
            self._release_containers,
            self.carts.withdraw_lines_without_carts,
            self.stock.close_stuck_receipts,
            self._take_back_shipments,
            self._empty_exits,
            self._cancel_impossible_moves,
            self.layout.undo,
            self._put_away_what_was_left_standing,
            self.carts.resume_errands,
        )
        return any([chore() for chore in chores])  # noqa: C419  # Every one is to run.

    def _take_back_shipments(self) -> bool:
        back = Alarm.objects.open().filter(kind="shipped_container_back").values("container_code")
        shipped = Stock.objects.filter(container__in=back).exclude(shipped_for="")
        order_ids = set(shipped.values_list("shipped_for", flat=True))
        for order_id in sorted(order_ids):
            shipments.take_back(order_id, NAME)
        return bool(order_ids)

    def _empty_exits(self) -> bool:
        there = list(Container.objects.filter(location__kind=Kind.EXIT).order_by("code"))
        for container in there:
            if self.floor.places.get(container.code) == container.location_id:
                self.floor.take_away(container.code)
        return bool(there)

    def _put_away_what_was_left_standing(self) -> bool:
        """As its alarm asks, unless a later task has moved it."""
        was_any = False
        for alarm in Alarm.objects.filter(kind=AlarmKind.LEFT_STANDING).order_by("id"):
            if not Task.objects.filter(container=alarm.container_code, id__gt=alarm.task_id or 0).exists():
                with contextlib.suppress(Refusal):
                    self._submit({"type": "inbound", "container_code": alarm.container_code})
                    was_any = True
        return was_any

    def _cancel_impossible_moves(self) -> bool:
        was_any = False
        while cancel_an_impossible_move():
            was_any = True
        return was_any

    def left_over(self) -> Iterator[str]:
        yield from self.carts.left_over()
        yield from self.stock.left_over()
        for order in Order.objects.filter(status=OrderStatus.CANCELED).exclude(order_id__in=self.canceled):
            yield f"order {order} is cancelled, but nobody asked for that"
