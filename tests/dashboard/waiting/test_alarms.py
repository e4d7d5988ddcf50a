import ast
from importlib import import_module

import pytest
from django.contrib.auth.models import Permission
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dispatch.alarms import AlarmKind
from outbound.deliveries.models import Trouble as DeliveryTrouble
from polling.rules.stops import CardAlarm as CardTrouble
from tests.polling.support import PAST, A, every
from tests.support.server import PROJECT
from tests.support.sites import empties
from wes_core import clock
from wes_core.events.models import Alarm
from wes_core.messages import stored_message
from wes_site.dashboard.waiting.alarms.actions import ACTIONS
from wes_site.dashboard.waiting.alarms.board import incidents
from wes_site.dashboard.waiting.fixes.remedies import REMEDIES
from wes_site.simulator.floor import Fate

# The modules that take an alarm's kind from an enumeration.
ENUMERATED = {
    "dispatch.alarms": AlarmKind,
    "outbound.deliveries.events": DeliveryTrouble,
    "polling.services.ledger": CardTrouble,
}


def kinds_in_the_source():
    for package in ("wes_site", "wes_core", "warehouse", "dispatch", "polling", "outbound", "ordersync"):
        for file in (PROJECT / package).rglob("*.py"):
            if "Alarm(" not in (source := file.read_text()):
                continue
            module = ".".join(file.relative_to(PROJECT).with_suffix("").parts)
            for call in ast.walk(ast.parse(source)):
                if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "Alarm":
                    kind = next(keyword.value for keyword in call.keywords if keyword.arg == "kind")
                    if isinstance(kind, ast.Constant):
                        yield kind.value
                    elif isinstance(kind, ast.Name):
                        yield getattr(import_module(module), kind.id)
                    else:
                        yield from ENUMERATED[module]


def test_every_kind_that_any_app_raises_has_actions():
    assert set(kinds_in_the_source()) == set(ACTIONS)


def test_every_kinds_actions_open(open_cards, desk):
    site = open_cards([{"device_code": "V1", "package_expires_at": PAST}], **every(2, "package"))
    task = site.move("C1", "B1")
    site.run(5)
    addresses = set()
    for kind in ACTIONS:
        about = {"task_id": int(task), "device_code": "V1", "container_code": "C1"}
        alarm = Alarm(id=1, kind=kind, subject=f"any:{A if kind.startswith('card') else 1}", **about)
        (entry,) = incidents([alarm])[0].entries
        assert entry.actions, kind
        addresses |= {action.url for action in entry.actions}
    assert {desk.client.get(url, follow=True).status_code for url in addresses} == {200}


@pytest.mark.django_db
def test_every_remedy_has_an_operation_and_a_permission():
    names = {f"{app}.{name}" for app, name in Permission.objects.values_list("content_type__app_label", "codename")}
    assert [action for action, one in REMEDIES.items() if not (one.operation and one.permission in names)] == []


def test_an_alarm_is_acknowledged_by_name_and_closes_when_its_cause_is_cleared(open_plant, desk):
    plant = open_plant(empties(1))
    plant.doom(Fate.FAIL_LOADED, action="MOVE")
    task = plant.move("C1", "B1")
    plant.run_until(plant.alarms)
    plant.run(300, step_s=60)
    assert len(plant.events("alarm.raised")) == 1
    offers = desk.offers("/alarms")
    desk.do(offers["acknowledge"])
    assert "Acknowledged by mei" in desk.text("/alarms") and plant.alarms() == ["load_on_device"]
    desk.do(offers["retry-task"])
    assert "no longer needed" in desk.attempt(offers["retry-task"]).content.decode()
    plant.run_until(lambda: plant.status(task) == "COMPLETED")
    assert "No alarm is open. Recently closed" in desk.text("/alarms")
    assert "The alarm was acknowledged. · mei" in desk.text(f"/tasks/{task}")


def test_alarms_with_one_root_cause_are_shown_as_one(open_plant, desk):
    plant = open_plant(empties(1))
    plant.doom(Fate.STALL_LOADED, action="MOVE")
    plant.move("C1", "B1")
    plant.run_until(lambda: plant.where("C1") == "V1")
    plant.silent, plant.reports_arrive = {"V1"}, False
    plant.run_until(lambda: len(plant.alarms()) == 2, step_s=30)
    (incident,) = desk.client.get("/alarms").context["incidents"]
    assert [entry.alarm.kind for entry in incident.entries] == ["device_offline", "step_overrun"]


def test_a_silent_controller_is_one_cause_in_a_fixed_number_of_queries(open_plant, desk):
    plant = open_plant(empties(1, vehicles=range(12)))
    plant.run(1)

    def queries(*silent):
        plant.silent = set(silent)
        plant.run(15, step_s=5)
        with CaptureQueriesContext(connection) as made:
            desk.source("/alarms")
        return len(made)

    assert queries("V1") == queries(*plant.floor.machines)
    (incident,) = desk.client.get("/alarms").context["incidents"]
    assert (incident.cause.node.code, len(incident.entries)) == ("wcs", 13)
    queries()
    assert plant.alarms() == []


def test_an_alarm_of_an_unknown_kind_is_still_shown_as_text(open_plant, desk):
    open_plant(empties(1))
    Alarm.objects.create(id=1, kind="new", subject="new", phrase=stored_message("<b>100%%</b>"), raised_at=clock.now())
    assert "&lt;b&gt;100%&lt;/b&gt;" in desk.source("/alarms")
