import io
from datetime import date, datetime

import pytest
from django.core.management import CommandError, call_command
from openpyxl import Workbook

from tests.support.sites import place

CLEAN = "order_id,sku,qty,batch\n007,TEA,2,\n007,TEA,2,\nSO-2,0042,1200,B 1\n"
READ = {"007": [("TEA", 2, None)] * 2, "SO-2": [("0042", 1200, "B 1")]}


@pytest.fixture
def plant(open_plant):
    return open_plant({"timezone": "Asia/Shanghai", "locations": [place("ST1", "station", 0)]})


@pytest.fixture
def run_import(plant, tmp_path):
    def run(content, *options):
        path, out, errors = tmp_path / "orders", io.StringIO(), io.StringIO()
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        call_command("import_orders", path, *options, stdout=out, stderr=errors)
        return out.getvalue().splitlines()[-1], errors.getvalue().splitlines()

    return run


def orders(plant):
    return {
        order["order_id"]: [(line["sku"], line["qty"], line["batch"]) for line in order["lines"]]
        for order in plant.all("/orders")
    }


def workbook(*sheets):
    book, file = Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in sheet["B"]:
            cell.number_format = "0000"
    book.save(file)
    return file.getvalue()


SHEET = [["order_id", "sku", "qty", "batch"], ["007", "TEA", 2], ["007", "TEA", 2.0], ["SO-2", 42, 1200, "B 1"]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(";2;", ";2,0;"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("order_id", "Order ID").replace("sku", "SKU"),
        "Orders, as of Monday\nDock 3\n\n" + CLEAN.replace("\nSO", "\n,,,\n\nSO") + "\n\n",
        CLEAN.replace("\nSO", "\norder_id,sku,qty,batch\nSO"),
        CLEAN.replace("007,", '="007",').replace("1200", '"1 200"'),
        CLEAN.replace("1200", '"1,200.00"'),
        CLEAN.replace("1200", "1.2E+03"),
        workbook(SHEET),
        workbook([["Notes"]], [["Orders"], [], *SHEET]),
    ],
    ids=range(13),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(plant, run_import, content):
    assert run_import(content) == ("Orders: 2 imported, 0 already there, 0 refused.", [])
    assert orders(plant) == READ


def test_importing_twice_adds_nothing_and_a_changed_order_is_refused(plant, run_import):
    run_import(CLEAN)
    assert run_import(CLEAN)[0] == "Orders: 0 imported, 2 already there, 0 refused."
    assert run_import(CLEAN.replace("1200", "5"))[1] == ["Row 4, order SO-2: SO-2 already exists with other contents."]
    assert orders(plant) == READ


def test_an_imported_order_is_the_same_order_by_the_api(plant, run_import):
    run_import("order_id,sku,qty,priority,end_point,created_at\nSO-1,TEA,2,7,ST1,2026-01-02\n")
    body = {"order_id": "SO-1", "priority": 7, "end_point": "ST1", "lines": [{"sku": "TEA", "qty": 2}]}
    assert plant.call("POST", "/orders", body).status_code == 200


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("BAD,TEA,-1", "qty = '-1': Ensure this value is greater than or equal to 1."),
        ("BAD,TEA,1.5", "not a whole number"),
        ("BAD,TEA,1.200", "could group thousands or begin decimals"),
        ("BAD,,1", "sku is empty"),
        ("BAD,TEA", "qty is empty"),
        ("BAD,8.71E+12,1", "rounded this code"),
        ("BAD,#N/A,1", "error of a formula"),
        ("BAD,TEA,1,1000", "priority = '1000'"),
        ("BAD,TEA,1,6", "priority differs"),
        ("BAD,TEA,1,,soon", "not a date"),
        ("BAD,TEA,1,,March 2026", "not a date"),
        ("BAD,TEA,1,,2026-01-02 08:00 XYZ", "not a date"),
        ("BAD,TEA,1,,,x", "more cells than the header"),
    ],
)
def test_a_bad_row_refuses_its_order_and_no_other(plant, run_import, row, cause):
    summary, (fault,) = run_import(f"order_id,sku,qty,priority,created_at\nBAD,OIL,1,5\nGOOD,OIL,1\n{row}\n")
    assert (summary, list(orders(plant))) == ("Orders: 1 imported, 0 already there, 1 refused.", ["GOOD"])
    assert fault.startswith("Row 4, order BAD: ")
    assert cause in fault


