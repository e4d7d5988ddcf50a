from django.db import connection
from django.test.utils import CaptureQueriesContext
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator

from tests.dashboard.waiting.support import actions, root, steps, why
from tests.polling.support import PAST, STOPPED, A, CardSite, every
from tests.support.sites import hall, lot
from wes_site.simulator.floor import Fate

TEA_HALL = hall([lot("TEA", 5)])
RULES = every(2, "card_status", "carddata", "package") | {"stops_device_cards": True}


def test_an_order_is_followed_down_to_a_sim_card_at_its_data_limit(open_plant, open_cards, carrier, desk):
    site = CardSite(open_plant(carrier.site([{"device_code": "V1", "data_limit_mb": 100}], **RULES) | TEA_HALL))
    carrier.used_mb[A] = 120
    site.run_until(lambda: site.state() == (0, "rule"), step_s=1)
    site.plant.silent = {"V1"}
    site.order("SO-17", TEA=2)
    site.run(15, step_s=5)

    chain = why(site, "orders/SO-17")
    assert [link["kind"] for link in chain["links"]] == ["order", "container", "task", "device", "card"]
    assert chain["links"][-1]["text"] == f"SIM card {A} of V1 was stopped at its data limit: 120 of 100 MB are used."
    assert list(desk.offers("/alarms")) == ["acknowledge", "raise-limit"]

    too_low = desk.attempt(chain["links"][-1]["fixes"][0]["url"], data_limit_mb=110)
    assert "must be above what the card has used" in too_low.content.decode()
    desk.fix(chain, "raise-limit", data_limit_mb=500)
    site.run_until(lambda: site.state() == (1, None), step_s=1)
    site.plant.silent = set()
    site.run_until(lambda: site.outcome("SO-17")[0] == "COMPLETED")
    assert site.alarms() == []


def test_a_container_on_a_vehicle_that_was_cut_off_leads_to_its_card(open_plant, open_cards, carrier):
    site = CardSite(open_plant(carrier.site([{"device_code": "V1"}], **RULES) | TEA_HALL))
    site.order("SO-17", TEA=2)
    site.run_until(lambda: site.where("C1") == "V1", step_s=1)
    site.plant.silent, site.plant.reports_arrive = {"V1"}, False
    carrier.status[A] = STOPPED
    site.run(15, step_s=5)
    chain = why(site, "orders/SO-17")
    assert [link["text"] for link in chain["links"]] == [
        "Order SO-17 waits for C1.",
        "C1 is on V1.",
        "V1 is offline.",
        f"SIM card {A} of V1 is stopped: the carrier stopped it.",
    ]
    assert actions(chain) == ["resume-card"]


def test_an_expired_plan_is_extended(open_cards, desk):
    site = open_cards([{"device_code": "V1", "package_expires_at": PAST}], **RULES)
    site.run_until(lambda: site.state() == (0, "rule"), step_s=1)
    task = site.move("C1", "B1")
    site.run(1)
    desk.fix(why(site, f"tasks/{task}"), "extend-plan", package_expires_at="2030-01-01T00:00")
    site.run_until(lambda: site.status(task) == "COMPLETED")


def test_each_line_has_its_own_cause(open_plant, desk):
    plant = open_plant(hall([lot("TEA", 5)], [lot("RICE", 1)]))
    plant.post("/containers/C1/hold", {"reason": "Damp"})
    plant.post("/devices/V1/pause")
    plant.order("SO/1", TEA=2, SALT=1, RICE=1)
    assert root(why(plant, "orders/SO/1"))[2] == "next_pass"
    plant.run(1)
    plant.order("SO/2", RICE=1)
    plant.run(1)
    roots = [root(why(plant, f"orders/SO/1?line={number}")) for number in (1, 2, 3)]
    assert roots == [("hold", "C1", "held"), ("stock", "SALT", "no_stock"), ("device", "V1", "device_held")]
    assert [chain["line_nos"] for chain in plant.get("/waiting/orders/SO/1")["chains"]] == [[1], [2], [3]]
    assert root(why(plant, "orders/SO/2")) == ("stock", "RICE", "stock_reserved")
    desk.do(desk.offers("/orders/SO/2")["cancel-order"])
    assert plant.get("/waiting/orders/SO/2") == {"chains": []}


