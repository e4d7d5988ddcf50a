"""Spreadsheets of receipts, and of stock that lies in several lots."""

import pytest

from tests.support.sites import hall, lot
from warehouse.models import Container
from wes_site.setup import services
from wes_site.setup.spreadsheets.reading import Upload
from wes_site.setup.spreadsheets.subjects import SUBJECTS

LOTS = [lot("TEA", 4, expires_at="2098-01-01T00:00:00Z"), lot("TEA", 6, day=2, expires_at="2099-01-01T00:00:00Z")]


def imported(name, text):
    upload = Upload("file.csv", text.encode(), {title: title for title in text.splitlines()[0].split(",")})
    plan = services.preview_table(SUBJECTS[name], upload, True, "me")
    return services.import_table(SUBJECTS[name], upload, True, "me", plan.digest) or plan


def exported():
    subject = SUBJECTS["stock"]
    rows = [[column.name for column in subject.columns], *subject.rows(Container.objects.all())]
    return "\n".join(",".join(str(value or "") for value in row) for row in rows)


def quantities(plant):
    return [row["qty"] for row in plant.get("/containers/C1")["stock"]]


def test_a_file_of_receipts_is_safe_to_import_again(open_plant):
    plant = open_plant(hall([]))
    text = "ref,sku,qty,expires_at\nA,TEA,5,2099-03-01\nA,OIL,1,\nB,TEA,2,\n"
    assert [(plan.new, plan.unchanged) for plan in (imported("receipts", text), imported("receipts", text))] == [
        (2, 0),
        (0, 2),
    ]
    assert "other contents" in imported("receipts", text.replace(",5,", ",6,")).faults[0][1]
    assert "no container" in imported("receipts", "ref,sku,qty,container_code\nC,TEA,1,C9\n").faults[0][1]
    assert [len(receipt["lines"]) for receipt in plant.all("/receipts")] == [2, 1]


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [("", "", [3, 6]), ("TEA,6,", "TEA,2,", [3, 2]), ("TEA,4,", "TEA,9,", None), ("2099-", "2097-", None)],
)
def test_an_edited_export_corrects_its_own_lot_and_undoes_no_pick(open_plant, old, new, left):
    plant = open_plant(hall(LOTS))
    text = exported()
    plant.order("SO-1", TEA=1)
    plant.finish()
    plan = imported("stock", text.replace(old, new))
    assert (bool(plan.faults), quantities(plant)) == (left is None, left or [3, 6])


def test_a_file_gives_a_known_container_its_type_and_its_stock_an_expiry(open_plant):
    plant = open_plant(hall([lot("TEA", 4)]))
    imported("stock", "container,sku,qty,expires_at,container_type\nC1,TEA,4,2001-01-01,cage\n")
    assert (plant.get("/containers/C1")["type"], plant.all("/stock")[0]["expired"]) == ("cage", 4)
