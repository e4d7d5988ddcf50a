import json
import math
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction

from tests.setup.desk import digest_in
from tests.support.forms import OpenForm
from tests.support.lif import FORK, action, aisle, both_ways, edge, lif, lif_layout, node, station
from tests.support.sites import box, device, empties, place
from warehouse.driving import EdgeRule
from warehouse.models import Location, Path
from warehouse.services import floor
from warehouse.services.floor import layout
from wes_core import clock
from wes_core.errors import BadInput, Conflict
from wes_site.setup.lif import notes
from wes_site.setup.lif.exporting import LifExport
from wes_site.setup.lif.importing import LifImport
from wes_site.setup.site.export import export_site
from wes_site.setup.site.loading import load_site

pytestmark = pytest.mark.django_db

BEND = {
    "degree": 2,
    "knotVector": [0, 0, 0, 1, 1, 1],
    "controlPoints": [{"x": 0, "y": 0}, {"x": 4, "y": 0}, {"x": 4, "y": 3}],
}


def load(document, **options):
    plan = LifImport(document, **options)
    plan.store()
    return {note.text: note.names for note in plan.notes}


def exported():
    return json.loads(LifExport(layout(), clock.now()).text())


def ways(vehicle_type=FORK):
    return {way[:2]: way.rule for way in layout().ways(vehicle_type)}


def only(*sets, loaded=True, unloaded=True):
    return {"loadRestriction": {"loaded": loaded, "unloaded": unloaded, "loadSetNames": list(sets)}}


def rich():
    nodes = [
        node("A", 0, types=(FORK, "Tug"), theta=1.5),
        node("B", 4, 3, actions=[action("pick", loadType="EUR"), action("drop")]),
        node("C", 9, 0, types=(FORK, "Tug"), actions=[action("startCharging")]),
    ]
    edges = [
        edge("A", "B", trajectory=BEND, maxSpeed=0.5, vehicleOrientation=3.1416, actions=[action("beep", "REQUIRED")]),
        edge("B", "A", maxSpeed=0.2, rotationAtStartNodeAllowed="CW", **only("EUR", unloaded=False)),
        edge("B", "A", maxHeight=2, reentryAllowed=False, **only(loaded=False)),
        *both_ways("A", "C", types=(FORK, "Tug")),
    ]
    racks = [station("LOW", "B", stationHeight=0), station("HIGH", "B", stationHeight="2.5")]
    return lif(nodes, edges, [*racks, station("C", "C"), station("WIDE", "A", "B", stationPosition={"x": 2, "y": 2})])


def test_a_file_gives_locations_and_paths_with_all_that_vehicles_need():
    load(rich())

    places = layout().places
    assert {code: (one.kind, one.nodes, one.height) for code, one in places.items()} == {
        "A": ("waypoint", (), None),
        "B": ("waypoint", (), None),
        "C": ("charger", ("C",), None),
        "LOW": ("storage", ("B",), 0),
        "HIGH": ("storage", ("B",), 2.5),
        "WIDE": ("storage", ("A", "B"), None),
    }
    assert (places["A"].theta, places["HIGH"].map_id, places["HIGH"].x, places["WIDE"].x) == (1.5, "hall", 4, 2)
    assert layout().node_rule("B", FORK).actions[0].parameters == (("loadType", "EUR"),)
    rule = ways()["A", "B"]
    assert (rule.max_speed, rule.orientation, rule.actions[0].type) == (0.5, math.pi, "beep")
    assert layout().distance("A", "HIGH") == rule.curve.length > 5
    assert set(ways("Tug")) == {("A", "C"), ("C", "A")}
    assert sorted(map(str, Path.objects.all())) == ["A → B", "A ↔ C", "B → A"]


