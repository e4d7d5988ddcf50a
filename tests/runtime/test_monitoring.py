import json
import logging

from prometheus_client.parser import text_string_to_metric_families

from tests.support.sites import empties
from wes_site.engine.loop import new_engine
from wes_site.runtime.logs import JsonFormatter, TextFormatter


def test_metrics_need_their_own_token_or_a_supervisors(open_plant, monkeypatch):
    plant = open_plant(empties(1))

    def status(token):
        return plant.client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).status_code

    monkeypatch.setenv("WES_METRICS_TOKEN", "")
    assert (plant.client.get("/metrics").status_code, status("")) == (401, 401)
    monkeypatch.setenv("WES_METRICS_TOKEN", "scrape")
    tokens = ["scrape", plant.tokens["supervisor"], plant.tokens["upstream"], plant.tokens["device"], "scrapé"]
    assert list(map(status, tokens)) == [200, 200, 403, 403, 401]
    assert plant.client.get("/api/v1/tasks", headers={"Authorization": "Bearer scrape"}).status_code == 401


def test_metrics_count_the_sites_work(open_plant):
    plant = open_plant(empties(3))
    plant.silent = {"H1"}
    for n in (1, 2, 3):
        plant.move(f"C{n}", f"B{n}")
    plant.run(2)
    answer = plant.client.get("/metrics", headers={"Authorization": f"Bearer {plant.tokens['supervisor']}"})
    families = text_string_to_metric_families(answer.content.decode())
    found = {" ".join([one.name, *one.labels.values()]): one.value for family in families for one in family.samples}
    expected = {"tasks POOLED": 2, "tasks EXECUTING": 1, "tasks EXCEPTION": 0, "oldest_pooled_task_seconds": 2}
    expected |= {"devices online": 1, "devices offline": 1, "up database": 1, "up engine": 0}
    expected |= {"events_total": len(plant.all("/events?after=0"))}
    assert {name: found[f"berthline_{name}"] for name in expected} == expected


def test_a_log_line_carries_its_ids_in_either_format():
    record = logging.makeLogRecord({"msg": "Sent", "task_id": 2**62, "msg_id": "7", "device_code": "V\n1"})
    assert TextFormatter().format(record).endswith(f'Sent task_id="{2**62}" msg_id="7" device_code="V\\n1"')
    line = json.loads(JsonFormatter().format(record))
    assert [line[name] for name in ("message", "task_id", "msg_id", "device_code")] == ["Sent", str(2**62), "7", "V\n1"]


def test_an_engine_that_takes_over_waits_to_hear_the_devices_but_not_for_ever(open_plant):
    plant = open_plant(empties(1, offline_after_s=10, step_timeout_s=5, sweep_interval_s=1))
    plant.move("C1", "B1")
    plant.settle()
    plant.silent, plant.reports_arrive = {"V1"}, False
    plant.stand_still(60)
    plant.engine = new_engine(plant.wire.for_every_protocol())
    plant.run(9)
    assert (plant.alarms(), plant.commands("CANCEL")) == ([], [])
    plant.run(3)
    assert ("device_offline" in plant.alarms(), bool(plant.commands("CANCEL"))) == (True, True)
