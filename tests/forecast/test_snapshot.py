import json
from collections import defaultdict

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.sites import hall, lot
from wes_core.db import dumps
from wes_site.forecast import snapshot
from wes_site.forecast.tables import LEFT_OUT, TAKEN


def test_every_table_is_taken_or_left_out_on_purpose():
    undecided = [
        label for label in dumps.tables() if (label in TAKEN) == bool({label, label.partition(".")[0]} & LEFT_OUT)
    ]
    assert undecided == [], "Name each in TAKEN or LEFT_OUT, in wes_site/forecast/tables.py."


def test_no_table_that_is_taken_needs_one_that_is_left_out():
    links = [field for label in TAKEN for field in dumps.tables()[label]._meta.concrete_fields if field.is_relation]
    assert [one for one in links if not one.null and one.related_model._meta.label_lower not in TAKEN] == []


def test_it_has_the_open_work_and_neither_history_nor_secrets(open_plant):
    site = hall([lot("TEA", 9)], [lot("RICE", 9)], [lot("SALT", 9)])
    site["controllers"][0] |= {"token": "hush", "url": "http://127.0.0.1:9/hush"}
    site["webhooks"] = [{"url": "http://127.0.0.1:9/hush", "enabled": False}]
    plant = open_plant(site)
    plant.order("done", TEA=1)
    plant.settle()
    plant.finish()
    plant.post("/orders", {"order_id": "open", "lines": [{"sku": "RICE", "qty": 1}], "attributes": {"buyer": "hush"}})
    plant.run(5)

    with CaptureQueriesContext(connection) as queries:
        lines = list(snapshot.lines({}))

    rows = defaultdict(list)
    for batch in map(json.loads, lines[1:-1]):
        rows[batch["model"]] += [dict(zip(batch["columns"], row, strict=True)) for row in batch["rows"]]
    assert [one["order_id"] for one in rows["outbound.order"]] == ["open"]
    assert {one["container_id"] for table in ("dispatch.task", "warehouse.stock") for one in rows[table]} == {"C2"}
    assert (len(rows["dispatch.command"]), len(rows["warehouse.container"])) == (1, 3)
    assert "hush" not in "".join(lines)
    assert not any(one["sql"].startswith(("INSERT", "UPDATE", "DELETE")) or "advisory" in one["sql"] for one in queries)
