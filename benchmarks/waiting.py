"""The waiting page with a large backlog, timelines in a long event log, and what their indexes cost the engine."""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import django

EVENTS_PER_TASK = 20
FILL = """
WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
INSERT INTO events_event (seq, type, at, data, order_id, container_code, task_id)
SELECT {last} + n, 'container.released', at, data,
    CASE WHEN n % {per_task} = 0 THEN 'OLD-' || n END, 'C' || (1 + n / {per_task} % {containers}), n / {per_task}
FROM numbers, (SELECT at, data FROM events_event WHERE seq = {last}) AS sample
"""


def report(name: str, work: Callable[[], Any], times: int = 3) -> None:
    wall, cpu = [], []
    for _ in range(times):
        began = time.perf_counter(), time.process_time()
        work()
        wall.append(time.perf_counter() - began[0])
        cpu.append(time.process_time() - began[1])
    print(f"{name}: {statistics.median(wall) * 1000:.1f} ms, CPU {statistics.median(cpu) * 1000:.1f} ms", flush=True)


def measure(plant: Any, waiting: int, events: int) -> None:
    from django.contrib.auth.models import User
    from django.db import connection

    from wes_core.db.locks import writing
    from wes_core.events.models import Event
    from wes_core.events.services import Journal

    def page(path: str) -> None:
        assert plant.client.get(path).status_code == 200

    def store() -> None:
        with writing():
            journal = Journal()
            for n in range(500):
                journal.record("task.created", task_id=str(n), container_code=f"C{n * 7 % waiting}")
            journal.save()

    plant.client.force_login(User.objects.create_superuser("benchmark"))
    plant.post("/devices/V1/pause")
    for start in range(1, waiting + 1, 500):
        numbers = range(start, min(start + 500, waiting + 1))
        plant.post("/orders", [{"order_id": f"SO-{n}", "lines": [{"sku": f"S{n}", "qty": 1}]} for n in numbers])
    plant.settle()
    (group,) = plant.get("/waiting")["results"]
    task, last = group["work"]["task"][0], Event.objects.latest("seq").seq
    with connection.cursor() as cursor:
        cursor.execute(FILL.format(count=events, last=last, per_task=EVENTS_PER_TASK, containers=waiting))
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")
    print(f"{connection.vendor}, {Event.objects.count():,} events, waiting: {group['counts']}")
    for path in ("/waiting", "/orders/SO-1", "/containers/C1", f"/tasks/{task}"):
        report(path, lambda: page(path))  # noqa: B023
    report("Storing 500 events", store, 15)
    with connection.cursor() as cursor:
        for index in ("event_by_order", "event_by_container"):
            cursor.execute(f"DROP INDEX {index}")
    report("The same without the timelines' indexes", store, 15)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waiting", type=int, default=2000, help="orders, each with its own container and task")
    parser.add_argument("--events", type=int, default=2_000_000)
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.test.utils import setup_databases, setup_test_environment, teardown_databases

    from tests.support.plant import Plant
    from tests.support.sites import hall, lot
    from wes_core import clock

    setup_test_environment()
    databases = setup_databases(verbosity=0, interactive=False, serialized_aliases=set())
    try:
        site = hall(*([lot(f"S{n}", 5)] for n in range(1, options.waiting + 1)), station_capacity=options.waiting)
        with clock.virtual(datetime.now(UTC)) as virtual:
            measure(Plant(site, virtual), options.waiting, options.events)
    finally:
        teardown_databases(databases, verbosity=0)
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
