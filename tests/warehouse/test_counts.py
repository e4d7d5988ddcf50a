import pytest

from tests.support.sites import find, hall, lot
from wes_site.simulator.floor import Fate


def miscount(plant, *errors):
    left = iter(errors)
    plant.floor.units_miscounted = lambda command: next(left, 0)


def counted(plant):
    return [code for (code,) in plant.sent("container_code", actions=["COUNT"])]


@pytest.mark.parametrize(
    ("errors", "counts", "qty", "alarms"),
    [
        ((), 1, 40, []),
        ((-40,), 2, 40, []),
        ((-40, -40), 2, 0, []),
        ((-3, -2, -3), 3, 37, []),
        ((-3, -2, -1), 3, 40, ["count_difference"]),
    ],
)
def test_a_difference_is_booked_only_when_two_counts_agree(open_plant, errors, counts, qty, alarms):
    plant = open_plant(hall([lot("TEA", 40, batch="X")]))
    miscount(plant, *errors)
    plant.move("C1", kind="count")
    plant.run(200, step_s=50)
    assert (plant.sent("batch", actions=["COUNT"]), plant.alarms()) == ([(None,)] * counts, alarms)
    assert (plant.stock("C1").get("TEA/X", 0), len(plant.events("stock.adjusted"))) == (qty, qty != 40)


@pytest.fixture
def plant(open_plant):
    """A loss of 10 awaits a supervisor."""
    plant = open_plant(hall([lot("TEA", 40)], count_approval_above=9))
    plant.floor.stock["C1"]["TEA", ""] = 30
    plant.move("C1", kind="count")
    plant.run(200, step_s=50)
    assert (plant.stock("C1"), plant.alarms()) == ({"TEA": 40}, ["count_difference"])
    return plant


def decision(plant, word):
    return f"/count-differences/{plant.all('/count-differences')[0]['id']}/{word}"


def test_approval_books_the_difference_once_and_undoes_no_pick(plant):
    plant.order("SO-1", TEA=4)
    plant.run(200, step_s=50)
    assert plant.refusal(decision(plant, "approve"), role="upstream")[0] == 403
    for _and_again in range(2):
        plant.post(decision(plant, "approve"))
    assert plant.refusal(decision(plant, "reject")) == (409, "already_answered")
    plant.finish()
    assert (plant.stock("C1"), plant.alarms()) == ({"TEA": 26}, [])


def test_a_rejected_count_changes_nothing(plant):
    plant.post(decision(plant, "reject"))
    assert (plant.stock("C1"), plant.alarms()) == ({"TEA": 40}, [])


def test_a_loss_that_was_adjusted_meanwhile_is_not_booked_again_but_counted_again(plant):
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "TEA", "delta": -10, "reason": "broken"})
    assert plant.refusal(decision(plant, "approve")) == (409, "already_answered")
    plant.run(200, step_s=50)
    assert (plant.stock("C1"), plant.alarms(), len(counted(plant))) == ({"TEA": 30}, [], 3)


@pytest.mark.parametrize(
    ("body", "codes"),
    [
        ({"skus": ["TEA"]}, ["C1", "C3"]),
        ({"zone": "cold"}, ["C2", "C3"]),
        ({"zone": "cold", "skus": ["TEA"]}, ["C3"]),
        ({"containers": ["C2"]}, ["C2"]),
    ],
)
def test_counts_are_asked_for_by_sku_zone_or_container(open_plant, body, codes):
    site = hall([lot("TEA", 1)], [lot("OIL", 1)], [lot("TEA", 1)])
    for slot in ("A2", "A3"):
        find(site, "locations", slot)["zone"] = "cold"
    plant = open_plant(site)
    for _and_again in range(2):
        assert plant.post("/counts", body) == {"containers": codes}
    plant.run(500, step_s=40)
    assert counted(plant) == [row["container_code"] for row in plant.all("/counts") if row["counted_at"]] == codes
    assert [plant.refusal("/counts", bad)[0] for bad in ({}, {"zone": "hot"}, {"containers": ["C9"]})] == [400] * 3


def test_counts_are_asked_for_in_the_admin(open_plant, admin_client):
    plant = open_plant(hall([lot("TEA", 1)], [lot("OIL", 1)]))
    assert "No container fits" in admin_client.post("/admin/warehouse/countrecord/add/", {"sku": "X"}, follow=True).text
    admin_client.post("/admin/warehouse/countrecord/add/", {"sku": "OIL"}, follow=True)
    plant.run(200, step_s=40)
    assert counted(plant) == ["C2"]


def test_the_schedule_takes_the_longest_uncounted_in_time_that_orders_leave_free(open_plant):
    plant = open_plant(hall([lot("TEA", 9)], [lot("OIL", 9)], [lot("RICE", 9)], count_every_days=1))
    plant.doom(Fate.STALL, action="PICK")
    plant.order("SO-1", RICE=1)
    plant.move("C1", kind="count")
    plant.run(100, step_s=5)
    assert not [task for task in plant.all("/tasks") if task["container_code"] == "C2"]
    plant.doom(Fate.RUN)
    plant.post("/orders/SO-1/cancel")
    plant.run(600, step_s=40)
    first_round = counted(plant)
    plant.stand_still(86_400)
    plant.run(600, step_s=40)
    assert (sorted(first_round), counted(plant)) == (["C1", "C2", "C3"], first_round * 2)


def test_the_schedule_is_off_unless_set(open_plant):
    plant = open_plant(hall([lot("TEA", 9)]))
    plant.run(60, step_s=5)
    assert plant.all("/tasks") == []
