"""A bad row costs its own work only, and a broken phase shows."""

from datetime import UTC, datetime

import pytest
from django.db import transaction

from dispatch.assignment import pool
from dispatch.engine_pass import Phase
from dispatch.models import Command, Device, Step
from dispatch.tasks import state_machine
from tests.support.plant import Plant
from tests.support.sites import device, empties, place
from warehouse.models import Location
from warehouse.services import floor
from wes_core import clock
from wes_site.engine import heartbeat
from wes_site.engine.passes import Engine
from wes_site.simulator.floor import Fate


def failing_phases(plant):
    heartbeat.EngineHeartbeat().note_pass(0, plant.engine.faults.failing_phases)
    answer = plant.client.get("/healthz").json()
    assert ("phases" in answer["down"]) == ("failing_phases" in answer)
    return answer.get("failing_phases", [])


def broken(*given):
    raise KeyError


@pytest.mark.django_db(transaction=True)
def test_a_fault_that_shows_only_at_the_commit_costs_its_own_item():
    with clock.virtual(datetime(2026, 1, 5, tzinfo=UTC)) as time:
        plant = Plant(empties(1, vehicles=(0, 1, 2)), time)
        places = {"V1": "B1", "V2": "NOWHERE", "V3": "A1"}

        def misplaced(moment):
            return [one.code for one in Device.objects.filter(code__in=places) if one.location_id != places[one.code]]

        def put(codes, moment):
            for code in codes:
                Device.objects.filter(code=code).update(location=places[code])

        plant.engine = Engine([Phase("place", misplaced, put), *plant.engine.phases])
        task = plant.move("C1", "B1")
        plant.run(100)
        (alarm,) = plant.all("/alarms")
        assert (plant.status(task), misplaced(None), "place: V2" in alarm["message"]) == ("COMPLETED", ["V2"], True)
        assert (alarm["closed_at"], failing_phases(plant), transaction.get_autocommit()) == (None, [], True)


@pytest.mark.parametrize("bad", [1, 120])
def test_steps_that_cannot_be_decided_on_hold_up_no_other(open_plant, bad):
    plant = open_plant(empties(bad + 1))
    plant.restart(strict=False)
    tasks = [plant.move(f"C{n}", f"B{n}") for n in range(1, bad + 2)]
    Step.objects.exclude(task=tasks[-1]).update(failed_on=7)
    plant.run_until(lambda: plant.status(tasks[-1]) == "COMPLETED", step_s=100)
    assert plant.alarms() == ["engine_fault"] * bad


def test_a_step_that_is_set_aside_keeps_no_vehicle_from_others(open_plant, monkeypatch):
    plant, start_step = open_plant(empties(2)), state_machine.start_step
    plant.restart(strict=False)
    monkeypatch.setattr(
        state_machine, "start_step", lambda work, start: (broken if work.load.code == "C1" else start_step)(work, start)
    )
    plant.move("C1", "B1", priority=900)
    plant.move("C2", "B2")
    plant.settle()
    assert plant.legs() == [("V1", "C2", "B2")]


@pytest.mark.parametrize(("module", "name"), [(pool, "_new_round"), (state_machine, "start_step")])
def test_a_phase_that_keeps_failing_shows_in_healthz_until_it_works(open_plant, monkeypatch, module, name):
    plant = open_plant(empties(3, vehicles=(0, 1, 2)))
    plant.restart(strict=False)
    monkeypatch.setattr(module, name, broken)
    tasks = [plant.move(f"C{n}", f"B{n}") for n in (1, 2, 3)]
    plant.run(70)
    assert failing_phases(plant) == ["assign steps"]
    assert ("as a whole" in plant.all("/alarms")[0]["message"], plant.events("alarm.closed")) == (module is pool, [])
    monkeypatch.undo()
    plant.run(100)
    assert ({plant.status(task) for task in tasks}, plant.alarms(), failing_phases(plant)) == ({"COMPLETED"}, [], [])


def test_the_alarm_of_a_periodic_phase_stands_between_its_runs(open_plant):
    plant = open_plant(empties(1))
    plant.engine = Engine([Phase("rare", lambda moment: [1], broken, every_s=lambda site: 50)])
    plant.run(220)
    assert (len(plant.events("alarm.raised")), plant.alarms()) == (1, ["engine_fault"])


def delete_as_an_earlier_version_did(code):
    Location.objects.filter(code=code).delete()
    floor.layout_changed()


def test_a_vehicle_may_report_on_a_charger_that_is_gone(open_plant):
    site = empties(1)
    site["locations"].append(place("CH", "charger", 50))
    plant = open_plant(site)
    plant.doom(Fate.STALL)
    plant.beats["V1"] = {"battery": 5}
    plant.run(2)
    delete_as_an_earlier_version_did("CH")
    plant.report(plant.commands("CHARGE")[0], "finished")
    plant.engine.run_pass()
    assert (Command.objects.get().outcome, Device.objects.get(code="V1").location_id) == ("finished", "PARK1")


def test_a_conveyor_whose_middle_stop_is_gone_still_carries(open_plant):
    site = empties(1)
    site["locations"] += [place("FEED", "transfer", 9), *(place(f"X{n}", "exit", 9 + n, level=1) for n in (1, 2))]
    site["devices"].append(device("BELT", "conveyor", serves=["FEED", "X1", "X2"]))
    plant = open_plant(site)
    delete_as_an_earlier_version_did("X1")
    plant.move("C1", "X2", "outbound")
    plant.finish()
    assert plant.where("C1") == "X2"