@pytest.mark.parametrize(
    "written",
    [
        "2026-01-13 08:00:00",
        "2026-01-13T00:00:00Z",
        "2026-01-13 08:00 UTC+8",
        "2026/1/13 8:00",
        "2026年1月13日 8:00",
        "13/01/2026 08:00",
        "1/13/26 8:00 AM",
        "13.01.2026 08:00",
        "13-Jan-2026 08:00",
        "46035.3333333333",
    ],
)
def test_dates_are_read_in_the_sites_time_zone(plant, run_import, written):
    run_import(f"order_id,sku,qty,created_at\nSO-1,TEA,1,{written}\n")
    assert plant.get("/orders/SO-1")["created_at"] == "2026-01-13T00:00:00Z"


def test_a_date_that_reads_two_ways_needs_a_word_or_another_row(plant, run_import):
    content = "order_id,sku,qty,created_at\nSO-1,TEA,1,01/02/2026 08:00\n"
    with pytest.raises(CommandError, match="Row 2: in 01/02/2026 08:00, does the day or the month come first"):
        run_import(content)
    run_import(content, "--date-order", "mdy")
    run_import(content.replace("SO-1", "SO-2") + "SO-3,TEA,1,25/02/2026 08:00\n")
    assert [order["created_at"][:10] for order in plant.all("/orders")] == ["2026-01-02", "2026-02-01", "2026-02-25"]


def test_columns_can_be_renamed_and_an_encoding_named(plant, run_import):
    content = "单号,商品,数量\n甲,茶,3\n".encode("gb18030")
    run_import(content, "--columns", "order_id=单号, sku=商品,qty=数量", "--encoding", "gb18030")
    assert orders(plant) == {"甲": [("茶", 3, None)]}


def test_a_workbook_has_real_dates_and_no_dates_as_codes(plant, run_import):
    header, eight = ["order_id", "sku", "qty", "created_at"], datetime.fromisoformat("2026-01-13 08:00")
    _summary, (fault,) = run_import(workbook([header, ["SO-1", "TEA", 1, eight], [date(2026, 3, 1), "TEA", 1]]))
    assert plant.get("/orders/SO-1")["created_at"] == "2026-01-13T00:00:00Z"
    assert "turned this code into a date" in fault


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", [], "No header row"),
        (CLEAN.replace("qty", "amount"), [], "has the columns qty"),
        (CLEAN, ["--columns", "priority=Rank"], "has the columns Rank"),
        (CLEAN, ["--columns", "colour=x"], "not a renaming"),
        (CLEAN.replace("batch", "Qty"), [], "Two columns are called qty"),
        (CLEAN.replace("007,TEA", '007,"TEA', 1), [], "Line 2 has a quotation mark"),
        (CLEAN.replace("TEA", "茶").encode("gb18030"), [], "not utf-8 text"),
        (CLEAN, ["--encoding", "nonsense"], "not nonsense text"),
        (workbook(SHEET)[:400], [], "damaged"),
        (workbook(SHEET, SHEET), [], "Several sheets"),
        ("order_id,sku,qty\nSO-1,TEA,0\n", [], "No order could be taken"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_be_read_names_the_cause_and_adds_nothing(plant, run_import, content, options, cause):
    with pytest.raises(CommandError, match=cause):
        run_import(content, *options)
    assert orders(plant) == {}
