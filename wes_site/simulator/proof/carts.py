"""Cart deliveries in a shift: what the desk and the crews do, and what must hold meanwhile."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

from dispatch.models import Task
from outbound.deliveries.models import TASK_ORIGIN, Pace, Plan, PlannedLine
from outbound.deliveries.services import bay, calls, custody, endings
from warehouse.serializers import ArrivalInput
from warehouse.services import containers
from wes_core.api.serializers import validated
from wes_core.errors import Refusal
from wes_core.events.models import Event
from wes_site.simulator.floor import SimulatedFloor
from wes_site.simulator.people import NAME
from wes_site.simulator.proof.agenda import Agenda
from wes_site.simulator.proof.site import ENTRY, LINES, SHIFT_S

CARTS = {f"CART{line}" for line in LINES}
TRY_AGAIN_S = 30


class CartDesk:
    def __init__(self, random: Random, floor: SimulatedFloor, agenda: Agenda) -> None:
        self.random, self.floor, self.agenda = random, floor, agenda
        self._tries_until: float = 2 * SHIFT_S
        self._put_off: list[Callable[[], None]] = []
        self._outbound: set[str] = set()
        self._arrivals: Counter[tuple[str, str]] = Counter()  # By plan.
        self._completed: set[tuple[str, str]] = set()

    def _try_again(self, errand: Callable[[], None]) -> None:
        """Not for ever: what refuses it may be undone only once the floor stands still."""
        if self.floor.now < self._tries_until:
            self.agenda.add(self.floor.now + TRY_AGAIN_S, errand)
        else:
            self._put_off.append(errand)

    def resume_errands(self) -> bool:
        errands, self._put_off, self._tries_until = self._put_off, [], self.floor.now + SHIFT_S
        for errand in errands:
            self._try_again(errand)
        return bool(errands)

    def call(self) -> None:
        line_type = LINES[self.random.choice(list(LINES))]
        calls.start(line_type, NAME)
        line_nos = [line for line in LINES if LINES[line] == line_type]
        for line in self.random.sample(line_nos, self.random.randint(1, len(line_nos))):
            self.agenda.add(self.floor.now, partial(calls.call, [line], NAME))

    def change_plan(self) -> None:
        if rows := list(PlannedLine.objects.order_by("id")):
            row = self.random.choice(rows)
            for_plan, for_line = (
                (endings.reopen_plan, endings.put_back) if row.withdrawn else (endings.cancel_plan, endings.withdraw)
            )
            if self.random.random() < 0.3:
                for_plan(row.plan_id, NAME)
            else:
                for_line(row.id, NAME)

    def withdraw_lines_without_carts(self) -> bool:
        hopeless = [row.id for row in bay.outbound() if row.handcart not in self.floor.places]
        for row_id in hopeless:
            endings.withdraw(row_id, NAME)
        return bool(hopeless)

    def _collect(self, line: str) -> None:
        """The crew comes for a cart that the board shows as ready."""
        if not (row := PlannedLine.objects.filter(line=line, pace=Pace.AT_BERTH).first()):
            return
        try:
            custody.hand_over(row.id, NAME, custody.Checks(cart := str(row.handcart_id)))
        except Refusal:
            self._try_again(partial(self._collect, line))
        else:
            self.floor.take_away(cart, is_reported=False)
            self.agenda.add(self.floor.now + self.random.uniform(10, 90), partial(self._bring_back, cart))

    def _bring_back(self, cart: str) -> None:
        try:
            containers.arrive([validated(ArrivalInput(), {"code": cart, "location": ENTRY})])
        except Refusal:
            self._try_again(partial(self._bring_back, cart))
        else:
            self.floor.put(cart, ENTRY)

    def watch(self, events: Sequence[Event]) -> Iterator[str]:
        for event in events:
            data = event.data
            if event.type == "delivery.line_changed":
                self._note_line(data)
            elif event.type == "delivery.completed":
                yield from self._check_completion((data["deliveryNo"], data["lineType"]))
            elif event.type == "task.created" and (cart := data["container_code"]) in CARTS:
                origin = Task.objects.get(id=data["task_id"]).origin
                if origin != TASK_ORIGIN and (origin or cart in self._outbound):
                    yield f"{cart} was given a task that is not its line's, for {origin or 'upstream'}"
        for row in bay.outbound() if self._outbound else ():
            if row.pace == Pace.AT_BERTH and self.floor.places.get(row.handcart) != row.place:
                yield f"{row.handcart} is shown as ready at {row.place}, but is not there"

    def _note_line(self, data: dict[str, str | int]) -> None:
        cart = str(data["handCartNo"])
        if data["outPace"] in (Pace.CALLED, Pace.AT_BERTH):
            self._outbound.add(cart)
        else:
            self._outbound.discard(cart)
        if data["outPace"] == Pace.AT_BERTH:
            self._arrivals[str(data["deliveryNo"]), str(data["lineType"])] += 1
            self.agenda.add(self.floor.now + self.random.uniform(5, 60), partial(self._collect, str(data["lineNo"])))

    def _check_completion(self, key: tuple[str, str]) -> Iterator[str]:
        plan = next(one for one in Plan.objects.filter(line_type=key[1]) if one.delivery_no == key[0])
        if key in self._completed:
            yield f"{plan} completed twice"
        if self._arrivals[key] < max(1, plan.lines.filter(withdrawn=False).count()):
            yield f"{plan} completed before its carts had reached their berths"
        self._completed.add(key)

    def left_over(self) -> Iterator[str]:
        for row in PlannedLine.objects.outbound():
            yield f"line {row} was called, and its cart never went"
        for plan in Plan.objects.filter(completed_at=None):
            if set(plan.lines.values_list("pace", flat=True)) == {Pace.HANDED_OVER}:
                yield f"{plan} never completed"
