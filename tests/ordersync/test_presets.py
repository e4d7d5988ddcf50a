"""Each system's ready settings, chosen in the admin, against its stand-in."""

from urllib.parse import urlsplit

import pytest

from ordersync.models import OrderSource
from ordersync.presets import PRESETS
from tests.ordersync.conftest import minute, order_ids, parts, slices, sync
from tests.ordersync.vendors import VENDORS, ZONE, Sale
from wes_site.setup.site.export import export_site
from wes_site.setup.site.loading import load_site

SOURCES = "/admin/ordersync/ordersource"


@pytest.fixture(params=PRESETS)
def preset(request):
    return request.param


@pytest.fixture
def vendor(preset):
    vendor = VENDORS[preset]()
    yield vendor
    vendor.close()


@pytest.fixture
def plant(open_plant, admin_client, preset, vendor):
    plant, add = open_plant({"timezone": ZONE.key}), f"{SOURCES}/add/?preset={preset}"
    offered = {field.name: field.value() for field in admin_client.get(add).context["adminform"].form}
    typed = {"code": "oms", "url": vendor.url + urlsplit(offered["url"]).path, "new_auth_value": vendor.auth_value}
    typed |= {"start_at_0": "2026-01-05", "start_at_1": "13:00", "slice_s": 3600, "parts": 2, "every_s": ""}
    saved = admin_client.post(add, {name: value for name, value in (offered | typed).items() if value is not None})
    assert saved.status_code == 302, saved.context["errors"]
    admin_client.post(f"{SOURCES}/oms/do/enable/")
    return plant


def test_every_page_and_every_edge_is_read(plant, vendor):
    vendor.sales = [Sale(number, minute(1), {"TEA": 2}) for number in range(1, 261)]
    vendor.sales += [Sale(1000 + at, minute(at), {"TEA": 2}) for at in (-1, 0, 30, 60)]
    sync(plant), sync(plant)

    assert order_ids(plant) == sorted(str(one.number) for one in vendor.sales if one.number != 999)
    assert ([one["status"] for one in slices(plant)], plant.alarms()) == (["FINISHED"] * 2, [])


def test_each_change_in_the_shop_reaches_the_order(plant, vendor):
    goods = {"TEA": 2, "RICE": 4}
    states = ["ready", "ready", "ready", "ready", "waiting", "cancelled", "shipped"]
    vendor.sales = [Sale(number, minute(5), goods, state) for number, state in enumerate(states, 1)]
    sync(plant)
    assert (order_ids(plant), plant.alarms()) == (["1", "2", "3", "4"], [])

    vendor.sales = [Sale(1, minute(70), goods | {"TEA": 0})]
    states = ["cancelled", "waiting", "shipped", "ready"]
    vendor.sales += [Sale(number, minute(70), goods, state) for number, state in enumerate(states, 2)]
    sync(plant)

    both = [("TEA", 2), ("RICE", 4)]
    assert {
        one["order_id"]: (one["status"], one["hold_reason"], [(line["sku"], line["qty"]) for line in one["lines"]])
        for one in plant.all("/orders")
    } == {
        "1": ("SHORT", None, [("RICE", 4)]),
        "2": ("CANCELED", None, both),
        "3": ("SHORT", "source_hold", both),
        "4": ("SHORT", "shipped_at_source", both),
        "5": ("SHORT", None, both),
    }


def test_the_settings_outlast_an_export_and_a_wrong_key_fails(plant):
    stored = list(OrderSource.objects.values())
    exported = export_site(["order_sources"]).sections
    load_site(exported)
    assert stored == list(OrderSource.objects.values())

    OrderSource.objects.update(auth_value="wrong")
    sync(plant)
    assert (parts(plant, "status"), plant.alarms()) == (["FAILED"] * 2, ["order_sync_failed"])
