"""The admin says what is wrong in the words of its own pages, and claims no success that it did not have."""

import html

import pytest
from django.contrib.auth.models import User
from django.test import Client

from dispatch.models import Controller, Device, Task
from tests.core.accounts.rows import member_of, page_of
from tests.support.sites import hall, lot
from warehouse.models import Block, Container, Stock
from wes_core.accounts.models import Token
from wes_core.accounts.tokens import token_for
from wes_core.audit.models import AuditEntry

ARRIVAL = {"code": "NEW", "location": "IN", "stock-TOTAL_FORMS": 1, "stock-INITIAL_FORMS": 0}
TEA = {"stock-0-sku": "TEA", "stock-0-qty": 4}


@pytest.fixture
def plant(open_plant):
    return open_plant(hall([lot("TEA", 10)]))


def errors(response):
    return list((response.context.get("adminform") or response.context["form"]).errors["__all__"])


def test_a_refused_deletion_names_what_uses_the_record(plant, admin_client):
    plant.move("C1", "B1")
    plant.run(60)
    device = Device.objects.filter(pk__in=Task.objects.values("steps__device")).get()
    for model, key, user in [(Device, device.pk, "Step"), (Controller, device.controller_id, device.code)]:
        page = admin_client.post(page_of(model, "delete", key), {"post": "yes"})
        assert not page.context["perms_lacking"]
        assert any(user in use for use in page.context["protected"])
        assert model.objects.filter(pk=key).exists()


def test_a_record_that_only_rows_of_the_engine_use_says_so(plant, admin_client):
    device = Device.objects.first()
    plant.call("POST", f"/devices/{device.code}/pause")
    page = admin_client.get(page_of(Device, "delete", device.code))
    assert not page.context["perms_lacking"]
    assert [use.rpartition(": ")[2] for use in page.context["protected"]] == ["1"]


def test_errors_name_fields_by_their_labels(plant, admin_client):
    adjust = {"ref": "a", "sku": "TEA", "reason": "broken", "delta": 10**12}
    assert errors(admin_client.post(page_of(Container, "operate", "C1", "adjust"), adjust))[0].startswith("Change = ")
    too_many = admin_client.post(page_of(Container, "add"), ARRIVAL | TEA | {"stock-0-qty": 2 * 10**9})
    assert errors(too_many)[0].startswith("Row 1: Quantity = ")
    form = admin_client.get(page_of(Task, "add")).context["adminform"].form
    move = next(key for key, label in form.fields["type"].choices if label == "Move")
    (told,) = errors(admin_client.post(page_of(Task, "add"), {"container": "C1", "type": move, "priority": 0}))
    assert "end_point" not in told
    assert str(form["end_point"].label) in told


def test_a_container_arrives_once_at_an_entry_and_with_its_due_date(plant, admin_client):
    form = admin_client.get(page_of(Container, "add")).context["adminform"].form
    assert [place.code for place in form.fields["location"].queryset] == ["IN"]
    due = {"stock-0-outbound_at_0": "2031-03-04", "stock-0-outbound_at_1": "08:00"}
    assert admin_client.post(page_of(Container, "add"), ARRIVAL | TEA | due).status_code == 302
    assert Stock.objects.get(container="NEW").outbound_at.isoformat() == "2031-03-04T08:00:00+00:00"
    assert errors(admin_client.post(page_of(Container, "add"), ARRIVAL | TEA | due)) == [
        "NEW is in the building already."
    ]


def test_a_place_is_blocked_once(plant, admin_client):
    block = {"location": "B1", "reason": "spill"}
    assert admin_client.post(page_of(Block, "add"), block).status_code == 302
    assert errors(admin_client.post(page_of(Block, "add"), block)) == ["B1 is blocked already."]


def test_a_token_form_sent_twice_makes_one_token_and_never_revives_it(db, admin_client):
    def new_form():
        seed = admin_client.get(page_of(Token, "add")).context["adminform"].form["seed"].value()
        return {"name": "erp", "role": "upstream", "seed": seed}

    form = new_form()
    first, second = (admin_client.post(page_of(Token, "add"), form).context["secret"] for _click in range(2))
    assert first == second
    assert token_for(f"Bearer {first}") == Token.objects.get()
    assert AuditEntry.objects.count() == 1
    Token.objects.all().delete()
    assert "has been deleted" in html.unescape(admin_client.post(page_of(Token, "add"), form).text)
    assert admin_client.post(page_of(Token, "add"), new_form()).context["secret"] != first
    assert token_for(f"Bearer {first}") is None


@pytest.mark.parametrize("in_bulk", [False, True])
def test_reactivating_a_user_does_not_revive_their_sessions(db, admin_client, in_bulk):
    (theirs := Client()).force_login(user := member_of("viewer"))
    user.is_active = False
    User.objects.filter(pk=user.pk).update(is_active=False) if in_bulk else user.save()
    user.is_active = True
    user.save()
    assert theirs.get("/admin/", follow=True).redirect_chain[-1][0].startswith("/admin/login/")
    assert admin_client.get("/admin/", follow=True).context["user"].is_authenticated
