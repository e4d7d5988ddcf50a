import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import eventually
from tests.support.sites import empties
from wes_core.db.group_commit import GroupCommit


@pytest.mark.parametrize(
    ("numbers", "calls"), [([2, 3, 4], [[1], [2, 3, 4]]), ([2, 0, 4], [[0], [1], [2], [2, 0, 4], [4]])]
)
def test_those_that_waited_are_stored_together_and_a_refusal_reaches_only_its_own(numbers, calls):
    seen, may_go_on = [], threading.Event()

    def store(asked):
        seen.append(asked)
        may_go_on.wait()
        return [12 // number for number in asked]

    together = GroupCommit(store)
    with ThreadPoolExecutor(4) as threads:
        answers = {1: threads.submit(together, 1)}
        eventually(lambda: seen)
        for number in numbers:
            answers[number] = threads.submit(together, number)
            eventually(lambda: len(together._waiting) == len(answers) - 1)
        may_go_on.set()
    assert sorted(seen) == calls
    assert all(answer.result() == 12 // number for number, answer in answers.items() if number)
    assert 0 not in answers or isinstance(answers[0].exception(), ZeroDivisionError)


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
