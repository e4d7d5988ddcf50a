from itertools import product

import pytest
from django.db import IntegrityError, transaction

from dispatch.models import Task
from dispatch.states import Status
from dispatch.tasks.batch import open_batch
from dispatch.tasks.state_machine import change_status
from tests.support.sites import empties, hall, lot
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.errors import Conflict
from wes_site.simulator.floor import Fate

LEGAL = {
    "CREATED": "POOLED CANCELED",
    "POOLED": "DISPATCHED EXCEPTION CANCELED",
    "DISPATCHED": "EXECUTING EXCEPTION",
    "EXECUTING": "COMPLETED SUSPENDED EXCEPTION",
    "SUSPENDED": "EXECUTING EXCEPTION",
    "EXCEPTION": "POOLED CANCELED",
}


def test_only_the_changes_in_the_table_are_allowed(open_plant):
    plant = open_plant(empties(1))
    task_id, allowed = int(plant.move("C1", "B1")), set()
    for start, end in product(Status.values, repeat=2):
        Task.objects.update(status=start, finished_at=None)
        try:
            with writing(), open_batch([task_id]) as batch:
                change_status(batch[task_id], end)
            allowed.add((start, end))
        except Conflict as conflict:
            assert conflict.code == "illegal_transition"
    assert allowed == {(start, end) for start, ends in LEGAL.items() for end in ends.split()}
    assert len(plant.events("task.status_changed")) == Task.objects.get().version + 1 == len(allowed) + 1


def test_a_change_to_a_task_that_changed_meanwhile_is_refused(open_plant):
    plant = open_plant(empties(1))
    task_id = int(plant.move("C1", "B1"))
    with pytest.raises(Conflict, match="meantime"), writing(), open_batch([task_id]) as batch:
        Task.objects.update(version=7)
        change_status(batch[task_id], Status.CANCELED)
    assert plant.history(str(task_id)) == ["POOLED"]


def test_the_database_refuses_a_second_unfinished_task(open_plant):
    open_plant(empties(1)).move("C1", "B1")
    with pytest.raises(IntegrityError), transaction.atomic():
        Task.objects.create(id=1, type=30, container_id="C1", created_at=clock.now())


@pytest.mark.parametrize("request_name", ["suspend", "resume", "retry", "settle"])
def test_a_pooled_task_refuses_what_does_not_apply(open_plant, request_name):
    plant = open_plant(empties(1))
    body = {"done": True} if request_name == "settle" else {}
    assert plant.refusal(f"/tasks/{plant.move('C1', 'B1')}/{request_name}", body) == (409, "illegal_transition")


def test_a_pooled_task_is_cancelled_at_once_and_only_once(open_plant):
    plant = open_plant(empties(1))
    task = plant.move("C1", "B1")
    assert plant.post(f"/tasks/{task}/cancel")["status"] == "CANCELED"
    assert plant.refusal(f"/tasks/{task}/cancel") == (409, "illegal_transition")
    plant.finish()
    assert plant.commands() == []


@pytest.mark.parametrize(("after_s", "actions"), [(0, ["MOVE", "CANCEL"]), (15, ["MOVE", "CANCEL", "DROP"])])
def test_cancelling_a_running_task_leaves_the_container_in_storage_without_an_alarm(open_plant, after_s, actions):
    plant = open_plant(empties(2))
    task = plant.move("C1", "OUT")
    plant.run(after_s)
    assert plant.call("POST", f"/tasks/{task}/cancel").status_code == 202
    plant.finish()
    assert [action for (action,) in plant.sent("action")] == actions
    assert (plant.history(task)[-2:], plant.where("C1")) == (["EXCEPTION", "CANCELED"], "A1")
    assert (plant.all("/alarms"), plant.task(task)["retry_count"]) == ([], 0)


def test_a_cancelled_load_goes_to_another_slot_if_its_own_was_taken(open_plant):
    plant = open_plant(empties(2, vehicles=(0, 2)))
    task = plant.move("C1", "OUT")
    plant.run(12)
    plant.move("C2", "A1")
    plant.run(1)
    plant.post(f"/tasks/{task}/cancel")
    plant.finish()
    assert (plant.where("C2"), plant.where("C1") in ("A2", "B1", "B2")) == ("A1", True)


def test_a_cancel_that_comes_too_late_leaves_the_task_completed(open_plant):
    plant = open_plant(empties(1))
    task = plant.move("C1", "B1")
    plant.settle()
    plant.reports_arrive = False
    plant.run(25)
    plant.post(f"/tasks/{task}/cancel")
    plant.settle()
    plant.reports_arrive = True
    plant.finish()
    assert (plant.status(task), plant.task(task)["request"], plant.all("/alarms")) == ("COMPLETED", None, [])


