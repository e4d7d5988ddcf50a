import pytest

from tests.support.sites import hall, lot
from warehouse.products import services

TEA = {"sku": "TEA", "name": "Green tea", "barcodes": ["4006381333931"], "unit": "tin"}


@pytest.fixture
def plant(open_plant):
    plant = open_plant(hall([lot("TEA", 10) | {"compartment": "B2"}]))
    plant.post("/skus", [TEA, {"sku": "COLA", "barcodes": ["042100005264", "96385074", "int-7"]}])
    return plant


def test_a_post_changes_only_the_fields_that_it_gives(plant):
    plant.post("/skus", {"sku": "TEA", "unit": ""})
    assert plant.get("/skus/TEA") == TEA | {"unit": None, "image_url": None}
    assert {sku: (one.name, one.is_listed) for sku, one in services.describe(["TEA", "OIL"]).items()} == {
        "TEA": ("Green tea", True),
        "OIL": ("", False),
    }


def test_a_label_is_known_however_the_scanner_sends_it(plant):
    tea = ["4006381333931", "04006381333931", "]E04006381333931", "4006381333931\r\n", "４００６３８１３３３９３１"]
    tea += ["]C101040063813339311727013110L1", "(01)04006381333931(10)L1", "]d210L1\x1d0104006381333931"]
    tea += ["172701310104006381333931", "https://id.example/01/04006381333931/10/L1?17=270131", "400638133393112"]
    cola = ["0042100005264", "04252614", "00000096385074", "]E496385074", "INT-7"]
    wrong = ["4006381333932", "14006381333938", "400638133393", "100104006381333931", "TEA", "", "\x00"]
    expected = dict.fromkeys(tea, "TEA") | dict.fromkeys(cola, "COLA") | dict.fromkeys(wrong)
    assert {scan: services.identify(scan) for scan in expected} == expected
    assert [scan for scan in expected if services.matches("TEA", scan)] == tea


def test_a_sku_without_barcodes_goes_by_its_code(plant):
    assert [services.matches("OIL", scan) for scan in ("OIL", "]C0oil", "4006381333931")] == [True, True, False]


def test_stock_has_a_compartment(plant):
    assert plant.get("/containers/C1")["stock"][0]["compartment"] == "B2"
