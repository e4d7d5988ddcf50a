import pytest
from django.contrib.auth.models import Permission

from ordersync.models import OrderSource, Part, Run, SetAsideOrder, Slice, SyncedOrder
from tests.ordersync.conftest import minute, one_a_minute, order, order_ids, parts, reply, reread, slices, sync, trigger
from wes_core.db import locks

SOURCE = "/admin/ordersync/ordersource/oms"
SPAN = {"start": "2026-01-05 05:00", "end": "2026-01-05 06:00"}


def form(upstream, **changes):
    defaults = {field.name: field.get_default() for field in OrderSource._meta.fields if field.editable}
    typed = {"code": "oms", "url": upstream.url, "start_at_0": "2026-01-05", "start_at_1": "05:00", "slice_s": 3600}
    return {name: value for name, value in (defaults | typed | {"parts": 2} | changes).items() if value is not None}


def test_a_new_source_is_disabled_and_shows_what_it_would_release(open_plant, upstream, admin_client):
    upstream.orders = [*one_a_minute(20), order("VOID", canceled=True), order("BAD", qty=-1)]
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
    upstream.orders = [order("<b>SO</b>", sku="TEA", qty=3), order("BAD", qty=-1), *one_a_minute(9)]
    plant = open_source()

    shown = admin_client.get(f"{SOURCE}/do/test/").text

    assert "&lt;b&gt;SO&lt;/b&gt;" in shown and "3 × TEA" in shown and "lines[0].qty = -1" in shown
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


def test_a_reread_can_be_given_up_and_a_slice_run_again(open_source, upstream, admin_client):
    upstream.instead = lambda query: reply({})
    plant = open_source()
    admin_client.post(f"{SOURCE}/do/reread/", SPAN)
    sync(plant)
    again, regular = (f"/admin/ordersync/slice/{one.pk}/do" for one in Slice.objects.order_by("id"))

    admin_client.post(f"{again}/give-up/")
    upstream.instead = lambda query: None
    admin_client.post(f"{regular}/rerun/")
    admin_client.post(f"{again}/rerun/")
    plant.settle()

    assert (parts(plant, "status"), plant.alarms(), Run.objects.count()) == (["DONE"], [], 3)


def test_giving_up_a_failing_slice_moves_on_and_names_the_gap(open_source, upstream, admin_client):
    upstream.orders = [order("IN-GAP", 1), order("LATER", 70)]
    upstream.instead = lambda query: reply({}, 400)
    plant = open_source()
    trigger(plant)
    page = f"/admin/ordersync/slice/{Slice.objects.get().pk}"
    assert "no longer needed" in admin_client.post(f"{page}/do/give-up/").text
    plant.settle()

    admin_client.post(f"{page}/do/give-up/")
    upstream.instead = lambda query: None
    assert (sync(plant), order_ids(plant), plant.alarms()) == ("next_period", ["LATER"], ["order_span_skipped"])
    assert [one["given_up"] for one in slices(plant)] == [True, False]
    assert "Given up" in admin_client.get(f"{page}/change/").text

    admin_client.post(f"{page}/do/reread/")
    plant.settle()
    assert (order_ids(plant), plant.alarms()) == (["IN-GAP", "LATER"], [])


@pytest.mark.parametrize(("start", "released"), [("06:30", ["LATE"]), ("04:00", ["EARLY", "LATE", "OLD"])])
def test_a_new_start_replaces_a_first_slice_that_failed(open_source, upstream, admin_client, start, released):
    upstream.orders = [order("EARLY", -30), order("OLD", 5), order("LATE", 100)]
    upstream.instead = lambda query: reply({}, 401)
    plant = open_source()
    sync(plant)
    admin_client.post(f"{SOURCE}/do/disable/")
    admin_client.post(f"{SOURCE}/change/", form(upstream, start_at_1=start))
    upstream.instead = lambda query: None

    assert f"would release: {len(released)}." in admin_client.get(f"{SOURCE}/do/enable/").text
    admin_client.post(f"{SOURCE}/do/enable/")
    plant.run(2)
    assert (order_ids(plant), plant.alarms()) == (released, [])


def test_enable_counts_the_overlap_and_unfinished_rereads(open_source, upstream, admin_client):
    plant = open_source(every_s=None)
    sync(plant)
    upstream.instead = lambda query: reply({}, 401)
    reread(plant, -60, -30)
    admin_client.post(f"{SOURCE}/do/disable/")
    admin_client.post(f"{SOURCE}/change/", form(upstream, start_at_1="01:00"))
    upstream.instead = lambda query: None
    upstream.orders = [order("NEVER", -100), order("REREAD", -40), order("OVERLAP", 58), order("NEW", 70)]

    assert "Reading goes on from 2026-01-05 06:00" in admin_client.get(f"{SOURCE}/change/").text
    assert "would release: 3." in admin_client.get(f"{SOURCE}/do/enable/").text
    admin_client.post(f"{SOURCE}/do/enable/")
    plant.run(2)
    assert order_ids(plant) == ["NEW", "OVERLAP", "REREAD"]


