"""A site for benchmarks.scale. One row of each kind is made by the product, and the rest are copies by SQL."""

from typing import Any

from django.db import connection
from django.db.models import Model

from dispatch.fleet import services as fleet
from dispatch.fleet.rules.devices import Heartbeat
from dispatch.models import Command, Step, Task
from dispatch.states import StepStatus
from dispatch.tasks import services as tasks
from dispatch.tasks.serializers import TaskInput
from outbound.orders.models import Allocation, Order, OrderLine
from outbound.orders.serializers import OrderInput
from outbound.orders.services import orders
from warehouse.models import Container, Location
from warehouse.services.floor import layout_changed
from wes_core import clock, live
from wes_core.api.serializers import validated
from wes_core.db.locks import writing
from wes_site.engine.passes import Engine
from wes_site.engine.phases import job_phases, phases
from wes_site.setup.site.loading import load_site
from wes_site.simulator.network import Wire
from wes_site.simulator.staging import floor_of

SIDE = 40


def grid_site(vehicles: int = 20, has_paths: bool = False, has_lift: bool = False) -> dict[str, Any]:
    """Container Cn stands in the nth slot of the first row. OUT is roomy, DOCK is full, and SHUT is disabled.

    The lift leads to a level whose shuttle has nothing to do.
    """
    upstairs = [
        {"code": "LIFT", "type": "lift", "controller": "wcs", "serves": ["L0", "L1"]},
        {"code": "SHUTTLE", "type": "agv", "controller": "wcs", "location": "UP"},
    ]
    cells = [(x, y) for y in range(SIDE) for x in range(SIDE)]
    ways = [(f"{x}-{y}", f"{a}-{b}") for x, y in cells for a, b in ((x + 1, y), (x, y + 1)) if max(a, b) < SIDE]
    ways += [("OUT", "0-0"), ("DOCK", "0-0"), ("IN", "0-0")]
    return {
        "settings": {"offline_after_s": 86_400},
        "locations": [
            *({"code": f"{x}-{y}", "kind": "waypoint" if y % 3 else "storage", "x": x, "y": y} for x, y in cells),
            {"code": "OUT", "kind": "exit", "x": -50, "y": 0, "capacity": 1000},
            {"code": "DOCK", "kind": "exit", "x": -1, "y": 1},
            {"code": "IN", "kind": "entry", "x": -1, "y": 2},
            {"code": "DESK", "kind": "station", "x": -2, "y": 0},
            {"code": "SHUT", "kind": "exit", "x": -1, "y": 3, "enabled": False},
            *({"code": f"L{level}", "kind": "transfer", "x": -1, "y": 4, "level": level} for level in (0, 1)),
            {"code": "UP", "kind": "storage", "x": 0, "y": 0, "level": 1},
        ],
        "paths": [{"from": start, "to": end} for start, end in ways if has_paths],
        "controllers": [{"code": "wcs", "url": "http://simulator"}],
        "devices": [
            {"code": f"V{n}", "type": "agv", "controller": "wcs", "location": f"{x}-{y}"}
            for n, (x, y) in enumerate(cells[SIDE::3][:vehicles])
        ]
        + (upstairs if has_lift else []),
        "containers": [
            *({"code": f"C{n}", "location": f"{n}-0", "stock": [{"sku": f"S{n}", "qty": 1}]} for n in range(SIDE)),
            {"code": "LEFT", "location": "DOCK"},
            {"code": "NEW", "location": "IN"},
        ],
    }


def copy(model: type[Model], key: Any, first: int, count: int, /, **changes: str) -> None:
    """Copies a row for each `n` from `first` on. `changes` are SQL expressions, by column."""
    table, quote = model._meta.db_table, connection.ops.quote_name
    columns = [str(field.column) for field in model._meta.concrete_fields]
    assert changes.keys() <= set(columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} ({', '.join(map(quote, columns))}) "
            f"WITH RECURSIVE series(n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM series "
            f"WHERE n < {first + count - 1}) "
            f"SELECT {', '.join(changes.get(column, quote(column)) for column in columns)} "
            f"FROM series, {table} WHERE {model._meta.pk.column} = %s",
            [key],
        )
        if connection.vendor == "postgresql":  # As autovacuum would.
            cursor.execute(f"ANALYZE {table}")


