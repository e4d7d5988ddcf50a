import subprocess
import sys
from collections import Counter
from itertools import zip_longest
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from dispatch.models import ExitRule
from dispatch.tasks.rules.rotation import take_turn
from tests.outbound.automatic.sites import pallets
from tests.support.server import PROJECT
from tests.support.sites import find
from wes_site.setup.site.loading import load_site


def outbound(number, **more):
    return {"ref": f"out-{number}", "type": "outbound", "container_code": f"P{number}"} | more


def exits_of(api, *numbers):
    return [api.post("/tasks", outbound(number))["end_point"] for number in numbers]


def test_a_rules_exits_take_turns(open_plant):
    plant = open_plant(pallets(["GW01", "1-GW", "GW02", "GW01"]))
    assert exits_of(plant, 1, 2, 3, 4) == ["10081", "10082", "10083", "10081"]


def test_the_first_rule_in_order_applies_and_each_has_its_own_turn(open_plant):
    targets = {"W1": ["10083", "10082"], "GW": ["10081", "10082"]}
    plant = open_plant(pallets(["GW1", "GW2", "GW1", "GW1"], targets))
    assert exits_of(plant, 1, 2, 3) == ["10083", "10081", "10082"]
    load_site({"AutoOutboundTask": {"TargetAddresses": dict(reversed(targets.items()))}})
    assert exits_of(plant, 4) == ["10082"]


def test_a_blank_roadway_no_match_or_an_empty_list_gives_the_default(open_plant):
    plant = open_plant(pallets(["", "XX", "HW1", "XX"], {"HW": [], "W": "10081"}))
    assert exits_of(plant, 1, 2, 3) == ["10080"] * 3
    load_site({"settings": {"default_exit": "10083"}})
    assert exits_of(plant, 4) == ["10083"]


def test_a_default_exit_that_does_not_exist_is_named(open_plant):
    plant = open_plant(pallets(["XX"]) | {"settings": {"default_exit": "GATE"}})
    problem = plant.call("POST", "/tasks", outbound(1)).json()
    assert (problem["status"], problem["code"], "GATE" in problem["detail"]) == (400, "no_exit", True)


def test_weights_are_smooth(open_plant):
    plant = open_plant(pallets(["GW"] * 6, {"GW": {"10081": 2, "10082": 1}}))
    assert exits_of(plant, *range(1, 7)) == ["10081", "10082", "10081"] * 2


@given(st.lists(st.integers(1, 20), min_size=1, max_size=6))
def test_every_round_gives_each_exit_exactly_its_weight(weights):
    shares = [SimpleNamespace(exit=exit, weight=weight, credit=0) for exit, weight in enumerate(weights)]
    for _ in range(3):
        assert Counter(take_turn(shares).exit for _ in range(sum(weights))) == dict(enumerate(weights))


def test_a_disabled_exit_is_skipped_and_returns_without_a_burst(open_plant):
    site = pallets(["GW"] * 7)
    find(site, "locations", "10082")["enabled"] = False
    plant = open_plant(site)
    assert exits_of(plant, 1, 2, 3, 4) == ["10081", "10083"] * 2
    find(site, "locations", "10082")["enabled"] = True
    load_site(site)
    assert exits_of(plant, 5, 6, 7) == ["10081", "10082", "10083"]


def test_a_refused_a_repeated_or_a_directed_request_takes_no_turn(open_plant):
    plant = open_plant(pallets(["GW", "GW", "XX", "GW"]) | {"settings": {"default_exit": "GATE"}})
    assert exits_of(plant, 1, 1) == ["10081", "10081"]
    assert plant.refusal("/tasks", outbound(1, ref="again")) == (409, "container_busy")
    assert plant.refusal("/tasks", [outbound(2), outbound(3)]) == (400, "no_exit")
    plant.post("/tasks", outbound(4, end_point="10082"))
    assert exits_of(plant, 2) == ["10082"]