@pytest.mark.parametrize("by", ["lif", "site file"])
def test_an_export_gives_an_empty_site_the_same_layout(by):
    with transaction.atomic():
        load(rich())
        before, file, site = layout(), exported(), json.loads(json.dumps(export_site().sections))
        assert not LifImport(rich()).changes_anything
        assert not LifImport(file).changes_anything
        transaction.set_rollback(True)

    load(file) if by == "lif" else load_site(site)

    assert (layout().places, set(layout().links)) == (before.places, set(before.links))


def test_a_site_that_was_set_up_by_hand_comes_back_from_its_export():
    site = empties(1) | {
        "paths": [{"from": "IN", "to": "A1", "length": 3}, {"from": "OUT", "to": "A1", "one_way": True}]
    }
    site["locations"].append(place("PLUG", "charger", 3))
    with transaction.atomic():
        load_site(site)
        kinds, file = dict(Location.objects.values_list("code", "kind")), exported()
        assert LifExport(layout(), clock.now()).notes == [(notes.LENGTHS, ["IN ↔ A1"])]
        assert not LifImport(file).changes_anything
        transaction.set_rollback(True)

    load(file)

    assert dict(Location.objects.values_list("code", "kind")) == kinds
    assert ways("any") == dict.fromkeys([("IN", "A1"), ("A1", "IN"), ("OUT", "A1")], EdgeRule())


def test_what_is_not_honoured_is_named_and_closed_where_that_is_safer():
    nodes = [node("A", 0), node("B", 9, actions=[action("pick")]), node("C", 5, 5, actions=[action("startCharging")])]
    edges = [
        edge("A", "B", rotationAtEndNodeAllowed="NONE", reentryAllowed=False, **only("EUR")),
        edge("B", "A", trajectory=BEND),
        edge("A", "A"),
        edge("A", "C", maxSpeed=2, corridor={}, actions=[action("beep", "OPTIONAL")]),
        edge("A", "C", maxSpeed=1, rotationAtEndNodeAllowed="BOTH"),
        edge("C", "A", types=()),
    ]

    assert load(lif(nodes, edges, [station("A", "B")])) == {
        notes.LOAD_SETS: ["A-B (EUR)"],
        notes.ROTATION: ["A-B"],
        notes.REENTRY: ["A-B"],
        notes.CURVE_MISSES: ["B-A"],
        notes.LOOPS: ["A-A"],
        notes.UNKNOWN_FIELDS: ["corridor (A-C)"],
        notes.UNSENT_ACTIONS: ["beep (A-C)"],
        notes.PARALLEL: ["A → C"],
        notes.NO_TYPE: ["C-A"],
        notes.RENAMED: ["A → station-A"],
        notes.ONE_WAY_HANDLING: ["station-A"],
        notes.CHARGING_NODES: ["C"],
    }
    assert {ends: (rule.loaded, rule.max_speed) for ends, rule in ways().items()} == {
        ("A", "B"): (False, None),
        ("A", "C"): (True, 1),
    }


def test_the_sites_load_set_opens_what_allows_it_and_is_remembered():
    file = lif([node("A", 0), node("B", 9)], [edge("A", "B", **only("BIN", "EUR")), edge("B", "A", **only("BIN"))])

    assert load(file, load_set="EUR") == {notes.LOAD_SETS: ["B-A (BIN)"]}
    assert [ways()[ends].loaded for ends in (("A", "B"), ("B", "A"))] == [True, False]
    assert (LifImport(file).load_set, LifImport(file).changes_anything) == ("EUR", False)


def test_loading_again_keeps_what_was_set_since():
    load(rich())
    Location.objects.filter(code="LOW").update(kind="exit", capacity=4, zone="cold", sort_no=7, enabled=False)
    Location.objects.filter(code="C").update(kind="waypoint")
    Path.objects.update(length=40)
    floor.layout_changed()
    newer = rich()
    newer["layouts"][0]["stations"][0]["stationHeight"] = 0.2
    newer["layouts"][0]["edges"][0]["vehicleTypeEdgeProperties"][0]["maxSpeed"] = 0.4

    load(newer)

    low = Location.objects.get(code="LOW")
    assert (low.kind, low.capacity, low.zone, low.sort_no, low.enabled, low.height) == (
        "exit",
        4,
        "cold",
        7,
        False,
        0.2,
    )
    assert (layout()["C"].kind, ways()["A", "B"].max_speed, layout().distance("A", "B")) == ("waypoint", 0.4, 40)


