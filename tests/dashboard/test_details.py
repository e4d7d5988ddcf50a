import pytest

from tests.dashboard.people import person
from tests.support.sites import hall, lot, tower


def details(client, kind, code, **more):
    answer = client.get("/dashboard/details", {"kind": kind, "code": code} | more)
    assert answer.status_code == 200
    return answer.text


def found(client, text):
    return [(one["kind"], one["code"]) for one in client.get("/dashboard/search", {"q": text}).json()["results"]]


@pytest.mark.parametrize(
    "path", ["/", "/dashboard/layout", "/dashboard/search", "/dashboard/details?kind=device&code=V1", "/handheld/exits"]
)
def test_shift_pages_need_a_login_that_may_see_tasks(open_plant, client, path):
    open_plant(hall())
    assert [one.get(path).status_code for one in (client, person(), person("view_task"))] == [302, 403, 200]


def test_search_puts_the_exact_code_first_and_finds_containers_by_sku(open_plant, admin_client):
    open_plant(hall(*[[]] * 10, [lot("TEA", 1)]))
    assert found(admin_client, " c1 ") == [("container", "C1"), ("container", "C10"), ("container", "C11")]
    assert found(admin_client, "v1") == [("device", "V1")]
    assert found(admin_client, "st1") == [("location", "ST1")]
    assert found(admin_client, "tea") == [("container", "C11")]
    assert found(admin_client, "%") == found(admin_client, "") == []


def test_search_counts_what_it_leaves_out_and_shows_it_on_request(open_plant, admin_client):
    open_plant(hall(*[[lot("Nuts-Mix", 1)]] * 15, [lot("Äpfel", 1)]))
    for limit, shown in (("", 12), (212, 15)):
        answer = admin_client.get("/dashboard/search", {"q": "nuts-mix", "limit": limit}).json()
        assert (len(answer["results"]), answer["count"], answer["results"][0]["note"]) == (shown, 15, "Holds Nuts-Mix")
    assert found(admin_client, "äpfel") == [("container", "C16")]


def test_search_finds_a_lost_container_by_its_code_and_its_sku(open_plant, admin_client):
    plant = open_plant(hall([], [lot("TEA", 1)]))
    plant.post("/containers/C1/locate", {"location": "A2"})
    assert found(admin_client, "c2") == found(admin_client, "tea") == [("container", "C2")]
    assert admin_client.get("/find", {"q": "c2"}).url == "/containers/C2"


def test_details_link_to_the_records_and_offer_only_what_the_reader_may_do(open_plant):
    plant = open_plant(hall([lot("<i>TEA</i>", 5)]))
    plant.order("SO/1", **{"<i>TEA</i>": 2})
    plant.settle()
    [task] = plant.all("/tasks")
    viewer, operator = person("view_task"), person("view_task", "change_device")

    slot = details(viewer, "location", "A1")
    for told in ("&lt;i&gt;TEA", "5, of which 2 reserved", "/containers/C1", "/orders/SO%2F1", task["task_id"]):
        assert told in slot
    assert "/admin/" not in slot + details(viewer, "device", "V1")
    offered = details(operator, "device", "V1")
    assert "/V1/do/pause/" in offered
    assert "/do/resume/" not in offered
    assert "/do/cancel/" not in offered


def test_a_blocked_place_or_path_says_why_and_offers_to_lift_the_block(open_plant, admin_client):
    plant = open_plant(hall([]) | {"paths": [{"from": "B1", "to": "A1"}]})
    assert "Block this path" in details(admin_client, "path", "B1", to="A1")
    plant.post("/blocks", {"location": "B1", "reason": "Wet floor"})
    plant.post("/blocks", {"path_from": "B1", "path_to": "A1", "reason": "Ladder"})
    for text, reason in (
        (details(admin_client, "location", "B1"), "Wet floor"),
        (details(admin_client, "path", "B1", to="A1"), "Ladder"),
    ):
        assert reason in text
        assert "Lift the block" in text
        assert "Block this" not in text


def test_lifts_and_conveyors_are_on_the_plan_and_have_details(open_plant, admin_client):
    open_plant(tower([]))
    plan = admin_client.get("/dashboard/layout").json()
    serves = {code: [plan["places"][position][0] for position in served] for code, _type, served in plan["fixtures"]}
    assert serves == {"BELT": ["INFEED", "OUT"], "H1": ["ST1"], "LIFT1": ["L1-0", "L1-1"]}
    assert 'data-code="L1-1"' in details(admin_client, "device", "LIFT1")
    assert 'data-code="BELT"' in details(admin_client, "location", "OUT")


@pytest.mark.parametrize("query", ["", "kind=load", "kind=device&code=V9", "kind=path&code=A1", "kind=container"])
def test_details_of_nothing_are_not_found(open_plant, admin_client, query):
    open_plant(hall([]))
    assert admin_client.get(f"/dashboard/details?{query}").status_code == 404