def test_an_order_with_no_station_says_so(open_plant):
    plant = open_plant(hall([lot("TEA", 5)], stations=0))
    plant.order("SO-1", TEA=1)
    plant.run(1)
    assert root(why(plant, "orders/SO-1")) == ("stations", None, "no_station")


def test_an_order_for_whole_containers_says_that_none_fits(open_plant):
    plant = open_plant(hall([lot("TEA", 5)]))
    plant.order("SO-1", end_point="OUT", TEA=1)
    plant.run(1)
    assert root(why(plant, "orders/SO-1"))[2] == "no_whole_container"


def test_groups_come_largest_first_in_a_fixed_number_of_queries(open_plant, desk):
    plant = open_plant(hall(*([lot(f"S{n}", 5)] for n in range(30)), station_capacity=1))
    plant.post("/devices/V1/pause")

    def queries(numbers):
        for n in numbers:
            plant.order(f"SO-{n}", **{f"S{n}": 1})
            if n % 2:
                plant.order(f"SHORT-{n}", SALT=1)
        plant.run(1)
        with CaptureQueriesContext(connection) as made:
            desk.source("/waiting")
            plant.get("/waiting")
        return len(made)

    assert queries(range(14)) == queries(range(14, 30))
    groups = plant.get("/waiting")["results"]
    assert [(group["cause"]["code"], group["counts"]["order"]) for group in groups] == [("V1", 30), ("SALT", 15)]
    assert "And 10 more" in desk.text("/waiting")
    assert plant.get("/waiting?limit=1") == {"count": 2, "results": groups[:1], "next": None}


def test_a_delivery_line_waits_behind_others_for_a_crew(open_vault, desk):
    vault = open_vault(branch=3, berths=1, spots=1)
    assert not why(vault.plant, "lines/101")["waits"]
    vault.bring(101, 102, 103)
    chain = why(vault.plant, "lines/103")
    assert steps(chain) == [("delivery_line", "behind"), ("delivery_line", "no_berth"), ("berths", "berths_full")]
    assert "Every berth is taken" in desk.text("/waiting/lines/103")
    assert vault.plant.get("/waiting")["results"][0]["work"]["delivery_line"] == ["102", "103"]
    vault.plant.post("/containers/C102/hold")
    desk.fix(chain, "hand-over")
    vault.plant.run(1)
    assert vault.paces(101) == [4]
    assert root(why(vault.plant, "lines/103")) == root(why(vault.plant, "containers/C102")) == ("hold", "C102", "held")


def test_the_calls_check_their_role_and_input(open_plant):
    plant = open_plant(hall([]))
    plant.order("SO-1", TEA=1)

    def status(path, role="upstream"):
        return plant.call("GET", f"/waiting{path}", role=role).status_code

    assert [status(""), status("/orders/SO-1"), status("/containers/C1")] == [200] * 3
    assert [status("", "device"), plant.client.get("/api/v1/waiting").status_code] == [403, 401]
    assert {
        status(path) for path in ("?limit=0", "?limit=x", "/orders/SO-1?line=x", f"/orders/SO-1?line={'9' * 30}")
    } == {400}
    unknown = ("/orders/X", "/orders/SO-1?line=2", "/tasks/x", f"/tasks/{'9' * 30}", "/lines/1", "/containers/X")
    assert {status(path) for path in unknown} == {404}


def test_the_schema_has_the_calls_and_no_warnings():
    GENERATOR_STATS.reset()
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    assert len([path for path in paths if path.startswith("/api/v1/waiting")]) == 5
    assert not GENERATOR_STATS


def test_orders_behind_a_full_station_lead_to_the_overdue_pick(open_plant):
    plant = open_plant(hall([lot("TEA", 5)], [lot("RICE", 5)], station_capacity=1))
    plant.doom(Fate.STALL, action="PICK")
    plant.order("SO-1", TEA=1)
    plant.order("SO-2", RICE=1)
    plant.run_until(lambda: plant.commands("PICK"))
    assert (why(plant, "orders/SO-2")["waits"], why(plant, "orders/SO-1")["waits"]) == (True, False)
    plant.run_until(plant.alarms, step_s=30)
    (group,) = plant.get("/waiting")["results"]
    assert (group["cause"]["cause"], group["work"]["order"]) == ("station_work_overrun", ["SO-1", "SO-2"])
