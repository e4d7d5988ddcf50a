import pytest
from django.contrib.auth.models import Permission

from ordersync.models import OrderSource, Part, Run, SetAsideOrder, Slice, SyncedOrder
from tests.ordersync.conftest import minute, one_a_minute, order, order_ids, parts, reply, slices, sync

SOURCE = "/admin/ordersync/ordersource/oms"
SPAN = {"start": "2026-01-05 05:00", "end": "2026-01-05 06:00"}


def form(upstream, **changes):
    defaults = {field.name: field.get_default() for field in OrderSource._meta.fields if field.editable}
    typed = {"code": "oms", "url": upstream.url, "start_at_0": "2026-01-05", "start_at_1": "05:00", "slice_s": 3600}
    return {name: value for name, value in (defaults | typed | {"parts": 2} | changes).items() if value is not None}


def test_a_new_source_is_disabled_and_shows_what_it_would_release(open_plant, upstream, admin_client):
    upstream.orders = [*one_a_minute(20), order("VOID", canceled=True), order("BAD", qty=0)]
    plant = open_plant({})
    saved = admin_client.post("/admin/ordersync/ordersource/add/", form(upstream), follow=True).text
    assert "releases every order changed since 2026-01-05 05:00" in saved
    assert "Slices due now: 2." in saved

    shown = admin_client.get(f"{SOURCE}/do/enable/").text
    assert "would release: 20." in shown and "To be set aside: 1." in shown and "SO-019" in shown
    admin_client.post(f"{SOURCE}/change/", form(upstream))
    plant.run(2)
    assert (order_ids(plant), slices(plant)) == ([], [])

    admin_client.post(f"{SOURCE}/do/enable/")
    plant.run(2)
    assert len(order_ids(plant)) == 20


def test_the_test_button_shows_the_first_page_and_stores_nothing(open_source, upstream, admin_client):
    upstream.orders = [order("<b>SO</b>", sku="TEA", qty=3), order("BAD", qty=0), *one_a_minute(9)]
    plant = open_source()

    shown = admin_client.get(f"{SOURCE}/do/test/").text

    assert "&lt;b&gt;SO&lt;/b&gt;" in shown and "3 × TEA" in shown and "lines[0].qty = 0" in shown
    assert "cursor 7" in shown
    assert (len(upstream.queries), order_ids(plant), SetAsideOrder.objects.count()) == (1, [], 0)
    upstream.instead = lambda query: (200, {}, b"<html>")
    assert "HTML page" in admin_client.post(f"{SOURCE}/do/test/", SPAN | {"start": "2026-01-05 04:00"}).text
    assert upstream.queries[-1]["from"] == minute(-60).isoformat()
    assert "valid date" in admin_client.post(f"{SOURCE}/do/test/", SPAN | {"start": "soon"}).text


def test_the_secret_is_kept_never_shown_and_not_sent_to_another_host(open_source, upstream, admin_client):
    open_source(auth_value="Bearer hunter2")
    admin_client.post(f"{SOURCE}/change/", form(upstream, parts=3))
    assert OrderSource.objects.values_list("auth_value", "parts", "enabled").get() == ("Bearer hunter2", 3, True)
    for page in ("change", "do/test", "do/enable", "history"):
        assert "hunter2" not in admin_client.get(f"{SOURCE}/{page}/").text

    moved = form(upstream, url=upstream.url.replace("127.0.0.1", "localhost"))
    assert "Enter the auth value again" in admin_client.post(f"{SOURCE}/change/", moved).text
    admin_client.post(f"{SOURCE}/change/", moved | {"no_auth": "on"})
    assert OrderSource.objects.get().auth_value == ""


@pytest.mark.parametrize("change", [{"url": "http://["}, {"start_at_0": "0001-01-01"}, {"to_param": "from"}])
def test_a_bad_form_is_shown_again(open_source, upstream, admin_client, change):
    open_source(auth_value="hunter2")
    answer = admin_client.post(f"{SOURCE}/change/", form(upstream, **change))
    assert answer.context["errors"]


