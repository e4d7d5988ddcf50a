from collections.abc import Iterator
from datetime import timedelta
from random import Random

from dispatch.models import ArchivedTask, Task
from dispatch.tasks.archive import KEPT_FOR
from dispatch.tasks.waiting import waiting_of
from outbound.orders.alarms import SHORT_KIND
from outbound.orders.models import Order, OrderStatus
from outbound.stations.models import PutBack
from warehouse.models import Claim, Container, Kind
from warehouse.site import change_site
from wes_core import clock
from wes_core.events.models import Alarm
from wes_site.setup.site.loading import load_site
from wes_site.simulator.checker import disagreements
from wes_site.simulator.faults import FaultyWire
from wes_site.simulator.order_checks import OrderChecks
from wes_site.simulator.proof.automatic_outbound import DueStock
from wes_site.simulator.proof.carts import CARTS
from wes_site.simulator.proof.engine_faults import FaultyEngine
from wes_site.simulator.proof.shift import Shift
from wes_site.simulator.proof.site import SHIFT_S, make_site
from wes_site.simulator.run import Simulation
from wes_site.simulator.staging import floor_of
from wes_site.simulator.stock_checks import Reconciler

TIME_TO_FINISH_S, SEVERITY, ROUNDS_OF_TIDYING = 10_000, 2, 5
NO_PLACE_TO_STAY = [Kind.TRANSFER, Kind.STATION, Kind.BERTH, Kind.WAITING, Kind.ENTRY]


def prove(seed: int, time: clock.VirtualClock) -> list[str]:
    """Plays the seed's shift on an empty site, and returns every promise that was broken. Call at midnight."""
    random = Random(seed)
    time.time -= timedelta(seconds=random.randrange(2 * SHIFT_S))  # Half of all shifts run into the next day.
    document = make_site(random)
    floor = floor_of(load_site(document))
    for machine in floor.machines.values():
        if machine.type == "agv":
            machine.battery, machine.drain_per_m = random.uniform(15, 100), 0.3
    shift, engine = Shift(random, document, floor), FaultyEngine(random, floor)
    due_stock, orders = DueStock(document["containers"], floor), OrderChecks(floor)
    wire, watchers = FaultyWire(floor, random, SHIFT_S, SEVERITY), [engine.watch, shift.carts.watch, due_stock.watch]
    watchers.append(Reconciler().watch)
    simulation = Simulation(wire, shift.agenda, engine.start, watchers)
    for _round in range(ROUNDS_OF_TIDYING):
        simulation.run(time, limit_s=floor.now + TIME_TO_FINISH_S)
        if not shift.tidy_up():
            break
    stored = Container.objects.filter(location__kind=Kind.STORAGE).exclude(code__in=CARTS).order_by("code")
    available = list(stored.values_list("code", flat=True))
    broken = [
        *disagreements(floor),
        *orders.outcomes(),
        *orders.needlessly_short(available),
        *due_stock.left_over(available),
        *shift.left_over(),
        *left_over(),
    ]
    broken = broken or list(_after_housekeeping(simulation, time))
    return [*floor.violations, *broken]


def left_over() -> Iterator[str]:
    for task in Task.objects.unfinished():
        waiting = waiting_of(task, task.steps.all(), False)
        yield f"task {task.id} of {task.container_id} is still {task.status}: {waiting}"
    yield from (f"order {order} is still open" for order in Order.objects.filter(status=OrderStatus.OPEN))
    yield from (f"an alarm is still open: {alarm}" for alarm in Alarm.objects.open().exclude(kind=SHORT_KIND))
    yield from (f"order {order} still has a slot" for order in Order.objects.filter(slot__isnull=False))
    yield from (f"{one} was never put back" for one in PutBack.objects.open())
    yield from (f"{claim} is still claimed" for claim in Claim.objects.all())
    for container in Container.objects.filter(location__kind__in=NO_PLACE_TO_STAY):
        yield f"{container} was left at {container.location_id}"


def _after_housekeeping(simulation: Simulation, time: clock.VirtualClock) -> Iterator[str]:
    """Lets so much time go by that every task is archived and the logs are pruned."""
    task_ids, floor = set(Task.objects.values_list("id", flat=True)), simulation.floor
    change_site(keep_logs_days=KEPT_FOR.days)  # Each day that goes by has its report summed up, which takes time.
    floor.advance(floor.now + (KEPT_FOR + timedelta(days=1)).total_seconds())
    simulation.run(time, limit_s=floor.now + 20)
    if lost := task_ids - set(ArchivedTask.objects.values_list("id", flat=True)):
        yield f"{len(lost)} old tasks are not in the archive"
