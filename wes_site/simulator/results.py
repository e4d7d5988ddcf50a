"""What a simulation came to."""

import math
from collections import Counter
from statistics import fmean
from typing import Any

from django.db.models import Count, Sum

from dispatch.models import Task
from dispatch.states import Status
from outbound.orders.models import Order, OrderStatus
from wes_site.events.models import Alarm
from wes_site.simulator.arrivals import OrderArrivals, TaskArrivals
from wes_site.simulator.checker import disagreements
from wes_site.simulator.run import Simulation


def summarise(simulation: Simulation, arrivals: OrderArrivals | TaskArrivals) -> dict[str, Any]:
    floor = simulation.floor
    arrived_at: dict[Any, float] = {} if isinstance(arrivals, OrderArrivals) else arrivals.arrived_at
    ends, times = [], []
    for ref, *instants in Task.objects.filter(status=Status.COMPLETED).values_list("ref", "created_at", "finished_at"):
        created, finished = ((instant - simulation.began).total_seconds() for instant in instants if instant)
        ends.append(finished)
        times.append(finished - arrived_at.get(ref, created))
    orders = Counter(dict(Order.objects.values_list("status").annotate(Count("id"))))
    never_taken = 0 if isinstance(arrivals, OrderArrivals) else sum(map(len, arrivals.held_back.values()))
    return {
        "orders_completed": orders[OrderStatus.COMPLETED],
        "orders_short": orders[OrderStatus.SHORT],
        "orders_open": orders[OrderStatus.OPEN],
        "orders_rejected": arrivals.file.refused if isinstance(arrivals, OrderArrivals) else 0,
        "units_picked": Order.objects.aggregate(units=Sum("picked_units", default=0))["units"],
        "tasks_completed": len(times),
        "tasks_unfinished": Task.objects.unfinished().count() + never_taken,
        "alarms_raised": Alarm.objects.count(),
        "makespan_s": round(max(ends, default=0), 3),
        "task_time_mean_s": round(fmean(times or [0]), 3),
        "task_time_p99_s": round(sorted(times or [0])[math.ceil(0.99 * len(times)) - 1], 3),
        "empty_travel_m": round(floor.empty_m, 3),
        "loaded_travel_m": round(floor.loaded_m, 3),
        "violations": [*floor.violations, *disagreements(floor)],
    }
