"""The records that cause chains are built from. Each table is read once, when needed, however much work waits."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from operator import attrgetter
from typing import Any

from django.db.models import Exists, OuterRef

from dispatch.assignment.rules.waits import Cause
from dispatch.fleet import services as fleet
from dispatch.fleet.configuration import steered_vehicles
from dispatch.fleet.rules.devices import DeviceState, why_unfit
from dispatch.fleet.steering import VehicleView, views
from dispatch.models import Command, Device, DeviceHold, DeviceType, Step, Task, UnknownVehicle
from dispatch.states import ACTIVE_STEP, StepStatus
from outbound.deliveries.models import Handcart, PlannedLine
from outbound.deliveries.rules import Bay
from outbound.deliveries.services import bay
from outbound.orders.models import TASK_ORIGIN, OrderLine
from outbound.stations.services.slots import on_the_wall
from polling.models import IotCard
from polling.models.cards import CONCERNS_ITS_DEVICE
from warehouse.models import Block, Container, Kind, Location, Stock
from warehouse.services import floor
from warehouse.site import current_site
from wes_core import clock
from wes_core.events.models import Alarm

CURRENT = (StepStatus.DUE, StepStatus.FAILED, *ACTIVE_STEP)


def grouped(rows: Iterable[Any], key: Callable[[Any], Any]) -> defaultdict[Any, list[Any]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


class Facts:
    """They are read without the write lock, so one may be a moment newer than another."""

    def __init__(self) -> None:
        self.site = current_site()
        self.floor = floor.layout(self.site)
        self.ways: dict[tuple[str, str], Block | None] = {}

    @cached_property
    def tasks(self) -> dict[str, Any]:
        columns = ("id", "status", "request", "container", "end_point", "origin", "has_moved")
        return {str(task.id): task for task in Task.objects.unfinished().values_list(*columns, named=True)}

    @cached_property
    def steps(self) -> dict[str, Any]:
        """Each unfinished task's current step."""
        steps = Step.objects.filter(task__in=Task.objects.unfinished().values("id"), status__in=CURRENT)
        columns = ("task", "status", "action", "container", "container__location", "device", "device_type")
        rows = steps.values_list(*columns, "end_point", "is_aside", "waiting_cause", "waiting_for", named=True)
        return {str(step.task): step for step in rows}

    @cached_property
    def task_of(self) -> dict[str, str]:
        """By container. A task that is moving it aside comes before its own."""
        own = {task.container: key for key, task in self.tasks.items()}
        return own | {step.container: key for key, step in self.steps.items() if step.is_aside}

    @cached_property
    def steps_on(self) -> defaultdict[str, list[Any]]:
        return grouped((step for step in self.steps.values() if step.status != StepStatus.DUE), attrgetter("device"))

    @cached_property
    def trips_to(self) -> defaultdict[str, list[Any]]:
        """The orders' tasks that have not set out."""
        trips = (task for task in self.tasks.values() if task.origin == TASK_ORIGIN and not task.has_moved)
        return grouped(sorted(trips), attrgetter("end_point"))

    @cached_property
    def walls(self) -> defaultdict[str, list[Any]]:
        """By station, the orders that have a slot."""
        orders = on_the_wall().order_by("slot").values_list("destination", "order_id", "status", "held", named=True)
        return grouped(orders, attrgetter("destination"))

    @cached_property
    def containers(self) -> dict[str, Any]:
        inside = Container.objects.filter(left_at=None)
        rows = inside.values_list("code", "location", "device_code", "held", "hold_reason", named=True)
        return {row.code: row for row in rows}

    @cached_property
    def standing(self) -> defaultdict[str, list[Any]]:
        return grouped(self.containers.values(), attrgetter("location"))

    @cached_property
    def left_at_entries(self) -> list[str]:
        """The containers that stand there without a task."""
        at_entries = Container.objects.filter(location__in=Location.objects.filter(kind=Kind.ENTRY)).order_by("code")
        return [code for code in at_entries.values_list("code", flat=True) if code not in self.task_of]

    @cached_property
    def expected(self) -> defaultdict[str, set[str]]:
        return floor.expected()

    @cached_property
    def blocks(self) -> list[Block]:
        return list(Block.objects.order_by("id"))

    @cached_property
    def missed_stock(self) -> defaultdict[str, list[Any]]:
        """By SKU, what there is of the SKUs that some line misses."""
        is_missed = Exists(OrderLine.objects.filter(sku=OuterRef("sku"), missing_qty__gt=0))
        stock = Stock.objects.filter(is_missed, qty__gt=0).order_by("received_at", "id")
        return grouped(
            stock.values_list("sku", "batch", "container", "qty", "reserved", "expired", named=True), attrgetter("sku")
        )

    @cached_property
    def devices(self) -> dict[str, DeviceState]:
        return {state.code: state for state in fleet.device_states(self.site, clock.now())}

    def why_unfit(self, code: str | None) -> Cause | None:
        state = self.devices.get(code or "")
        return why_unfit(state, self.site.min_battery) if state else None

    def is_down(self, code: str | None) -> bool:
        return self.why_unfit(code) in (Cause.OFFLINE, Cause.FAULTED)

    def is_stuck(self, code: str | None) -> bool:
        """It will not work again until a person has seen to it."""
        return self.is_down(code) or self.why_unfit(code) in (Cause.DEVICE_HELD, Cause.NO_PICKER)

    @cached_property
    def loads_on(self) -> defaultdict[str, list[Any]]:
        return grouped((row for row in self.containers.values() if row.device_code), attrgetter("device_code"))

    @cached_property
    def stopped_fleet(self) -> list[str]:
        """The vehicles, if none of them can work."""
        vehicles = [code for code, state in self.devices.items() if state.type == DeviceType.AGV]
        return vehicles if all(map(self.why_unfit, vehicles)) else []

    @cached_property
    def controller_of(self) -> dict[str, Any]:
        return dict(Device.objects.values_list("code", "controller"))

    @cached_property
    def silent_controllers(self) -> set[str]:
        """Those with several devices, all offline."""
        fleets = grouped(self.devices.values(), lambda state: self.controller_of.get(state.code))
        return {code for code, states in fleets.items() if states[1:] and not any(one.online for one in states)}

    @cached_property
    def steering(self) -> dict[str, VehicleView]:
        return views()

    @cached_property
    def steered(self) -> set[str]:
        return set(steered_vehicles().values_list("code", flat=True))

    @cached_property
    def unknown_vehicles(self) -> dict[str, int]:
        """Their keys, by name."""
        return {str(vehicle): vehicle.pk for vehicle in UnknownVehicle.objects.all()}

    @cached_property
    def holds(self) -> defaultdict[str, list[DeviceHold]]:
        return grouped(DeviceHold.objects.order_by("id"), attrgetter("device_id"))

    @cached_property
    def on_idle_moves(self) -> set[str]:
        return set(Command.objects.open().filter(step=None, cancels=None).values_list("device", flat=True))

    @cached_property
    def cards(self) -> dict[str, IotCard]:
        """Those that keep a device from working, or may."""
        return {card.iccid: card for card in IotCard.objects.filter(CONCERNS_ITS_DEVICE).order_by("-network_status")}

    @cached_property
    def card_in(self) -> dict[str | None, IotCard]:
        return {card.device_id: card for card in self.cards.values()}

    @cached_property
    def task_alarms(self) -> dict[str, Alarm]:
        return {alarm.subject: alarm for alarm in Alarm.objects.open().filter(task_id__isnull=False)}

    @cached_property
    def delivery_lines(self) -> dict[str, PlannedLine]:
        """Those that are called and not handed over, in the order of calling."""
        rows = PlannedLine.objects.outbound()
        return {row.line_id: row for row in rows.order_by("call_no")}

    @cached_property
    def carts(self) -> set[str]:
        return set(Handcart.objects.in_service().values_list("container", flat=True))

    @cached_property
    def bay(self) -> Bay:
        return bay.read_bay(self.site)
