from datetime import timedelta

import pytest
from axes.models import AccessFailureLog, AccessLog
from django.contrib.sessions.models import Session
from django.db.models import Q
from django.urls import reverse
from django_q.models import Task as JobResult

from dispatch.models import ArchivedTask, Command, Step, Task
from dispatch.tasks.archive import PER_PASS
from outbound.orders.models import Order, OrderLine
from outbound.stations.models import Tote
from tests.support.sites import empties, hall, lot
from warehouse.models import TotalsChange
from wes_core import clock, ids
from wes_core.events.models import Alarm, Event

DAY_S = 86_400


def let_pass(plant, days):
    plant.stand_still(days * DAY_S)
    plant.run(5)


def test_an_old_task_moves_to_the_archive_and_is_still_found(open_plant, admin_client):
    plant = open_plant(hall([lot("TEA", 9)], [], []))
    body = {"ref": "a", "type": "move", "container_code": "C2", "end_point": "B2"}
    task_id = plant.post("/tasks", body)["task_id"]
    plant.order("SO-1", TEA=1)
    plant.order("SO-2", TEA=1)
    unfinished = plant.move("C3", "A1")
    plant.finish()
    before = plant.task(task_id)
    let_pass(plant, 6.9)
    assert Task.objects.count() == 3

    let_pass(plant, 0.2)

    assert ([str(task.id) for task in Task.objects.all()], Step.objects.count(), Command.objects.count()) == (
        [unfinished],
        1,
        0,
    )
    assert plant.task(task_id) == before
    (visit,) = plant.all("/archived-tasks?order_id=SO-2")
    assert [command["message"]["action"] for command in visit["commands"]] == ["MOVE", "PICK", "PICK", "MOVE"]
    assert [one["task"] for one in plant.all("/archived-tasks?container_code=C2")] == [before]
    assert (plant.call("POST", "/tasks", body).status_code, plant.post("/tasks", body)) == (200, before)
    assert plant.refusal("/tasks", body | {"priority": 1}) == (409, "key_reused")
    assert plant.refusal(f"/tasks/{task_id}/cancel") == (409, "illegal_transition")
    assert "B2" in admin_client.get(reverse("admin:dispatch_task_change", args=[task_id]), follow=True).text
    assert admin_client.get(reverse("admin:outbound_allocation_changelist")).status_code == 200


def test_tasks_are_archived_in_small_batches(open_plant):
    plant = open_plant(empties(1))
    for _ in range(PER_PASS + 1):
        plant.move("C1", "A1")
    plant.settle()
    plant.stand_still(8 * DAY_S)
    plant.engine.run_pass()
    assert Task.objects.count() == 1


@pytest.fixture
def pruned(open_plant):
    plant = open_plant(empties(2, keep_logs_days=10))
    plant.beats["V1"] = {"fault": "E1"}
    plant.run(3)
    plant.beats.clear()
    plant.run(3)
    plant.last_pruned = Event.objects.count()
    let_pass(plant, 9)
    plant.move("C1", "B1")
    let_pass(plant, 2)
    return plant


def test_old_events_and_closed_alarms_are_pruned_and_a_reader_behind_them_is_told(pruned):
    assert (pruned.all("/events")[0]["seq"], Alarm.objects.count()) == (pruned.last_pruned + 1, 0)
    assert pruned.get(f"/events?after={pruned.last_pruned}")["results"][0]["type"] == "task.created"
    late = pruned.call("GET", f"/events?after={pruned.last_pruned - 1}")
    assert (late.status_code, late.json()["code"]) == (410, "cursor_too_old")


def test_numbers_go_on_after_everything_has_expired(pruned):
    pruned.finish()
    last = pruned.all("/events")[-1]["seq"]
    let_pass(pruned, 20)
    pruned.move("C2", "B2")
    assert [event["seq"] for event in pruned.all("/events")] == [last, last + 1, last + 2]


@pytest.mark.parametrize("model", [Task, Step, ArchivedTask, Order, OrderLine, Tote])
def test_deleting_old_rows_reads_no_whole_table_for_its_foreign_keys(model):
    def is_indexed(link):
        indexes = [*link.model._meta.indexes, *link.model._meta.constraints]
        leading = [one for one in indexes if getattr(one, "fields", [None])[0] == link.name]
        usable = (None, Q(**{f"{link.name}__isnull": False}))
        return link.db_index or link.unique or any(one.condition in usable for one in leading)

    links = [one.field for one in model._meta.get_fields(include_hidden=True) if one.auto_created and one.is_relation]
    assert [str(link) for link in links if link.db_constraint and not is_indexed(link)] == []


LOGS = {
    Alarm: lambda key, at: {"id": key, "kind": "test", "phrase": {}, "raised_at": at, "closed_at": at},
    Command: lambda key, at: (
        {"id": key, "device_id": "V1", "message": {}, "created_at": at, "ended_at": at} | {"outcome": "finished"}
    ),
    TotalsChange: lambda key, at: {"sku": "TEA", "at": at},
    AccessLog: lambda key, at: {"attempt_time": at},
    AccessFailureLog: lambda key, at: {"attempt_time": at},
    JobResult: lambda key, at: {"id": str(key), "name": str(key), "started": at, "stopped": at},
    Session: lambda key, at: {"session_key": str(key), "expire_date": at},
}


@pytest.mark.parametrize("model", LOGS, ids=lambda model: model.__name__)
def test_each_kind_of_log_loses_only_its_old_rows(open_plant, model):
    plant, keys = open_plant(empties(1)), []
    for days in (-91, 1):
        values = LOGS[model](ids.first_at(at := clock.now() + timedelta(days=days)), at)
        keys.append(model.objects.create(**values).pk)
        model.objects.filter(pk=keys[-1]).update(**values)  # Some stamp a new row themselves.
    plant.run(5)
    assert list(model.objects.filter(pk__in=keys).values_list("pk", flat=True)) == keys[1:]
