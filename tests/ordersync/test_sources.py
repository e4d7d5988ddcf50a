"""Sources that differ from the default, and sources that misbehave."""

import json
from datetime import timedelta
from itertools import count

import pytest

from ordersync.adapters import http
from ordersync.models import OrderSource, Run
from ordersync.services import reading
from tests.ordersync.conftest import one_a_minute, order, order_ids, parts, reply, sync, trigger
from wes_core.errors import BadInput
from wes_site.setup.site.loading import load_site


def test_a_source_with_its_own_names_times_and_fields(open_source, upstream):
    item = {"goods": {"code": "茶"}, "n": "3", "lot": "L1"}
    rows = [
        {"no": 7, "changed": 1767589260000, "state": "PAID", "rush": 5, "items": [item], "buyer": "ignored"},
        {"no": 8, "changed": 1767589260000, "state": "VOID", "items": [item]},
    ]
    upstream.instead = lambda query: reply({"data": {"list": [] if "after" in query else rows, "token": None}})
    plant = open_source(
        url=f"{upstream.url}/list?shop=1",
        id_prefix="A-",
        from_param="since",
        to_param="before",
        page_param="after",
        time_format="%Y-%m-%d %H:%M:%S",
        timezone="Asia/Shanghai",
        updated_at_format="epoch_ms",
        auth_header="X-Key",
        auth_value="hunter2",
        orders_path="data.list",
        next_path="data.token",
        order_id_path="no",
        updated_at_path="changed",
        canceled_path="state == 'VOID'",
        priority_path="rush",
        lines_path="items",
        sku_path="goods.code",
        qty_path="n",
        batch_path="lot",
    )
    sync(plant)

    assert upstream.queries == [{"shop": "1", "since": "2026-01-05 12:59:59", "before": "2026-01-05 14:00:00"}]
    assert upstream.headers["X-Key"] == "hunter2"
    (taken,) = plant.all("/orders")
    assert (taken["order_id"], taken["priority"]) == ("A-7", 5)
    assert [(line["sku"], line["qty"], line["batch"]) for line in taken["lines"]] == [("茶", 3, "L1")]


def page_by_number(upstream, paging, first_page=1):
    def answer(query):
        first = int(query["offset"]) if paging == "offset" else (int(query["page"]) - first_page) * 4
        found = upstream.within(query)
        return reply({"orders": found[first : first + 4], "more": first + 4 < len(found)})

    return answer


@pytest.mark.parametrize("more_path", ["", "more"])
@pytest.mark.parametrize(("paging", "first_page"), [("page", 0), ("page", 1), ("offset", 1)])
def test_paging_by_number_or_offset(open_source, upstream, paging, first_page, more_path):
    upstream.orders, upstream.instead = one_a_minute(10), page_by_number(upstream, paging, first_page)
    plant = open_source(paging=paging, first_page=first_page, more_path=more_path)
    sync(plant)

    assert (len(order_ids(plant)), parts(plant, "status", "send_count", "received_count")) == (10, [("DONE", 10, 10)])
    assert len(upstream.queries) == 2 * (3 if more_path else 4)


@pytest.mark.parametrize("paging", ["page", "offset"])
def test_no_order_is_missed_when_numbered_pages_shift(open_source, upstream, paging):
    upstream.shift_pages(page_by_number(upstream, paging))
    plant = open_source(paging=paging)
    sync(plant)

    assert (len(order_ids(plant)), parts(plant, "status")) == (10, ["DONE"])


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, {"Content-Type": "text/html"}, b"\n<html>Please log in, hunter2</html>"), "HTML page"),
        ((200, {}, b""), "not JSON"),
        ((200, {}, b'{"orders": [{"order_id": '), "not JSON"),
        ((200, {}, b"[" * 100_000), "not JSON"),
        (reply({"error": "hunter2 is wrong"}), "reported an error"),
        (reply({"orders": None}), "no list of orders"),
        (reply({"orders": {}}), "no list of orders"),
        (reply({"orders": [], "next": "same"}), "repeats a cursor"),
        (reply({"orders": [], "next": {"page": 2}}), "no usable cursor"),
        (reply({"orders": [], "next": "a\0"}), "no usable cursor"),
        (reply({"orders": []}, 401), "HTTP 401"),
        (reply({"orders": []}, 302, Location="/elsewhere?redirected=yes"), "without the query"),
    ],
)
def test_a_bad_reply_is_not_an_empty_page(open_source, upstream, caplog, answer, cause):
    upstream.instead = lambda query: answer
    plant = open_source(auth_value="hunter2")
    sync(plant)

    ((status, finished, error),) = parts(plant, "status", "send_finished", "error")
    assert (status, finished) == ("FAILED", False)
    assert cause in error
    assert not any("redirected" in query for query in upstream.queries)
    assert "hunter2" not in json.dumps([error, plant.all("/events"), plant.all("/order-sources"), caplog.text])


