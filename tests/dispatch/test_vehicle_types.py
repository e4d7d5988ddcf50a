import json

from dispatch.tasks.stations import OpenRoutes, Reachability
from tests.support.sites import box, device, empties, find, place
from warehouse.services.floor import layout
from warehouse.site import current_site
from wes_core import clock
from wes_site.dashboard.floor.floor_map import floor_map
from wes_site.setup.check.findings import check_site
from wes_site.setup.site.loading import load_site


def only(*types, **rule):
    return {"vehicle_rules": [{"vehicle_type": name} | rule for name in types]}


def star(**spokes):
    """Each location has a path to HUB, with these rules. V1 is a fork, and nearer to everything than V2, a tug."""
    site = empties(2, vehicles=(0, 60))
    site["paths"] = [{"from": "HUB", "to": one["code"]} | spokes.get(one["code"], {}) for one in site["locations"]]
    site["locations"].append(place("HUB", "waypoint", 0, 5))
    find(site, "devices", "V1")["vehicle_type"], find(site, "devices", "V2")["vehicle_type"] = "Fork", "Tug"
    return site


def findings(site):
    load_site(site)
    return {one.code: [name for _key, name in one.names] for one in check_site()}


def test_work_goes_to_a_vehicle_whose_type_gets_to_the_start_and_on_to_the_end(open_plant):
    plant = open_plant(star(A1=only("Tug"), OUT=only("Tug")))

    for container, end in (("C1", "B1"), ("C2", "OUT"), ("C1", "A1")):
        plant.move(container, end)
        plant.finish()

    assert plant.sent("device_code") == [("V2",)] * 3


def test_two_tasks_from_one_place_each_get_a_vehicle_that_may_do_them(open_plant):
    plant = open_plant(star(B1=only("Tug"), B2=only("Fork")))

    plant.move("C1", "B1")
    plant.move("C2", "B2")
    plant.finish()

    assert sorted(plant.legs()) == [("V1", "C2", "B2"), ("V2", "C1", "B1")]


def test_a_task_that_no_type_can_do_says_why_and_starts_once_one_can(open_plant):
    plant = open_plant(star(A1=only("Crane"), B2=only("", loaded=False)))

    unreached, barred = plant.move("C1", "B1"), plant.move("C2", "B2")
    plant.run(5)

    assert plant.task(unreached)["waiting"]["detail"] == "No vehicle can reach A1."
    assert plant.task(barred)["waiting"]["detail"] == "No route leads from the container to B2."
    load_site({"paths": star(A1=only(), B2=only())["paths"]})
    plant.finish()
    assert (plant.where("C1"), plant.where("C2")) == ("B1", "B2")


def test_a_container_is_put_away_where_a_vehicle_may_drop_it(open_plant):
    site = star(B1=only("Crane")) | {"containers": [box("C1", "A1"), box("NEW", "IN")]}
    find(site, "locations", "A2").update(only("", actions=[{"type": "pick", "requirement": "CONDITIONAL"}]))
    plant = open_plant(site)

    plant.move("NEW", kind="inbound")
    plant.finish()

    assert plant.where("NEW") == "B2"


def test_a_vehicle_goes_to_a_charger_at_which_its_type_charges(open_plant):
    charges = {"actions": [{"type": "startCharging", "requirement": "CONDITIONAL"}]}
    site = star()
    site["locations"] += [
        place("BARRED", "charger", 1, 5),
        place("FOR-TUGS", "charger", 2, 5, vehicle_rules=[{"vehicle_type": "Fork"}, {"vehicle_type": "Tug"} | charges]),
        place("FAR", "charger", 9, 5),
    ]
    site["paths"] += [
        {"from": "HUB", "to": "BARRED"} | only("Tug"),
        *({"from": "HUB", "to": code} for code in ("FOR-TUGS", "FAR")),
    ]
    plant = open_plant(site)

    plant.beats["V1"] = {"battery": 5}
    plant.run(2)

    assert plant.sent("device_code", "end_point", actions=["CHARGE"]) == [("V1", "FAR")]


def test_rack_levels_without_paths_of_their_own_are_served_from_their_node(open_plant):
    site = star()
    site["locations"] += [place(f"R{n}", "storage", 0, 6, nodes=["HUB"], height=n) for n in (1, 2)]
    plant = open_plant(site)

    for end in ("R1", "R2", "B1"):
        plant.move("C1", end)
        plant.finish()

    assert plant.sent("end_point") == [("R1",), ("R2",), ("B1",)]
    assert not {"unreachable_slot", "unfillable_slot"} & {one.code for one in check_site()}


def test_the_site_check_names_unknown_types_and_what_no_type_reaches(db):
    astray = {"degree": 1, "knots": [0, 0, 1, 1], "control_points": [[0, 5], [70, 70]]}
    site = star(A1=only("Crane"), A2=only("Fork", "Tug", loaded=False), B1=only("Fork", curve=astray))
    find(site, "locations", "B2").update(only("Crane"))
    site["devices"].append(device("V3", "agv", location="PARK1", vehicle_type="Frok"))

    found = findings(site)

    assert found["unreachable_slot"] == ["A1", "A2", "B1", "B2"]
    assert (found["unknown_vehicle_type"], found["no_type_serves"]) == (["V3"], ["B2"])
    assert found["curve_misses"] == ["HUB ↔ B1"]


def test_the_live_floor_gets_the_points_of_a_curve(db):
    bend = {"degree": 1, "knots": [0, 0, 0.5, 1, 1], "control_points": [[0, 5], [1, 5], [1, 10]]}
    load_site(star(A1=only("", curve=bend)))

    paths = json.loads(floor_map(current_site()).document)["paths"]

    assert [path[3:] for path in paths if path[3:]] == [[[1, 5]]]
    assert layout().course(["A1", "HUB", "IN"]) == [(1, 10), (1, 5), (0, 5), (0, 30)]


def test_stock_counts_as_reachable_only_if_one_type_can_take_it_all_the_way(open_plant):
    open_plant(star(A1=only("Fork"), A2=only("Tug"), ST1=only("Tug")))

    for routes in (Reachability(current_site(), clock.now()), OpenRoutes(current_site(), clock.now())):
        assert (routes.leads("A1", "ST1"), routes.leads("A2", "ST1")) == (False, True)
