import json

from playwright.sync_api import expect

from tests.setup.desk import workbook
from tests.support.browser import log_in


def choose(page, content, name="mine.csv"):
    page.locator("#file").set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def begin(page, server, step):
    page.goto(f"{server.address}/admin/set-up/start")
    page.locator(".steps li", has=page.get_by_text(step, exact=True)).get_by_role("link", name="Import").click()
    page.wait_for_load_state()


def confirm(page, new):
    expect(page.locator("[data-count=new] b")).to_have_text(str(new))
    page.locator("button[name=digest]").click()
    expect(page.get_by_text(f"imported: {new} new")).to_be_visible()


def test_a_small_site_is_set_up_from_spreadsheets(server, page):
    server.start()
    log_in(page, server.address, "/admin/")
    expect(page.get_by_text("This site is not set up yet.")).to_be_visible()

    begin(page, server, "Locations")
    choose(page, b"x" * 6_000_000)
    expect(page.locator("#trouble")).to_contain_text("A file may have 5 MB.")
    choose(page, "一号库\n货位号;X;Y;Zone\n001;1,5;2;冷库\n002;3;2;冷库\n".encode("gb18030"))
    expect(page.locator("[data-code=bad_encoding]")).to_be_visible()
    page.get_by_label("Encoding of a CSV file").select_option("gb18030")
    page.locator("[name=column_code]").select_option(label="货位号")
    expect(page.locator("[data-code=bad_header]")).to_contain_text("001 is new, so it needs: Kind")
    page.locator("[name=column_kind]").select_option(label="All new rows: Storage slot")
    confirm(page, 2)

    expect(page.locator(".steps .done").first).to_contain_text("Locations")
    begin(page, server, "Locations")
    choose(
        page, workbook(Places=[["code", "kind", "x", "y"], ["ST", "station", 0, 0], ["P", "parking", 0, 5]]), "a.xlsx"
    )
    confirm(page, 2)

    page.goto(f"{server.address}/admin/dispatch/controller/add/")
    page.locator("[name=code]").fill("wcs")
    page.locator("[name=url]").fill(f"{server.address}/commands")
    page.locator("[name=_save]").click()
    page.wait_for_url("**/controller/")
    begin(page, server, "Devices")
    choose(page, b"code,type,controller,location\nV1,Vehicle,wcs,P\n")
    confirm(page, 1)
    begin(page, server, "Stock")
    choose(page, b"Container,Location,SKU,Quantity\nC1,001,TEA,5\n")
    confirm(page, 1)

    page.goto(f"{server.address}/admin/set-up/check")
    expect(page.locator("#station_without_handheld a")).to_have_text("ST")
    begin(page, server, "Devices")
    choose(page, b"code,type,serves\nH1,handheld,ST\n")
    confirm(page, 1)
    page.goto(f"{server.address}/admin/set-up/check")
    expect(page.get_by_text("Nothing in the set-up would stop work.")).to_be_visible()

    begin(page, server, "Orders")
    choose(page, b"order_id,sku,qty,Status\nSO-1,TEA,2,open\nSO-2,TEA,1,sent\n")
    page.locator("[name=filter_column]").select_option("Status")
    page.get_by_role("checkbox", name="open").check()
    confirm(page, 1)
    assert server.get("/orders/SO-1")["lines"][0]["qty"] == 2

    page.goto(f"{server.address}/admin/set-up/site-file")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the site file").click()
    site = json.loads(download.value.path().read_bytes())
    assert {"code": "001", "x": 1.5, "zone": "冷库"}.items() <= site["locations"][0].items()
    choose(page, json.dumps(site | {"timezone": "Asia/Shanghai"}).encode(), "site.json")
    page.get_by_role("button", name="Load this file").click()
    expect(page.get_by_text("The site file is loaded.")).to_be_visible()
