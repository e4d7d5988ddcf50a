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
    with pytest.raises(CommandError, match=r"Row 2: 01/02/2026 08:00 could be any of 2026-02-01 \(dmy\), 2026-01-02"):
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


TEA, CUP, POT = ("TEA", 1, None), ("CUP", 2, None), ("POT", 4, None)


@pytest.mark.parametrize(
    "rows",
    [
        "A,TEA,1\n,CUP,2\nB,POT,4\n",
        "A,TEA,1\n〃,CUP,2\nB,POT,4\n",
        "A,,\n,TEA,1\n,CUP,2\nB,,\n,POT,4\n",
        "A,TEA,1\n,CUP,2\n,,3\nB,POT,4\n,Total,7\n",
        "A,TEA,1\nA,CUP,2\nB,POT,4\n,,7\n",
        "A,TEA,1\nA,CUP,2\nB,POT,4\nTotal:,,7\n",
        "A,TEA,1\nA,CUP,2\nB,POT,4\n```\n",
    ],
)
def test_an_order_is_whole_however_its_rows_are_grouped(plant, run_import, rows):
    assert run_import(f"order_id,sku,qty\n{rows}")[0] == "Orders: 2 imported, 0 already there, 0 refused."
    assert orders(plant) == {"A": [TEA, CUP], "B": [POT]}


@pytest.mark.parametrize(
    ("rows", "taken"),
    [
        ("A,TEA,1\nA,OIL,1\n,CUP,2\nB,POT,4\n", ["C"]),
        ("A,TEA,1\n\n,CUP,2\nB,POT,4\n", ["B", "C"]),
        ("A,TEA,1,North\n,CUP,2,South\nB,POT,4\n", ["B", "C"]),
        ("A,TEA,1\n#REF!,CUP,2\nB,POT,4\n", ["B", "C"]),
        ("A,TEA,1\n,,2\nB,POT,4\n", ["B", "C"]),
    ],
)
def test_a_line_that_cannot_be_placed_refuses_the_orders_it_may_belong_to(plant, run_import, rows, taken):
    faults = run_import(f"order_id,sku,qty,Customer\n{rows}C,POT,4\n")[1]
    assert (sorted(orders(plant)), "order A: " in faults[0]) == (taken, True)


def test_a_row_whose_order_number_has_slipped_refuses_that_order(plant, run_import):
    run_import("name,order_id,sku,qty\nTea,A,TEA,1\nCup, blue,A,CUP,2\nPot,B,POT,4\n")
    assert orders(plant) == {"B": [POT]}


def test_a_row_to_an_order_is_refused(run_import):
    with pytest.raises(CommandError, match="The columns SKU 2 hold more lines"):
        run_import("order_id,SKU 1,Qty 1,SKU 2,Qty 2\nA,TEA,1,CUP,2\n", "--columns", "sku=SKU 1,qty=Qty 1")


SHOP = """order_id,sku,qty,Status,Line status,Cancelled at
A,TEA,1,unfulfilled,pending,
A,CUP,2,,pending,
B,TEA,1,fulfilled,done,
B,CUP,2,,done,
C,TEA,1,unfulfilled,pending,2026-03-02 11:30:00 +0500
C,,2,,pending,
D,TEA,1,partial,done,
D,POT,4,,pending,
"""


@pytest.mark.parametrize(
    ("filters", "taken"),
    [
        (["status=Unfulfilled"], {"A": [TEA, CUP]}),
        (["Status!=fulfilled|partial"], {"A": [TEA, CUP]}),
        (["Line status=pending"], {"A": [TEA, CUP], "D": [POT]}),
        (["Line status=pending", "Status=partial"], {"D": [POT]}),
    ],
)
def test_a_filter_takes_whole_orders_or_single_lines_and_never_a_canceled_order(plant, run_import, filters, taken):
    assert run_import(SHOP, *(f"--where={one}" for one in filters))[1] == []
    assert orders(plant) == taken


def test_an_ignored_status_and_a_misspelt_filter_are_pointed_out(plant, tmp_path):
    (path := tmp_path / "orders.csv").write_text(SHOP)
    call_command("import_orders", path, "--where", "Line status!=dnoe", stdout=(out := io.StringIO()))
    assert "Status is ignored, so orders are taken whatever it says: unfulfilled (1), fulfilled (1)" in out.getvalue()
    assert "No row has dnoe under Line status. It has: done, pending." in out.getvalue()


def test_a_single_canceled_line_refuses_its_order(plant, run_import):
    (fault,) = run_import("order_id,sku,qty,canceled\nA,TEA,1,\nA,CUP,2,1\nB,POT,4,\n")[1]
    assert (fault, list(orders(plant))) == ("Row 3, order A: Its canceled differs from an earlier row's.", ["B"])


def test_a_later_export_cancels_the_same_order_and_no_other_of_its_number(plant, run_import):
    run_import("order_id,sku,qty\nA,TEA,1\nB,TEA,1\n")
    later = "order_id,sku,qty,canceled\nA,TEA,1,yes\nB,POT,4,1\nC,TEA,1,perhaps\n"
    for _again in range(2):
        other_contents, unclear = run_import(later)[1]
        assert ("cancel it by hand" in other_contents, "canceled = 'perhaps'" in unclear) == (True, True)
        assert {one["order_id"]: one["status"] == "CANCELED" for one in plant.all("/orders")} == {"A": True, "B": False}
