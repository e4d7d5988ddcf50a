"""The hot path's own way to the database."""

from datetime import UTC, datetime

import pytest
from django.db import DataError, OperationalError, connection, transaction

from dispatch.models import Controller, Report
from tests.support.server import eventually
from wes_core.db import bulk, pg_maintenance, sql
from wes_core.db.batch_statement import VALUES_PER_STATEMENT
from wes_core.db.locks import appending, writing
from wes_core.db.prepared import prepared
from wes_core.events.models import Event

pytestmark = pytest.mark.django_db
on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="This is about PostgreSQL.")
AT = datetime(2026, 1, 5, 8, 0, 0, 123456, tzinfo=UTC)
TEXTS = ["", "null", "绿茶 🍵", 'it\'s "so" \\ %s %(rows)s {} $1', "'); DROP TABLE events_event; --", "a\nb\t"]

of_orders = prepared(lambda ids: Event.objects.filter(order_id__any_of=ids).order_by("seq"))


def event(seq, text):
    return bulk.new(Event, seq=seq, type="note", at=AT, order_id=text, data={"text": text, "big": 2**62, "part": 0.1})


def ask(question):
    with connection.cursor() as cursor:
        cursor.execute(question)
        return cursor.fetchall()


def test_values_are_stored_and_found_as_they_were_given():
    given = [event(2**60 + n, text) for n, text in enumerate(TEXTS)]
    bulk.insert(given)
    stored = bulk.Rows(of_orders(TEXTS))
    assert [(one.seq, one.at, one.order_id, one.data, one.task_id) for one in stored] == [
        (one.seq, AT, one.order_id, one.data, None) for one in given
    ]
    for one in stored:
        one.container_code, one.order_id, one.data = one.order_id, None, [one.order_id]
    stored.save()
    changed = Event.objects.order_by("seq").values_list("container_code", "order_id", "data")
    assert list(changed) == [(text, None, [text]) for text in TEXTS]


def test_a_batch_may_be_longer_than_one_statement_takes():
    bulk.insert(many := [event(n, "x") for n in range(VALUES_PER_STATEMENT[connection.vendor] // 3)])
    bulk.delete(many[1:])
    assert list(Event.objects.values_list("seq", flat=True)) == [0]


@on_postgresql
def test_a_text_that_is_too_long_is_refused_and_not_cut():
    bulk.insert([event(1, "x")])
    stored = bulk.Rows(of_orders(["x"]))
    stored[1].type = "y" * 61
    with pytest.raises(DataError), transaction.atomic():
        stored.save()


@on_postgresql
def test_plans_are_made_again_without_piling_up_and_outlast_a_rollback(monkeypatch):
    find = prepared(lambda seq: Event.objects.filter(seq=seq, type="kept_plan"))

    def plans():
        return ask("SELECT name FROM pg_prepared_statements WHERE statement ~ 'kept_plan'")

    monkeypatch.setattr(sql, "PLAN_LASTS_S", 0)
    find(1)
    (first,) = plans()
    monkeypatch.setattr(sql, "PLAN_LASTS_S", 1000)
    with writing():
        find(1)
        transaction.set_rollback(True)
    (second,) = plans()
    assert (find(1), plans(), first != second) == ([], [second], True)


@on_postgresql
def test_migrate_has_the_queues_vacuumed_early():
    tuned = ask("SELECT relname FROM pg_class WHERE 'vacuum_index_cleanup=on' = ANY(reloptions) ORDER BY 1")
    assert tuned == [("dispatch_command",), ("dispatch_step",), ("dispatch_task",)]


@on_postgresql
@pytest.mark.django_db(transaction=True)
def test_slow_passes_in_a_row_have_a_grown_queue_counted_again():
    def believed_rows():
        return ask("SELECT reltuples FROM pg_class WHERE relname = 'event_by_order'")[0][0]

    ask("ALTER TABLE events_event SET (autovacuum_enabled = off); ANALYZE events_event; SELECT 1")
    bulk.insert([event(n, "x") for n in range(pg_maintenance.CHANGED_ROWS)])
    connection.close()  # Which hands its counts in.
    eventually(
        lambda: ask("SELECT 1 FROM pg_stat_user_tables WHERE relname = 'events_event' AND n_mod_since_analyze > 0")
    )
    watcher = pg_maintenance.AnalyzeWhenSlow()
    for seconds in (1, 1, 0.001, 1, 1):
        watcher.note_pass(seconds)
    assert (watcher._thread, believed_rows()) == (None, 0)
    watcher.note_pass(1)
    eventually(lambda: believed_rows() == pg_maintenance.CHANGED_ROWS)


def test_a_column_that_was_not_read_is_stored_all_the_same(db):
    Controller.objects.create(code="wcs", url="old", token="kept")
    rows = bulk.Rows(prepared(lambda: Controller.objects.only("protocol"))())
    rows["wcs"].url = "new"
    rows.save()
    assert Controller.objects.values_list("url", "token").get() == ("new", "kept")


@on_postgresql
@pytest.mark.django_db
def test_appending_to_a_database_that_only_reads_is_an_outage(monkeypatch):
    monkeypatch.setattr(connection, "close_at", connection.close_at)
    connection.cursor().execute("SET TRANSACTION READ ONLY")
    with pytest.raises(OperationalError, match="read-only"), transaction.atomic(), appending():
        bulk.insert([Report(type="removed", device_code="V1")])
