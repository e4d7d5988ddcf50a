from random import Random

from dispatch.models import Task
from dispatch.tasks import control
from dispatch.tasks.waiting import waiting_of
from outbound.orders.models import Order, OrderStatus
from warehouse.models import Claim, Container
from wes_core import clock
from wes_core.events.models import Alarm
from wes_site.setup.site.loading import load_site
from wes_site.simulator.checker import disagreements
from wes_site.simulator.faults import FaultyWire
from wes_site.simulator.people import NAME
from wes_site.simulator.proof.shift import SHIFT_S, Shift
from wes_site.simulator.proof.site import make_site
from wes_site.simulator.run import Simulation
from wes_site.simulator.staging import floor_of

TIME_TO_FINISH_S, SEVERITY = 10_000, 2


def prove(seed: int, time: clock.VirtualClock) -> list[str]:
    """Plays the seed's shift on an empty site, and returns every promise that was broken."""
    random = Random(seed)
    document = make_site(random)
    floor = floor_of(load_site(document))
    for machine in floor.machines.values():
        if machine.type == "agv":
            machine.battery, machine.drain_per_m = random.uniform(15, 100), 0.3
    simulation = Simulation(FaultyWire(floor, random, SHIFT_S, SEVERITY), Shift(random, document))
    simulation.run(time, limit_s=TIME_TO_FINISH_S)
    _cancel_the_impossible()
    simulation.run(time, limit_s=2 * TIME_TO_FINISH_S)
    return [*floor.violations, *disagreements(floor), *_left_over()]


def _cancel_the_impossible() -> None:
    """A move back from an exit, or to a slot that another container keeps, rightly waits for ever."""
    for task in Task.objects.unfinished().filter(origin="", container__location__kind="exit").order_by("id"):
        control.cancel(task.id, NAME)
    for task in Task.objects.unfinished().filter(origin="", end_point__kind="storage").order_by("id"):
        occupant = Container.objects.filter(location=task.end_point_id).first()
        if occupant and not Task.objects.unfinished().filter(container=occupant).exists():
            control.cancel(task.id, NAME)
            return _cancel_the_impossible()
    return None


def _left_over() -> list[str]:
    return [
        *(
            f"task {one.id} of {one.container_id} is still {one.status}: {waiting_of(one, one.steps.all(), False)}"
            for one in Task.objects.unfinished()
        ),
        *(f"order {order} is still open" for order in Order.objects.filter(status=OrderStatus.OPEN)),
        *(f"an alarm is still open: {alarm}" for alarm in Alarm.objects.open()),
        *(f"{claim} is still claimed" for claim in Claim.objects.all()),
        *(
            f"{one} was left at {one.location_id}"
            for one in Container.objects.filter(location__kind__in=["transfer", "station"])
        ),
    ]
