from datetime import timedelta

import pytest
from django.db import connection
from django.test import TestCase
from django.test.utils import CaptureQueriesContext

from dispatch.engine_pass import Phase
from dispatch.tasks import state_machine
from tests.support.sites import empties, hall, lot
from wes_core import clock
from wes_site.engine.passes import DEFER_S, Engine


def test_a_bad_row_raises_an_alarm_and_does_not_stop_the_rest(open_plant, monkeypatch):
    plant = open_plant(empties(5, vehicles=range(5)))
    plant.restart(strict=False)
    tasks = [plant.move(f"C{n}", f"B{n}") for n in range(1, 6)]
    start_step = state_machine.start_step

    def failing_for_c3(work, start):
        start_step(work, start)
        if work.task.container_id == "C3":
            raise KeyError

    monkeypatch.setattr(state_machine, "start_step", failing_for_c3)
    plant.run(100)
    assert [plant.status(task) for task in tasks] == ["COMPLETED", "COMPLETED", "POOLED", "COMPLETED", "COMPLETED"]
    (alarm,) = plant.all("/alarms")
    assert (alarm["kind"], tasks[2] in alarm["message"]) == ("engine_fault", True)

    monkeypatch.undo()
    plant.restart(strict=False)
    plant.finish()
    assert (plant.status(tasks[2]), plant.alarms()) == ("COMPLETED", [])


@pytest.mark.parametrize("work", ["tasks", "orders"])
def test_the_number_of_queries_does_not_grow_with_the_batch(open_plant, work):
    def queries_for(first, last):
        numbers = range(first, last + 1)
        bodies = {
            "tasks": [
                {"ref": str(n), "type": "move", "container_code": f"C{n}", "end_point": f"B{n}"} for n in numbers
            ],
            "orders": [
                {"order_id": str(n), "end_point": f"ST{n}", "lines": [{"sku": f"S{n}", "qty": 1}]} for n in numbers
            ],
        }
        with CaptureQueriesContext(connection) as queries:
            plant.post(f"/{work}", bodies[work])
            plant.finish()
        return len(queries)

    site = hall(*([lot(f"S{n}", 5)] for n in range(1, 26)), vehicles=range(25), stations=25)
    for location in site["locations"]:
        location.update(x=0, y=0)  # So that everything happens at the same instants.
    for device in site["devices"]:
        device["handling_s"] = 0
    plant = open_plant(site)
    queries_for(1, 1)
    assert queries_for(2, 3) == queries_for(4, 25)


def test_a_command_leaves_with_the_pass_that_issues_it_though_the_clock_runs(open_plant, monkeypatch):
    plant = open_plant(empties(1))
    plant.settle()
    plant.move("C1", "B1")

    class RunningClock:
        last, stepped_s = plant.time.time, 0

        @property
        def time(self):
            self.last += timedelta(microseconds=1)
            return self.last

    monkeypatch.setattr(clock, "_virtual", RunningClock())
    before = plant.all("/events")[-1]["seq"]
    with TestCase.captureOnCommitCallbacks(execute=True):
        plant.engine.run_pass()
    assert plant.legs() == [("V1", "C1", "B1")]
    times = {event["at"] for event in plant.all(f"/events?after={before}")}
    assert times == {plant.all("/tasks")[0]["steps"][0]["started_at"]}


def test_a_busy_pass_defers_housekeeping_but_not_for_long(open_plant):
    plant, done = open_plant(empties(1)), []
    engine = Engine([Phase("housekeeping", lambda moment: [1], lambda *given: done.append(1), every_s=lambda site: 1)])

    def after(seconds, is_busy):
        plant.stand_still(seconds)
        engine.run_pass(is_busy)
        return len(done), engine.has_deferred

    assert [after(0, True), after(1, True), after(0, False)] == [(0, False), (0, True), (1, False)]
    assert [after(1, True), after(DEFER_S + 0.01, True)] == [(1, True), (2, False)]


def test_a_chore_follows_the_commit_and_keeps_going_however_busy_the_engine_is(open_plant):
    plant, left, done = open_plant(empties(1)), [1, 2, 3], []

    def dispatch(items, moment):
        done.append(("dispatch", list(connection.savepoint_ids)))

    def tidy(items, moment):
        done.append((left.pop(0), list(connection.savepoint_ids)))

    engine = Engine(
        [Phase("tidy", lambda moment: left[:1], tidy, is_chore=True), Phase("dispatch", lambda moment: [1], dispatch)]
    )

    def chores_after(seconds):
        plant.stand_still(seconds)
        done.clear()
        assert not engine.run_pass(is_busy=True)
        (first, transaction), *chores = done
        assert (first, [other for _item, other in chores if other == transaction]) == ("dispatch", [])
        return [item for item, _transaction in chores]

    assert [chores_after(seconds) for seconds in (0, 0.01, 0.06, 0.06, 0.06)] == [[1], [], [2], [3], []]
    left.append(4)
    assert [chores_after(0.06), chores_after(1)] == [[], [4]]
