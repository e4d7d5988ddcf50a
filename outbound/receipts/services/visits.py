"""Fetching containers for receipts. Each visit is the receipt's own, and has its PUTs from the start."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce

from dispatch.engine_pass import Moment
from dispatch.models import Step, Task, TaskType
from dispatch.states import StepStatus
from dispatch.tasks import services as tasks
from dispatch.tasks.rules import planning
from dispatch.tasks.stations import STUCK, OpenRoutes, served_stations, worked_from_page
from outbound.deliveries.models import Handcart
from outbound.orders.models import Allocation
from outbound.receipts import alarms
from outbound.receipts.models import TASK_ORIGIN, Receipt, ReceiptLine, ReceiptStatus
from outbound.stations.services.put_backs import FETCHED_FROM
from warehouse.models import Container, Kind, Stock
from warehouse.services.stations import stations
from wes_core import clock
from wes_core.db.prepared import prepared
from wes_core.events.models import Alarm
from wes_core.events.services import Journal, open_alarms_of

LOOK_AGAIN_AFTER = timedelta(seconds=1)
# Each line that is looked at costs queries, so one look is bounded. The next goes on with later receipts.
LINES_PER_LOOK = 20
CONTAINERS_LOOKED_AT = 200
CONTAINER = ("code", "type", "location", "is_busy")
NEVER = datetime(9999, 1, 1, tzinfo=UTC)  # In place of no expiry, which SQL cannot compare.


class Plan(NamedTuple):
    receipt: Receipt
    station: str | None
    visits: dict[str, list[ReceiptLine]]  # By container.
    trouble: Alarm | None


def _awaiting_a_put() -> QuerySet[ReceiptLine]:
    is_planned = Exists(Step.objects.filter(task=OuterRef("task"), receipt_line=OuterRef("line_no"), ended_at=None))
    return ReceiptLine.objects.filter(~is_planned, is_open=True)


@prepared
def _waiting_receipts(set_aside: Collection[int]) -> QuerySet[Receipt]:
    waits = Exists(_awaiting_a_put().filter(receipt=OuterRef("id")))
    return Receipt.objects.filter(waits, status=ReceiptStatus.OPEN).exclude(id__any_of=set_aside).order_by("id")


def _candidates() -> QuerySet[Any]:
    this = {"container": OuterRef("code")}
    containers = Container.objects.filter(~Exists(Handcart.objects.in_service().filter(**this)), left_at=None)
    return containers.annotate(is_busy=Exists(Task.objects.unfinished().filter(**this)))


def _staying() -> QuerySet[Any]:
    """New goods must neither leave with a container, nor keep one back that is due to leave."""
    this = {"container": OuterRef("code")}
    due_out = Stock.objects.filter(Q(outbound_at__isnull=False) | Q(shipped_for__gt=""), **this)
    ordered = Allocation.objects.open().filter(order__whole_containers=True, **this)
    return _candidates().filter(~Exists(due_out), ~Exists(ordered), held=False)


@prepared
def _named_container(code: str) -> QuerySet[Container, Any]:
    can_come = Q(location__kind__in=FETCHED_FROM) | Q(is_busy=True)
    return _candidates().filter(can_come, code=code).values_list(*CONTAINER)


def _best_first(containers: QuerySet[Any], left_out: Collection[str]) -> QuerySet[Container, Any]:
    can_come = containers.filter(Q(location__kind=Kind.STORAGE) | Q(is_busy=True)).exclude(code__any_of=left_out)
    return can_come.order_by("is_busy", "code").values_list(*CONTAINER)[:CONTAINERS_LOOKED_AT]


@prepared
def _empty(left_out: Collection[str]) -> QuerySet[Container, Any]:
    return _best_first(_staying().filter(~Exists(Stock.objects.filter(container=OuterRef("code")))), left_out)


def _holding(sku: str) -> QuerySet[Any]:
    return _staying().filter(code__in=Stock.objects.filter(sku=sku).values("container"))


def _has_other_expiry(sku: str, batch: str, expiry: datetime) -> Exists:
    """A picker who is told a batch could not tell two expiries of it apart at a glance."""
    lots = Stock.objects.filter(container=OuterRef("code"), sku=sku, batch=batch)
    return Exists(lots.alias(expiry=Coalesce("expires_at", Value(NEVER))).filter(~Q(expiry=expiry)))


@prepared
def _holding_alike(sku: str, batch: str, expiry: datetime, left_out: Collection[str]) -> QuerySet[Container, Any]:
    return _best_first(_holding(sku).filter(~_has_other_expiry(sku, batch, expiry)), left_out)


@prepared
def _holding_unlike(sku: str, batch: str, expiry: datetime, left_out: Collection[str]) -> QuerySet[Container, Any]:
    return _best_first(_holding(sku).filter(_has_other_expiry(sku, batch, expiry)), left_out)


def _options_for(line: ReceiptLine) -> Iterator[Any]:
    """The container that it names. Or else those that hold the SKU, or empty ones, and of each the free ones first."""
    if named := _named(line):
        yield from _named_container(named)
        return
    lot = line.sku, line.batch, line.expires_at or NEVER
    yield from _holding_alike(*lot, line.full_containers)
    yield from _empty(line.full_containers)
    yield from _holding_unlike(*lot, line.full_containers)


@prepared
def _waiting_lines(receipt: int) -> QuerySet[ReceiptLine]:
    return _awaiting_a_put().filter(receipt=receipt)


@prepared
def _stations_of_visits() -> QuerySet[Task, str | None]:
    """Of each visit that has yet to do its PUTs."""
    ahead = Step.objects.filter(task=OuterRef("id"), ended_at=None)
    is_stuck = Exists(ahead.filter(status=StepStatus.DUE, waiting_cause__in=STUCK))
    running = Task.objects.unfinished().filter(Exists(ahead.filter(receipt_ref__gt="")), ~is_stuck)
    return running.filter(origin=TASK_ORIGIN).values_list("end_point", flat=True)


class _Survey:
    def __init__(self, moment: Moment) -> None:
        self.site, self.routes = moment.site, OpenRoutes(moment.site, moment.now)
        self.served = served_stations(moment.site, moment.now)
        self.taken: set[str] = set()  # The containers that this look has given to receipts.
        self.awaited: set[str] = set()  # Those that lines wait for, because they have another task.
        self.lines_seen, self.second = 0, int(moment.now.timestamp())

    @cached_property
    def visits(self) -> Counter[str | None]:
        return Counter(_stations_of_visits())

    def has_room(self, station: str) -> bool:
        """Half of a station's places are left to orders."""
        return self.served[station] and self.visits[station] < max(1, self.routes.floor[station].capacity // 2)

    def stations_for(self, receipt: Receipt) -> list[str]:
        """It stays where it has begun. Otherwise, stations that are known to take PUT come first."""
        if receipt.station_id and (receipt.end_point_id or receipt.station_id in self.served):
            return [receipt.station_id] if receipt.station_id in self.served else []
        by_page, settings = worked_from_page(self.site), stations(self.site)
        manned = [code for code in self.served if self.served[code]] or list(self.served)
        ready = [code for code in manned if code in by_page or settings[code].put_commands] or manned
        return sorted(manned, key=lambda code: (code not in ready, self.visits[code]))

    def plan(self, receipt: Receipt) -> Plan | None:
        """None: it waits its turn, and nothing new is known of it."""
        if not (choice := self.stations_for(receipt)):
            return Plan(receipt, None, {}, alarms.stuck(receipt.id, alarms.NO_STATION, ref=receipt.ref))
        first = None
        for station in choice:
            if not self.has_room(station):
                return None
            plan = self._plan_at(receipt, station)
            if plan.visits or not plan.trouble:
                return plan
            first = first or plan
        return first

    def _plan_at(self, receipt: Receipt, station: str) -> Plan:
        visits: dict[str, list[ReceiptLine]] = {}
        trouble, waiting = None, _waiting_lines(receipt.id)
        for line in self._in_turn(waiting):
            if not self.has_room(station):
                break
            if any(line in lines for lines in visits.values()):
                continue
            self.lines_seen += 1
            if not (container := self._container_for(line, station)):
                text = alarms.NAMED_CONTAINER if _named(line) else alarms.NO_CONTAINER
                about = {"ref": receipt.ref, "sku": line.sku, "station": station, "container": _named(line)}
                trouble = trouble or alarms.stuck(receipt.id, text, **about)
            elif container.code in self.taken or container.is_busy:
                self.awaited.add(container.code)
            else:
                self.taken.add(container.code)
                self.visits[station] += 1
                others = (one for one in waiting if one != line and not any(one in lines for lines in visits.values()))
                visits[container.code] = [line, *(one for one in others if _goes_with(one, line, container.code))]
        return Plan(receipt, station, visits, trouble)

    def _in_turn(self, lines: list[ReceiptLine]) -> list[ReceiptLine]:
        """The first few, and each second others of the rest, so that lines which are stuck hide none for long."""
        half = LINES_PER_LOOK // 2
        start = half * (1 + self.second % max(1, (len(lines) - 1) // half))
        return [*lines[:half], *lines[start : start + half]]

    def _container_for(self, line: ReceiptLine, station: str) -> Any:
        busy = None
        for one in _options_for(line):
            if self.routes.floor[station].takes(one.type) and (
                not one.location or self.routes.leads(one.location, station)
            ):
                if not (one.code in self.taken or one.is_busy):
                    return one
                busy = busy or one
        return busy


def _named(line: ReceiptLine) -> str:
    return line.container_id if line.container_id and line.container_id not in line.full_containers else ""


def _goes_with(other: ReceiptLine, line: ReceiptLine, container: str) -> bool:
    if _named(other) or container in other.full_containers:
        return _named(other) == container
    return (
        other.sku == line.sku
        and (other.batch != line.batch or other.expires_at == line.expires_at)
        and not _named(line)
    )


class Planner:
    def __init__(self) -> None:
        self._looked_at: datetime | None = None
        self._awaited: set[str] = set()
        self._last_seen = 0  # The receipt at which the last look stopped short.

    def decide(self, moment: Moment) -> list[Plan]:
        """Once a second, and at once when an awaited container comes free, or orders would always take it first."""
        is_due = not clock.is_within(LOOK_AGAIN_AFTER, self._looked_at, moment.now)
        if not (is_due or (self._awaited and self._awaited - set(tasks.busy_containers(self._awaited)))):
            return []
        self._looked_at, self._awaited = moment.now, set()
        if not (receipts := _waiting_receipts(moment.set_aside_ids)):
            return []
        survey, plans = _Survey(moment), []
        alarmed = {alarm.subject: alarm.phrase for alarm in open_alarms_of([alarms.KIND])}
        start, self._last_seen = self._last_seen, 0
        for receipt in sorted(receipts, key=lambda receipt: receipt.id <= start):
            plan = survey.plan(receipt)
            if plan and (
                plan.visits or (plan.trouble and plan.trouble.phrase) != alarmed.get(alarms.subject(receipt.id))
            ):
                plans.append(plan)
            if survey.lines_seen >= LINES_PER_LOOK:
                self._last_seen = receipt.id
                break
        self._awaited = survey.awaited
        return plans


def carry_out(plans: Sequence[Plan], moment: Moment) -> None:
    journal = Journal()
    for receipt, station, visits, trouble in plans:
        if trouble:
            journal.raise_alarm(trouble)
        else:
            journal.close_alarm(alarms.subject(receipt.id))
        if station and visits:
            Receipt.objects.filter(id=receipt.id).update(station=station)
            wanted = [_visit(receipt, station, code, lines) for code, lines in visits.items()]
            for task in tasks.create(wanted, moment.site):
                ReceiptLine.objects.filter(id__any_of=[line.id for line in visits[task.container_id]]).update(
                    task=task.id
                )
    journal.save()


def _visit(receipt: Receipt, station: str, container: str, lines: Sequence[ReceiptLine]) -> tasks.NewTask:
    puts = [
        planning.put(station, line.sku, line.batch, line.qty - line.put_qty, expires_at=line.expires_at)._replace(
            receipt_ref=receipt.ref, receipt_line=line.line_no
        )
        for line in lines
    ]
    return tasks.NewTask(TaskType.OUTBOUND, container, station, origin=TASK_ORIGIN, is_visit=True, work=puts)