class Bench:
    def __init__(self, site: dict[str, Any], time: clock.VirtualClock) -> None:
        live.state.cache_clear()
        self.time, self.floor = time, floor_of(load_site(site))
        self.engine = Engine([*phases(Wire(self.floor).for_every_protocol()), *job_phases()], strict=True)
        fleet.record_heartbeats(dict.fromkeys(self.floor.machines, Heartbeat(clock.now().timestamp())))
        self.slots = self.waiting = self.finished = 0

    def submit(self, container: str, end: str | None, kind: str = "outbound") -> None:
        body = {"ref": container, "type": kind, "container_code": container, "end_point": end}
        tasks.submit([validated(TaskInput(), body)])

    def _waiting_task(self, container: str, end: str | None, cause: str, kind: str = "outbound") -> Task:
        self.submit(container, end, kind)
        self.engine.run_pass()
        assert Step.objects.get(task__ref=container).waiting_cause == cause
        return Task.objects.get(ref=container)

    def occupy_vehicles(self, then: str = "outbound") -> Task:
        """Returns a task that waits for one."""
        for n in range(sum(code.startswith("V") for code in self.floor.machines)):
            self.submit(f"C{n}", "OUT")
        self.engine.run_pass()
        return self._waiting_task("NEW", "OUT" if then == "outbound" else None, "all_busy", then)

    def fill_exit(self) -> Task:
        """Returns a task that waits for room there, while the vehicles are idle."""
        return self._waiting_task("NEW", "DOCK", "full")

    def close_exit(self) -> Task:
        return self._waiting_task("NEW", "SHUT", "disabled")

    def fill_station(self) -> Order:
        """Returns an order that has its stock, and waits for a place in the station's queue."""
        for n in (SIDE - 2, SIDE - 1):
            body = {"order_id": str(n), "end_point": "DESK", "lines": [{"sku": f"S{n}", "qty": 1}]}
            orders.submit([validated(OrderInput(), body)])
        self.engine.run_pass()
        assert Task.objects.filter(end_point="DESK").count() == 1
        return Order.objects.get(order_id=SIDE - 1)

    def add_orders(self, like: Order, count: int) -> None:
        span, allocation = (self.waiting + 1, count), like.allocations.get()
        copy(Container, allocation.container_id, *span, code="'W' || n", location_id="'S' || n")
        copy(Order, like.id, *span, id="id + n", order_id="'W' || n")
        copy(OrderLine, allocation.line_id, *span, id="id + n", order_id="order_id + n")
        own = {"id": "id + n", "order_id": "order_id + n", "line_id": "line_id + n", "container_id": "'W' || n"}
        copy(Allocation, allocation.id, *span, **own)
        self.waiting += count

    def add_slots(self, count: int) -> None:
        copy(Location, "0-0", self.slots + 1, count, code="'S' || n", x="n / 300", y="50 + n - n / 300 * 300")
        self.slots += count
        with writing():
            layout_changed()

    def add_waiting(self, like: Task, count: int) -> None:
        """Each has a container of its own, in a slot of its own."""
        span = self.waiting + 1, count
        own = {"container_id": "'W' || n", "start_point_id": "'S' || n"}
        copy(Container, like.container_id, *span, code="'W' || n", location_id="'S' || n")
        copy(Task, like.id, *span, id="id + n", ref="'W' || n", **own)
        copy(Step, like.steps.get().id, *span, id="id + n", task_id="task_id + n", **own)
        self.waiting += count

    def add_finished(self, like: Task, count: int) -> None:
        """Each with its step and command, and too recent to be archived."""
        span, step, command = (self.finished + 1000, count), like.steps.get().id, Command.objects.earliest("id")
        now = f"'{connection.ops.adapt_datetimefield_value(clock.now())}'"
        copy(Task, like.id, *span, id="id - n", ref="'F' || n", status="'COMPLETED'", finished_at=now)
        done = {"status": f"'{StepStatus.FINISHED}'", "waiting_cause": "''", "ended_at": now}
        copy(Step, step, *span, id=f"{step} - n", task_id="task_id - n", **done)
        links = {"task_id": f"{like.id} - n", "step_id": f"{step} - n"}
        copy(Command, command.id, *span, id="id - n", **links, ended_at=now, outcome="'finished'", send_at="NULL")
        self.finished += count
