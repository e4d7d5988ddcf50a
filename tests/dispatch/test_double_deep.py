import pytest

from tests.support.sites import box, bury, empties, find, hall, lot
from wes_site.simulator.floor import Fate


@pytest.fixture
def plant(open_plant):
    """C1 stands behind C2."""
    return open_plant(bury(empties(3, vehicles=(0, 4)), A1="A2"))


def moves(plant):
    return [leg[1:] for leg in plant.legs()]


def test_the_blocker_goes_to_the_nearest_free_slot_as_a_step_of_the_task(plant):
    task = plant.move("C1", "OUT")
    plant.finish()
    assert moves(plant) == [("C2", "B2"), ("C1", "OUT")]
    assert [(step["container_code"], step["is_aside"]) for step in plant.task(task)["steps"]] == [
        ("C2", True),
        ("C1", False),
    ]


def test_the_blocker_does_not_take_the_tasks_own_destination(plant):
    plant.move("C1", "B2")
    plant.finish()
    assert moves(plant) == [("C2", "B1"), ("C1", "B2")]


def test_a_rear_destination_is_dug_out_too(open_plant):
    plant = open_plant(bury(empties(3), B1="A2"))
    plant.move("C1", "B1")
    plant.finish()
    assert moves(plant) == [("C2", "B2"), ("C1", "B1")]


def test_the_blockers_own_task_goes_first_even_if_it_is_less_urgent(plant):
    plant.move("C1", "OUT", priority=9)
    plant.move("C2", "B3")
    plant.finish()
    assert moves(plant) == [("C2", "B3"), ("C1", "OUT")]


def test_a_blocker_whose_own_task_cannot_start_is_dug_out_and_goes_on_from_there(plant):
    own = plant.move("C2", "A3")
    plant.move("C1", "OUT")
    plant.run(2)
    assert plant.waiting(own) == ("blocked", "being_moved_aside")
    plant.finish()
    plant.move("C3", "B3")
    plant.finish()
    assert plant.sent("container_code", "start_point", "end_point", actions=["MOVE"])[-1] == ("C2", "B2", "A3")


def test_a_dig_out_claims_the_blocker(plant):
    plant.move("C1", "OUT")
    plant.run(1)
    own = plant.move("C2", "B3")
    plant.run(15)
    assert (plant.where("C2"), plant.post(f"/tasks/{own}/cancel")["status"]) == ("V1", "CANCELED")
    plant.finish()
    assert moves(plant) == [("C2", "B2"), ("C1", "OUT")]


def test_a_blocker_that_is_dug_into_its_own_destination_needs_no_second_move(plant):
    plant.move("C1", "OUT")
    plant.run(1)
    own = plant.move("C2", "B2")
    plant.finish()
    assert (plant.status(own), len(plant.legs())) == ("COMPLETED", 2)


def test_the_front_is_not_filled_until_the_rear_has_been_served(plant):
    plant.move("C1", "OUT")
    plant.run(1)
    filler = plant.move("C3", "A2", priority=9)
    plant.run(15)
    assert plant.waiting(filler) == ("blocked", "rear_in_use")
    plant.finish()
    assert moves(plant) == [("C2", "B2"), ("C1", "OUT"), ("C3", "A2")]


def test_without_a_free_slot_nothing_is_dug(open_plant):
    site = bury(empties(2), A1="A2")
    site["containers"] += [box("X1", "B1"), box("X2", "B2")]
    plant = open_plant(site)
    task = plant.move("C1", "OUT")
    plant.finish()
    assert (plant.waiting(task), plant.commands()) == (("destination_full", "no_slot"), [])


@pytest.mark.parametrize(("after_s", "blocker_at"), [(1, ["A2"]), (15, ["A2", "B1", "B2", "B3"])])
def test_cancelling_during_a_dig_out_leaves_the_blocker_in_storage(plant, after_s, blocker_at):
    task = plant.move("C1", "OUT")
    plant.run(after_s)
    plant.post(f"/tasks/{task}/cancel")
    plant.finish()
    assert (plant.status(task), plant.where("C1"), plant.where("C2") in blocker_at) == ("CANCELED", "A1", True)


def test_a_dig_out_that_keeps_failing_goes_to_a_person(plant):
    plant.doom(Fate.FAIL)
    plant.move("C1", "OUT")
    plant.run(120)
    assert ([leg[0] for leg in plant.legs()][:2], len(plant.legs()), plant.alarms()) == (
        ["V1", "V2"],
        4,
        ["retry_limit"],
    )


def test_a_blocker_stopped_on_its_vehicle_is_named_and_dropped_by_a_retry(plant):
    plant.doom(Fate.FAIL_LOADED, action="MOVE", container_code="C2")
    task = plant.move("C1", "OUT")
    plant.finish()
    assert [alarm["container_code"] for alarm in plant.all("/alarms?open=true")] == ["C2"]
    plant.post(f"/tasks/{task}/retry")
    plant.finish()
    assert moves(plant) == [("C2", "B2"), ("C2", "B2"), ("C1", "OUT")]


def test_both_of_a_pair_can_visit_a_station_and_come_back(open_plant):
    plant = open_plant(bury(hall([lot("TEA", 5)], [lot("OIL", 5)], vehicles=(0, 1)), A1="A2"))
    plant.order("SO-1", TEA=1, OIL=1)
    plant.finish()
    assert (plant.outcome("SO-1"), plant.where("C1")) == (("COMPLETED", [1, 1]), "A1")
    assert len(plant.commands("MOVE")) == 4


@pytest.mark.parametrize(("day_of_the_other", "taken_from"), [(1, "C3"), (2, "C1")])
def test_unblocked_stock_is_preferred_only_among_equally_old(open_plant, day_of_the_other, taken_from):
    plant = open_plant(bury(hall([lot("TEA", 5)], [], [lot("TEA", 5, day=day_of_the_other)]), A1="A2"))
    plant.order("SO-1", TEA=1)
    plant.finish()
    assert plant.sent("container_code", actions=["PICK"]) == [(taken_from,)]


def test_a_put_away_fills_a_rear_slot_first_and_buries_nothing_while_it_need_not(open_plant):
    site = bury(empties(3), B3="B1")
    find(site, "locations", "IN")["capacity"] = 3
    site["containers"] += [box(f"N{n}", "IN") for n in (1, 2, 3)]
    plant = open_plant(site)
    for n in (1, 2, 3):
        plant.move(f"N{n}", kind="inbound")
    plant.finish()
    assert [plant.where(f"N{n}") for n in (1, 2, 3)] == ["B3", "B2", "B1"]


@pytest.mark.parametrize("priorities", [(0, 0, 0), (0, 5, 9), (9, 0, 5), (5, 9, 0)])
def test_a_circle_that_runs_through_a_pair_is_resolved(open_plant, priorities):
    plant = open_plant(bury(empties(4), A1="A2"))
    for (code, end), priority in zip([("C1", "A3"), ("C3", "A2"), ("C4", "A1")], priorities, strict=True):
        plant.move(code, end, priority=priority)
    plant.move("C2", "A4")
    plant.finish()
    assert len(plant.all("/tasks?status=COMPLETED")) == 4
