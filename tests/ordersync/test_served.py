"""With real workers, and a real browser."""

import threading
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.ordersync.conftest import one_a_minute, order_ids, parts, slices, trigger
from tests.support.browser import log_in
from tests.support.server import eventually
from wes_site.simulator.scenes.order_source import LATE_EVERY, OrderSourceScene


def test_parts_run_in_parallel_show_live_progress_and_survive_a_power_cut(server, upstream, page):
    upstream.orders, gate = one_a_minute(60), threading.Event()
    upstream.instead = lambda query: "cursor" in query and not gate.wait(120)
    server.load({"order_sources": [upstream.source(parts=4)]})
    server.start()
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(trigger, [server] * 6)) == ["first_run"] + ["running"] * 5
    eventually(lambda: parts(server, "status", "received_count") == [("RUNNING", 7)] * 4)

    log_in(page, server.address, "/admin/ordersync/slice/")
    expect(page.get_by_text("7 / 7+")).to_have_count(4)
    server.cut_power()
    expect(page.get_by_text("No connection")).to_be_visible()
    gate.set()
    server.start()

    expect(page.get_by_text("15 / 15")).to_have_count(4)
    expect(page.get_by_text("No connection")).to_be_hidden()
    eventually(lambda: slices(server)[0]["status"] == "FINISHED")
    assert len(order_ids(server)) == len(server.events("order.created")) == 60


def test_the_demos_shop_is_synced_with_its_late_orders(open_plant):
    shop, site = OrderSourceScene(), {}
    shop.add_to(site)
    plant = open_plant(site)
    for number in range(1, LATE_EVERY + 1):
        shop.sell(number)
        plant.run(15)
    shop.server.shutdown()

    assert (order_ids(plant), plant.alarms()) == (["WEB-1", "WEB-2", "WEB-3", "WEB-4"], [])
