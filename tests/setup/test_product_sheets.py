"""The SKU list in spreadsheets and site files, and compartments in the stock's."""

import pytest

from tests.setup.desk import workbook
from tests.support.sites import hall, lot
from warehouse.models import Stock
from warehouse.products import services
from warehouse.products.models import Sku
from wes_core.db import locks
from wes_core.errors import Refusal
from wes_site.setup.site.loading import load_site


def barcodes():
    return dict(Sku.objects.values_list("sku", "barcodes"))


def test_barcodes_are_read_as_people_and_spreadsheets_write_them(desk):
    rows = [
        ["A", 4006381333931],
        ["B", 36000291452],
        ["C", "96385074 55123457"],
        ["C", "C-1"],
        ["D", "9780201379624.0"],
    ]
    desk.load("skus", workbook(products=[["SKU", "EAN"], *rows]))
    assert [services.identify(scan) for scan in ("4006381333931", "036000291452", "9780201379624")] == ["A", "B", "D"]
    assert barcodes()["C"] == ["96385074", "55123457", "C-1"]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("4.00638E+12", "rounded"),
        ('"4,00638E+12"', "rounded"),
        ("96385074; 4.00638E+12", "rounded"),
        ("4006380000000", "rounded"),
        ('"4,006,381,333,931"', "thousands"),
        ("0036000291452", "cannot name both A and B"),
    ],
)
def test_a_ruined_or_shared_barcode_stops_the_import(desk, cell, cause):
    [fault] = desk.causes("skus", f"sku,barcodes\nA,036000291452\nB,{cell}\n")
    assert fault.startswith("Row 3: ") and cause in fault


def test_an_export_keeps_barcodes_text_and_dropped_zeros_change_nothing(desk):
    desk.load("skus", "sku,name,barcodes\nA,Tea,00123\n")
    assert desk.download("export/warehouse.sku.csv").decode().splitlines()[1] == "A,Tea,00123;,,"
    assert desk.counts("skus", "sku,barcodes\nA,123\n") == {"unchanged": 1}


def test_a_long_list_is_refused_whole_and_may_trade_barcodes_across_its_parts(db, monkeypatch):
    monkeypatch.setattr(locks, "ROWS_PER_TURN", 1)
    load_site({"skus": [{"sku": "A", "barcodes": ["a"]}, {"sku": "Z", "barcodes": ["z"]}]})
    with pytest.raises(Refusal, match="cannot name both"):
        load_site({"skus": [{"sku": "M"}, {"sku": "A", "barcodes": ["z"]}]})
    assert barcodes() == {"A": ["a"], "Z": ["z"]}

    load_site({"skus": [{"sku": "A", "barcodes": ["z"]}, {"sku": "M"}, {"sku": "Z", "barcodes": ["a"]}]})
    assert (services.identify("a"), services.identify("z")) == ("Z", "A")


def test_a_stock_sheet_sets_keeps_and_clears_compartments(desk):
    def after(sheet):
        desk.load("stock", sheet, replacing="on")
        return Stock.objects.values_list("batch", "compartment").get()

    def export():
        return desk.download("export/warehouse.stock.csv").decode()

    load_site(hall([lot("TEA", 2, compartment="A1"), lot("TEA", 3, compartment="A2")]))
    assert Stock.objects.get().compartment == "A1, A2"
    assert desk.counts("stock", moved := "container,sku,qty,compartment\nC1,TEA,5,X9\n") == {"kept": 1}
    assert after(moved) == ("", "X9")
    assert after("container,sku,qty,compartment\nC1,TEA,4,\n") == ("", "X9")
    assert after(export().replace("TEA,4,", "TEA,4,L2")) == ("L2", "X9")
    assert after(export().replace(",X9,", ",,")) == ("L2", "")
