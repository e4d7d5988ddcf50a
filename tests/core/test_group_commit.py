from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import OperationalError, connection

from dispatch.fleet import reports
from dispatch.models import Command, Report
from tests.support.plant import Plant
from tests.support.server import eventually
from tests.support.sites import empties
from wes_core import clock
from wes_core.db import group_commit, locks
from wes_core.db.group_commit import GroupCommit
from wes_core.db.locks import writing
from wes_site.simulator.run import START


def in_thread(threads, call, *arguments):
    def run():
        with closing(connection):
            return call(*arguments)

    return threads.submit(run)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("numbers", "calls"), [([2, 3, 4], [[2, 3, 4]]), ([2, 0, 4], [[0], [2], [2, 0, 4], [4]]), ([0], [[0]])]
)
def test_those_that_waited_are_stored_together_and_a_refusal_reaches_only_its_own(numbers, calls):
    seen, answers = [], {}

    def store(asked):
        assert locks.is_writing()
        seen.append(asked)
        return [12 // number for number in asked]

    together = GroupCommit(store)
    with ThreadPoolExecutor(4) as threads, writing():
        for number in numbers:
            answers[number] = in_thread(threads, together, number)
            eventually(lambda: len(together._waiting) == len(answers))
    assert sorted(seen) == calls
    assert all(answer.result() == 12 // number for number, answer in answers.items() if number)
    assert 0 not in answers or isinstance(answers[0].exception(), ZeroDivisionError)


@pytest.mark.django_db
def test_a_request_that_met_an_outage_is_not_stored_with_a_later_one(monkeypatch):
    def outage():
        raise OperationalError

    seen = []
    together = GroupCommit(lambda asked: seen.append(asked) or asked)
    with monkeypatch.context() as patch, ThreadPoolExecutor(1) as threads:
        patch.setattr(group_commit, "writing", outage)
        assert isinstance(threads.submit(together, 1).exception(), OperationalError)
    assert (together(2), seen) == (2, [[2]])


@pytest.mark.django_db(transaction=True)
def test_whoever_has_just_written_cannot_go_again_before_one_who_waits():
    turns = []
    write = writing()(turns.append)
    with ThreadPoolExecutor(1) as threads:
        with writing():
            in_thread(threads, write, "waited")
            eventually(locks._gate.locked)
        write("again")
    assert turns == ["waited", "again"]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time.")
@pytest.mark.django_db(transaction=True)
def test_a_report_is_stored_while_another_holds_the_write_lock():
    with clock.virtual(START) as time, ThreadPoolExecutor(1) as threads:
        plant = Plant(empties(1), time)
        plant.move("C1", "B1")
        plant.run(1)
        command = Command.objects.get()
        report = {"device_code": command.device_id, "msg_id": str(command.id), "type": "failed"}
        with writing():
            assert in_thread(threads, reports.receive, [report]).result(60) == []
        assert Report.objects.filter(msg_id=command.id, type="failed").exists()


def test_tasks_posted_at_once_each_get_their_own_answer(server):
    server.load(empties(40))
    server.start()
    sound = [{"ref": f"t{n}", "type": "move", "container_code": f"C{n}", "end_point": f"B{n}"} for n in range(1, 41)]
    bodies = [one for body in sound for one in (body, body, body | {"ref": f"x{body['ref']}", "end_point": "NOWHERE"})]
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda body: server.call("POST", "/tasks", body), bodies))
    for body, first, second, bad in zip(sound, answers[::3], answers[1::3], answers[2::3], strict=True):
        assert sorted([first.status_code, second.status_code]) == [200, 201]
        assert (first.json()["ref"], first.json()["task_id"]) == (body["ref"], second.json()["task_id"])
        assert bad.json()["code"] == "unknown_location"
    assert len(server.all("/tasks")) == 40
