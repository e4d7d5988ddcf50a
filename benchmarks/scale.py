"""The cost of an engine pass with ten times the waiting tasks, finished tasks or locations, and of one round.

    python -m benchmarks.scale [CASE ...]

It uses a scratch database: embedded, or PostgreSQL under .ci/with-servers.
"""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from statistics import median
from typing import Any
from unittest.mock import patch

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.db import connection, transaction  # noqa: E402

from benchmarks.scale_site import Bench, grid_site  # noqa: E402
from dispatch.assignment import pool  # noqa: E402
from dispatch.assignment.rules.rounds import Start  # noqa: E402
from dispatch.engine_pass import Moment  # noqa: E402
from dispatch.fleet import services as fleet  # noqa: E402
from dispatch.fleet.memory import FleetMemory  # noqa: E402
from warehouse.site import change_site, current_site  # noqa: E402
from wes_core import clock  # noqa: E402
from wes_site.simulator.run import START  # noqa: E402

# The embedded database works inside this process, so there CPU time is the whole cost, and is steadier.
timer = time.process_time if connection.vendor == "sqlite" else time.perf_counter


def pass_ms(bench: Bench) -> float:
    """Over a second at a time, so that the phases that run once a second count."""
    seconds = []
    for _second in range(4):
        began = timer()
        for _pass in range(10):
            bench.time.time += timedelta(seconds=0.1)
            bench.engine.run_pass()
        seconds.append(timer() - began)
    return median(seconds[1:]) * 100


def growing(bench: Bench, grow: Callable[[int], None], size: int) -> str:
    costs = []
    for more in (size, 9 * size):
        grow(more)
        gc.collect()
        costs.append(pass_ms(bench))
    return f"{size:>9,}: {costs[0]:6.1f} ms {10 * size:>11,}: {costs[1]:6.1f} ms   × {costs[1] / costs[0]:.2f}"


def waiting(bench: Bench, cause: str) -> str:
    bench.add_slots(100_000)
    task = {"vehicles": bench.occupy_vehicles, "exit": bench.fill_exit, "closed": bench.close_exit}[cause]()
    return growing(bench, partial(bench.add_waiting, task), 10_000)


def orders(bench: Bench) -> str:
    bench.add_slots(100_000)
    bench.occupy_vehicles()
    return growing(bench, partial(bench.add_orders, bench.fill_station()), 10_000)


def finished(bench: Bench) -> str:
    bench.add_slots(100)
    bench.add_waiting(task := bench.occupy_vehicles(), 100)
    return growing(bench, partial(bench.add_finished, task), 100_000)


def locations(bench: Bench, kind: str) -> str:
    bench.occupy_vehicles(then=kind)
    return growing(bench, bench.add_slots, 10_000)


def one_round(bench: Bench) -> str:
    """The decisions for 20 new tasks and 500 idle vehicles, which are read beforehand."""
    for n in range(20):
        bench.submit(f"C{n}", "OUT")
    figures = []
    for policy in ("matching", "weighted"):
        change_site(policy=policy)
        moment, costs = Moment(START, current_site(), START), []
        for _round in range(30):
            with patch.object(FleetMemory, "device_states", return_value=fleet.device_states(moment.site, START)):
                began = timer()
                decisions = pool.Pool().decide(moment)
                costs.append(timer() - began)
            assert sum(isinstance(decision, Start) for decision in decisions) == 20
        figures.append(f"{policy} {median(costs) * 1000:.1f} ms")
    return ", ".join(figures)


CASES: dict[str, tuple[Callable[[Bench], str], dict[str, Any]]] = {
    "round": (one_round, {"vehicles": 500}),
    "round-with-paths": (one_round, {"vehicles": 500, "has_paths": True}),
    "waiting-for-vehicles": (partial(waiting, cause="vehicles"), {}),
    "waiting-on-another-level": (partial(waiting, cause="vehicles"), {"has_lift": True}),
    "waiting-for-an-exit": (partial(waiting, cause="exit"), {}),
    "waiting-for-a-closed-exit": (partial(waiting, cause="closed"), {}),
    "waiting-orders": (orders, {}),
    "finished": (finished, {}),
    "locations": (partial(locations, kind="outbound"), {}),
    "locations-with-put-away": (partial(locations, kind="inbound"), {}),
    "locations-with-a-lift": (partial(locations, kind="inbound"), {"has_lift": True}),
}


@contextmanager
def scratch_database() -> Iterator[None]:
    name = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
    try:
        yield
    finally:
        connection.creation.destroy_test_db(name, verbosity=0)


def main() -> None:
    names = sys.argv[1:] or list(CASES)
    if not set(names) <= CASES.keys():
        sys.exit(f"The cases are: {', '.join(CASES)}")
    with scratch_database():
        for name in names:
            measure, site = CASES[name]
            with transaction.atomic(), clock.virtual(START) as now:
                print(f"{name:<27}{measure(Bench(grid_site(**site), now))}", flush=True)
                transaction.set_rollback(True)
            if connection.vendor == "postgresql":
                connection.cursor().execute("VACUUM")  # Or the next case walks over this one's rows.
    print(f"{connection.vendor}, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
