import json
from datetime import datetime
from itertools import count, pairwise

import pytest

from tests.support.sites import empties, place
from wes_core import clock
from wes_site.dashboard.floor import history, routes
from wes_site.dashboard.floor.consumers import Feed
from wes_site.dashboard.floor.history import ChartSeries
from wes_site.dashboard.floor.snapshot import SnapshotReader


class Listener:
    def __init__(self):
        self.feed, self.sent, self.periods = Feed(), {}, count()

    def hear(self):
        message, self.sent = self.feed.message(next(self.periods), self.sent)
        return json.loads(message)["parts"]


def with_lanes(site):
    """Every parking place joins every slot by way of one corner."""
    site["locations"].append(place("CORNER", "waypoint", 0, 10))
    return site | {"paths": [{"from": "CORNER", "to": one["code"]} for one in site["locations"][:-1]]}


def totals(buckets):
    _length, completed, task_s, worked_s, backlog = zip(*buckets.values(), strict=True)
    return sum(completed), pytest.approx(sum(task_s), abs=0.5), pytest.approx(sum(worked_s), abs=0.5), backlog[-1]


def test_after_the_whole_state_only_the_rows_that_changed_are_sent(open_plant):
    plant, listener = open_plant(empties(3, vehicles=(0, 50))), Listener()
    plant.settle()
    whole = listener.hear()
    assert (whole["standing"], whole["positions"]["V2"]) == ({"A1": 1, "A2": 1, "A3": 1}, [50, 0, 0])
    assert listener.hear() == {}

    plant.move("C1", "B1")
    plant.run_until(lambda: plant.where("C1") == "V1", step_s=1)

    told = listener.hear()
    assert (told["standing"], told["devices"]) == ({"A1": None}, {"V1": ["working", "C1"]})
    assert list(told["positions"]) == ["V1"]


def test_listeners_share_one_reading_and_one_who_fell_behind_catches_up(open_plant, django_assert_num_queries):
    plant, feed = open_plant(empties(1)), Feed()
    _message, behind = feed.message(0, {})
    plant.post("/site/pause")
    _message, current = feed.message(1, behind)
    feed.message(2, current)

    with django_assert_num_queries(0):
        assert json.loads(feed.message(2, behind)[0]) == {"whole": False, "parts": {"paused": True}}
        assert json.loads(feed.message(2, {})[0])["whole"]


def test_a_block_is_sent_without_making_pages_fetch_the_plan_again(open_plant):
    plant, listener = open_plant(with_lanes(empties(1))), Listener()
    listener.hear()
    plant.post("/blocks", {"location": "B1"})
    plant.post("/blocks", {"path_from": "CORNER", "path_to": "IN"})
    assert listener.hear() == {"closed": {"B1": "blocked"}, "cut": [["CORNER", "IN"]]}


def test_routes_follow_the_paths_and_a_burst_is_searched_bit_by_bit(open_plant, monkeypatch):
    monkeypatch.setattr(routes, "SEARCHES_AT_ONCE", 1)
    plant, reader = open_plant(with_lanes(empties(2, vehicles=(0, -1)))), SnapshotReader()
    plant.move("C1", "B1")
    plant.move("C2", "B2")
    plant.settle()
    assert len(reader.snapshot()["routes"]) == 1
    ways = reader.snapshot()["routes"]
    assert (ways["V1"][:2], ways["V2"][:2]) == ([(0, 0), (0, 10)], [(-1, 0), (0, 10)])
    assert {way[-1] for way in ways.values()} == {(1, 10), (2, 10)}

    plant.run_until(lambda: plant.where("C1") == "B1" and plant.where("C2") == "B2")
    assert reader.snapshot()["routes"] == {}


def test_the_charts_are_the_same_whether_or_not_anybody_watched(open_plant, monkeypatch):
    plant = open_plant(empties(4))
    watched = ChartSeries(clock.now())
    done = [plant.move(f"C{n}", f"B{n}") for n in (1, 2, 3)]
    plant.post(f"/tasks/{plant.move('C4', 'B4')}/cancel")
    while any(plant.status(task) != "COMPLETED" for task in done):
        watched.read(clock.now())
        plant.run(7)
    plant.post("/site/pause")
    plant.move("C4", "B4")

    monkeypatch.setattr(history, "ROWS_AT_ONCE", 2)
    late = ChartSeries(clock.now())
    assert late.read(clock.now()) is None
    buckets = next(filter(None, (late.read(clock.now()) for _ in range(9))))
    assert buckets == watched.read(clock.now())
    ends = sorted((datetime.fromisoformat(plant.task(task)["finished_at"]) - plant.began).seconds for task in done)
    assert all(earlier < later for earlier, later in pairwise(ends))
    assert totals(buckets) == (3, sum(ends), ends[-1], 1)  # The one vehicle worked without a break.


def test_a_task_from_before_the_charts_counts_as_backlog_and_old_work_drops_out(open_plant):
    plant = open_plant(empties(2))
    watched, first = ChartSeries(clock.now()), plant.move("C1", "B1")
    plant.run_until(lambda: plant.status(first) == "COMPLETED")
    plant.post("/site/pause")
    waiting = plant.move("C2", "B2")
    watched.read(clock.now())
    plant.stand_still(13 * 3600)
    assert totals(ChartSeries(clock.now()).read(clock.now())) == (0, 0, 0, 1)

    plant.post("/site/resume")
    plant.run_until(lambda: plant.status(waiting) == "COMPLETED")

    buckets = ChartSeries(clock.now()).read(clock.now())
    assert buckets == watched.read(clock.now())
    assert (len(buckets), next(iter(buckets.values()))[-1]) == (12 * 120 + 1, 1)
    assert (totals(buckets)[0], totals(buckets)[-1]) == (1, 0)
