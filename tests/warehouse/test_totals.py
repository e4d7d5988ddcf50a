from collections import Counter

from tests.outbound.test_expiry import expiring
from tests.outbound.test_picks import at_the_pick, do
from tests.support.sites import hall, lot
from warehouse.services import containers
from wes_site.setup.site.loading import load_site
from wes_site.simulator.floor import Fate


def figures(rows):
    sums = Counter()
    for row in rows:
        sums.update({(row["sku"], row["batch"], name): row[name] for name in ("qty", "held", "expired")})
    return sums


def test_the_pages_of_a_listing_are_of_one_moment_while_work_goes_on(open_plant):
    plant = open_plant(hall([lot("A", 1), lot("B", 2), lot("B", 3, batch="X")], [lot("C", 4), lot("E", 5)]))
    plant.order("SO-1", B=2, C=1)
    plant.settle()
    whole, page = plant.get("/stock"), plant.get("/stock?limit=1")
    plant.finish()
    plant.post("/containers/C2/hold")
    plant.post("/containers/C1/adjust", {"ref": "r", "sku": "D", "delta": 3, "reason": "found"})

    rows = page["results"]
    while page["next"]:
        page = plant.get(page["next"].partition("/api/v1")[2])
        rows += page["results"]
        assert page["as_of_seq"] == whole["as_of_seq"]
    assert rows == whole["results"] != plant.get("/stock")["results"]
    assert [(row["qty"], row["reserved"]) for row in rows] == [(1, 0), (2, 2), (3, 0), (4, 1), (5, 0)]


def test_a_cursor_that_is_old_or_made_up_is_refused(open_plant):
    plant = open_plant(hall([lot("A", 1), lot("B", 2)]))
    onward = plant.get("/stock?limit=1")["next"].partition("/api/v1")[2]
    plant.stand_still(3601)
    answers = [plant.call("GET", path).status_code for path in (onward, "/stock?after=7", "/stock?skus=A")]
    assert answers == [410, 400, 400]


def test_every_way_of_changing_stock_can_be_carried_forward_from_events(open_plant):
    site = hall([lot("TEA", 10, batch="X")], [lot("OIL", 3), expiring(4, 500)], [lot("RICE", 2)])
    plant = open_plant(site)
    first = plant.get("/stock")

    def assert_agrees():
        later = plant.all(f"/events?type=stock.changed&after={first['as_of_seq']}")
        changes = [change for event in later for change in event["data"]["changes"]]
        assert figures([*first["results"], *changes]) == figures(plant.all("/stock"))

    pick = at_the_pick(plant, TEA=5)
    plant.doom(Fate.RUN)
    for change in (
        lambda: plant.post("/containers/C1/adjust", {"ref": "a", "sku": "TEA", "delta": -8, "reason": "?"}),
        lambda: do(plant, pick, 4),
        lambda: plant.post("/orders/SO-1/cancel"),
        lambda: plant.post(f"/put-backs/{plant.all('/put-backs')[0]['id']}/confirm"),
        lambda: plant.post("/containers/C2/hold"),
        lambda: plant.post("/receipts", {"ref": "r", "lines": [{"sku": "OIL", "qty": 2, "container_code": "C2"}]}),
        lambda: plant.move("C1", kind="count"),
        lambda: containers.change_dates([("C2", "MILK", "", {"expires_at": None})], "me"),
        lambda: plant.post("/containers/C2/release"),
        lambda: plant.post("/containers", {"code": "N", "location": "IN", "held": True, "stock": [lot("TEA", 1)]}),
        lambda: load_site(site | {"containers": [{"code": "M", "location": "B1", "stock": [lot("NEW", 7)]}]}),
        lambda: plant.move("C3", "OUT", kind="outbound"),
        lambda: plant.post("/containers/C3/remove"),
    ):
        change()
        assert_agrees()
        if not plant.floor.machines["H1"].commands:
            plant.run(150, step_s=50)
        assert_agrees()
