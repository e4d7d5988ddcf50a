import pytest

from dispatch.fleet import pickers
from tests.support.sites import empties, hall, lot
from wes_site.simulator.floor import Fate


def test_an_unacknowledged_command_goes_four_times_and_everything_stays_claimed(open_plant):
    plant = open_plant(empties(2, vehicles=(1, 5)))
    plant.wire.delivers = plant.wire.acknowledges = lambda command: command["device_code"] != "V1"
    task = plant.move("C1", "B1")
    plant.run(13)
    rival = plant.move("C2", "B1")
    plant.run(200)

    moves = [(second, command["msg_id"]) for second, command in plant.wire.sent if command["action"] == "MOVE"]
    assert moves == [(second, moves[0][1]) for second in (0, 3, 6, 9)]
    assert (plant.status(task), plant.alarms()) == ("EXCEPTION", ["command_unacknowledged"])
    assert plant.waiting(rival) == ("destination_full", "full")
    assert plant.get("/devices/V1")["unfit"] == "device_tied_up"


def test_work_goes_on_by_itself_when_the_controller_is_back(open_plant):
    plant = open_plant(empties(1))
    plant.cut_network()
    task = plant.move("C1", "B1")
    plant.run(100)
    plant.cut_network(False)
    plant.run(3)
    plant.finish()
    assert (plant.status(task), plant.task(task)["retry_count"], plant.alarms()) == ("COMPLETED", 1, [])


def test_a_started_report_stands_for_a_lost_acknowledgement(open_plant):
    plant = open_plant(empties(1))
    plant.wire.acknowledges = lambda command: False
    task = plant.move("C1", "B1")
    plant.finish()
    assert (len(plant.wire.sent), plant.history(task)[-2:]) == (1, ["EXECUTING", "COMPLETED"])


def test_a_late_finished_completes_a_task_in_exception_by_the_legal_path(open_plant):
    plant = open_plant(empties(1))
    plant.wire.acknowledges = lambda command: False
    plant.wire.delivers = lambda command: command["action"] == "MOVE"
    plant.reports_arrive = False
    plant.settle()
    plant.silent.add("V1")
    task = plant.move("C1", "B1")
    plant.run(40)
    plant.silent.clear()
    plant.reports_arrive = True
    plant.run(2)
    assert plant.history(task)[2:] == ["EXCEPTION", "POOLED", "DISPATCHED", "EXECUTING", "COMPLETED"]
    assert (plant.alarms(), plant.sent("action")) == ([], [("MOVE",), ("CANCEL",)])
    resends = len(plant.wire.sent)
    plant.run(10)
    assert len(plant.wire.sent) == resends


def test_an_overrun_step_goes_to_another_vehicle_once_the_first_has_confirmed(open_plant):
    plant = open_plant(empties(1, vehicles=(1, 30)))
    plant.doom(Fate.STALL, device_code="V1")
    task = plant.move("C1", "B1")
    plant.run(119)
    assert plant.status(task) == "EXECUTING"
    plant.finish()
    assert plant.sent("action", "device_code") == [("MOVE", "V1"), ("CANCEL", "V1"), ("MOVE", "V2")]
    assert (plant.task(task)["retry_count"], plant.alarms(), plant.get("/devices/V1")["unfit"]) == (1, [], None)


def test_a_long_drive_has_three_times_its_expected_duration(open_plant):
    plant = open_plant(empties(1, vehicles=(-79,)))  # 90 m to the container, then 10 m.
    plant.doom(Fate.STALL)
    plant.move("C1", "B1")
    plant.run_until(lambda: plant.commands("CANCEL"))
    assert 300 <= plant.floor.now <= 330


def test_the_same_vehicle_tries_again_if_there_is_no_other_and_then_a_person_decides(open_plant):
    plant = open_plant(empties(1, step_timeout_s=30, sweep_interval_s=5, retry_limit=2))
    plant.doom(Fate.STALL)
    task = plant.move("C1", "B1")
    plant.run(500, step_s=5)
    assert (len(plant.commands("MOVE")), plant.status(task), plant.alarms()) == (3, "EXCEPTION", ["retry_limit"])
    plant.doom(Fate.RUN)
    plant.post(f"/tasks/{task}/retry")
    plant.finish()
    assert (plant.status(task), plant.alarms()) == ("COMPLETED", [])


def test_silence_is_not_consent(open_plant):
    plant = open_plant(empties(1, vehicles=(1, 30), step_timeout_s=30, sweep_interval_s=10))
    plant.doom(Fate.STALL)
    plant.wire.delivers = lambda command: command["action"] != "CANCEL"
    plant.move("C1", "B1")
    plant.run(100, step_s=5)
    assert plant.sent("device_code", actions=["MOVE"]) == [("V1",)]
    assert (len(plant.commands("CANCEL")), plant.alarms()) == (8, ["cancel_unanswered"])