def test_a_newer_file_removes_what_it_lacks_but_not_what_is_in_use():
    load(aisle(5))
    vehicle = {"controllers": empties(0)["controllers"], "devices": [device("V1", "agv", location="N3")]}
    load_site({"containers": [box("C1", "S4")]} | vehicle)

    told = load(aisle(2))

    assert set(layout().places) == {"N1", "N2", "S2", "N3", "N4", "S4"}
    assert (set(ways()), layout()["S4"].enabled) == ({("N1", "N2"), ("N2", "N1")}, False)
    assert (told[notes.IN_USE], told[notes.VEHICLES]) == (["N3", "N4", "S4"], ["V1 (N3)"])


def test_a_station_may_move_to_a_new_node_while_it_holds_a_container():
    load(aisle(2))
    load_site({"containers": [box("C1", "S2")]})

    assert load(lif([node("N1", 5), node("NEW", 9)], both_ways("N1", "NEW"), [station("S2", "NEW")])) == {}
    assert (set(layout().places), layout().distance("N1", "S2")) == ({"N1", "NEW", "S2"}, 4)


def test_other_makers_other_halls_and_paths_made_by_hand_stay_unless_the_file_is_the_whole_layout():
    load(aisle(2))
    paths = [{"from": "N1", "to": "N2"}, {"from": "N1", "to": "IN"}]
    load_site({"locations": [place("IN", "entry", 0)], "paths": paths})
    load(lif([node(code, x, map_id="annex") for code, x in (("X", 50), ("Y", 60))], [edge("X", "Y")]))
    tugs = lif([node("N1", 5, types=["Tug"]), node("T", 7, types=["Tug"])], [edge("N1", "T", types=["Tug"])])

    told = load(tugs)

    by_hand = {("N1", "IN"), ("IN", "N1")}
    assert set(ways()) == {("N1", "N2"), ("N2", "N1"), ("X", "Y")} | by_hand
    assert set(ways("Tug")) == {("N1", "T")} | by_hand
    assert told == {notes.OTHER_TYPES: [FORK], notes.PATHS_KEPT: ["N1 → IN", "IN → N1"]}
    load(tugs, replacing=True)
    assert (set(layout().places), layout().vehicle_types) == ({"N1", "T"}, {"Tug"})


def test_another_makers_node_of_the_same_id_cannot_move_one_that_is_in_use():
    load(aisle())

    with pytest.raises(Conflict, match="puts N1 somewhere else, but the vehicle types Fork"):
        load(lif([node("N1", 70, types=["Tug"])]))


def test_each_layout_is_on_its_level_and_one_without_a_number_gets_a_free_one():
    layouts = [
        lif_layout([node("A", 0)], [edge("A", "B")], layoutLevelId="0"),
        lif_layout([node("B", 0, map_id="up")], layoutLevelId="Mezzanine", layoutId="upper"),
        lif_layout([node("C", 0, map_id="down")], layoutLevelId=-1),
    ]

    assert load({"layouts": layouts})[notes.LEVELS] == ["upper: 1"]
    assert [(one.level, one.map_id) for one in layout().places.values()] == [(0, "hall"), (1, "up"), (-1, "down")]
    assert [len(one["edges"]) for one in exported()["layouts"]] == [0, 1, 0]


