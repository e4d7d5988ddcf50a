from itertools import permutations

import pytest

from dispatch.models import Report
from tests.support.sites import empties, hall, lot
from wes_site.simulator.floor import Fate


@pytest.mark.parametrize("order", list(permutations(["started", "loaded", "finished"])), ids="-".join)
def test_reports_take_effect_once_in_any_order(open_plant, order):
    plant = open_plant(empties(1))
    plant.wire.delivers = lambda command: False
    task = plant.move("C1", "B1")
    plant.settle()
    for kind in order * 2:
        assert plant.report(plant.commands()[0], kind) == []
        plant.settle()
    assert plant.history(task) == ["POOLED", "DISPATCHED", "EXECUTING", "COMPLETED"]
    assert (plant.where("C1"), plant.all("/alarms"), Report.objects.count()) == ("B1", [], 0)


def test_an_unusable_report_is_listed_and_does_not_stop_the_rest(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.doom(Fate.STALL, action="PICK")
    plant.order("SO-1", TEA=4)
    plant.run(60)
    good = {"device_code": "H1", "type": "finished", "msg_id": plant.commands("PICK")[0]["msg_id"], "qty": 4}
    bad = [
        (None, "invalid"),
        ([], "invalid"),
        (good | {"type": "exploded"}, "invalid"),
        (good | {"type": []}, "invalid"),
        (good | {"msg_id": None}, "invalid"),
        (good | {"qty": -1}, "invalid"),
        (good | {"type": "heartbeat", "x": float("nan")}, "invalid"),
        (good | {"device_code": "H9"}, "unknown_device"),
        (good | {"device_code": "V1"}, "wrong_device"),
        (good | {"msg_id": "9" * 30}, "unknown_command"),
        (good | {"msg_id": "²"}, "unknown_command"),
        (good | {"qty": 5}, "bad_qty"),
        (good | {"qty": None}, "bad_qty"),
        (good | {"type": "removed", "container_code": "C9"}, "unknown_container"),
        (good | {"type": "removed", "container_code": "C1"}, "not_at_exit"),
    ]
    answer = plant.post("/reports", {"reports": [*(report for report, _code in bad), good | {"vendor_field": 1}]})
    assert [(one["index"], one["code"]) for one in answer["rejected"]] == list(enumerate(code for _, code in bad))
    plant.settle()
    assert plant.outcome("SO-1") == ("COMPLETED", [4])


def test_a_failure_is_kept_however_odd_its_reason(open_plant):
    plant = open_plant(empties(1))
    plant.doom(Fate.STALL)
    plant.move("C1", "B1")
    plant.settle()
    assert plant.report(plant.commands()[0], "failed", holding="C1", reason="100%(x)s\0\ud800" + "!" * 9000) == []
    plant.settle()
    assert "100%(x)s!!!" in plant.all("/alarms")[0]["message"]


def test_heartbeats_write_no_row(open_plant, django_assert_num_queries):
    plant = open_plant(empties(1))
    with django_assert_num_queries(2):  # The token, and the device codes.
        plant.post("/reports", {"reports": [{"device_code": "V1", "type": "heartbeat", "battery": 55}] * 1000})
    assert plant.get("/devices/V1")["state"]["battery"] == 55


def test_a_removed_that_overtakes_its_finished_still_applies(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.doom(Fate.STALL)
    plant.order("SO-1", end_point="OUT", TEA=10)
    plant.settle()
    assert plant.report(plant.commands()[0], "removed", container_code="C1") == []
    plant.settle()
    assert plant.where("C1") == "A1"
    plant.report(plant.commands()[0], "finished")
    plant.settle()
    assert (plant.where("C1"), plant.stock("C1"), plant.outcome("SO-1")) == (None, {}, ("COMPLETED", [10]))


def test_a_container_taken_from_its_exit_ends_the_task_that_would_have_fetched_it(open_plant):
    plant = open_plant(empties(1))
    plant.move("C1", "OUT")
    plant.finish()
    plant.post("/site/pause")
    task = plant.move("C1", "B1")
    plant.post("/containers/C1/remove")
    assert plant.status(task) == "CANCELED"


def test_a_loaded_that_follows_an_empty_handed_end_stops_the_step(open_plant):
    plant = open_plant(empties(1))
    plant.doom(Fate.FAIL)
    plant.move("C1", "B1")
    plant.settle()
    plant.report(plant.commands()[0], "loaded")
    plant.settle()
    plant.run(30)
    assert (plant.alarms(), plant.where("C1"), len(plant.commands())) == (["load_unknown"], None, 1)