def test_after_a_restart_devices_may_report_before_anything_times_out(open_plant):
    plant = open_plant(empties(1, step_timeout_s=25, sweep_interval_s=1))
    task = plant.move("C1", "B1")
    plant.settle()
    plant.reports_arrive = False
    plant.silent.add("V1")
    plant.stand_still(100)
    plant.restart()
    plant.run(8)
    plant.silent.clear()
    plant.reports_arrive = True
    plant.finish()
    assert (plant.sent("action"), plant.task(task)["retry_count"]) == ([("MOVE",)], 0)


@pytest.fixture
def stopped_loaded(open_plant):
    plant = open_plant(empties(2, vehicles=(1, 30)))
    plant.doom(Fate.FAIL_LOADED, action="MOVE", container_code="C1")
    task = plant.move("C1", "B1")
    plant.finish()
    return plant, task


def test_a_load_stays_with_its_vehicle_until_a_retry_drops_it(stopped_loaded):
    plant, task = stopped_loaded
    plant.move("C2", "B2")
    plant.finish()
    assert (plant.where("C1"), plant.alarms()) == ("V1", ["load_on_device"])
    plant.beats["V1"] = {"battery": 5}
    plant.post(f"/tasks/{task}/retry")
    plant.finish()
    assert plant.sent("action", "device_code", "end_point") == [
        ("MOVE", "V1", "B1"),
        ("MOVE", "V2", "B2"),
        ("DROP", "V1", "B1"),
    ]
    assert (plant.status(task), plant.alarms()) == ("COMPLETED", [])


def test_cancelling_a_stopped_load_sets_it_down_in_storage(stopped_loaded):
    plant, task = stopped_loaded
    assert plant.call("POST", f"/tasks/{task}/cancel").status_code == 202
    plant.finish()
    assert (plant.status(task), plant.where("C1"), plant.alarms()) == ("CANCELED", "A1", [])


@pytest.mark.parametrize("holding", [None, "C2"])
def test_a_load_that_the_vehicle_does_not_account_for_is_never_guessed(open_plant, holding):
    plant = open_plant(empties(2))
    plant.doom(Fate.STALL)
    task = plant.move("C1", "B1")
    plant.settle()
    plant.report(plant.commands()[0], "loaded")
    plant.report(plant.commands()[0], "failed", holding=holding, reason="dropped")
    plant.floor.reboot(plant.floor.machines["V1"])
    plant.doom(Fate.RUN)
    plant.run(60)
    assert (plant.where("C1"), plant.alarms(), len(plant.commands())) == (None, ["load_unknown"], 1)
    assert plant.refusal(f"/tasks/{task}/retry") == plant.refusal(f"/tasks/{task}/cancel") == (409, "container_lost")
    plant.post("/containers/C1/locate", {"location": "A1"})
    plant.finish()
    assert (plant.status(task), plant.alarms()) == ("COMPLETED", [])


@pytest.fixture
def unanswered(open_plant):
    """V1 has a MOVE, and neither it nor its controller is heard from again."""
    plant = open_plant(empties(2, vehicles=(1, 30)))
    plant.wire.delivers = plant.wire.acknowledges = lambda command: command["device_code"] != "V1"
    task = plant.move("C1", "B1")
    plant.run(15)
    return plant, task


@pytest.mark.parametrize(
    ("word", "status", "place", "then"),
    [
        ({"done": True}, "COMPLETED", "B1", []),
        ({"done": False, "location": "B1"}, "COMPLETED", "B1", []),
        ({"done": False, "location": "A1"}, "DISPATCHED", "A1", [("MOVE", "V2", "A1")]),
        ({"done": False, "location": "B2"}, "DISPATCHED", "B2", [("MOVE", "V2", "B2")]),
        ({"done": False, "on_device": True}, "DISPATCHED", "V1", [("DROP", "V1", None)]),
    ],
)
def test_a_person_settles_a_step(unanswered, word, status, place, then):
    plant, task = unanswered
    plant.doom(Fate.STALL)
    plant.reports_arrive = False
    plant.beats["V1"] = {"holding": "C1" if "on_device" in word else None}
    plant.post(f"/tasks/{task}/settle", word)
    plant.settle()
    assert (plant.status(task), plant.where("C1"), plant.alarms()) == (status, place, [])
    assert plant.sent("action", "device_code", "start_point", actions=["MOVE", "DROP"])[1:] == then
    assert plant.events("task.settled")[0]["by"] == "token:supervisor"