@pytest.mark.parametrize(
    ("paging", "page", "cause"),
    [
        ("cursor", lambda asked: {"orders": [], "next": "abc"[asked % 3]}, "repeats a cursor"),
        ("cursor", lambda asked: {"orders": [], "next": asked}, "not come to an end"),
        ("page", lambda asked: {"orders": [order("SO-1", now=asked)]}, "repeats a page"),
        ("page", lambda asked: {"orders": [] if asked % 2 else [order(f"SO-{asked}")]}, "other orders"),
    ],
)
def test_paging_that_never_ends_fails(open_source, upstream, monkeypatch, paging, page, cause):
    monkeypatch.setattr(reading, "MOST_PAGES", 10)
    asked = count()
    upstream.instead = lambda query: reply(page(next(asked)))
    plant = open_source(paging=paging)
    sync(plant)

    assert cause in Run.objects.get().error


@pytest.mark.parametrize(("body", "cause"), [("drip", "did not answer"), ("flood", "16 MB")])
def test_a_reply_is_bounded_in_time_and_size(open_source, upstream, monkeypatch, body, cause):
    monkeypatch.setattr(http, "TIMEOUT_S", 0.2 if body == "drip" else 60)
    upstream.instead = lambda query: (200, {}, getattr(upstream, body)())
    plant = open_source()
    sync(plant)

    assert cause in parts(plant, "error")[0]


def test_each_page_gets_three_quick_retries(open_source, upstream):
    upstream.orders = one_a_minute(10)
    upstream.instead = lambda query: len(upstream.queries) % 4 and reply({}, 503)
    plant = open_source()
    trigger(plant)
    plant.run(10)

    assert (parts(plant, "status", "attempt", "error"), len(upstream.queries)) == ([("DONE", 1, None)], 8)


def test_a_source_that_is_down_fails_after_the_retries(open_source, upstream):
    plant = open_source()
    upstream.close()
    assert (sync(plant), parts(plant, "status"), trigger(plant)) == ("first_run", ["WAITING"], "running")
    plant.run(10)

    assert parts(plant, "status", "error") == [("FAILED", "The source could not be reached (ConnectError).")]


def test_retry_after_quiets_every_part_and_the_rerun(open_source, upstream):
    upstream.instead = lambda query: len(upstream.queries) <= 4 and reply({}, 429, **{"Retry-After": "120"})
    plant = open_source(parts=2, every_s=10, slice_s=7200)
    plant.run(600, step_s=10)

    assert parts(plant, "status") == ["DONE"] * 2
    assert all(upstream.times[n + 1] - upstream.times[n] >= timedelta(seconds=120) for n in range(4))


@pytest.mark.parametrize(
    "change",
    [
        {"auth_value": "hunter2\nX-Other: 1"},
        {"auth_header": "X Key"},
        {"url": "http://me:hunter2@127.0.0.1/"},
        {"url": "file:///orders.json"},
        {"slice_s": 0},
        {"slice_s": None},
        {"parts": 65},
        {"every_s": 0},
        {"lag_s": -1},
        {"start_at": "yesterday"},
        {"time_format": "%Y-%m-%d"},
        {"time_format": "%Y%Y"},
        {"time_format": "YYYY-MM-DD HH:mm:ss"},
        {"timezone": "Mars/Olympus"},
        {"orders_path": "data..list"},
        {"paging": "scroll"},
        {"method": "DELETE"},
        {"request_template": "from={from}&to={to}"},
        {"request_template": '["{from}", "{to}"]'},
        {"request_template": {"since": "{from}"}},
        {"finished_until": "2026-01-01T00:00:00Z"},
    ],
)
def test_a_bad_entry_is_refused_without_quoting_a_secret(db, upstream, change):
    with pytest.raises(BadInput, match=next(iter(change))) as refusal:
        load_site({"order_sources": [upstream.source(**change)]})
    assert "hunter2" not in refusal.value.detail


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"to_param": "from"}, "different names"),
        ({"request_template": {"span": "{from}/{to}", "key": "{auth}"}}, "needs the method POST"),
        ({"row_per_line": True}, "in one reply"),
    ],
)
def test_settings_must_fit_together(db, upstream, change, cause):
    with pytest.raises(BadInput, match=cause):
        load_site({"order_sources": [upstream.source(**change)]})
    assert not OrderSource.objects.exists()


def test_a_stored_secret_cannot_be_moved_within_a_body(db, upstream):
    template = {"span": "{from}/{to}", "key": "{auth}"}
    entry = upstream.source(method="POST", request_template=template)
    load_site({"order_sources": [entry | {"auth_value": "hunter2"}]})
    load_site({"order_sources": [entry]})
    with pytest.raises(BadInput, match="auth_value again"):
        load_site({"order_sources": [entry | {"request_template": template | {"echo": "{auth}"}}]})
