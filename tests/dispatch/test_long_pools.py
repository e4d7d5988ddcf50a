"""A pass reads no more of a long pool or a large floor than it needs, and misses nothing by that."""

import random

import pytest

from dispatch.assignment.rules.capacity import Capacity
from dispatch.assignment.rules.journeys import Planner
from dispatch.assignment.rules.rounds import Round
from dispatch.assignment.step_queue import PAGE
from dispatch.models import Step
from tests.support.sites import box, empties, find, place, tower
from wes_core import limits
from wes_site.simulator.floor import Fate

LONG = 8 * PAGE


def moves(numbers, end="B{}", priority=5):
    return [
        {"ref": str(n), "type": "move", "container_code": f"C{n}", "end_point": end.format(n), "priority": priority}
        for n in numbers
    ]


def two_levels():
    """Downstairs are V1, the containers Cn and the free slots Bn. Upstairs are SHUTTLE and three containers UPn."""
    site, upstairs = empties(LONG), tower([], [], [])
    codes = {one["code"] for one in site["locations"]}
    site["locations"] += [one for one in upstairs["locations"] if one["code"] not in codes]
    site["devices"] += [find(upstairs, "devices", "SHUTTLE")]
    site["containers"] += [box(f"UP{n}", f"U{n}") for n in (1, 2, 3)]
    return site


def steps_read_in_a_pass(plant, monkeypatch):
    read, decide = [], Round.decide
    with monkeypatch.context() as patch:
        patch.setattr(Round, "decide", lambda self, steps, **more: (read.extend(steps), decide(self, steps, **more)))
        plant.engine.run_pass()
    return len(read)


@pytest.mark.parametrize("cause", ["all_busy", "offline", "disabled", "full"])
def test_a_pass_skips_steps_that_share_a_reason_while_a_vehicle_elsewhere_is_idle(open_plant, monkeypatch, cause):
    site = two_levels()
    site["locations"] += [place("disabled", "exit", 0, enabled=False), place("full", "exit", 1)]
    site["containers"].append(box("LEFT", "full"))
    plant = open_plant(site)
    plant.doom(Fate.STALL, device_code="V1")
    plant.silent |= {"V1"} if cause == "offline" else set()
    plant.post("/tasks", moves(range(1, LONG + 1), cause if cause in ("disabled", "full") else "B{}"))
    plant.settle()
    assert Step.objects.filter(waiting_cause=cause).count() >= LONG - 1
    assert steps_read_in_a_pass(plant, monkeypatch) <= 3 * PAGE


def test_a_level_is_served_in_order_from_behind_the_backlog_of_another(open_plant):
    plant = open_plant(two_levels())
    plant.doom(Fate.STALL, device_code="V1")
    plant.post("/tasks", moves(range(1, LONG + 1)))
    plant.move("UP1", "SPARE", priority=3)
    plant.settle()
    last, _sooner = plant.move("UP2", "U1", priority=1), plant.move("UP3", "L1-1", priority=2)
    plant.run_until(lambda: plant.status(last) == "COMPLETED", 100, step_s=50)
    assert [code for device, code, _end in plant.legs() if device == "SHUTTLE"] == ["UP1", "UP3", "UP2"]


def test_a_step_whose_reason_has_ended_for_it_alone_is_found(open_plant):
    plant = open_plant(two_levels())
    plant.doom(Fate.STALL, device_code="V1")
    plant.silent.add("SHUTTLE")
    plant.post("/tasks", moves(range(1, LONG + 1)))
    task = plant.move("UP1", "SPARE")
    plant.settle()
    Step.objects.filter(task=task).update(waiting_cause="all_busy", waiting_for="V1")
    plant.silent.clear()
    plant.run(LONG // PAGE)
    assert plant.legs()[1:] == [("SHUTTLE", "UP1", "SPARE")]


def test_a_changed_reason_reaches_a_long_pool_a_batch_at_a_time(open_plant, monkeypatch):
    plant = open_plant(two_levels())
    plant.doom(Fate.STALL, device_code="V1")
    plant.post("/tasks", moves(range(1, LONG + 1)))
    plant.settle()
    plant.post("/devices/V1/pause")
    monkeypatch.setattr(limits, "BATCH", PAGE)
    assert steps_read_in_a_pass(plant, monkeypatch) == 2 * PAGE
    plant.run(LONG // PAGE)
    assert Step.objects.filter(waiting_cause="device_held").count() == LONG - 1


def warehouse(seed):
    """Two levels with two lifts, scattered slots of which some are pairs or taken, and NEW at the entry."""
    dice, site = random.Random(seed), tower(lifts=2)
    for n in range(150):
        level = dice.randrange(2)
        spot = {"x": dice.uniform(-30, 30), "y": dice.uniform(0, 20 + 300 * (1 - level)), "level": level}
        site["locations"].append(place(f"S{n}", "storage", **spot))
        if seed % 2 and dice.random() < 0.05:
            site["locations"].append(place(f"R{n}", "storage", **spot, behind=f"S{n}"))
        if dice.random() < (0.6 if level else 0.97):
            site["containers"].append(box(f"C{n}", f"S{n}"))
    if seed % 3 == 0:
        site["locations"].append(place("ON-LIFT", "storage", -5, level=2))
        find(site, "devices", "LIFT1")["serves"].append("ON-LIFT")
    site["containers"].append(box("NEW", "IN"))
    return site


@pytest.mark.parametrize("seed", range(12))
def test_a_put_away_across_lifts_finds_the_best_slot_without_weighing_them_all(open_plant, monkeypatch, seed):
    plant, chosen, to_a_slot = open_plant(warehouse(seed)), [], Planner._to_a_slot

    def both_ways(planner, *given, **more):
        with monkeypatch.context() as patch:
            patch.setattr(Capacity, "free_slots", None)
            quick = to_a_slot(planner, *given, **more)
        with monkeypatch.context() as patch:
            patch.setattr(Planner, "_to_a_slot_nearby", lambda *given: None)
            chosen.append((quick, to_a_slot(planner, *given, **more)))
        return quick

    monkeypatch.setattr(Planner, "_to_a_slot", both_ways)
    plant.post("/tasks", {"ref": "in", "type": "inbound", "container_code": "NEW"})
    plant.settle()
    ((quick, thorough),) = chosen
    assert quick == thorough