def test_a_file_of_version_two_is_read():
    types = {"mobileRobotTypes": [{"manufacturer": "Acme", "seriesName": "L1"}]}
    rule = types | {"maximumSpeed": 0.7, "mobileRobotOrientations": [3, 0], "requiredActions": [{"actionType": "beep"}]}
    nodes = [
        {"nodeId": code, "nodePosition": {"x": x, "y": 0}, "mobileRobotTypeNodeProperties": [types]}
        for code, x in (("A", 0), ("B", 5))
    ]
    edges = [{"startNodeId": "A", "endNodeId": "B", "mobileRobotTypeEdgeProperties": [rule]}]

    assert load({"origins": [{"originId": "o", "layouts": [lif_layout(nodes, edges)]}]}) == {}
    rule = ways("Acme.L1")["A", "B"]
    assert (rule.max_speed, rule.orientation, rule.rotation_allowed) == (0.7, 0, False)
    assert rule.actions[0].requirement == "REQUIRED"


def two_nodes(**rule):
    return lif([node("A", 0), node("B", 4, 3)], [edge("A", "B", **rule)])


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ([], "not a LIF file"),
        (empties(1), "not a LIF file"),
        ({"origins": [{"layouts": []}] * 2}, "several origins"),
        (lif([node("A", 0), node("A", 1)]), "The id A stands twice"),
        (lif([node("A ", 0)]), "begin or end with a space"),
        (lif([node("A" * 101, 0)]), r"nodes\[0\].nodeId"),
        (lif([node("..", 0)]), "only dots"),
        (lif([node("A", math.nan)]), "nodePosition.x"),
        (lif([node("A", 0, theta=90)]), "in radians"),
        (lif([node("A", 0, types=(FORK, FORK))]), "names a vehicle type twice"),
        (lif([node("A", 0, actions=[action("beep", tone="\0")])]), "not plain JSON"),
        (lif([node("A", 0)], [edge("A", "B")]), "A-B names the node B"),
        (lif([node("A", 0)], [], [station("S", "B")]), "S names the node B"),
        (two_nodes(maxSpeed=0), "maxSpeed = 0: A speed limit"),
        (two_nodes(trajectory=BEND | {"degree": 3}), "trajectory: A curve needs"),
        (two_nodes(trajectory=BEND | {"knotVector": [0, 0, 1, 0, 1, 1]}), "must rise"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(document, cause):
    with pytest.raises(BadInput, match=cause):
        load(document)

    assert not Location.objects.exists()


def test_an_import_is_refused_if_the_floor_changed_while_it_was_worked_out():
    plan = LifImport(aisle())
    load_site(empties(1))

    with pytest.raises(Conflict):
        plan.store()


def test_the_commands_tell_what_they_do(tmp_path):
    def run(*arguments):
        call_command(*arguments, stdout=(out := StringIO()))
        return out.getvalue()

    (file := tmp_path / "hall.lif").write_text(json.dumps(rich()), encoding="utf-8-sig")

    assert "B-A (EUR)" in run("import_lif", file, "--dry-run")
    assert not Location.objects.exists()
    assert "Paths · New (3)" in run("import_lif", file)
    run("export_lif", file)
    assert "Nothing was changed." in run("import_lif", file)
    with pytest.raises(CommandError, match="No such file"):
        run("export_lif", tmp_path / "none" / "hall.lif")


def test_the_page_draws_a_preview_and_loads_only_what_it_showed(desk):
    load(aisle(3))
    newer = json.dumps(lif([node("N1", 5), node("N2", 11), node("<b>", 0)], [edge("N1", "<b>", reentryAllowed=False)]))

    preview = desk.preview("lif", newer)
    load(aisle(4))
    stale = desk.preview("lif", newer, digest=digest_in(preview))

    assert all(f'class="{one}"' in preview.text for one in ("way new", "way removed", "node changed", "place removed"))
    assert "&lt;b&gt;</text>" in preview.text
    assert str(notes.REENTRY) in preview.text
    assert (stale.context["outdated"], "<b>" in layout()) == (True, False)
    desk.load("lif", newer)
    assert [one["nodeId"] for one in json.loads(desk.download("layout.lif.json"))["layouts"][0]["nodes"]] == [
        "<b>",
        "N1",
        "N2",
    ]


def test_loading_needs_the_right_to_delete_and_exporting_the_right_to_see(desk_with):
    clerk = desk_with(*(f"{act}_{model}" for act in ("add", "change") for model in ("location", "path")))

    assert "Load a LIF file" not in clerk.client.get("/admin/set-up/layout-file").text
    assert clerk.preview("lif", json.dumps(aisle())).status_code == 403
    assert desk_with("view_location").client.get("/admin/set-up/layout.lif.json").status_code == 403


def test_spreadsheets_and_a_short_site_file_drop_no_restriction(desk):
    load(rich())
    places, rules = layout().places, set(layout().ways(FORK))

    desk.load("locations", "code,zone\nHIGH,cold\nA,cold\n")
    desk.load("paths", "from,to,length\nC,A,9\n")
    load_site({"locations": [place("HIGH", "storage", 4, 3), place("A", "waypoint", 0)]})

    assert (layout().places, set(layout().ways(FORK))) == (places, rules)


def test_the_admins_forms_keep_rules_and_check_them(admin_client, db):
    load(rich())
    path = Path.objects.get(start="A", end="B")
    address = f"/admin/warehouse/path/{path.pk}/change/"

    refused = OpenForm(admin_client, address).send(vehicle_rules='[{"max_sped": 1}]')
    OpenForm(admin_client, address).send(length="8")
    OpenForm(admin_client, "/admin/warehouse/location/HIGH/change/").send(zone="cold")

    assert "Unknown field max_sped" in refused.text
    assert Path.objects.values_list("length", "vehicle_rules").get(pk=path.pk) == (8, path.vehicle_rules)
    assert (layout()["HIGH"].zone, layout()["HIGH"].nodes, layout()["HIGH"].height) == ("cold", ("B",), 2.5)


def test_a_node_must_exist_and_cannot_be_deleted_while_a_location_is_served_from_it():
    load(aisle())

    with pytest.raises(BadInput, match="S2 cannot be served from N9"):
        load_site({"locations": [place("S2", "storage", 0, nodes=["N9"])]})
    with pytest.raises(Conflict, match="N2 ← Location S2"):
        floor.delete(Location.objects.filter(code="N2"))


def test_the_api_shows_nodes_and_rules(open_plant):
    plant = open_plant(empties(0))
    load(rich())

    paths = {(one["from"], one["to"]): one for one in plant.all("/paths")}

    assert paths["A", "B"]["vehicle_rules"][0]["max_speed"] == 0.5
    assert plant.get(f"/paths/{paths['A', 'C']['id']}")["one_way"] is False
    assert (plant.get("/locations/HIGH")["nodes"], plant.get("/locations/A")["theta"]) == (["B"], 1.5)


def test_a_site_files_preview_shows_a_changed_rule(desk):
    load(rich())
    site = export_site(["locations", "paths"]).sections
    next(one for one in site["paths"] if one["to"] == "B")["vehicle_rules"][0]["max_speed"] = 0.1

    preview = desk.load("site", json.dumps(site))

    assert [one.changed for one in preview.context["differences"]] == [[], ["A → B"]]
    assert ways()["A", "B"].max_speed == 0.1


def test_each_direction_keeps_the_files_edge_id_through_site_file_and_export():
    document = aisle()
    for number, one in enumerate(document["layouts"][0]["edges"][:3]):
        one["edgeId"] = f"e{number}"
    ids = {("N1", "N2"): "e0", ("N2", "N1"): "e1", ("N2", "N3"): "e2", ("N3", "N2"): ""}

    for _again in range(2):
        load(document)
        load_site({"paths": json.loads(json.dumps(export_site().sections["paths"]))})
        assert {way[:2]: way.rule.edge_id for way in layout().ways(FORK)} == ids

    assert list(Path.objects.values_list("one_way", flat=True)) == [False, False]
    written = {(one["startNodeId"], one["endNodeId"]): one["edgeId"] for one in exported()["layouts"][0]["edges"]}
    assert written == ids | {("N3", "N2"): "N3-N2"}
