"""How long the admin's lists, filters and searches take with many tasks stored.

It runs on PostgreSQL under .ci/with-servers.
"""

import argparse
import os
import re
import time
from collections.abc import Iterator
from html import unescape
from typing import Any

import django
from django.apps import apps

CONTAINERS, VEHICLES, UNFINISHED = 10_000, 500, 1000
LIMIT_S = 1
# As long as real ids, and spread as they are.
FIRST_ID, ID_STEP = 900_000_000_000_000_000, 2**22
NOW = "CURRENT_TIMESTAMP"


def fill(label: str, count: int, **columns: str) -> None:
    """Each of `columns` is SQL in terms of n, the row's number from 0. The other columns get their defaults."""
    from django.apps import apps
    from django.db import connection

    options, quote = apps.get_model(label)._meta, connection.ops.quote_name
    defaults = [field for field in options.concrete_fields if field.column not in columns and not field.primary_key]
    defaults = [field for field in defaults if field.get_default() is not None]
    names = ", ".join(map(quote, [*columns, *(field.column for field in defaults)]))
    values = ", ".join([*(sql.replace("%", "%%") for sql in columns.values()), *["%s"] * len(defaults)])
    numbers = f"WITH RECURSIVE s(n) AS (SELECT CAST(0 AS bigint) UNION ALL SELECT n + 1 FROM s WHERE n < {count - 1})"
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {options.db_table} ({names}) {numbers} SELECT {values} FROM s",
            [field.get_db_prep_save(field.get_default(), connection) for field in defaults],
        )


