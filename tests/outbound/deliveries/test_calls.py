import pytest
from django.db import OperationalError
from django_q.models import OrmQ

from outbound.deliveries.services import loops
from tests.outbound.deliveries.vault import lines_out, vault_site

MESSAGE = {"msgType": 1, "deliveryNo": "CK20260105", "lineType": "branch"}


def refusal_of(vault, *numbers):
    answer = vault.plant.call("POST", "/delivery/linesOut", lines_out(*numbers))
    return answer.status_code, answer.json().get("code"), answer.json().get("detail")


def test_starting_queues_a_pass_of_each_loop_and_a_repeat_is_harmless(open_vault):
    vault = open_vault(started=False)
    first = vault.start()
    assert (first["deliveryNo"], first["status"]) == ("CK20260105", "IN_PROGRESS")
    assert vault.start() == first
    assert sorted((job.key, *job.task["args"]) for job in OrmQ.objects.all()) == [("floor", "queue"), ("floor", "wait")]
    assert len(vault.plant.events("delivery.started")) == 1


def test_the_number_follows_the_sites_time_zone(open_vault):
    vault = open_vault(vault_site() | {"timezone": "Pacific/Honolulu"}, started=False)
    assert vault.start()["deliveryNo"] == "CK20260104"


def test_a_type_without_lines_cannot_be_started(open_vault):
    assert open_vault(atm=0).plant.refusal("/delivery/start", {"lineType": "atm"}) == (409, "no_lines")


def test_a_call_sets_the_pace_and_is_pushed(open_vault):
    vault = open_vault()
    answer = vault.plant.post("/delivery/linesOut", {"lineInfos": [102, "101", vault.lines()[103]]})
    assert [(row["lineNo"], row["outPace"]) for row in answer["lineInfos"]] == [("102", 2), ("101", 2), ("103", 2)]
    assert vault.paces(101, 102, 103, 104) == [2, 2, 2, 1]
    assert vault.plant.events("delivery.called") == [MESSAGE]


def test_a_repeated_call_queues_nothing_twice(open_vault):
    vault = open_vault()
    vault.call(102, 101, 102)
    vault.bring(101, 102)
    vault.bring(101)
    assert [vault.route(102), vault.route(101)] == [["H1"], ["H2"]]
    assert vault.plant.events("delivery.called") == [MESSAGE]


def test_exactly_twelve_outbound_carts_still_admit_a_call(open_vault):
    vault = open_vault(branch=14)
    vault.call(*range(101, 113))
    vault.bring(113)
    assert refusal_of(vault, 114)[:2] == (409, "too_many_outbound")
    assert refusal_of(vault, 113)[0] == 200
    vault.hand_over(101)
    assert refusal_of(vault, 114)[0] == 200


def test_the_limit_is_a_setting_and_counts_both_types(open_vault):
    vault = open_vault(max_outbound=1)
    vault.start("atm")
    vault.call(101, 901)
    assert refusal_of(vault, 102)[:2] == (409, "too_many_outbound")


def test_one_bad_line_refuses_the_whole_call_and_is_named(open_vault):
    site = vault_site()
    del site["lines"][3]["handcart"]
    vault = open_vault(site)
    vault.plant.move("C102", "OUT", "outbound")
    vault.rest()
    vault.plant.post("/containers/C102/remove")
    vault.plant.post("/containers/C103/hold")
    vault.withdraw(105)

    assert refusal_of(vault, 101, 555) == (400, "unknown_line", "There is no line 555.")
    assert refusal_of(vault, 101, 901) == (409, "not_started", "No started plan holds line 901.")
    assert refusal_of(vault, 101, 102, 104) == (409, "no_cart", "Line 102, 104 has no cart in the building.")
    assert refusal_of(vault, 101, 103) == (409, "cart_held", "The cart of line 103 is on hold.")
    assert refusal_of(vault, 101, 105) == (409, "line_withdrawn", "Line 105 was withdrawn.")
    assert vault.paces(101) == [1]
    assert vault.plant.events("delivery.called") == []


def test_a_call_that_cannot_be_stored_answers_fffff_and_leaves_nothing(open_vault, monkeypatch):
    def fail(*arguments):
        raise OperationalError("disk full")

    vault = open_vault()
    vault.plant.settle()
    monkeypatch.setattr(loops, "enqueue", fail)
    assert refusal_of(vault, 101)[:2] == (503, "FFFFF")
    assert (vault.paces(101), vault.plant.events("delivery.called")) == ([1], [])


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("start", {"lineType": "tram"}, 400),
        ("start", [], 400),
        ("linesOut", {"lineInfos": []}, 400),
        ("linesOut", {"lineInfos": "101"}, 400),
        ("linesOut", {"lineInfos": [None, [], {}, True, "a\0"]}, 400),
        ("linesOut", {"lineInfos": ["101"] * 1001}, 413),
        ("handover", {"lineNo": "101", "cart": "C101"}, 400),
        ("withdraw", {}, 400),
    ],
)
def test_bad_bodies_are_refused(open_vault, path, body, status):
    assert open_vault(branch=1).plant.refusal(f"/delivery/{path}", body)[0] == status


def test_only_supervisors_withdraw_and_devices_do_nothing(open_vault):
    plant = open_vault().plant
    assert plant.refusal("/delivery/withdraw", {"lineNo": "101"}, "upstream")[0] == 403
    assert plant.refusal("/delivery/linesOut", lines_out(101), "device")[0] == 403
    assert plant.refusal("/delivery/linesOut", lines_out(101), "upstream")[0] == 200


def test_lines_are_listed_before_any_start_in_pages_and_by_type(open_vault):
    vault = open_vault(started=False)
    page = vault.plant.get("/delivery/lines?limit=1")
    wanted = {"lineNo": "101", "lineType": "branch", "handCartNo": "C101", "locationNo": "S101", "outPace": 1}
    assert wanted.items() <= page["results"][0].items()
    assert page["next"].endswith("after=101&limit=1")
    assert list(vault.lines("?lineType=atm")) == [901]
    assert vault.plant.call("GET", "/delivery/lines?date=soon").status_code == 400
