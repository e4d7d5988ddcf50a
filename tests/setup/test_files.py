"""Files as people save them, and exports that read back unchanged."""

import csv
import io

import pytest
from openpyxl import load_workbook

from outbound.orders.models import Order
from tests.setup.desk import workbook
from tests.support.sites import box, device, lot, place
from warehouse.models import Location
from wes_site.setup.site.loading import load_site
from wes_site.setup.spreadsheets.subjects import BY_LIST, SUBJECTS

CLEAN = "code,kind,x,y,zone\n007,storage,1.5,2,冷库\n"
HEADER, ROW = ["code", "kind", "x", "y", "zone"], ["007", "storage", 1.5, 2, "冷库"]
AWKWARD = ["=1+1", "+A", "-1", "@x", "'=q", "'7", "007", "1E+5", "#N/A", '="x"', "a;b,c", "<b>x</b>", "9" * 20]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        ("Locations\n\n CODE ; Kind ;X (m);Y;Zone\n;;;;\n007;Storage slot;1,5;2;冷库\n\n", {}),
        (CLEAN.replace("007", '="007"'), {}),
        (CLEAN.replace("007", "'007"), {}),
        (CLEAN.encode("gb18030"), {"encoding": "gb18030"}),
        (CLEAN.replace(",", "\t").encode("utf-16"), {"encoding": "utf-16"}),
        (CLEAN.replace("1.5", "1.500"), {"decimal_mark": "."}),
        (workbook(Notes=[["Ask the office"]], Slots=[["Our slots"], [], HEADER, ROW]), {}),
        (workbook(Old=[HEADER, ["X", "exit", 0, 0]], New=[HEADER, ROW]), {"sheet": "New"}),
        ("货位,x,y,zone\n007,1.5,2,冷库\n", {"column_code": "title:货位", "column_kind": "all:storage"}),
    ],
    ids=lambda value: "file" if isinstance(value, str | bytes) else "-".join(value),
)
def test_an_untidy_file_gives_the_same_result(desk, content, options):
    desk.load("locations", content, **options)
    assert list(Location.objects.values_list(*HEADER).get()) == ROW


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("gb18030"), "name its encoding, such as gb18030"),
        (CLEAN.replace("1.5", "1.500"), "Choose the decimal mark"),
        (CLEAN.replace("007", "1.2E+15"), "rounded this code"),
        (CLEAN.replace("code", "slot"), "Choose which column of the file holds: Code"),
        ("code,x,y\nA,1,1\n", "A is new, so it needs: Kind"),
        (workbook(One=[HEADER, ROW], Two=[HEADER, ROW]), "Several sheets have these columns: One, Two"),
        (b"PK\x03\x04 cut short", "damaged"),
        ("code,kind\n", "no rows under it"),
        ("", "The file is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "file",
)
def test_a_doubtful_file_gets_a_message_that_names_the_cause(desk, content, cause):
    assert cause in desk.causes("locations", content)[0]


def test_other_numbers_settle_the_decimal_mark(desk):
    desk.load("locations", "code;kind;x;y\nA;exit;1.500;2,25\nB;exit;1,500;-1.234,5\n")
    assert list(Location.objects.order_by("code").values_list("x", "y")) == [(1500, 2.25), (1.5, -1234.5)]


def test_doubtful_dates_and_dropped_zeros_are_named(desk):
    desk.load("locations", CLEAN)
    content = "container,location,sku,qty,received_at\nC,007,TEA,1,01/02/2026\n"
    assert "Give the date order" in desk.causes("stock", content)[0]
    assert "2026-02-01 00:00" in desk.preview("stock", content, date_order="dmy").text
    assert "dropped the zeros of 007" in desk.causes("stock", "container,location\nC,7\n")[0]
    assert "7 is new, but 007 exists" in desk.preview("locations", CLEAN.replace("007", "7")).text


def test_no_code_or_title_becomes_markup(desk):
    header = "code,kind,x,y,<i>more</i>\n"
    for row in ("<b>A</b>,exit,1,1,\n", "A,<b>A</b>,1,1,\n"):
        page = desk.preview("locations", header + row).text
        assert "&lt;b&gt;A" in page
        assert "<b>A" not in page
        assert "<i>" not in page


def cells_of(content, extension):
    if extension == "csv":
        return [cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) for cell in row]
    return [str(cell) for row in load_workbook(io.BytesIO(content)).active.values for cell in row]


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_exported_text_is_no_formula_and_imports_back_unchanged(desk, extension):
    site = {
        "timezone": "Asia/Shanghai",
        "locations": [place(code, "storage", 1.234, zone=code) for code in AWKWARD],
        "paths": [{"from": AWKWARD[0], "to": code, "length": 1.234} for code in AWKWARD[1:]],
        "controllers": [{"code": "wcs", "url": "http://127.0.0.1:9/"}],
        "devices": [device(code, "lift", serves=[code, "007"]) for code in AWKWARD],
        "skus": [{"sku": code, "name": code, "barcodes": [f"{code}X"], "unit": code} for code in AWKWARD],
        "containers": [box(code, code, lot(code, 1234, batch=code, compartment=code)) for code in AWKWARD],
        "lines": [{"line_no": code, "line_type": "atm", "handcart": code, "name": code} for code in AWKWARD],
    }
    load_site(site)
    desk.load("orders", "order_id,sku,qty\n'=A1,'+B,2\n'=A1,007,1\n")
    assert Order.objects.get().order_id == "=A1"
    desk.load("receipts", "ref,sku,qty\n'=A1,'+B,2\n")

    for label, (subject, _model) in BY_LIST.items():
        content = desk.download(f"export/{label}.{extension}")
        assert not [cell for cell in cells_of(content, extension) if cell.startswith(tuple("=+-@"))]
        expected = {"paths": len(AWKWARD) - 1, "orders": 1, "receipts": 1}.get(subject.name, len(AWKWARD))
        assert desk.counts(subject.name, content) == {"unchanged": expected}


def test_each_list_exports_what_its_filters_show(desk):
    desk.load("locations", CLEAN + "OUT,exit,0,0,\n")
    assert "export/warehouse.location.csv?q=OUT" in desk.client.get("/admin/warehouse/location/?q=OUT").text
    [row] = desk.download("export/warehouse.location.csv?q=OUT").decode().splitlines()[1:]
    assert row.startswith("OUT,exit,0,0,0,1,,,,0,1")
    assert desk.client.get("/admin/set-up/export/warehouse.location.csv?nonsense=1").status_code == 302
    for label, (subject, _model) in BY_LIST.items():
        assert f"/import/{subject.name}" in desk.client.get(f"/admin/{label.replace('.', '/')}/").text


@pytest.mark.parametrize("name", SUBJECTS)
def test_a_template_has_every_column_and_keeps_codes_as_text(desk, name):
    assert f"template/{name}.xlsx" in desk.client.get(f"/admin/set-up/import/{name}").text
    content = desk.download(f"template/{name}.xlsx")
    assert load_workbook(io.BytesIO(content)).active.column_dimensions["A"].number_format == "@"
    for template in (content, desk.download(f"template/{name}.csv")):
        chosen = desk.preview(name, template).context["columns"].chosen("title:")
        assert chosen == {column.name: column.name for column in SUBJECTS[name].columns}