def fill_site(tasks: int) -> None:
    """Each task has 3 steps, 3 commands, 5 events, an order line and an allocation. There is an order for every 4."""
    from django.db import connection

    def key(number: str) -> str:
        return f"{FIRST_ID} + ({number}) * {ID_STEP}"

    def json(**fields: str) -> str:
        pairs = ", ".join(f"'{name}', {sql}" for name, sql in fields.items())
        return f"{'json_object' if connection.vendor == 'sqlite' else 'jsonb_build_object'}({pairs})"

    def unless_open(done: str, otherwise: str) -> str:
        return f"CASE WHEN n < {tasks - UNFINISHED} THEN {done} ELSE {otherwise} END"

    box, slot, vehicle = f"'C' || (n % {CONTAINERS})", f"'A' || (n % {CONTAINERS})", f"'V' || (n % {VEHICLES})"
    sku, places = "'SKU' || (n % 5000)", {"start_point_id": slot, "end_point_id": "'A0'"}
    fill("warehouse.Location", CONTAINERS, code=slot, kind="'storage'", x="n % 100", y="n / 100")
    fill("warehouse.Container", CONTAINERS, code=box, location_id=slot)
    fill("warehouse.Stock", 5 * CONTAINERS, container_id=box, sku=sku, batch="'B' || n", qty="10", received_at=NOW)
    fill("dispatch.Device", VEHICLES, code=vehicle, type="'agv'", location_id=slot)
    times = {"created_at": NOW, "finished_at": unless_open(NOW, "NULL")}
    task = {
        "ref": "'erp-' || n",
        "source_order_no": "'SO-' || (n / 4)",
        "status": unless_open("'COMPLETED'", "'POOLED'"),
    }
    fill("dispatch.Task", tasks, id=key("n"), type="20", container_id=box, **task, **places, **times)
    part = {"id": key("n"), "task_id": key("n / 3"), "action": "'MOVE'", "device_id": vehicle}
    step = {"seq_no": "n % 3 + 1", "status": "'FINISHED'", "container_id": f"'C' || (n / 3 % {CONTAINERS})"}
    fill("dispatch.Step", 3 * tasks, **part, **step, **places, device_type="'agv'", ended_at=NOW)
    message = json(action="'MOVE'", device_code=vehicle, container_code=box, start_point=slot)
    fill("dispatch.Command", 3 * tasks, **part, step_id=key("n"), message=message, outcome="'finished'", created_at=NOW)
    data = json(task_id=f"CAST({key('n / 5')} AS text)", container_code=box, to="'COMPLETED'")
    fill("events.Event", 5 * tasks, seq="n + 1", type="'task.status_changed'", at=NOW, data=data)
    words = {"phrase": json(text="'Overdue'", values=json()), "kind": "'step_overrun'", "device_code": vehicle}
    fill("events.Alarm", tasks // 10, id=key("n"), **words, raised_at=NOW, closed_at=NOW)
    order = {"order_id": "'SO-' || n", "status": "'COMPLETED'", "created_at": NOW}
    fill("outbound.Order", tasks // 4 + 1, id="n + 1", **order, units="4", allocation_due="false")
    line = {"id": "n + 1", "order_id": "n / 4 + 1", "sku": sku, "qty": "1", "picked_qty": "1"}
    fill("outbound.OrderLine", tasks, **line, line_no="n % 4 + 1")
    fill("outbound.Allocation", tasks, **line, line_id="n + 1", container_id=box, task_id=key("n"))
    archived = {"container_code": box, "record": data, "commands": data, "finished_at": NOW}
    fill("dispatch.ArchivedTask", tasks, id=key("-1 - n"), ref="'old-' || n", **archived)
    fill("core.AuditEntry", tasks // 10, at=NOW, by="'user:demo'", action="'Changed'", name=slot)
    if connection.vendor == "postgresql":  # Autovacuum would have done this by now.
        connection.cursor().execute("VACUUM ANALYZE")


def pages(client: Any) -> Iterator[str]:
    """Each list, some searches, and each filter and sorting that the list offers. Then the main records."""
    from django.contrib import admin

    for model in filter(admin.site.is_registered, apps.get_models()):
        yield (address := f"/admin/{model._meta.app_label}/{model._meta.model_name}/")
        if model._default_manager.all()[100:101]:
            offered = {unescape(query) for query in re.findall(r'href="(\?[^"]+)"', client.get(address).text)}
            yield from (address + query for query in sorted(offered) if not query.startswith(("?p=", "?all=")))
            yield from (f"{address}?q={term}" for term in (FIRST_ID, "C17", "SO-17", "sku17", "V1", "nothing"))
            yield f"{address}?p=3"
    yield "/admin/dispatch/task/?status=COMPLETED&type__exact=40&o=9"
    yield from ("/admin/outbound/allocation/?order=17", "/admin/outbound/order/17/change/")
    yield from (f"/admin/dispatch/task/{FIRST_ID}/change/", "/admin/warehouse/container/C17/change/")


def measure() -> list[tuple[float, float, str]]:
    from django.contrib.auth.models import User
    from django.test import Client

    client, times = Client(headers={"Host": "localhost"}), []
    client.force_login(User.objects.create_superuser("demo"))
    client.get("/admin/auth/user/")  # Compiles the templates.
    for address in pages(client):
        began, cpu = time.perf_counter(), time.process_time()
        assert client.get(address, follow=True).status_code == 200, address
        times.append((time.perf_counter() - began, time.process_time() - cpu, address))
    return sorted(times, reverse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1_000_000)
    tasks = parser.parse_args().tasks
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.db import connection

    name = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
    try:
        fill_site(tasks)
        times = measure()
    finally:
        connection.creation.destroy_test_db(name, verbosity=0)
    median = times[len(times) // 2][0]
    print(f"{connection.vendor}, {tasks:,} tasks, {len(times)} pages: median {median:.2f} s. Slowest:")
    for seconds, cpu, address in times[:10]:
        print(f"  {seconds:.2f} s ({cpu:.2f} s of this process's CPU)  {address}")
    slow = sum(seconds > LIMIT_S for seconds, *_rest in times)
    print(f"Over {LIMIT_S} s: {slow}. Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
