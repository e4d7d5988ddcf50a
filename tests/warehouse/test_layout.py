import math

from warehouse.layout import Layout, Link, Place

PLACES = [
    Place("A", "storage", 0, 0),
    Place("B", "storage", 3, 4),
    Place("C", "storage", 3, 4),
    Place("UP", "exit", 0, 0, 1),
]


def test_without_paths_a_vehicle_drives_manhattan_distances_on_its_level():
    floor = Layout(PLACES)
    assert (floor.distance("A", "B"), floor.reaches("A", "UP")) == (7, False)


def test_paths_may_be_one_way_of_no_length_or_given_twice():
    floor = Layout(PLACES, [Link("A", "B"), Link("B", "A", length=9), Link("B", "C", one_way=True)])
    assert (floor.distance("B", "A"), floor.distance("A", "C"), floor.distance("C", "A")) == (5, 5, math.inf)
    assert (floor.reaches("A", "C"), floor.reaches("C", "A"), floor.route("A", "C")) == (True, False, ["A", "B", "C"])
