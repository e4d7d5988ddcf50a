"""Where a read ends, and what HTTP allows on the way there."""

import gzip
import json
from urllib.parse import urlencode

import httpx
import pytest

from ordersync.adapters.http import SourceError, on_same_host
from tests.ordersync.conftest import Upstream, one_a_minute, order, order_ids, parts, reply, sync, trigger

ONE = {"orders": [order("SO-1")]}


def linked_pages(upstream, point):
    """Four orders to a page. `point` makes the answer from its rows and the query of the next page."""

    def answer(query):
        found, first = upstream.within(query), int(query.get("skip", 0))
        following = urlencode(query | {"skip": first + 4}) if first + 4 < len(found) else None
        return point(found[first : first + 4], following) if following else reply({"orders": found[first:]})

    return answer


def by_link(rows, query):
    return reply({"orders": rows}, Link=f'</first>; rel="first", </orders?{query}>; title="a, b"; REL="Next last"')


def by_url(rows, query):
    return reply({"orders": rows, "next": f"/orders?{query}"})


@pytest.mark.parametrize(("paging", "point"), [("link", by_link), ("cursor", by_link), ("url", by_url)])
def test_next_addresses_are_followed_and_pages_that_shift_lose_nothing(open_source, upstream, paging, point):
    upstream.shift_pages(linked_pages(upstream, point))
    plant = open_source(paging=paging)
    sync(plant)

    assert (len(order_ids(plant)), parts(plant, "status")) == (10, ["DONE"])


@pytest.mark.parametrize("way", ["link", "url", "redirect"])
def test_no_request_goes_to_another_host(open_source, upstream, request, way):
    other = Upstream()
    request.addfinalizer(other.close)
    upstream.instead = lambda query: {
        "link": reply(ONE, Link=f"<{other.url}>; rel=next"),
        "url": reply(ONE | {"next": other.url}),
        "redirect": reply({}, 307, Location=f"{other.url}?{urlencode(query)}"),
    }[way]
    plant = open_source(paging="url", auth_value="hunter2")
    sync(plant)

    assert (other.queries, "another host" in parts(plant, "error")[0]) == ([], True)


@pytest.mark.parametrize(
    "reference",
    ["//evil.example/", "http://shop.example/", "https://shop.example:8443/", "https://me@shop.example/", "http://["],
)
def test_an_address_keeps_its_host_port_and_encryption(reference):
    with pytest.raises(SourceError):
        on_same_host(httpx.URL("https://shop.example/orders"), reference)
    assert on_same_host(httpx.URL("http://shop.example/"), "https://SHOP.example:443/a") == "https://shop.example/a"


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_on_the_same_host_is_followed(open_source, upstream, status):
    upstream.orders = one_a_minute(2)
    upstream.instead = lambda query: "v" not in query and reply({}, status, Location=f"/v2?v=2&{urlencode(query)}")
    plant = open_source(auth_value="hunter2")
    sync(plant)

    assert (len(order_ids(plant)), upstream.headers["Authorization"]) == (2, "hunter2")


@pytest.mark.parametrize(
    "answer",
    [
        reply(ONE | {"has_more": True}),
        reply(ONE | {"meta": {"nextPageToken": "abc"}}),
        reply(ONE | {"@odata.nextLink": "/more"}),
        reply(ONE | {"total_count": 120}),
        reply(ONE | {"pagination": {"total_pages": 3}}),
        reply(ONE | {"errors": ["One shard did not answer"]}),
        reply(ONE, **{"X-Total-Count": "120"}),
        reply(ONE, 206, **{"Content-Range": "items 0-0/120"}),
        reply(ONE, 206),
        reply({"orders": []}, 202),
        reply({}, 404),
    ],
)
def test_a_read_that_may_be_incomplete_fails(open_source, upstream, answer):
    upstream.instead = lambda query: answer
    plant = open_source()
    trigger(plant)
    plant.run(10)

    assert (parts(plant, "status"), plant.alarms()) == (["FAILED"], ["order_sync_failed"])


IN_GBK = json.dumps({"orders": [order("SO-1", sku="茶")]}, ensure_ascii=False).encode("gbk")


@pytest.mark.parametrize(
    ("answer", "count"),
    [
        ((204, {}, b""), 0),
        (reply(ONE | {"next": None, "total": 999, "has_more": False, "errors": []}, 203), 1),
        (reply(ONE, 206, **{"Content-Range": "0-0/1"}), 1),
        (reply(ONE, Link='</before>; rel="previous"'), 1),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(json.dumps(ONE).encode())), 1),
        ((200, {}, json.dumps(ONE).encode("utf-8-sig")), 1),
        ((200, {"Content-Type": "application/json; charset=GBK"}, IN_GBK), 1),
    ],
)
def test_an_ordinary_reply_ends_the_read(open_source, upstream, answer, count):
    upstream.instead = lambda query: answer
    plant = open_source()
    sync(plant)

    assert (parts(plant, "status"), len(order_ids(plant))) == (["DONE"], count)


def test_the_size_limit_holds_for_what_is_unpacked(open_source, upstream):
    upstream.instead = lambda query: (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 17 * 2**20, 1))
    plant = open_source()
    sync(plant)

    assert "16 MB" in parts(plant, "error")[0]


@pytest.mark.parametrize(
    ("paging", "first", "status", "outcome"),
    [
        ("page", reply(ONE), 404, "DONE"),
        ("page", reply(ONE), 204, "DONE"),
        ("offset", reply(ONE), 416, "DONE"),
        ("page", reply(ONE, **{"X-WP-Total": "1"}), 400, "DONE"),
        ("page", reply(ONE), 400, "FAILED"),
        ("page", reply(ONE, **{"X-WP-Total": "2"}), 404, "FAILED"),
        ("page", reply(ONE | {"more": True}), 204, "FAILED"),
        ("cursor", reply(ONE | {"next": "abc"}), 204, "DONE"),
        ("cursor", reply(ONE | {"next": "abc"}), 404, "FAILED"),
    ],
)
def test_a_refused_page_is_the_end_unless_more_was_promised(open_source, upstream, paging, first, status, outcome):
    is_later = {"page": "2", "offset": "1", "cursor": "abc"}[paging]
    upstream.instead = lambda query: (status, {}, b"") if query.get(paging) == is_later else first
    plant = open_source(paging=paging, more_path="more")
    sync(plant)

    assert (parts(plant, "status"), order_ids(plant)) == ([outcome], ["SO-1"])


def test_an_empty_page_is_not_the_end_when_more_is_promised(open_source, upstream):
    pages = {"1": {"orders": [], "more": True}, "2": ONE | {"more": False}}
    upstream.instead = lambda query: reply(pages[query["page"]])
    plant = open_source(paging="page", more_path="more")
    sync(plant)

    assert order_ids(plant) == ["SO-1"]


def test_a_cursor_goes_into_a_body_as_text(open_source, upstream):
    cursor, bodies = 'a"}, {from}', []

    def answer(path, headers, body):
        bodies.append(json.loads(body))
        return reply({"orders": [], "next": cursor if len(bodies) == 1 else None})

    upstream.answer = answer
    template = {"variables": {"query": "at:>={from} at:<{to}", "after": "{page}"}}
    sync(open_source(method="POST", request_template=template, time_format="epoch_s", overlap_s=0))

    query = "at:>=1767589200 at:<1767592800"
    assert bodies == [{"variables": {"query": query, "after": after}} for after in (None, cursor)]
