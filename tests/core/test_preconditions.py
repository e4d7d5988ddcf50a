"""A form is refused, with the new facts, once what it was shown for has changed."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client

from dispatch.models import Controller, Device, ExitRule, ExitShare, Task
from outbound.orders.models import Order
from tests.core.accounts.rows import invent, member_of, page_of, screens
from tests.support.forms import OpenForm, filled_in
from tests.support.sites import empties, hall, lot, place
from warehouse.models import Container, Location, Path
from warehouse.site import Site, change_site, current_site
from wes_core.adminkit import OneRowAdmin
from wes_site.setup.site.loading import load_site
from wes_site.simulator.floor import Fate


@pytest.fixture
def colleague(db):
    client = Client()
    client.force_login(User.objects.create_superuser("bo"))
    return client


def test_every_change_form_carries_its_facts_and_is_not_refused_while_they_stand(admin_client):
    editable = 0
    for model, screen in screens():
        key = 1 if isinstance(screen, OneRowAdmin) else invent(model).pk
        page = admin_client.get(address := page_of(model, "change", key))
        if page.context["has_change_permission"]:
            editable += 1
            assert "_shown_for" in filled_in(page), address
            assert not OpenForm(admin_client, address).is_refused(), address
    assert editable > 15


def test_an_old_form_does_not_reactivate_a_user_and_keeps_what_was_typed(admin_client, colleague):
    user = member_of("operator")
    old = OpenForm(admin_client, page_of(User, "change", user.pk))
    OpenForm(colleague, old.address).send(is_active=None)

    assert "Active: No" in old.send(first_name="Li").text
    assert User.objects.values_list("first_name", "is_active").get(pk=user.pk) == ("", False)

    assert old.send().status_code == 302
    assert User.objects.values_list("first_name", "is_active").get(pk=user.pk) == ("Li", False)


def test_an_old_form_does_not_give_back_a_group_or_a_permission(admin_client):
    user, group = member_of("supervisor"), Group.objects.get(name="viewer")
    forms = [OpenForm(admin_client, page_of(type(row), "change", row.pk)) for row in (user, group)]
    user.groups.clear()
    group.permissions.remove(taken := group.permissions.first())

    assert [form.is_refused() for form in forms] == [True, True]
    assert [form.send().status_code for form in forms] == [302, 302]
    assert (user.groups.count(), group.permissions.contains(taken)) == (0, False)


def test_settings_are_refused_after_another_change_but_not_after_a_pause(admin_client):
    form = OpenForm(admin_client, page_of(Site, "change", 1))
    change_site(paused=True)  # This also stores the row for the first time.
    assert form.send(min_battery=30).status_code == 302

    form = OpenForm(admin_client, form.address)
    change_site(retry_limit=7)
    assert "Retries of a step: 7" in form.send(min_battery=40).text
    form.send()
    assert (current_site().min_battery, current_site().retry_limit) == (40, 7)


def test_a_form_may_be_sent_in_another_language_than_it_was_drawn_in(admin_client):
    load_site(empties(1))
    form = OpenForm(admin_client, page_of(Location, "change", "B1"))
    admin_client.cookies["django_language"] = "zh-hans"
    assert form.send(zone="cold").status_code == 302


def test_a_refusal_does_not_give_away_a_key_in_an_address(admin_client):
    load_site(empties(1))
    form = OpenForm(admin_client, page_of(Controller, "change", "wcs"))
    Controller.objects.update(url="http://127.0.0.1:9/commands?key=hush")
    errors = form.send().context["adminform"].form.non_field_errors()
    assert list(errors)[1:] == ["Address: http://127.0.0.1:9/commands?…."]


def test_an_inline_is_refused_after_a_change_of_its_rows_but_not_of_their_counters(admin_client):
    site = empties(1) | {"AutoOutboundTask": {"Enable": False, "TargetAddresses": {"SC1": "OUT"}}}
    site["locations"].append(place("OUT2", "exit", 5, 40))
    load_site(site)
    rule = ExitRule.objects.get()
    form = OpenForm(admin_client, page_of(ExitRule, "change", rule.pk))
    ExitShare.objects.update(tasks=9)
    assert form.send(position=3).status_code == 302

    form = OpenForm(admin_client, form.address)
    ExitShare.objects.update(weight=5)
    ExitShare.objects.create(rule=rule, exit_id="OUT2")
    assert "OUT · 5; OUT2 · 1" in form.send(position=4).text
    form.send()
    assert ExitRule.objects.get().position == 4
    assert dict(ExitShare.objects.values_list("exit", "weight")) == {"OUT": 5, "OUT2": 1}


def test_ordinary_work_refuses_no_form(open_plant, admin_client):
    plant = open_plant(hall([lot("TEA", 9)], []))
    plant.order("SO-1", TEA=2)
    task = plant.move("C2", "B2")
    device = OpenForm(admin_client, page_of(Device, "change", "V1"))
    pause = OpenForm(admin_client, page_of(Device, "operate", "V1", "pause"))
    adjust = OpenForm(admin_client, page_of(Container, "operate", "C1", "adjust"))
    cancel = OpenForm(admin_client, page_of(Task, "operate", task, "cancel"))
    plant.run_until(lambda: plant.where("C2") == "V1", step_s=1)
    assert cancel.send().status_code == 302
    plant.finish()

    answers = [pause.send(), device.send(speed=3), adjust.send(sku="TEA", delta=-1, reason="torn")]
    assert [answer.context and answer.context["errors"] for answer in answers] == [None] * 3
    assert plant.stock("C1") == {"TEA": 6}


@pytest.mark.parametrize("address", ["/admin/dispatch/task/{}/do/settle/", "/fix/settle-task?key={}"])
def test_the_second_answer_to_one_alarm_does_not_settle_the_next_step(open_plant, admin_client, colleague, address):
    plant = open_plant(hall([lot("TEA", 5)]))
    plant.doom(Fate.FAIL_LOADED, end_point="ST1")
    plant.order("SO-1", TEA=2)
    plant.run_until(plant.alarms)
    task = Task.objects.get().id
    first, second = (OpenForm(client, address.format(task)) for client in (colleague, admin_client))
    first.send(outcome="done")
    plant.move_by_hand("C1", "ST1")
    plant.run_until(lambda: len(plant.commands("MOVE")) == 2, step_s=1)

    refused = second.send(outcome="done").text

    assert "Current step: Step 3: Move C1, ST1 → A1" in refused and "(bo, " in refused
    assert (plant.where("C1"), len(plant.events("task.settled"))) == ("ST1", 1)
    assert second.values["outcome"] == [""]


def test_settle_is_refused_when_the_device_has_finished_the_step_itself(open_plant, admin_client):
    plant = open_plant(hall([lot("TEA", 5)]))
    plant.order("SO-1", TEA=2)
    plant.run_until(lambda: plant.commands("MOVE"))
    form = OpenForm(admin_client, page_of(Task, "operate", Task.objects.get().id, "settle"))
    plant.run_until(lambda: len(plant.commands("MOVE")) == 2, step_s=1)
    assert form.is_refused(outcome="done")


def test_a_hold_that_was_placed_anew_is_not_released_by_an_old_page(open_plant, admin_client):
    plant = open_plant(empties(1))
    plant.post("/containers/C1/hold", {"reason": "Damp"})
    form = OpenForm(admin_client, page_of(Container, "operate", "C1", "release"))
    listing = OpenForm(admin_client, page_of(Container, "changelist"))
    plant.post("/containers/C1/release")
    plant.post("/containers/C1/hold", {"reason": "Recall"})

    assert "Container put on hold" in form.send().text
    listing.send(action="release", _selected_action="C1")
    assert plant.get("/containers/C1")["held"]

    OpenForm(admin_client, listing.address).send(action="release", _selected_action="C1")
    assert not plant.get("/containers/C1")["held"]


def test_a_container_that_was_found_is_not_written_off(open_plant, admin_client):
    plant = open_plant(empties(1))
    Container.objects.update(location=None)
    form = OpenForm(admin_client, page_of(Container, "operate", "C1", "write-off"))
    Container.objects.update(location="OUT")
    assert "no longer needed" in form.send().text
    admin_client.post(page_of(Container, "changelist"), {"action": "write-off", "_selected_action": "C1"})
    assert plant.where("C1") == "OUT"


def test_a_loss_that_a_count_has_found_is_not_booked_again(open_plant, admin_client):
    plant = open_plant(hall([lot("TEA", 5)]))
    plant.floor.stock["C1"]["TEA", ""] = 3
    form = OpenForm(admin_client, page_of(Container, "operate", "C1", "adjust"))
    plant.move("C1", kind="count")
    plant.finish()
    assert "Stock: 3 × TEA" in form.send(sku="TEA", delta=-2, reason="gone").text
    assert plant.stock("C1") == {"TEA": 3}


def test_an_order_that_was_shown_short_is_not_cancelled_once_it_goes_on(open_plant, admin_client):
    plant = open_plant(hall([]))
    plant.order("SO-1", TEA=2)
    plant.settle()
    form = OpenForm(admin_client, f"/fix/cancel-order?key={Order.objects.get().id}")
    plant.post("/containers/C1/adjust", {"ref": "found", "sku": "TEA", "delta": 5, "reason": "found"})
    plant.settle()
    assert "Status: Open" in form.send().text


def test_resuming_the_site_is_refused_for_a_later_pause(open_plant, admin_client):
    plant = open_plant(empties(1))
    plant.post("/site/pause")
    form = OpenForm(admin_client, "/fix/resume-site?key=1")
    plant.post("/site/resume")
    plant.time.time += timedelta(minutes=1)
    plant.post("/site/pause")
    assert form.is_refused() and current_site().paused


@pytest.mark.parametrize("from_the_list", [False, True])
def test_a_deletion_does_not_take_a_path_that_its_page_did_not_show(admin_client, from_the_list):
    load_site(empties(1))

    def confirmation():
        if not from_the_list:
            return OpenForm(admin_client, page_of(Location, "delete", "B1"))
        form = OpenForm(admin_client, page_of(Location, "changelist"))
        form.send(action="delete_selected", _selected_action="B1")
        return form

    form = confirmation()
    Path.objects.create(start_id="A1", end_id="B1")
    assert "Paths: A1 ↔ B1" in admin_client.get(form.send().url).text
    assert Path.objects.exists()

    confirmation().send()
    assert not Location.objects.filter(code="B1").exists()


def test_a_post_that_names_no_facts_is_taken_as_it_stands(admin_client):
    load_site(empties(1))
    admin_client.post(page_of(Location, "delete", "B1"), {"post": "yes"})
    assert not Location.objects.filter(code="B1").exists()
