import json

from django.db import transaction

from outbound.deliveries.models import Line
from tests.setup.desk import digest_in
from tests.support.sites import empties, hall, lot, tower
from warehouse.models import Container, Location, Path
from warehouse.services.floor import layout_changed
from wes_core import clock
from wes_core.events.models import Event
from wes_core.events.webhooks.models import Subscription
from wes_site.setup.site.loading import SECTIONS, load_site

WEBHOOK_SECRET = "whsec_" + "hush" * 8


def whole_site():
    source = {"code": "oms", "url": "http://127.0.0.1:9/orders", "start_at": "2026-01-01T00:00:00Z", "every_s": None}
    return tower([lot("茶", 5, batch="007", outbound_at="2026-05-01T00:00:00Z")], min_battery=35) | {
        "timezone": "Asia/Shanghai",
        "paths": [{"from": "IN", "to": "G1", "one_way": True, "length": 3}],
        "controllers": [{"code": "wcs", "url": "http://me:hush@127.0.0.1:9/c?hall=2&apikey=hush", "token": "hush"}],
        "AutoOutboundTask": {"Enable": True, "TargetAddresses": {"SC2": {"OUT": 3}, "SC1": "OUT"}},
        "skus": [{"sku": "茶", "name": "绿茶", "barcodes": ["036000291452"]}],
        "order_groups": [{"group": "post", "cut_off": "14:00"}],
        "delivery": {"max_outbound": 4},
        "lines": [{"line_no": "101", "line_type": "atm", "handcart": "C1"}],
        "order_sources": [source | {"slice_s": 60, "parts": 2, "auth_header": "X-Key", "auth_value": "hush"}],
        "polling": {"gateway_url": "http://127.0.0.1:9", "gateway_token": "hush", "configs": [{"name": "all"}]},
        "cards": [{"iccid": "89860000000000000001", "device_code": "V1", "network_status": 0}],
        "webhooks": [{"url": "http://127.0.0.1:9/hook", "secret": WEBHOOK_SECRET}],
        "notifications": [{"code": "leads", "secret_url": "json://127.0.0.1:9/hush"}],
    }


def test_an_export_has_every_section_and_no_secret_and_loads_into_an_empty_site(desk):
    with transaction.atomic():
        load_site(whole_site())
        content = desk.download("site.json")
        transaction.set_rollback(True)
    assert not Location.objects.exists()
    site = json.loads(content)

    load_site(site)

    assert b"hush" not in content
    assert list(site) == list(SECTIONS)
    assert all(site.values())
    assert not Subscription.objects.get().enabled
    assert json.loads(desk.download("site.json")) == site
    assert site["controllers"][0]["url"] == "http://127.0.0.1:9/c?hall=2"
    assert list(site["AutoOutboundTask"]["TargetAddresses"].items()) == [("SC2", {"OUT": 3}), ("SC1", {"OUT": 1})]
    assert (site["order_sources"][0]["every_s"], site["order_sources"][0]["auth_header"]) == (None, "X-Key")
    assert (site["settings"]["min_battery"], site["cards"][0]["network_status"]) == (35, 0)


def test_loading_an_export_where_it_came_from_keeps_secrets_and_absent_handcarts(desk):
    load_site(whole_site())
    Container.objects.update(location=None, left_at=clock.now())
    page = desk.client.get("/admin/set-up/site-file").text

    desk.load("site", desk.download("site.json"))

    assert "The handcart C1 is away" in page
    assert "without its login or key" in page
    assert "hush" not in page
    assert (Line.objects.get().handcart_id, Container.objects.get().location_id) == ("C1", None)
    assert Subscription.objects.values_list("secret", "enabled").get() == (WEBHOOK_SECRET, True)


def test_spare_handcarts_and_notes_are_exported_and_a_load_without_them_keeps_them(desk):
    carts = [{"code": "C1", "note": "Left wheel sticks"}, {"code": "C2", "note": ""}]
    load_site(empties(2) | {"handcarts": carts, "lines": [{"line_no": "101", "line_type": "atm", "handcart": "C1"}]})
    load_site({"handcarts": [{"code": "C1"}]})

    assert json.loads(desk.download("site.json"))["handcarts"] == carts
    assert "no container C9" in desk.causes("site", json.dumps({"handcarts": [{"code": "C9"}]}))[0]


def test_a_container_on_a_vehicle_is_written_at_the_place_kept_for_it(open_plant, desk):
    plant = open_plant(hall([lot("TEA", 5)]))
    plant.move("C1", "B1")
    plant.run_until(lambda: Container.objects.get().device_code, step_s=1)

    assert [one["location"] for one in json.loads(desk.download("site.json"))["containers"]] == ["B1"]


def test_an_upload_shows_what_it_would_remove_and_records_who_loaded_it(desk):
    load_site(whole_site())
    content = json.dumps({"paths": [{"from": "IN", "to": "OUT"}]})

    (paths,) = desk.preview("site", content).context["differences"]
    assert (paths.new, paths.removed, Path.objects.get().end_id) == (["IN → OUT"], ["IN → G1"], "G1")

    desk.load("site", content)
    assert Path.objects.get().end_id == "OUT"
    assert Event.objects.get(type="site.imported").data["by"] == "user:admin"


def test_a_load_is_refused_if_it_would_now_remove_or_overwrite_something_else(desk):
    load_site(whole_site())
    content = json.dumps({"paths": [{"from": "IN", "to": "G1", "length": 9}]})
    for change in (lambda: Path.objects.create(start_id="IN", end_id="OUT"), lambda: Path.objects.update(length=4)):
        digest = digest_in(desk.preview("site", content))
        change()
        layout_changed()
        refused = desk.preview("site", content, digest=digest)
        assert "Nothing was loaded" in refused.text and "IN → OUT" in refused.text
        assert (Path.objects.count(), Path.objects.filter(length=9).exists()) == (2, False)

    desk.preview("site", content, digest=digest_in(refused))
    assert Path.objects.get().length == 9


def test_work_on_the_floor_does_not_outdate_a_preview(open_plant, desk):
    plant = open_plant(site := hall([lot("TEA", 5)]))
    content = json.dumps(site | {"settings": {"min_battery": 35}})
    digest = digest_in(desk.preview("site", content))
    plant.order("SO-1", TEA=2)
    plant.finish()
    assert "next" in desk.preview("site", content, digest=digest).json()


def test_a_bad_site_file_is_refused_with_its_cause(desk):
    assert "not valid JSON" in desk.causes("site", "{")[0]
    assert "one JSON object" in desk.causes("site", "[]")[0]
    assert desk.causes("site", '{"paths": [{"from": "A", "to": "B"}]}') == ["paths: There is no location A."]


def test_each_section_needs_its_own_permissions(desk_with):
    clerk = desk_with("add_location", "change_location")
    assert "You may not change these sections: timezone" in clerk.causes("site", json.dumps(whole_site()))[0]

    clerk.load("site", json.dumps({"locations": whole_site()["locations"]}))

    assert list(json.loads(clerk.download("site.json"))) == ["locations"]
    assert desk_with("view_location").preview("site", "{}").status_code == 403
    assert desk_with().client.get("/admin/set-up/site.json").status_code == 403
