"""What limits the work: why orders did not end, or else what was busiest until they did."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from dispatch.assignment.rules.waits import Cause
from dispatch.models import CARRYING, STATION_WORK, Device, DeviceHold, DeviceType, Step
from dispatch.states import StepStatus
from dispatch.tasks.stations import served_stations
from outbound.orders.models import Allocation, HoldReason, Order, OrderLine
from warehouse.layout import STATION
from warehouse.models import Container
from warehouse.services.floor import layout
from warehouse.site import current_site
from wes_core import clock
from wes_core.messages import stored_message
from wes_site.forecast.wording import LIMITS

BUSY = 0.7  # Below this share of its time, more of the same would gain little.
DEVICE_IS_OUT = (Cause.DEVICE_HELD, Cause.LOW_BATTERY, Cause.DEVICE_TIED_UP)


class Limit(NamedTuple):
    kind: str
    code: str = ""

    def stored(self, share: float = 0) -> dict[str, Any]:
        words = stored_message(LIMITS[self.kind], code=self.code, percent=min(100, round(100 * share)))
        return {**words, **self._asdict()}


class Usage:
    """How many seconds of work something had done by each moment."""

    def __init__(self, spans: Iterable[tuple[float, float]]) -> None:
        changes = Counter[float]({0: 0})
        for start, end in spans:
            changes[start] += 1
            changes[end] -= 1
        self._times = sorted(changes)
        self._levels = list(accumulate(changes[time] for time in self._times))
        stretches = zip(pairwise(self._times), self._levels, strict=False)
        self._done = list(accumulate(((end - start) * level for (start, end), level in stretches), initial=0.0))

    def until(self, time: float) -> float:
        at = bisect_right(self._times, time) - 1
        return self._done[at] + self._levels[at] * (time - self._times[at])


class Limits:
    def __init__(self, began: datetime, is_whole: bool) -> None:
        self._began, self._is_whole, self._now, self._floor = began, is_whole, clock.now(), layout()
        self._devices, self._out = Device.objects.in_bulk(), set(DeviceHold.objects.values_list("device", flat=True))
        self._spans: defaultdict[Limit, list[tuple[float, float]]] = defaultdict(list)
        self._used_by: defaultdict[int | None, set[Limit]] = defaultdict(set)  # By task.
        self._allocations = defaultdict(list)
        for order, task, container, picked in Allocation.objects.values_list(
            "order", "task", "container", "picked_qty"
        ):
            self._allocations[order].append((task, container, picked))
        self._read_steps()
        self._usage = {limit: Usage(spans) for limit, spans in self._spans.items()}

    def _second(self, moment: datetime | None) -> float:
        return max(0, ((moment or self._now) - self._began).total_seconds())

    def _read_steps(self) -> None:
        """A container takes up room at its station from when it is sent for until it is sent back."""
        visits: dict[int, tuple[str, float]] = {}
        for step in Step.objects.filter(started_at__isnull=False, device__isnull=False).order_by("task", "seq_no"):
            start, device = self._second(step.started_at), self._devices[str(step.device_id)]
            if step.action in STATION_WORK:
                limit = Limit("station", str(step.start_point_id))
            else:
                limit = Limit("vehicles") if device.type == DeviceType.AGV else Limit(device.type, device.code)
            self._note(step.task_id, limit, start, self._second(step.ended_at))
            if step.action in CARRYING:
                if visit := visits.pop(step.task_id, None):
                    self._note(step.task_id, Limit("station_room", visit[0]), visit[1], start)
                if step.end_point_id and self._floor[step.end_point_id].kind == STATION:
                    visits[step.task_id] = step.end_point_id, start

    def _note(self, task_id: int, limit: Limit, start: float, end: float) -> None:
        self._spans[limit].append((start, max(start, end)))
        self._used_by[task_id].add(limit)

    @cached_property
    def _sizes(self) -> dict[Limit, int]:
        """How many things each can do at once."""
        sizes = Counter[Limit]()
        for device in (one for code, one in self._devices.items() if code not in self._out):
            if device.type == DeviceType.HANDHELD:
                sizes.update(Limit("station", code) for code in device.serves)
            else:
                sizes[Limit("vehicles") if device.type == DeviceType.AGV else Limit(device.type, device.code)] += (
                    device.capacity
                )
        watermark = current_site().watermark
        rooms = {one.code: min(one.capacity, int(watermark * one.capacity) + 1) for one in self._floor.stations}
        return {**sizes, **{Limit("station_room", code): room for code, room in rooms.items()}}

    def _busiest(self, among: Iterable[Limit], since_s: float, until_s: float) -> dict[str, Any] | None:
        """Slow devices fill a station's room too, so that is to blame only if no device is."""
        if until_s <= since_s:
            return None
        done = {one: self._usage[one].until(until_s) - self._usage[one].until(since_s) for one in sorted(among)}
        shares = {one: done[one] / (until_s - since_s) / (self._sizes.get(one) or 1) for one in done}
        busy = (one for one, share in shares.items() if share >= BUSY)
        limit = max(busy, key=lambda one: (one.kind != "station_room", shares[one]), default=Limit("travel"))
        return limit.stored(shares.get(limit, 0))

    def of_all(self, orders: Sequence[Order], finish_at: datetime) -> dict[str, Any] | None:
        if self._is_whole and orders and not any(one.finished_at for one in orders):
            return self.of(orders)
        return self._busiest(self._usage, 0, self._second(finish_at if self._is_whole else None))

    def of(self, orders: Sequence[Order]) -> dict[str, Any] | None:
        if self._is_whole and (unfinished := [one for one in orders if not one.finished_at]):
            return Counter(map(self._why_unfinished, unfinished)).most_common(1)[0][0].stored()
        last = max(orders, key=lambda one: one.finished_at or self._now)
        since_s, until_s = self._second(last.release_at or self._began), self._second(last.finished_at)
        if since_s > BUSY * until_s:
            return Limit("release").stored()
        tasks = (task for order in orders for task, _container, _picked in self._allocations[order.id])
        used = {limit for task in tasks for limit in self._used_by[task]}
        return self._busiest(used or self._usage, since_s, until_s)

    @cached_property
    def _missing(self) -> dict[int, str]:
        return dict(OrderLine.objects.filter(missing_qty__gt=0).order_by("-id").values_list("order", "sku"))

    @cached_property
    def _awaited_devices(self) -> dict[str, str]:
        """By container."""
        waiting = Step.objects.filter(status=StepStatus.DUE, waiting_cause__in=DEVICE_IS_OUT)
        on_board = Container.objects.filter(device_code__any_of=self._out).values_list("code", "device_code")
        return dict(waiting.values_list("container", "waiting_for")) | dict(on_board)

    @cached_property
    def _manned(self) -> dict[str, bool]:
        return served_stations(current_site(), self._now)

    def _why_unfinished(self, order: Order) -> Limit:
        if order.held:
            return Limit("release" if order.hold_reason == HoldReason.RELEASE_TIME else "hold")
        if order.id in self._missing:
            return Limit("stock", self._missing[order.id])
        stations = [order.destination_id] if order.destination_id else sorted(self._manned)
        if stations and not order.whole_containers and not any(map(self._manned.get, stations)):
            return Limit("no_picker", ", ".join(stations))
        wanted = [container for _task, container, picked in self._allocations[order.id] if picked is None]
        # An order that never got a slot waits behind those that did.
        awaited = [
            *filter(None, map(self._awaited_devices.get, wanted)),
            *(() if order.slot else self._awaited_devices.values()),
        ]
        return Limit("device_down", awaited[0]) if awaited else Limit("stuck")
