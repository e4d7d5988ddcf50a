import logging

from django_q.models import OrmQ

from outbound.automatic.services import checks
from tests.outbound.automatic.sites import FUTURE, PAST, pallets
from tests.support.sites import device, find, lot, place
from wes_site.setup.site.loading import load_site


def enabled(roadways, every_s=2):
    return pallets(roadways, Enable=True, CheckIntervalSeconds=every_s)


def sent_out(plant):
    return [(one["container_code"], one["exit"]) for one in plant.events("automatic_outbound.task_created")]


def test_each_due_container_leaves_once_and_is_logged(open_plant, caplog):
    caplog.set_level(logging.INFO, "outbound.automatic")
    plant = open_plant(enabled(["GW01", "GW02", ""]))
    plant.run(3)
    plant.finish()
    plant.run(5)
    assert sent_out(plant) == list(plant.floor.places.items()) == [("P1", "10081"), ("P2", "10082"), ("P3", "10080")]
    assert [task["status"] for task in plant.all("/tasks")] == ["COMPLETED"] * 3
    assert "P2 goes to exit 10082" in caplog.text


def test_what_is_not_due_stays(open_plant):
    site = enabled(["GW"] * 9)
    site["locations"] += [place("IN", "entry", 0), place("ST", "station", 0, 9)]
    site["devices"].append(device("H1", "handheld", serves=["ST"]))
    find(site, "containers", "P1")["stock"] = []
    find(site, "containers", "P2")["stock"].append(lot("LATER", 1, outbound_at=FUTURE))
    find(site, "containers", "P3")["stock"].append(lot("UNDATED", 1))
    find(site, "containers", "P4")["stock"].append(lot("WANTED", 5, outbound_at=PAST))
    find(site, "containers", "P5")["location"] = "IN"
    site["lines"] = [{"line_no": "1", "line_type": "atm", "handcart": "P8"}]
    plant = open_plant(site)
    plant.post("/site/pause")
    plant.post("/containers/P6/hold")
    plant.move("P7", "S5")
    plant.post("/delivery/start", {"lineType": "atm"})
    plant.post("/delivery/linesOut", {"lineInfos": ["1"]})
    plant.order("O1", WANTED=1)
    plant.run(5)
    assert sent_out(plant) == [("P9", "10081")]
    plant.run(60, step_s=10)
    assert sent_out(plant)[1:] == [("P2", "10082")]


def test_the_cart_of_a_line_stays_although_it_is_not_called(open_plant):
    plant = open_plant(enabled(["GW"] * 2) | {"lines": [{"line_no": "1", "line_type": "atm", "handcart": "P1"}]})
    plant.run(5)
    assert sent_out(plant) == [("P2", "10081")]


def test_reserved_stock_stays_even_while_no_task_fetches_it(open_plant):
    site = enabled(["GW"] * 2)
    site["locations"].append(place("ST", "station", 0, 9))
    site["devices"].append(device("H1", "handheld", serves=["ST"]))
    plant = open_plant(site)
    plant.post("/site/pause")
    plant.order("O1", CELL=2)
    plant.run(5)
    assert (plant.stock("P2", "reserved"), len(plant.all("/tasks")), sent_out(plant)) == ({"CELL": 1}, 1, [])


def test_checks_keep_their_interval_across_a_restart(open_plant):
    site = enabled(["GW"], every_s=100)
    site["containers"][0]["stock"][0]["outbound_at"] = FUTURE
    plant = open_plant(site)
    plant.run(1)
    plant.restart()
    plant.run(98, step_s=20)
    assert sent_out(plant) == []
    plant.run(3)
    assert sent_out(plant) == [("P1", "10081")]


def test_nothing_leaves_until_it_is_enabled(open_plant):
    plant = open_plant(pallets(["GW"], CheckIntervalSeconds=1))
    plant.run(5)
    assert plant.all("/tasks") == []
    load_site(enabled(["GW"]))
    plant.run(1)
    assert sent_out(plant) == [("P1", "10081")]


def test_checks_do_not_pile_up_while_the_workers_are_down(open_plant):
    plant = open_plant(enabled(["GW"]))
    plant.workers_run = False
    plant.run(10)
    assert [job.key for job in OrmQ.objects.all()] == ["floor"]


def test_cancelling_the_task_holds_the_container_until_it_is_released(open_plant):
    plant = open_plant(enabled(["GW"]))
    plant.run_until(lambda: plant.where("P1") == "V1", step_s=1)
    task = plant.all("/tasks")[0]["task_id"]
    plant.post(f"/tasks/{task}/cancel")
    plant.finish()
    checks.check()  # Before the engine has seen the task end.
    plant.run(5)
    container = plant.get("/containers/P1")
    assert (container["location"], container["held"], len(sent_out(plant))) == ("S1", True, 1)
    assert task in container["hold_reason"]
    plant.post("/containers/P1/release")
    plant.run(3)
    assert sent_out(plant)[1:] == [("P1", "10082")]


def test_a_missing_default_exit_raises_an_alarm_and_holds_up_nobody_else(open_plant, monkeypatch):
    monkeypatch.setattr(checks, "PER_JOB", 2)
    site = enabled(["XX", "XX", "", "GW", "GW", "GW"], every_s=10) | {"settings": {"default_exit": "GATE"}}
    plant = open_plant(site)
    plant.run(1)
    assert sent_out(plant) == [("P4", "10081"), ("P5", "10082"), ("P6", "10083")]
    [alarm] = plant.all("/alarms?open=true")
    assert (alarm["kind"], "GATE" in alarm["message"], '"XX"' in alarm["message"]) == ("no_exit", True, True)

    load_site({"settings": {"default_exit": "10080"}})
    plant.run(11)
    assert (len(sent_out(plant)), plant.alarms()) == (6, [])
