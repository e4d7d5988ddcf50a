from base64 import b64encode
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from tests.support.forms import OpenForm
from tests.support.sites import hall, lot
from warehouse.models import Stock
from warehouse.products import services
from warehouse.services.containers import open_inventory

TEA = {"sku": "TEA", "name": "Green tea", "barcodes": ["4006381333931"], "unit": "tin"}


@pytest.fixture
def plant(open_plant):
    plant = open_plant(hall([lot("TEA", 10) | {"compartment": "B2"}]))
    plant.post("/skus", [TEA, {"sku": "COLA", "barcodes": ["042100005264", "96385074", "int-7"]}])
    return plant


def test_a_post_changes_only_the_fields_that_it_gives(plant):
    plant.post("/skus", {"sku": "TEA", "unit": ""})
    assert plant.get("/skus/TEA") == TEA | {"unit": None, "image_url": None, "has_image": False}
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


def test_stock_has_a_compartment_that_can_be_changed_and_outlasts_a_write_off(plant, admin_client):
    assert plant.stock("C1", "compartment") == {"TEA": "B2"}
    OpenForm(admin_client, "/admin/warehouse/container/C1/do/compartment/").send(
        lot=Stock.objects.get().id, compartment="C3"
    )
    plant.post("/containers/C1/adjust", {"ref": "1", "sku": "TEA", "delta": -10, "reason": "overlooked"})
    with open_inventory(["C1"]) as inventory:
        inventory.recount("C1", "TEA", None, 10)
    assert plant.stock("C1", "compartment") == {"TEA": "C3"}


def test_a_barcode_names_one_sku_however_it_is_spelt_and_may_be_traded(plant):
    assert plant.refusal("/skus", [{"sku": "NEW"}, {"sku": "OIL", "barcodes": ["04252614"]}]) == (409, "barcode_taken")
    assert [one["sku"] for one in plant.all("/skus")] == ["COLA", "TEA"]

    plant.post("/skus", [{"sku": "OIL", "barcodes": TEA["barcodes"]}, {"sku": "TEA", "barcodes": []}])
    assert [one["sku"] for one in plant.all("/skus?barcode=04006381333931")] == ["OIL"]
    assert plant.call("DELETE", "/skus/OIL").status_code == 204
    assert (plant.all("/skus?barcode=4006381333931"), plant.call("GET", "/skus/OIL").status_code) == ([], 404)


def test_bad_fields_are_refused(plant):
    faults = [{"barcodes": [one]} for one in ("4.00638E+12", 4.00638e12, "4006380000000", "", "a\nb")]
    faults += [{"image_url": "javascript:alert(1)"}, {"image": "a"}, {"image": b64encode(b"<svg/>").decode()}]
    assert {plant.refusal("/skus", {"sku": "TEA"} | fault) for fault in faults} == {(400, "invalid")}


def png(colour):
    Image.new("RGBA", (2000, 1000), colour).save(file := BytesIO(), "PNG")
    return file.getvalue()


def test_an_uploaded_picture_is_served_small_and_by_berthline_itself(plant, admin_client, client):
    def address():
        return services.describe(["TEA"])["TEA"].image_url

    image = f"data:image/png;base64,{b64encode(png((0, 0, 0, 0))).decode()}"
    assert plant.post("/skus", {"sku": "TEA", "image": image, "image_url": "http://wms/tea.jpg"})["has_image"]
    served = Image.open(BytesIO(admin_client.get(first := address()).content))
    assert (served.format, served.size, served.getpixel((0, 0))) == ("JPEG", (640, 320), (255, 255, 255))
    assert client.get(first).status_code == 302

    form = OpenForm(admin_client, "/admin/warehouse/sku/TEA/change/")
    assert "not a picture" in form.send(image=SimpleUploadedFile("a.png", png("red")[:200])).text
    form.send(image=SimpleUploadedFile("a.png", png("red")))
    assert [admin_client.get(one).status_code for one in (first, address())] == [404, 200]
    admin_client.post("/admin/warehouse/sku/TEA/do/remove-picture/")
    assert address() == "http://wms/tea.jpg"


def test_the_admin_adds_finds_and_deletes_a_product(plant, admin_client):
    form = OpenForm(admin_client, "/admin/warehouse/sku/add/")
    assert "cannot name both TEA and OIL" in form.send(sku="OIL", barcodes="4006381333931").text
    form.send(barcodes="036000291452\r\nOIL-1\r\n")
    assert plant.get("/skus/OIL")["barcodes"] == ["036000291452", "OIL-1"]
    assert [one.sku for one in admin_client.get("/admin/warehouse/sku/?q=0036000291452").context["cl"].result_list] == [
        "OIL"
    ]
    admin_client.post("/admin/warehouse/sku/OIL/delete/", {"post": "yes"})
    assert services.identify("OIL-1") is None
