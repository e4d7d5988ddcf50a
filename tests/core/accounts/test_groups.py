from django.contrib.auth.models import Group, Permission, User
from django.core.management import call_command
from django.test import Client

from tests.core.accounts.rows import page_of
from wes_core.accounts.models import ReadyGroup

PASSWORD = "correct horse battery"


def held_by(name):
    return set(Group.objects.get(name=name).permissions.values_list("codename", flat=True))


def test_each_group_may_do_all_that_the_one_below_may(db):
    viewer, operator, supervisor, administrator = map(held_by, ["viewer", "operator", "supervisor", "administrator"])
    assert viewer < operator < supervisor < administrator
    assert all(name.startswith("view_") for name in viewer)
    assert operator - viewer == {"change_step", "change_putback", "change_alarm", "run_delivery", "approve_handover"}


def test_migrating_gives_what_is_new_and_keeps_what_the_site_changed(db):
    viewer, ready = Group.objects.get(name="viewer"), ReadyGroup.objects.get(name="viewer")
    viewer.permissions.remove(*Permission.objects.filter(codename__in=["view_stock", "view_order"]))
    viewer.permissions.add(Permission.objects.get(codename="change_alarm"))
    ready.given.remove("outbound.view_order")  # As if this version had brought it.
    ready.save()
    Group.objects.filter(name="viewer").update(name="访客")
    Group.objects.get(name="operator").delete()
    call_command("migrate", verbosity=0)
    assert set(Group.objects.values_list("name", flat=True)) == {"访客", "supervisor", "administrator"}
    assert held_by("访客") & {"view_stock", "view_order", "change_alarm"} == {"view_order", "change_alarm"}


def test_a_new_user_needs_only_a_name_a_password_and_a_group(log_in_as):
    administrator, operator = log_in_as("administrator"), Group.objects.get(name="operator")
    typed = {"username": "picker", "password1": PASSWORD, "password2": PASSWORD, "groups": [operator.id]}
    assert "staff" not in administrator.post(page_of(User, "add"), typed, follow=True).text.lower()
    answer = Client().post("/admin/login/?next=/deliveries", {"username": "picker", "password": PASSWORD}, follow=True)
    assert "Waiting lane" in answer.text


def test_joining_a_group_from_either_side_allows_a_login(db):
    first, second, viewer = (
        User.objects.create_user("a"),
        User.objects.create_user("b"),
        Group.objects.get(name="viewer"),
    )
    first.groups.add(viewer)
    viewer.user_set.add(second)
    assert User.objects.filter(is_staff=True).count() == 2


def test_an_administrator_cannot_lock_themselves_out(log_in_as):
    client = log_in_as("administrator")
    me, group = User.objects.get(), Group.objects.get(name="administrator")
    for page, typed in [
        (page_of(User, "change", me.id), {"username": me.username, "is_active": "on"}),
        (page_of(User, "change", me.id), {"username": me.username, "groups": [group.id]}),
        (page_of(Group, "change", group.id), {"name": group.name}),
    ]:
        assert "your own access" in client.post(page, typed).text
    for model, key in [(User, me.id), (Group, group.id)]:
        assert client.post(page_of(model, "delete", key), {"post": "yes"}).status_code == 403
    assert User.objects.get().has_perm("auth.change_user")
