import json
from copy import deepcopy

import pytest
from django.core.management import CommandError, call_command

from dispatch.models import Controller
from tests.support.sites import box, device, empties, find, hall, lot, place
from warehouse.models import Location, Path
from warehouse.site import current_site
from wes_core.errors import Refusal
from wes_site.setup.site.loading import load_site


@pytest.mark.parametrize(
    ("section", "entry", "named"),
    [
        ("locations", place("X", "attic", 0), "'attic'"),
        ("locations", place("X", "storage", "far"), "'far'"),
        ("locations", place("X", "storage", float("nan")), "nan"),
        ("locations", place("X", "storage", 0, capacity=0), "capacity = 0"),
        ("locations", place("X", "storage", 0, capacty=2), "capacty"),
        ("locations", place("A1", "storage", 0), "A1 stands twice"),
        ("locations", place("X", "storage", 0, behind="NOWHERE"), "NOWHERE"),
        ("locations", place("X", "storage", 0, behind="X"), "X cannot be behind X"),
        ("locations", place("X", "storage", 0, behind="OUT"), "X cannot be behind OUT"),
        ("paths", {"from": "A1", "to": "NOWHERE"}, "NOWHERE"),
        ("paths", {"from": "A1", "to": "B1", "length": -1}, "length = -1"),
        ("controllers", {"code": "x", "url": "ftp://wcs"}, "ftp://wcs"),
        ("controllers", {"code": "x", "url": "http://wcs", "protocol": "mqtt"}, "mqtt"),
        ("devices", device("X", "drone"), "drone"),
        ("devices", device("X", "agv", controller="nobody"), "nobody"),
        ("devices", device("X", "agv", controller=None), "X needs a controller"),
        ("devices", device("X", "agv", speed=0), "speed = 0"),
        ("devices", device("X", "handheld", serves=["NOWHERE"]), "NOWHERE"),
        ("containers", box("X", "NOWHERE"), "NOWHERE"),
        ("containers", box("X", "A1"), "A1 holds 1, but 2"),
        ("containers", box("X", "B1", lot("TEA", -3)), "qty = -3"),
        ("containers", box("X", "B1", lot("TEA", 3, received_at="last week")), "last week"),
    ],
)
def test_a_bad_entry_is_named_and_nothing_is_loaded(db, section, entry, named):
    site = empties(1)
    site.setdefault(section, []).append(entry)
    with pytest.raises(Refusal, match=named):
        load_site(site)
    assert not Location.objects.exists()


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b'{"timezone": "Mars/Base"}', "Mars/Base"),
        (b'{"settings": {"policy": "psychic"}}', "psychic"),
        (b'{"location": []}', "location is not a section"),
        (b'{"locations": {}}', "Expected a list"),
        (b'{"paths": [], "paths": []}', "stands twice"),
        (b"[]", "one JSON object"),
        (b'{"locations": [,]}', "line 1 column 16"),
        ('{"timezone": "上海"}'.encode("gb18030"), "not UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=range(9),
)
def test_a_bad_file_ends_the_command_with_its_cause(db, tmp_path, content, named):
    (tmp_path / "site.json").write_bytes(content)
    with pytest.raises(CommandError, match=named):
        call_command("load_site", tmp_path / "site.json")


def test_a_refused_secret_is_not_printed(db):
    with pytest.raises(Refusal) as refusal:
        load_site({"controllers": [{"code": "wcs", "url": "http://wcs", "token": "top secret"}]})
    assert "token" in refusal.value.detail
    assert "secret" not in refusal.value.detail


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_loads_as_windows_saves_it(db, tmp_path, encoding):
    (tmp_path / "site.json").write_text(
        json.dumps({"locations": [place("库位", "storage", 0)]}, ensure_ascii=False), encoding
    )
    call_command("load_site", tmp_path / "site.json")
    assert Location.objects.get().code == "库位"


def test_a_time_without_an_offset_is_the_sites(open_plant):
    plant = open_plant(hall([lot("TEA", 1, received_at="2026-01-02 08:00")]) | {"timezone": "Asia/Shanghai"})
    assert plant.get("/containers/C1")["stock"][0]["received_at"] == "2026-01-02T00:00:00Z"


def test_loading_again_updates_the_configuration_and_nothing_else(open_plant):
    site = hall([lot("TEA", 5)], [], [], min_battery=30)
    site["paths"] = [{"from": "PARK1", "to": code} for code in ("A1", "A2", "B1", "B2", "ST1", "OUT")]
    site["controllers"][0]["token"] = "kept"
    plant = open_plant(site)
    plant.order("SO-1", TEA=2)
    plant.move("C2", "OUT")
    plant.finish()
    plant.move("C1", "B1")
    plant.finish()
    for path in ("/containers/C2/remove", "/containers/C1/hold", "/site/pause", "/devices/V1/pause"):
        plant.post(path)
    Location.objects.filter(code="B2").update(enabled=False)
    again = deepcopy(site) | {"settings": {"ack_retries": 5}, "paths": site["paths"][:2]}
    find(again, "locations", "OUT")["capacity"] = 9
    del again["controllers"][0]["token"]

    load_site(again)

    assert (plant.where("C1"), plant.stock("C1"), plant.get("/containers/C1")["held"]) == ("B1", {"TEA": 3}, True)
    assert (plant.where("C2"), plant.get("/devices/V1")["location"]) == (None, "B1")
    assert (plant.get("/devices/V1")["unfit"], plant.get("/locations/B2")["enabled"]) == ("device_held", False)
    assert (current_site().paused, current_site().min_battery, current_site().ack_retries) == (True, 30, 5)
    assert (plant.get("/locations/OUT")["capacity"], Path.objects.count(), Controller.objects.get().token) == (
        9,
        2,
        "kept",
    )


def test_a_location_cannot_shrink_below_what_stands_there(open_plant):
    site = empties(2)
    for container in site["containers"]:
        container["location"] = "OUT"
    open_plant(site)
    with pytest.raises(Refusal, match="OUT holds 1, but 2"):
        load_site({"locations": [place("OUT", "exit", 0)]})


def test_a_stored_token_does_not_follow_its_controller_to_another_host(db):
    load_site({"controllers": [{"code": "wcs", "url": "http://wcs/in", "token": "kept"}]})
    load_site({"controllers": [{"code": "wcs", "url": "http://wcs/commands"}]})
    with pytest.raises(Refusal, match="Give its token again"):
        load_site({"controllers": [{"code": "wcs", "url": "http://elsewhere/commands"}]})
    assert list(Controller.objects.values_list("url", "token")) == [("http://wcs/commands", "kept")]
