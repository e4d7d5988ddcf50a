"""A stock export that is edited and imported while work goes on."""

import pytest

from tests.support.sites import box, empties, lot
from warehouse.models import Stock
from warehouse.services import containers
from wes_core.events.models import Event
from wes_site.setup.site.loading import load_site

DATES = {"received_at": "2023-05-05T08:00:30Z", "outbound_at": "2027-01-01T00:00:00Z"}
OTHERS = {("C2", "CUP", "a", 5), ("C2", "CUP", "b", 7)}


@pytest.fixture
def sheet(desk):
    cups = [lot("CUP", 5, batch="a"), lot("CUP", 7, batch="b")]
    load_site(
        empties(2) | {"containers": [box("C1", "A1", lot("TEA", 1200, batch="L1", **DATES)), box("C2", "A2", *cups)]}
    )
    return desk.download("export/warehouse.stock.csv").decode()


def stock():
    return set(Stock.objects.values_list("container", "sku", "batch", "qty"))


def tea_dates(batch="L1"):
    moments = Stock.objects.values_list(*DATES).get(sku="TEA", batch=batch)
    return [moment and str(moment.date()) for moment in moments]


def take_tea(qty):
    containers.adjust("C1", {"ref": "1", "sku": "TEA", "batch": "L1", "delta": -qty, "reason": "picked"}, "picker")


@pytest.mark.parametrize("batch", ["L2", ""])
def test_a_changed_batch_replaces_the_old_one_and_keeps_its_dates(desk, sheet, batch):
    edited = sheet.replace("L1", batch)
    desk.load("stock", edited, replacing="on", column_received_at="")
    assert (stock(), tea_dates(batch)) == ({("C1", "TEA", batch, 1200), *OTHERS}, ["2023-05-05", "2027-01-01"])
    assert desk.counts("stock", edited, replacing="on") == {"unchanged": 3}


@pytest.mark.parametrize(
    ("first", "second", "cups"),
    [("b", "b", {("b", 12)}), ("b", "a", {("b", 5), ("a", 7)}), ("b", "c", {("b", 5), ("c", 7)})],
)
def test_batches_may_be_joined_swapped_or_shifted(desk, sheet, first, second, cups):
    desk.load("stock", sheet.replace("5,a", f"5,{first}").replace("7,b", f"7,{second}"), replacing="on")
    assert set(Stock.objects.filter(sku="CUP").values_list("batch", "qty")) == cups


def test_a_copied_row_splits_a_lot(desk, sheet):
    copy = sheet.splitlines()[1].replace("1200,L1", "200,L2")
    desk.load("stock", sheet.replace("1200", "1000") + copy, replacing="on")
    assert stock() == {("C1", "TEA", "L1", 1000), ("C1", "TEA", "L2", 200), *OTHERS}


@pytest.mark.parametrize(("picked", "left"), [(200, {("C1", "TEA", "L1", 1000)}), (1200, set())])
def test_a_row_that_was_not_edited_undoes_no_pick(desk, sheet, picked, left):
    take_tea(picked)
    preview = desk.load("stock", sheet.replace("CUP,5", "CUP,4"), replacing="on")
    assert stock() == {*left, ("C2", "CUP", "a", 4), ("C2", "CUP", "b", 7)}
    assert "no longer 1200 as in the export" in preview.text


@pytest.mark.parametrize("edit", ["1190,L1", "1200,L2"])
def test_an_edit_of_stock_that_has_changed_since_is_refused(desk, sheet, edit):
    take_tea(200)
    (cause,) = desk.causes("stock", sheet.replace("1200,L1", edit), replacing="on")
    assert cause.startswith("Row 2: This row was edited, but its stock has changed since the export")


@pytest.mark.parametrize("place", ["C2,A2", "C9,B1"])
def test_a_row_moved_to_another_container_does_not_double_its_stock(desk, sheet, place):
    (cause,) = desk.causes("stock", sheet.replace("C1,A1", place), replacing="on")
    assert "export stamp" in cause


def test_dates_are_corrected_only_when_asked_and_even_after_a_pick(desk, sheet):
    edited = sheet.replace("2023-05-05", "2024-06-01").replace("2027-01-01 00:00:00+00:00", "")
    assert desk.counts("stock", edited) == {"kept": 1, "unchanged": 2}
    take_tea(200)
    desk.load("stock", edited, replacing="on")
    assert (stock(), tea_dates()) == ({("C1", "TEA", "L1", 1000), *OTHERS}, ["2024-06-01", None])
    assert Event.objects.get(type="stock.dates_changed").data["by"] == "user:admin"


def test_without_stamps_a_new_batch_needs_a_word_on_the_old_one_and_brings_its_dates(desk, sheet):
    content = "container,sku,qty,batch,received_at,outbound_at\nC1,TEA,1200,L2,2020-02-02,2030-03-03\n"
    assert "Add a row for that batch too" in desk.causes("stock", content, replacing="on")[0]
    desk.load("stock", content + "C1,TEA,1200,L1,,\n", replacing="on")
    assert (tea_dates("L2"), tea_dates("L1")) == (["2020-02-02", "2030-03-03"], ["2023-05-05", "2027-01-01"])


def test_a_row_without_a_sku_empties_no_container_and_says_so(desk, sheet):
    assert "C1 is not empty" in desk.preview("stock", "container,sku,qty\nC1,,\n", replacing="on").text


def test_an_export_from_before_stamps_still_loads(desk, sheet):
    bare = "\n".join(line.rpartition(",")[0] for line in sheet.splitlines())
    assert desk.counts("stock", bare, replacing="on") == {"unchanged": 3}
    take_tea(200)
    assert "taken as a count made just now" in desk.preview("stock", bare, replacing="on").text
