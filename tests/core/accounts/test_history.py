"""A record's History page has what imports, the API and commands did to it."""

import json
from importlib import import_module
from io import StringIO

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command

from dispatch.models import Controller, Device, ExitRule, Task
from outbound.orders.models import Order
from polling.models import IotCard
from tests.core.accounts.rows import page_of
from tests.core.accounts.test_log import HUSH, read
from tests.support.sites import hall, lot
from warehouse.models import Container, Location, Path
from warehouse.site import Site
from wes_core.accounts.models import Token
from wes_core.audit.models import AuditEntry
from wes_core.events.webhooks.models import Subscription

LOADER = "load_site (command)"
ICCID = "8986000000000000001"


@pytest.fixture
def plant(open_plant):
    return open_plant(hall([lot("TEA", 10)]))


@pytest.fixture
def history(admin_client):
    return lambda model, key: [row.removesuffix(" –") for row in read(admin_client, page_of(model, "history", key))]


@pytest.fixture
def load(tmp_path):
    def loaded(document):
        (file := tmp_path / "site.json").write_text(json.dumps(document))
        call_command("load_site", file, stdout=StringIO())

    return loaded


def test_a_site_file_logs_each_record_that_it_changes_and_no_other(plant, history, load):
    site = hall([lot("TEA", 10)])
    load(site)
    assert not AuditEntry.objects.exists()
    next(one for one in site["locations"] if one["code"] == "B1")["zone"] = "cold"
    site["devices"][0]["speed"] = 2.5
    site["paths"] = [{"from": "IN", "to": "B1"}]
    site["settings"] = {"min_battery": 35}
    load(site)
    assert history(Location, "B1") == [f"{LOADER} Changed Location: B1 Zone: – → cold"]
    assert history(Site, 1) == [f"{LOADER} Changed Site settings Lowest battery for work (%): 20 → 35"]
    assert history(Device, site["devices"][0]["code"])[0].endswith("→ 2.5")
    assert AuditEntry.objects.count() == 4
    path = Path.objects.get().pk
    load({"paths": [{"from": "IN", "to": "B1", "length": 9}]})
    load({"paths": []})
    added, changed, deleted = history(Path, path)
    assert added == f"{LOADER} Added Path: IN ↔ B1"
    assert changed.endswith("– → 9")
    assert deleted.startswith(f"{LOADER} Deleted Path: IN ↔ B1")


def test_a_rules_exits_count_as_part_of_it(plant, history, load):
    for weight in (1, 1, 3):
        load({"AutoOutboundTask": {"TargetAddresses": {"R1": {"OUT": weight}}}})
    assert history(ExitRule, ExitRule.objects.get().pk) == [
        f"{LOADER} Added Exit rule: R1",
        f"{LOADER} Changed Exit rule: R1 Exits of rules: OUT · 1 → OUT · 3",
    ]


def test_a_loaded_secret_is_not_logged(plant, history, load):
    controller = Controller.objects.first()
    load({"controllers": [{"code": controller.code, "url": controller.url, "token": HUSH}]})
    assert history(Controller, controller.code)[0].endswith("a new one, not shown")
    assert HUSH not in repr(list(AuditEntry.objects.values()))


def test_api_calls_are_in_the_history_of_the_record_that_they_name(plant, history):
    for _repeat in range(2):
        plant.call("POST", "/cards", {"iccid": ICCID})
        plant.call("POST", "/containers", {"code": "NEW", "location": "IN", "stock": []})
        plant.call("POST", "/orders", {"order_id": "SO-1", "lines": [{"sku": "TEA", "qty": 1}]})
        plant.call("POST", "/webhooks", {"url": "http://127.0.0.1:9/hook", "secret": f"whsec_{HUSH * 2}"})
    plant.call("PATCH", f"/cards/{ICCID}", {"data_limit_mb": 50})
    plant.call("POST", "/orders/SO-1/cancel")
    hook = Subscription.objects.get().pk
    plant.call("DELETE", f"/webhooks/{hook}")

    def actions(model, key):
        return [entry.partition("(API token) ")[2].split()[0] for entry in history(model, key)]

    assert history(IotCard, ICCID)[1].endswith("– → 50")
    assert actions(IotCard, ICCID) == ["Added", "Changed"]
    assert actions(Container, "NEW") == ["Added"]
    assert actions(Order, Order.objects.get().pk) == ["Added", "Order"]
    assert actions(Subscription, hook) == ["Added", "Deleted"]


def test_steering_a_task_is_in_the_tasks_history(plant, history):
    task = plant.move("C1", "B1")
    plant.call("POST", f"/tasks/{task}/cancel")
    assert len(history(Task, task)) == 1


def test_commands_that_give_access_are_logged(db, history, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt="": HUSH)
    call_command("create_token", "erp", role="upstream", stdout=StringIO())
    call_command("createsuperuser", "--noinput", username="root", email="root@example.com", stdout=StringIO())
    call_command("changepassword", "root", stdout=StringIO())
    assert history(Token, Token.objects.get().pk) == ["create_token (command) Added API token: erp"]
    assert history(User, User.objects.get(username="root").pk) == [
        "createsuperuser (command) Added User: root",
        "changepassword (command) Set a new password User: root",
    ]


def test_entries_that_an_earlier_release_keyed_by_order_number_reach_the_history(plant, history):
    plant.call("POST", "/orders", {"order_id": "SO-1", "lines": [{"sku": "TEA", "qty": 1}]})
    plant.call("POST", "/orders/SO-1/cancel")
    AuditEntry.objects.exclude(action="Added").update(key="SO-1")
    import_module("outbound.migrations.0006_key_logged_orders_by_row").key_by_row(apps, None)
    assert len(history(Order, Order.objects.get().pk)) == 2
