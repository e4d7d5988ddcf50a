import pytest

from dispatch.models import Device
from outbound.deliveries.models import Line
from outbound.orders.models import Order
from tests.setup.desk import digest_in
from tests.support.sites import box, empties, hall, lot
from warehouse.models import Adjustment, Container, Location, Path, Stock
from warehouse.services import containers
from wes_core.events.models import Event
from wes_site.setup.site.loading import load_site
from wes_site.setup.spreadsheets import reading

SLOTS = "code,kind,x,y,zone,capacity\nA,storage,1,2,cold,3\nB,storage,2,2,,\nC,station,3,2,,\n"


def paths():
    return set(Path.objects.values_list("start", "end", "one_way", "length"))


def stock():
    return set(Stock.objects.values_list("container", "sku", "batch", "qty"))


def test_a_preview_stores_nothing_and_an_import_is_recorded_and_safe_to_repeat(desk):
    digest = digest_in(desk.preview("locations", SLOTS))
    assert not Location.objects.exists()
    assert not Event.objects.exists()

    desk.preview("locations", SLOTS, digest=digest)
    desk.preview("locations", SLOTS, digest=digest)

    assert Location.objects.count() == 3
    assert desk.counts("locations", SLOTS) == {"unchanged": 3}
    assert {"table": "locations", "new": 3, "by": "user:admin"}.items() <= Event.objects.get().data.items()


def test_a_missing_column_keeps_its_field_and_an_empty_cell_clears_only_text(desk):
    desk.load("locations", SLOTS)
    desk.load("locations", "code,x\nA,9\n")
    assert Location.objects.values_list("x", "y", "zone", "capacity").get(code="A") == (9, 2, "cold", 3)

    desk.load("locations", "code,zone,capacity\nA,,\n")
    assert Location.objects.values_list("zone", "capacity").get(code="A") == ("", 3)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("B,shelf,1,1,", "Row 3: kind = 'shelf': Write one of: storage"),
        ("B,storage,,1,", "Row 3: x is empty."),
        (",storage,1,1,", "Row 3: code is empty."),
        ("B,storage,1e999,1,", "Row 3: x = '1e999'"),
        ("B\0,storage,1,1,", "Row 3: code ="),
        ("A,storage,5,5,", "Row 3: A stands in row 2 too, with other values."),
        ("B,storage,1,1,Z", "Row 3: There is no location Z."),
        ("B,storage,1,5,1,,9", "Row 3: It has more cells than the header."),
        ("B,exit,1,1,A", "B cannot be behind A"),
    ],
)
def test_one_bad_row_stops_the_whole_import(desk, row, cause):
    content = f"code,kind,x,y,behind\nA,storage,1,1,\n{row}\n"
    assert desk.causes("locations", content)[0].startswith(cause)

    desk.preview("locations", content, digest=desk.preview("locations", content).context["plan"].digest)
    assert not Location.objects.exists()


def test_a_file_past_the_row_limit_is_refused(desk, monkeypatch):
    monkeypatch.setattr(reading, "MOST_ROWS", 2)
    assert desk.causes("locations", SLOTS) == ["An import may have 2 rows. Split the file."]


def test_paths_are_added_unless_the_file_is_declared_the_whole_network(desk):
    desk.load("locations", SLOTS)
    desk.load("paths", "from,to,length\nA,B,7\n")
    desk.load("paths", "from,to\nB,C\n")
    assert paths() == {("A", "B", False, 7), ("B", "C", False, None)}
    assert desk.counts("paths", "from,to\nB,A\n") == {"unchanged": 1}

    preview = desk.load("paths", "from,to,one way\nB,A,yes\n", replacing="on")
    assert (preview.context["plan"].removed, paths()) == (1, {("B", "A", True, 7)})


def test_devices_and_lines_keep_what_the_file_does_not_mention(desk):
    load_site(empties(2))
    desk.load("devices", 'Code,Type,Serves,Controller\nH9,Handheld,ST1,\nL1,lift,"A1, A2",wcs\n')
    desk.load("devices", "code,speed\nV1,2.5\nL1,3\n")
    desk.load("lines", "line_no,line_type,handcart,name\n007,ATM,C1,North\n")
    desk.load("lines", "line_no,active\n007,no\n")

    assert Device.objects.values_list("controller", "home", "speed").get(code="V1") == ("wcs", "PARK1", 2.5)
    assert Device.objects.get(code="L1").serves == ["A1", "A2"]
    assert Line.objects.values_list("code", "handcart", "name", "active").get() == ("007", "C1", "North", False)
    assert desk.causes("devices", "code,type\nV7,agv\n") == ["V7 needs a controller."]


