import json
import math
from itertools import pairwise

import numpy as np
import pytest
from scipy.interpolate import BSpline

from warehouse.driving import Curve, EdgeRule, NodeRule, RequiredAction, read_rules, write_rules
from warehouse.layout import Blocks, Layout, Link, Place

QUARTER = Curve(2, (0, 0, 0, 1, 1, 1), ((0, 0, 1), (10, 0, math.sqrt(0.5)), (10, 10, 1)))


def places(*codes, **rules):
    return [Place(code, "waypoint", 10 * n, 0, rules=rules.get(code, ())) for n, code in enumerate(codes)]


def ways(floor, vehicle_type):
    return {way[:2] for way in floor.ways(vehicle_type)}


def test_a_quarter_circle_has_its_length_in_both_directions():
    assert QUARTER.length == pytest.approx(5 * math.pi, abs=0.002)
    assert np.allclose(QUARTER.reversed().points(), QUARTER.points()[::-1])
    assert QUARTER.reversed().reversed() == QUARTER


@pytest.mark.parametrize("degree", [1, 2, 3, 5])
@pytest.mark.parametrize("is_clamped", [True, False])
def test_a_curves_polyline_stays_within_two_centimetres_of_it(degree, is_clamped):
    random = np.random.default_rng(degree)
    points = np.column_stack([random.uniform(0, 30, (8, 2)), random.uniform(0.2, 9, 8)])
    knots = np.sort(random.uniform(0, 1, 9 + degree))
    if is_clamped:
        knots[: degree + 1], knots[8:] = 0, 1
    weighted = np.column_stack([points[:, :2] * points[:, 2:], points[:, 2]])
    x, y, weight = BSpline(knots, weighted, degree)(np.linspace(knots[degree], knots[8], 2000)).T
    exact = (x + 1j * y) / weight

    line = [complex(*point) for point in Curve(degree, tuple(knots), tuple(map(tuple, points))).points()]

    gaps = [abs(exact - a - (b - a) * np.clip(((exact - a) / (b - a)).real, 0, 1)) for a, b in pairwise(line)]
    assert np.min(gaps, axis=0).max() <= 0.02


def test_rules_with_any_json_as_parameters_are_hashable_and_written_back_as_they_came():
    action = {"type": "beep", "blocking": "SOFT", "parameters": {"tones": [1, {"hz": 2}]}, "requirement": "REQUIRED"}
    given = [{"vehicle_type": "Fork", "max_speed": 0.5, "actions": [action]}]

    rules = read_rules(EdgeRule, given)

    assert len({rules, read_rules(EdgeRule, given)}) == 1
    assert json.dumps(rules[0][1].actions[0].parameters) == '[["tones", [1, {"hz": 2}]]]'
    assert write_rules(rules) == given


def test_a_location_is_as_far_as_its_nearest_node_and_is_no_short_cut_between_them():
    rack = Place("RACK", "storage", 0, 5, nodes=("A", "D"))
    floor = Layout([*places("A", "B", "C", "D"), rack], [Link(*ends) for ends in pairwise("ABCD")])

    assert [floor.distance(*ends) for ends in (("C", "RACK"), ("RACK", "B"), ("A", "D"))] == [10, 10, 30]
    assert (floor.route("C", "RACK"), floor.route("RACK", "B")) == (["C", "D", "RACK"], ["RACK", "A", "B"])
    assert floor.distances(["B", "RACK"], [floor["RACK"], floor["C"]]).tolist() == [[10, 10], [0, 10]]
    assert (list(floor.best_slots("B", False)), floor.region("RACK")) == ([["RACK"]], floor.region("A"))


def test_a_location_between_two_networks_does_not_join_them():
    handover = Place("X", "storage", 0, 0, nodes=("B", "C"))
    floor = Layout([*places("A", "B", "C", "D"), handover], [Link("A", "B"), Link("C", "D")])

    assert [floor.reaches(*ends) for ends in ("AX", "XD", "AD")] == [True, True, False]
    assert floor.region("X") not in (floor.region("A"), floor.region("D"))


def test_a_type_drives_what_names_it_or_names_no_type_and_is_not_blocked():
    fork, tug = (("Fork", EdgeRule()),), (("Tug", EdgeRule()),)
    links = [Link("A", "B", True), Link("B", "C", True, rules=fork), Link("C", "A", True, rules=tug)]
    floor = Layout(places("A", "B", "C"), links)

    assert (ways(floor, "Fork"), ways(floor, "")) == ({("A", "B"), ("B", "C")}, {("A", "B")})
    assert ways(floor.without(Blocks(barred=frozenset("B"))), "Fork") == {("B", "C")}
    assert ways(Layout(places("A", "B", "C"), links[:2]), "") == {("A", "B"), ("B", "C")}


def test_a_way_has_the_limits_of_its_nodes_and_one_rule_for_each_state_of_load():
    rules = (("", EdgeRule(max_speed=0.3, unloaded=False)), ("", EdgeRule(max_speed=1)))
    links = [Link("A", "B", True, rules=rules), Link("B", "C", True), Link("B", "D", True)]
    floor = Layout(places(*"ABCD", C=(("", NodeRule(loaded=False)),), D=(("Tug", NodeRule()),)), links)

    told = [(way.end, way.rule.max_speed, way.rule.loaded, way.rule.unloaded) for way in floor.ways("Fork")]

    assert told == [("B", 0.3, True, False), ("B", 1, False, True), ("C", None, False, True)]


def test_a_curve_is_driven_backwards_too_and_closes_its_path_if_it_misses_the_ends():
    link = Link("A", "B", rules=(("", EdgeRule(curve=QUARTER)),))
    floor, moved = (Layout([Place("A", "waypoint", 0, 0), Place("B", "waypoint", 10, y)], [link]) for y in (10, 11))

    assert [way.rule.curve for way in floor.ways("")] == [QUARTER, QUARTER.reversed()]
    assert (floor.distance("B", "A"), moved.reaches("A", "B")) == (pytest.approx(QUARTER.length), False)


def test_a_node_that_names_pick_or_drop_allows_only_what_it_names():
    def only(action):
        return (("", NodeRule(actions=(RequiredAction(action),))),)

    nodes = places("A", "B", "C", "D", A=only("pick"), B=only("drop"), D=(("", NodeRule(forbidden=("drop",))),))
    floor = Layout([*nodes, Place("S", "storage", 0, 0, nodes=tuple("ABCD"))])

    assert (floor.nodes_for("S", "", "pick"), floor.nodes_for("S", "", "drop")) == (("A", "C", "D"), ("B", "C"))