def test_loading_the_site_again_keeps_the_turn_and_the_admin_shows_the_counts(open_plant, admin_client):
    site = pallets(["GW"] * 4)
    plant = open_plant(site)
    exits_of(plant, 1)
    load_site(site)
    assert exits_of(plant, 2, 3, 4) == ["10082", "10083", "10081"]
    assert "10081: 2, 10082: 1, 10083: 1" in admin_client.get("/admin/dispatch/exitrule/").text
    assert admin_client.get(f"/admin/dispatch/exitrule/{ExitRule.objects.get().id}/change/").status_code == 200


def edit_rule(client, *rows):
    """The first rows stand for the stored ones, in order."""
    rule = ExitRule.objects.get()
    keys = list(rule.shares.order_by("id").values_list("id", flat=True))
    form = {"key": rule.key, "position": 1, "shares-TOTAL_FORMS": len(rows), "shares-INITIAL_FORMS": len(keys)}
    for number, (row, key) in enumerate(zip_longest(rows, keys, fillvalue="")):
        form |= {f"shares-{number}-{name}": value for name, value in ({"id": key, "weight": 1} | row).items()}
    status = client.post(f"/admin/dispatch/exitrule/{rule.id}/change/", form).status_code
    return status, list(rule.shares.order_by("id").values_list("exit", "tasks"))


def test_an_exit_keeps_its_own_count_however_the_rule_is_edited(open_plant, admin_client):
    plant = open_plant(pallets(["GW"] * 4, {"GW": ["10081", "10082"]}))
    exits_of(plant, 1, 2, 3)
    a, b, c = ({"exit": code} for code in ("10081", "10082", "10083"))
    assert edit_rule(admin_client, b, a, {}) == (302, [("10082", 1), ("10081", 2)])
    assert edit_rule(admin_client, c, a) == (302, [("10083", 0), ("10081", 2)])
    assert edit_rule(admin_client, a, a) == (200, [("10083", 0), ("10081", 2)])
    assert edit_rule(admin_client, b, a | {"DELETE": "on"}, a) == (302, [("10082", 0), ("10081", 2)])
    assert exits_of(plant, 4) == ["10082"]


def test_saving_a_rule_unchanged_keeps_its_turn(open_plant, admin_client):
    plant = open_plant(pallets(["GW"] * 2, {"GW": ["10081", "10082"]}))
    exits_of(plant, 1)
    assert edit_rule(admin_client, {"exit": "10081"}, {"exit": "10082"})[0] == 302
    assert exits_of(plant, 2) == ["10082"]


RACER = """
import sys
from dispatch.models import TaskType
from dispatch.tasks import services as tasks
print("ready", flush=True)
for number in sys.stdin.read().split():
    tasks.submit([{"ref": number, "type": TaskType.OUTBOUND, "container_code": f"P{number}"}])
"""
IN_ORDER = "from dispatch.models import Task; print(*Task.objects.order_by('id').values_list('end_point', flat=True))"


def test_the_turn_is_exact_across_racing_processes_and_outlives_them(server):
    server.load(pallets(["GW"] * 62))

    def race(*shares):
        command = [sys.executable, "manage.py", "shell", "-v0", "-c", RACER]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        racers = [subprocess.Popen(command, cwd=PROJECT, env=server.env, **pipes) for _ in shares]
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * len(shares)
        for racer, numbers in zip(racers, shares, strict=True):
            racer.stdin.write(" ".join(map(str, numbers)))
            racer.stdin.close()
        for racer in racers:
            racer.stdout.close()
            assert racer.wait(120) == 0

    race(range(1, 41), range(61, 20, -1), range(1, 62, 2))  # They overlap, so some requests are repeats.
    race([62])
    assert server.manage("shell", "-v0", "-c", IN_ORDER).stdout.split() == (["10081", "10082", "10083"] * 21)[:62]