def test_new_containers_are_added_with_their_stock_in_the_sites_time(desk):
    load_site(empties(2) | {"timezone": "Asia/Shanghai"})
    content = "container,location,sku,qty,received\nN1,B1,TEA,4,2026-01-31 08:00\nN1,,TEA,1,\nN2,B2,,,\n"
    desk.load("stock", content)

    assert stock() == {("N1", "TEA", "", 4), ("N1", "TEA", "", 1)}
    assert Stock.objects.get(qty=4).received_at.isoformat() == "2026-01-31T00:00:00+00:00"
    assert Container.objects.get(code="N2").location_id == "B2"
    assert desk.counts("stock", content) == {"unchanged": 3}
    assert desk.causes("stock", "container,location\nN3,B2\n")[0].startswith("B2 holds 1, but 2 containers")


def test_live_stock_changes_only_when_asked_and_then_by_adjustment(desk):
    load_site(hall([lot("TEA", 5, batch="L1"), lot("RICE", 2)]))
    content = "container,location,sku,qty\nC1,B1,TEA,9\n"
    assert desk.counts("stock", content) == {"kept": 1}
    assert "C1 holds 5 of TEA, not 9." in desk.preview("stock", content).text

    desk.load("stock", content, replacing="on")

    assert stock() == {("C1", "TEA", "L1", 9), ("C1", "RICE", "", 2)}
    assert Container.objects.get().location_id == "A1"
    assert Adjustment.objects.values_list("delta", "by").get() == (4, "user:admin")


def test_stock_that_changed_since_the_preview_is_previewed_again(desk):
    load_site(hall([lot("TEA", 5)]))
    content = "container,sku,qty\nC1,TEA,9\n"
    digest = digest_in(desk.preview("stock", content, replacing="on"))
    containers.adjust("C1", {"ref": "1", "sku": "TEA", "batch": "", "delta": -2, "reason": "broken"}, "picker")

    assert "Nothing was imported" in desk.preview("stock", content, replacing="on", digest=digest).text
    assert stock() == {("C1", "TEA", "", 3)}


def test_a_row_must_name_one_of_several_batches(desk):
    load_site(empties(1) | {"containers": [box("C1", "A1", lot("TEA", 1, batch="a"), lot("TEA", 1, batch="b"))]})
    assert "in the batches a, b" in desk.causes("stock", "container,sku,qty\nC1,TEA,2\n", replacing="on")[0]


def test_sound_orders_are_taken_and_the_others_named(desk):
    load_site(empties(1))
    desk.load("orders", "order_id,sku,qty\nOLD,TEA,1\nSAME,TEA,1\n")
    content = "Invoice,SKU,Quantity\nNEW,TEA,2\nNEW,RICE,1\nBAD,TEA,-1\nOLD,TEA,7\nSAME,TEA,1\n"

    preview = desk.load("orders", content, column_order_id="title:Invoice")

    assert set(Order.objects.values_list("order_id", "units")) == {("OLD", 1), ("SAME", 1), ("NEW", 3)}
    assert [fault.partition(":")[0] for fault in preview.context["faults"]] == ["Row 4, order BAD", "Row 5, order OLD"]
    event = Event.objects.filter(type="table.imported").latest("seq")
    assert {"new": 1, "unchanged": 1, "refused": 2}.items() <= event.data.items()


def test_imports_and_exports_need_the_models_permissions(desk, desk_with):
    desk.load("locations", SLOTS)
    desk.load("paths", "from,to\nA,B\n")
    viewer, editor = desk_with("view_location", "add_location"), desk_with("add_path", "change_path")

    assert viewer.preview("locations", SLOTS).status_code == 403
    assert b"cold" in viewer.download("export/warehouse.location.csv")
    assert "/import/locations" not in viewer.client.get("/admin/warehouse/location/").text
    assert editor.client.get("/admin/set-up/export/warehouse.location.csv").status_code == 403
    editor.load("paths", "from,to\nB,C\n", replacing="on")
    assert len(paths()) == 2  # Removing takes the delete permission.
    editor.client.logout()
    assert editor.preview("paths", "from,to\nA,C\n").status_code == 302


def test_the_preview_filters_orders_and_cancels_those_that_the_file_does(desk):
    load_site(empties(1))
    desk.load("orders", "order_id,sku,qty\nOLD,TEA,1\n")
    content = (
        "order_id,sku,qty,Status,Cancelled at\nA,TEA,1,open,\nA,CUP,1,,\nB,TEA,1,sent,\nOLD,TEA,1,open,2026-01-02\n"
    )
    assert "The column Status is ignored" in desk.preview("orders", content).text
    assert desk.preview("orders", content, filter_column="Status").context["filter_values"] == ["open", "sent"]

    desk.load("orders", content, filter_column="Status", filter_values=["open"])

    assert set(Order.objects.values_list("order_id", "units", "status")) == {("OLD", 1, "CANCELED"), ("A", 2, "OPEN")}
    assert desk.counts("orders", desk.download("export/outbound.order.csv")) == {"unchanged": 2}


def test_another_row_can_be_chosen_as_the_header(desk):
    content = "code,kind,x,y\nOLD,exit,0,0\n\nlocation,x,y,type\nNEW,1,2,exit\n"
    desk.load("locations", content, header_row="4")
    assert Location.objects.get().code == "NEW"
    assert desk.causes("locations", content, header_row="9") == ["Choose again: Header row."]
