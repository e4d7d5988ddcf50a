import pytest
from django.apps import apps
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dispatch.alarms import AlarmKind
from dispatch.models import Command, Step, Task, TaskType
from outbound.orders.models import Order
from tests.core.accounts.rows import invent, lists, page_of
from warehouse.models import Container
from wes_core.adminkit import history
from wes_core.events.models import Alarm, Event
from wes_core.labels import ALARM_KINDS

TASKS = "/admin/dispatch/task/"


def queries_of(client, address):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(address).status_code == 200, address
    return len(queries)


def found(client, address):
    return [row.pk for row in client.get(address).context["cl"].result_list]


def test_no_list_needs_more_queries_for_more_rows(admin_client):
    counts = {}
    for model in lists():
        invent(model)
        before = queries_of(admin_client, page_of(model, "changelist"))
        invent(model), invent(model)
        counts[model._meta.label] = before, queries_of(admin_client, page_of(model, "changelist"))
    assert {label: pair for label, pair in counts.items() if pair[0] != pair[1]} == {}


@pytest.mark.parametrize(
    "label",
    [
        "dispatch.Task",
        "dispatch.ArchivedTask",
        "outbound.Order",
        "outbound.Plan",
        "warehouse.Container",
        "ordersync.Part",
    ],
)
def test_no_record_page_needs_more_queries_for_more_parts(admin_client, label):
    model = apps.get_model(label)
    record = invent(model)

    def queries_with(more):
        for inline in admin.site.get_model_admin(model).inlines * more:
            link = next(field.name for field in inline.model._meta.fields if field.related_model is model)
            invent(inline.model, **{link: record})
        return queries_of(admin_client, page_of(model, "change", record.pk))

    queries_with(1)  # Fills Django's caches.
    assert queries_with(0) == queries_with(3)


def test_counting_stops_early_and_yet_every_page_can_be_reached(admin_client, monkeypatch):
    monkeypatch.setattr(history, "COUNTED", 120)
    events = [invent(Event).seq for _ in range(260)]
    assert "Records: 120 or more" in admin_client.get("/admin/events/event/").text
    assert found(admin_client, "/admin/events/event/?p=6") == events[9::-1]
    for page in ("7", "0", "-1", "9" * 18, "9" * 40):
        assert admin_client.get(f"/admin/events/event/?p={page}").status_code == 302


def test_a_scan_looks_at_the_newest_rows_says_so_and_offers_the_rest(admin_client, monkeypatch):
    monkeypatch.setattr(history, "WINDOW", 2)
    old = invent(Task, type=TaskType.COUNT, status="EXCEPTION", ref="erp-17", source_order_no="SO-1")
    newer = [invent(Task, type=TaskType.COUNT, status="COMPLETED").id for _ in range(3)]
    assert found(admin_client, f"{TASKS}?type__exact=40") == newer[:0:-1]
    assert "?everything=yes&amp;type__exact=40" in admin_client.get(f"{TASKS}?type__exact=40").text
    assert len(found(admin_client, f"{TASKS}?type__exact=40&everything=yes")) == 4
    for query in [
        "status=unfinished&type__exact=40",
        *(f"q={key}" for key in (old.id, "erp-17", "SO-1", old.container_id)),
    ]:
        answer = admin_client.get(f"{TASKS}?{query}")
        assert (list(answer.context["cl"].result_list), "Only the newest" in answer.text) == ([old], False), query
    assert (found(admin_client, f"{TASKS}?q=ERP"), found(admin_client, f"{TASKS}?q=ERP&everything=yes")) == (
        [],
        [old.id],
    )


def test_steps_and_commands_are_found_by_their_task(admin_client):
    for model in (Step, Command):
        row, _other = invent(model), invent(model)
        assert found(admin_client, f"{page_of(model, 'changelist')}?q={row.task_id}") == [row.pk]


def test_records_link_to_their_timelines(admin_client):
    for row, address in [
        (invent(Order, order_id="SO 1/2?#%"), "/orders/SO%201/2%3F%23%25"),
        (invent(Task, id=17), "/tasks/17"),
        (invent(Container, code="C1"), "/containers/C1"),
    ]:
        assert f'href="{address}"' in admin_client.get(page_of(type(row), "change", row.pk)).text


def test_alarms_and_events_are_told_in_words(admin_client):
    assert set(AlarmKind) <= ALARM_KINDS.keys()
    invent(Alarm, kind="never_heard_of", acknowledged_by="token:erp")
    invent(Event, type="alarm.raised", data={"kind": "step_overrun", "by": "user:li", "task_id": None})
    alarms, events = (admin_client.get(page_of(model, "changelist")).text for model in (Alarm, Event))
    assert "Never heard of" in alarms and "erp (API token)" in alarms
    assert "Step overdue" in events and "step_overrun" not in events and "user:li" not in events