def test_an_empty_field_is_saved_as_empty(open_source, upstream, admin_client):
    open_source(every_s=5)
    admin_client.post(f"{SOURCE}/change/", form(upstream, every_s="", batch_path=""))
    assert OrderSource.objects.values_list("every_s", "batch_path").get() == (None, "")


def test_the_trigger_button_tells_its_outcome(open_source, admin_client):
    open_source()
    assert "The first slice has started" in admin_client.post(f"{SOURCE}/do/trigger/", follow=True).text
    chosen = {"action": "trigger", "_selected_action": "oms"}
    assert "Work is in progress" in admin_client.post("/admin/ordersync/ordersource/", chosen, follow=True).text


def test_a_reread_can_be_rerun_or_given_up_but_a_slice_cannot_be_given_up(open_source, upstream, admin_client):
    upstream.instead = lambda query: reply({})
    plant = open_source()
    admin_client.post(f"{SOURCE}/do/reread/", SPAN)
    sync(plant)
    again, regular = (f"/admin/ordersync/slice/{one.pk}/do" for one in Slice.objects.order_by("id"))

    assert "no longer needed" in admin_client.post(f"{regular}/give-up/").text
    admin_client.post(f"{again}/give-up/")
    upstream.instead = lambda query: None
    admin_client.post(f"{regular}/rerun/")
    admin_client.post(f"{again}/rerun/")
    plant.settle()

    assert (parts(plant, "status"), plant.alarms(), Run.objects.count()) == (["DONE"], [], 3)


def test_orders_set_aside_are_corrected_or_dismissed(open_source, upstream, admin_client):
    upstream.orders = [order("SO-1", qty=-1), order("SO-2", qty=-1)]
    plant = open_source()
    sync(plant)
    first, second = (f"/admin/ordersync/setasideorder/{one.pk}/do" for one in SetAsideOrder.objects.order_by("id"))

    assert "lines[0].qty = -1" in admin_client.post(f"{first}/replay/").text
    assert "not JSON" in admin_client.post(f"{first}/correct/", {"corrected": "{"}).text
    text = admin_client.get(f"{first}/correct/").context["form"].initial["corrected"]
    admin_client.post(f"{first}/correct/", {"corrected": text.replace('"qty": -1', '"qty": 1')})
    assert (order_ids(plant), plant.alarms()) == (["SO-1"], ["order_set_aside"])
    admin_client.post(f"{second}/dismiss/")
    assert (order_ids(plant), plant.alarms()) == (["SO-1"], [])


def test_every_page_opens(open_source, upstream, admin_client):
    upstream.orders = [order("SO-1"), order("BAD", qty=0)]
    sync(open_source())
    lists = ["ordersource", "slice", "part", "run", "page", "setasideorder", "syncedorder"]
    pages = [f"{name}/?q=oms" for name in lists] + [f"run/?part__slice={Slice.objects.get().pk}"]
    pages += [f"{name}/?source__code__exact=oms" for name in ("slice", "setasideorder")]
    pages += [f"{kind._meta.model_name}/{kind.objects.get().pk}/change/" for kind in (Slice, Part, Run, SyncedOrder)]

    assert {admin_client.get(f"/admin/ordersync/{page}").status_code for page in pages} == {200}
    assert "2:00:00" in admin_client.get("/admin/ordersync/ordersource/").text


def test_a_viewer_can_look_but_not_call_the_source(open_source, upstream, client, django_user_model):
    open_source(auth_value="hunter2")
    viewer = django_user_model.objects.create_user("viewer", is_staff=True)
    viewer.user_permissions.add(Permission.objects.get(codename="view_ordersource"))
    client.force_login(viewer, "django.contrib.auth.backends.ModelBackend")

    page = client.get(f"{SOURCE}/change/")
    assert (page.status_code, "hunter2" in page.text) == (200, False)
    assert {client.get(f"{SOURCE}/do/{name}/").status_code for name in ("test", "enable", "trigger")} == {403}
    assert upstream.queries == []