@pytest.mark.parametrize(
    ("word", "refusal"),
    [
        ({"done": False}, (400, "place_needed")),
        ({"done": True, "location": "B2"}, (400, "place_needed")),
        ({"done": False, "location": "A1", "on_device": True}, (400, "place_needed")),
        ({"done": False, "location": "NOWHERE"}, (400, "unknown_location")),
        ({"done": False, "location": "A1", "instead_of": "C2"}, (409, "not_there")),
        ({"done": True, "lost": True}, (400, "place_needed")),
        ({"done": True, "seq_no": 2}, (409, "changed_meanwhile")),
    ],
)
def test_a_settlement_that_cannot_be_true_changes_nothing(unanswered, word, refusal):
    plant, task = unanswered
    assert plant.refusal(f"/tasks/{task}/settle", word) == refusal
    assert (plant.status(task), plant.where("C1"), plant.events("task.settled")) == ("EXCEPTION", "A1", [])


def test_a_finished_after_a_persons_word_takes_the_step_back_from_the_next_vehicle(unanswered):
    plant, task = unanswered
    plant.post(f"/tasks/{task}/settle", {"done": False, "location": "A1"})
    plant.run(2)
    plant.report(plant.commands()[0], "finished")
    plant.run(2)
    assert (plant.status(task), plant.where("C1"), plant.alarms()) == ("COMPLETED", "B1", [])
    assert plant.sent("action", "device_code")[-2:] == [("MOVE", "V2"), ("CANCEL", "V2")]
    assert plant.get("/devices/V2")["unfit"] is None


@pytest.fixture
def overdue_pick(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.doom(Fate.STALL, action="PICK")
    plant.order("SO-1", TEA=4)
    plant.run(600, step_s=30)
    plant.doom(Fate.RUN)
    (pick,) = plant.commands("PICK", "CANCEL")
    assert plant.alarms() == ["station_work_overrun"]
    return plant, pick


def test_an_overdue_pick_is_never_sent_again_by_itself_and_still_counts_when_it_ends(overdue_pick):
    plant, pick = overdue_pick
    plant.floor.reboot(plant.floor.machines["H1"])
    plant.report(pick, "finished", qty=4)
    plant.run(60)
    assert (plant.outcome("SO-1"), plant.alarms(), plant.where("C1")) == (("COMPLETED", [4]), [], "A1")
    steps = plant.task(pick["task_id"])["steps"]
    assert [(step["action"], step["status"]) for step in steps] == [
        (name, "FINISHED") for name in ("MOVE", "PICK", "MOVE")
    ]


def test_a_retry_sends_an_overdue_pick_again_only_after_the_handheld_gave_it_up(overdue_pick):
    plant, pick = overdue_pick
    assert plant.call("POST", f"/tasks/{pick['task_id']}/retry").status_code == 202
    plant.finish()
    assert [action for (action,) in plant.sent("action")] == ["MOVE", "PICK", "CANCEL", "PICK", "MOVE"]
    assert plant.outcome("SO-1") == ("COMPLETED", [4])


def test_a_pick_settled_by_hand_is_not_counted_again_by_its_late_report(overdue_pick):
    plant, pick = overdue_pick
    assert plant.refusal(f"/tasks/{pick['task_id']}/settle", {"done": True}) == (400, "bad_qty")
    plant.post(f"/tasks/{pick['task_id']}/settle", {"done": True, "qty": 4})
    plant.report(pick, "finished", qty=4)
    plant.run(60)
    assert (plant.outcome("SO-1"), plant.stock("C1"), plant.alarms()) == (("COMPLETED", [4]), {"TEA": 6}, [])


def test_a_failed_pick_goes_to_a_person(open_plant):
    plant = open_plant(hall([lot("TEA", 10)]))
    plant.doom(Fate.FAIL, action="PICK")
    plant.order("SO-1", TEA=4)
    plant.run(600, step_s=30)
    assert (len(plant.commands("PICK")), plant.alarms(), plant.where("C1")) == (1, ["station_work_failed"], "ST1")


def test_a_handheld_without_a_controller_is_worked_by_hand(open_plant):
    site = hall([lot("TEA", 10)])
    del site["devices"][-1]["controller"]
    plant = open_plant(site)
    plant.silent.add("H1")
    pickers.sign_on("H1", "user:picker")
    plant.order("SO-1", TEA=4)
    plant.run(60)
    (task,) = plant.all("/tasks")
    plant.post(f"/tasks/{task['task_id']}/settle", {"done": True, "qty": 4})
    plant.run(60)
    assert (plant.outcome("SO-1"), plant.where("C1"), plant.alarms()) == (("COMPLETED", [4]), "A1", [])
