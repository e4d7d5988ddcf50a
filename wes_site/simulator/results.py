"""What a simulation came to."""

import math
from bisect import bisect_right
from collections import Counter
from datetime import timedelta
from itertools import accumulate
from statistics import fmean
from typing import Any

from django.db.models import Count, F, Max, Q, Sum
from django.db.models.functions import Coalesce

from dispatch.models import CARRYING, DeviceType, Step, Task
from dispatch.states import Status, StepStatus
from outbound.orders.models import Order, OrderStatus
from warehouse.layout import STATION
from wes_core.events.models import Alarm
from wes_site.reports.measuring import Measurement
from wes_site.reports.rules import Sums, figures
from wes_site.simulator.arrivals import Workload
from wes_site.simulator.checker import disagreements
from wes_site.simulator.order_checks import OrderChecks
from wes_site.simulator.run import Simulation

CHART_POINTS = 200
SETTLING = timedelta(seconds=1)  # So that what happens in the last instant is within the span.


def summarise(simulation: Simulation, work: Workload) -> dict[str, Any]:
    floor = simulation.floor
    arrived_at: dict[Any, float] = work.tasks.arrived_at
    ends, times = [], []
    for ref, *instants in Task.objects.filter(status=Status.COMPLETED).values_list("ref", "created_at", "finished_at"):
        created, finished = ((instant - simulation.began).total_seconds() for instant in instants if instant)
        ends.append(finished)
        times.append(finished - arrived_at.get(ref, created))
    orders = Counter(dict(Order.objects.values_list("status").annotate(Count("id"))))
    due = Order.objects.filter(due_at__isnull=False).exclude(status=OrderStatus.CANCELED)
    never_taken = sum(map(len, work.tasks.held_back.values()))
    carries = Step.objects.filter(action__in=CARRYING, status=StepStatus.FINISHED)
    return {
        "orders_completed": orders[OrderStatus.COMPLETED],
        "orders_short": orders[OrderStatus.SHORT],
        "orders_closed": orders[OrderStatus.CLOSED],
        "orders_late": due.filter(Q(finished_at=None) | Q(finished_at__gt=F("due_at"))).count(),
        "orders_open": orders[OrderStatus.OPEN],
        "orders_rejected": work.orders.file.refused if work.orders else 0,
        "units_picked": Order.objects.aggregate(units=Sum("picked_units", default=0))["units"],
        "visits": carries.filter(end_point__kind=STATION).count(),
        "tasks_completed": len(times),
        "tasks_unfinished": Task.objects.unfinished().count() + never_taken,
        "alarms_raised": Alarm.objects.count(),
        "makespan_s": round(max(ends, default=0), 3),
        "task_time_mean_s": round(fmean(times or [0]), 3),
        "task_time_p99_s": _p99(times),
        "order_time_p99_s": _p99(_lead_times_s()),
        "empty_travel_m": round(floor.empty_m, 3),
        "loaded_travel_m": round(floor.loaded_m, 3),
        **_shift_figures(simulation),
        "violations": [*floor.violations, *disagreements(floor), *OrderChecks(floor).outcomes()],
    }


def _shift_figures(simulation: Simulation) -> dict[str, float | None]:
    """Those of the shift report that the result does not have more exactly."""
    ends = Step.objects.aggregate(at=Max("ended_at"))["at"], Order.objects.aggregate(at=Max("finished_at"))["at"]
    last = max(filter(None, ends), default=simulation.began)
    sums = Sums()
    for quarter in Measurement(simulation.began, last + SETTLING).quarters.values():
        sums.add(quarter)
    own = ("orders_late", "order_time_p99_s", "visits", "alarms")
    return {name: value for name, value in figures(sums).items() if name not in own}


def _p99(times: list[float]) -> float:
    return round(sorted(times or [0])[math.ceil(0.99 * len(times)) - 1], 3)


def _lead_times_s() -> list[float]:
    """An order that stays short has had all that it can get when its last task ends."""
    ends = Order.objects.exclude(status=OrderStatus.CANCELED).annotate(
        ended=Coalesce("finished_at", Max("allocations__step__ended_at"), Max("allocations__task__finished_at"))
    )
    rows = ends.values_list("created_at", "release_at", "ended")
    return [(ended - max(created, released or created)).total_seconds() for created, released, ended in rows if ended]


def busy_share(simulation: Simulation, vehicles: int) -> float:
    """Of the vehicles' time until the last task ends, the part that they spent on steps."""
    steps = Step.objects.filter(device_type=DeviceType.AGV, started_at__isnull=False, ended_at__isnull=False)
    busy = steps.aggregate(time=Sum(F("ended_at") - F("started_at")), until=Max("ended_at"))
    return busy["time"] / (vehicles * (busy["until"] - simulation.began)) if busy["time"] else 0


def unfinished_over_time(simulation: Simulation, work: Workload) -> list[tuple[float, int]]:
    """The most tasks that were unfinished in each stretch of time, so that no peak falls between two points."""
    arrived_at: dict[Any, float] = work.tasks.arrived_at
    changes: Counter[float] = Counter({0: 0})
    for ref, created, finished in Task.objects.values_list("ref", "created_at", "finished_at"):
        changes[arrived_at.get(ref, (created - simulation.began).total_seconds())] += 1
        if finished:
            changes[(finished - simulation.began).total_seconds()] -= 1
    seconds = sorted(changes)
    levels = list(accumulate(changes[second] for second in seconds))
    marks = [seconds[-1] * n / CHART_POINTS for n in range(CHART_POINTS + 1)]
    edges = [*(bisect_right(seconds, mark) for mark in marks), len(seconds)]
    return [(round(mark, 1), max(levels[edges[n] - 1 : edges[n + 1]])) for n, mark in enumerate(marks)]
