import contextlib
from collections import deque
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from dispatch.fleet import services as fleet
from dispatch.models import Task
from dispatch.tasks import control
from dispatch.tasks import services as tasks
from dispatch.tasks.serializers import TaskInput
from outbound.orders.models import Order
from outbound.orders.serializers import OrderInput
from outbound.orders.services import orders
from warehouse.models import Block, Container
from warehouse.serializers import BlockInput
from warehouse.services import blocks, containers
from wes_core.api.serializers import validated
from wes_core.errors import Refusal
from wes_site.simulator.people import NAME
from wes_site.simulator.proof.site import SKUS

ACTS, SHIFT_S = 30, 300


class Act(NamedTuple):
    at: float
    do: Callable[[], object]


class Shift:
    """What upstream and the supervisor ask for. Whatever the site refuses is simply not done."""

    are_visits = False

    def __init__(self, random: Random, document: dict[str, Any]) -> None:
        self.random, self.document, self.numbers = random, document, iter(range(10**6))
        weights = {self._task: 8, self._swap: 2, self._order: 6, self._cancel: 3, self._suspend: 1, self._obstruct: 2}
        acts = random.choices(list(weights), list(weights.values()), k=ACTS)
        timed = sorted((Act(random.uniform(0, SHIFT_S), act) for act in acts), key=lambda act: act.at)
        self.to_come = deque([*timed, Act(SHIFT_S, self._lift_all_obstructions)])

    def submit_due(self, now: float) -> None:
        while self.to_come and self.to_come[0].at <= now:
            with contextlib.suppress(Refusal):
                self.to_come.popleft().do()

    def has_due(self) -> bool:
        return False

    def _any(self, section: str) -> str:
        return str(self.random.choice(self.document[section])["code"])

    def _submit(self, *bodies: dict[str, Any]) -> None:
        shared = {"priority": self.random.choice([0, 0, 5])}
        tasks.submit([validated(TaskInput(), body | shared | {"ref": f"t{next(self.numbers)}"}) for body in bodies])

    def _task(self) -> None:
        kind = self.random.choice(["move", "move", "move", "count", "outbound"])
        slot = self.random.choice([one["code"] for one in self.document["locations"] if one["kind"] == "storage"])
        end = {"move": slot, "outbound": self.random.choice(["OUT1", "OUT2"])}.get(kind)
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

    def _order(self) -> None:
        is_whole = self.random.random() < 0.2
        lines = [
            {"sku": sku, "qty": 6 if is_whole else self.random.randint(1, 7)}
            for sku in self.random.sample(SKUS, self.random.randint(1, 2))
        ]
        body = {"order_id": f"o{next(self.numbers)}", "lines": lines, "priority": self.random.choice([0, 0, 5])}
        orders.submit([validated(OrderInput(), body | {"end_point": "OUT1" if is_whole else None})])

    def _unfinished(self) -> list[int]:
        return list(Task.objects.unfinished().order_by("id").values_list("id", flat=True))

    def _cancel(self) -> None:
        open_orders = list(Order.objects.filter(finished_at=None).order_by("id").values_list("order_id", flat=True))
        if open_orders and self.random.random() < 0.3:
            orders.cancel(self.random.choice(open_orders), NAME)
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

    def _lift_all_obstructions(self) -> None:
        for block in Block.objects.order_by("id"):
            blocks.lift(block.id, NAME)
        for container in Container.objects.filter(held=True).order_by("code"):
            containers.release(container.code, NAME)
        for device in self.document["devices"]:
            fleet.resume_device(device["code"], NAME)
        for task_id in self._unfinished():
            with contextlib.suppress(Refusal):
                control.resume(task_id, NAME)