def test_suspend_lets_the_step_end_and_holds_the_next(open_plant):
    plant = open_plant(hall([lot("TEA", 3)]))
    task = plant.move("C1", kind="count")
    plant.run(1)
    assert plant.call("POST", f"/tasks/{task}/suspend").status_code == 202
    plant.finish()
    assert (plant.status(task), plant.where("C1"), plant.sent("action")) == ("SUSPENDED", "ST1", [("MOVE",)])
    plant.post(f"/tasks/{task}/resume")
    plant.finish()
    assert plant.history(task) == ["POOLED", "DISPATCHED", "EXECUTING", "SUSPENDED", "EXECUTING", "COMPLETED"]


def test_a_suspended_task_whose_step_fails_stays_held_in_the_pool(open_plant):
    plant = open_plant(empties(1, step_timeout_s=25))
    plant.doom(Fate.STALL)
    task = plant.move("C1", "B1")
    plant.run(1)
    plant.post(f"/tasks/{task}/suspend")
    plant.run(100)
    assert (plant.waiting(task), len(plant.commands("MOVE"))) == (("suspended", "suspended"), 1)


def test_cancelling_at_a_station_brings_the_container_back(open_plant):
    plant = open_plant(hall([lot("TEA", 3)]))
    task = plant.move("C1", kind="count")
    plant.run(1)
    plant.post(f"/tasks/{task}/suspend")
    plant.finish()
    plant.post(f"/tasks/{task}/cancel")
    plant.finish()
    assert (plant.status(task), plant.where("C1"), plant.commands("COUNT")) == ("CANCELED", "A1", [])


def test_a_container_keeps_its_slot_while_it_visits_a_station(open_plant):
    plant = open_plant(hall([lot("TEA", 3)], [], vehicles=(0, 2)))
    plant.move("C1", kind="count")
    plant.run(15)
    squatter = plant.move("C2", "A1")
    plant.finish()
    assert (plant.where("C1"), plant.waiting(squatter)) == ("A1", ("destination_full", "full"))


def test_a_count_corrects_every_sku_and_records_the_difference(open_plant):
    plant = open_plant(
        hall([lot("TEA", 3, batch="old"), lot("TEA", 5, day=2, batch="new"), lot("OIL", 2), lot("SALT", 1)])
    )
    plant.floor.stock["C1"].update({("TEA", "old"): -3, ("TEA", "new"): -1, ("OIL", ""): 4})
    task = plant.move("C1", kind="count")
    plant.finish()
    assert plant.stock("C1") == {"TEA/new": 4, "OIL": 6, "SALT": 1}
    changes = [(change["sku"], change["delta"], change["reason"]) for change in plant.events("stock.adjusted")]
    assert changes == [("OIL", 4, "count"), ("TEA", -3, "count"), ("TEA", -1, "count")]
    assert (plant.status(task), plant.where("C1")) == ("COMPLETED", "A1")


def test_a_move_to_where_the_container_stands_needs_no_vehicle(open_plant):
    plant = open_plant(empties(1))
    assert plant.status(plant.move("C1", "A1")) == "COMPLETED"


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({"container_code": "NONE"}, (400, "unknown_container")),
        ({"end_point": "NOWHERE"}, (400, "unknown_location")),
        ({"end_point": None}, (400, "bad_end_point")),
        ({"type": "inbound", "end_point": "OUT"}, (400, "bad_end_point")),
        ({"type": "outbound", "end_point": None}, (400, "no_exit")),
        ({"type": "fly"}, (400, "invalid")),
        ({"priority": 1000}, (400, "invalid")),
        ({"priority": True}, (400, "invalid")),
        ({"endpoint": "B2"}, (400, "invalid")),
        ({"container_code": "C1"}, (409, "container_busy")),
        ({"ref": "a"}, (409, "key_reused")),
    ],
)
def test_one_bad_task_refuses_the_whole_array(open_plant, change, refusal):
    plant = open_plant(empties(2))
    good = {"ref": "a", "type": "move", "container_code": "C1", "end_point": "B1"}
    assert plant.refusal("/tasks", [good, good | {"ref": "b", "container_code": "C2"} | change]) == refusal
    assert plant.all("/tasks") == plant.events("task.created") == []


def test_a_repeated_task_answers_200_with_the_same_task_even_after_it_is_done(open_plant):
    plant = open_plant(empties(1))
    body = {"ref": "a", "type": "move", "container_code": "C1", "end_point": "B1"}
    first = plant.call("POST", "/tasks", body)
    plant.finish()
    again = plant.call("POST", "/tasks", [body | {"priority": 0}, body])
    assert (first.status_code, again.status_code) == (201, 200)
    assert [task["task_id"] for task in again.json()] == [first.json()["task_id"]] * 2