def test_a_failing_source_says_so(open_source, upstream, admin_client):
    upstream.instead = lambda query: reply({}, 401)
    plant = open_source(every_s=60)
    plant.run(1)
    for page in (f"{SOURCE}/change/", "/admin/ordersync/ordersource/"):
        assert "Failing. The source answered HTTP 401." in admin_client.get(page).text

    upstream.instead = lambda query: None
    sync(plant)
    assert "Enabled, on its schedule." in admin_client.get(f"{SOURCE}/change/").text


def test_a_long_retry_after_is_shown_and_can_be_ended(open_source, upstream, admin_client):
    upstream.orders = [order("SO-1")]
    upstream.instead = lambda query: len(upstream.queries) == 1 and reply({}, 429, **{"Retry-After": "86400"})
    plant = open_source(parts=2)
    sync(plant)
    assert "not to be called before 2026-01-06" in admin_client.get(f"{SOURCE}/change/").text

    admin_client.post(f"{SOURCE}/do/end-pause/")
    plant.settle()
    assert (parts(plant, "status"), order_ids(plant)) == (["DONE"] * 2, ["SO-1"])


@pytest.mark.parametrize("from_list", [False, True])
def test_a_source_that_has_run_can_be_removed_and_its_orders_stay(open_source, upstream, admin_client, from_list):
    upstream.orders = [order("SO-1"), order("BAD", qty=-1)]
    plant = open_source()
    sync(plant)
    upstream.instead = lambda query: reply({}, 401)
    sync(plant), trigger(plant)

    assert "The orders taken from it stay" in admin_client.get(f"{SOURCE}/delete/").text
    chosen = {"action": "delete_selected", "_selected_action": "oms"} if from_list else {}
    admin_client.post("/admin/ordersync/ordersource/" if from_list else f"{SOURCE}/delete/", chosen | {"post": "yes"})
    plant.settle()
    assert (OrderSource.objects.count(), order_ids(plant), plant.alarms()) == (0, ["SO-1"], [])


@pytest.mark.parametrize("from_list", [False, True])
def test_a_long_history_is_deleted_a_part_at_a_time(open_source, upstream, admin_client, monkeypatch, from_list):
    upstream.orders = [order(f"SO-{number}") for number in range(5)]
    sync(open_source())
    left = []

    def between_turns(seconds):
        left.append(SyncedOrder.objects.count())

    monkeypatch.setattr(locks, "ROWS_PER_TURN", 2)
    monkeypatch.setattr(locks.time, "sleep", between_turns)  # It sleeps only while it does not hold the lock.
    chosen = {"action": "delete_selected", "_selected_action": "oms"} if from_list else {}
    admin_client.post("/admin/ordersync/ordersource/" if from_list else f"{SOURCE}/delete/", chosen | {"post": "yes"})
    assert (left[-3:], OrderSource.objects.count()) == ([5, 3, 1], 0)


def test_a_typed_secret_outlasts_validation_errors_without_being_shown(open_plant, upstream, admin_client):
    open_plant({})
    add = "/admin/ordersync/ordersource/add/"
    first = admin_client.post(add, form(upstream, parts=0, new_auth_value="Bearer hunter2"))
    ticket = {"_typed_secret": first.context["secret_ticket"]}
    second = admin_client.post(add, form(upstream, to_param="from") | ticket)
    assert "hunter2" not in first.text + second.text
    assert ticket["_typed_secret"] in second.text

    admin_client.post(add, form(upstream, code="other"))
    admin_client.post(add, form(upstream) | ticket)
    assert dict(OrderSource.objects.values_list("code", "auth_value")) == {"oms": "Bearer hunter2", "other": ""}
    assert "hunter2" not in str(dict(admin_client.session))


def test_test_shows_an_error_sent_with_200_but_not_the_secret(open_source, upstream, admin_client):
    upstream.instead = lambda query: reply({"orders": [], "errors": ["The key hunter2 has expired"]})
    template = {"span": "{from}/{to}", "key": "{auth}"}
    open_source(auth_value="hunter2", method="POST", request_template=template)

    shown = admin_client.get(f"{SOURCE}/do/test/").text
    assert "The key … has expired" in shown and "hunter2" not in shown


def test_orders_set_aside_are_corrected_or_dismissed(open_source, upstream, admin_client):
    upstream.orders = [order("SO-1", qty=-1), order("SO-2", qty=-1)]
    plant = open_source()
    sync(plant)
    first, second = (f"/admin/ordersync/setasideorder/{one.pk}/do" for one in SetAsideOrder.objects.order_by("id"))

    assert " = -1: " in admin_client.post(f"{first}/replay/").text
    assert "not JSON" in admin_client.post(f"{first}/correct/", {"corrected": "{"}).text
    text = admin_client.get(f"{first}/correct/").context["form"].initial["corrected"]
    admin_client.post(f"{first}/correct/", {"corrected": text.replace('"qty": -1', '"qty": 1')})
    assert (order_ids(plant), plant.alarms()) == (["SO-1"], ["order_set_aside"])
    admin_client.post(f"{second}/dismiss/")
    assert (order_ids(plant), plant.alarms()) == (["SO-1"], [])


def test_every_page_opens(open_source, upstream, admin_client):
    upstream.orders = [order("SO-1"), order("BAD", qty=-1)]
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
