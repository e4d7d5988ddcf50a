import io
import re

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission, User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.html import strip_tags
from openpyxl import Workbook, load_workbook

from polling.files import writing
from polling.models import IotCard, PollingConfig, PollingSettings
from tests.polling.support import FUTURE, PAST, STOPPED, A, B, C, depths, every

CARDS = "/admin/polling/iotcard/"


def upload(client, content, **options):
    file = SimpleUploadedFile("cards", content.encode() if isinstance(content, str) else content)
    return client.post(f"{CARDS}import/", {"file": file, "encoding": "utf-8-sig"} | options, follow=True).text


def test_every_list_can_be_searched_and_every_record_opened(open_cards, carrier, admin_client):
    carrier.status[A] = STOPPED
    open_cards([{"device_code": "V1", "carrier": "<b>x</b>"}], **every(1, "card_status")).run(3)
    for model in apps.get_app_config("polling").get_models():
        pages = ["?q=8986", *(f"{row.pk}/change/" for row in model.objects.all())]
        for page in pages:
            answer = admin_client.get(f"/admin/polling/{model._meta.model_name}/{page}", follow=True)
            assert answer.status_code == 200
            assert carrier.token not in answer.text and "<b>x</b>" not in answer.text


def test_the_list_says_each_cards_state_in_words(open_cards, admin_client):
    open_cards([{"package_expires_at": PAST}, {}], **every(1, "package")).run(4)
    rows = strip_tags(admin_client.get(CARDS).text.partition('id="result_list"')[2])
    assert re.search(rf"{A}\s+Stopped\s+its plan has expired.*{B}\s+Online", rows, re.S)


@pytest.mark.parametrize(
    ("card", "options", "why"),
    [
        ({"polling_enabled": False}, every(1, "card_status", "carddata"), "its polling is off"),
        ({}, {"settings": {"gateway_url": ""}}, "no gateway is set"),
        ({}, {"configs": [{"name": "other", "carrier": "CUCC"}]}, "no config matches its carrier"),
        ({}, {}, "the config all has no interval for it"),
        ({}, every(10**7, "card_status", "package"), "its first check is still to come"),
        ({}, every(1, "card_status", "package"), "the last check failed (HTTP 404)"),
    ],
)
def test_a_card_that_is_not_checked_says_so_and_why(open_cards, carrier, admin_client, card, options, why):
    carrier.replies["*"] = (404, {}, {})
    open_cards([card | {"data_limit_mb": 100}], **options).run(3)
    for page in (CARDS, f"{CARDS}{A}/change/"):
        shown = admin_client.get(page).text
        assert "Not checked" in shown and f"status not checked: {why}" in shown
        assert f"? / 100 · usage not checked: {why}" in shown


def test_a_card_whose_checks_work_again_says_nothing_of_them(open_cards, carrier, admin_client):
    carrier.replies["*"] = (404, {}, {})
    site = open_cards([{"data_limit_mb": 100}], **every(1, "card_status", "carddata"))
    site.run(3)
    carrier.replies.clear()
    site.run(2)
    shown = admin_client.get(CARDS).text
    assert "0.0 / 100" in shown and "not checked" not in shown.lower()


def test_cards_are_added_changed_and_deleted(open_cards, admin_client, django_capture_on_commit_callbacks):
    site = open_cards([], **every(900, "card_status"))
    admin_client.post(f"{CARDS}add/", {"iccid": A, "network_status": 0, "polling_enabled": "on"})
    admin_client.post(f"{CARDS}{A}/change/", {"device": "V1", "network_status": 1, "polling_enabled": "on"})
    site.run(2)
    assert (site.state(), site.card()["device_code"], depths()[0]) == ((0, "unknown"), "V1", 1)
    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post(CARDS, {"action": "delete_selected", "_selected_action": [A], "post": "yes"})
    assert (site.all("/cards"), depths()[0]) == ([], 0)


def test_a_config_takes_effect_when_saved_and_when_deleted(open_cards, admin_client):
    site = open_cards()
    typed = {"name": "new", "priority": 5, "protect_period_s": 0} | every(900, "realname")
    admin_client.post("/admin/polling/pollingconfig/add/", typed)
    site.run(2)
    assert depths() == [0, 1, 0, 0, 0]
    key = PollingConfig.objects.get(name="new").pk
    admin_client.post(f"/admin/polling/pollingconfig/{key}/delete/", {"post": "yes"})
    site.run(2)
    assert depths() == [0] * 5


def test_the_token_is_kept_replaced_or_forgotten(open_cards, carrier, admin_client):
    open_cards()
    typed = {"gateway_url": carrier.url, "timeout_s": 2, "max_concurrency": 4}
    cases = [({}, f"Bearer {carrier.token}"), ({"new_token": "new"}, "Bearer new"), ({"forget_credentials": "on"}, "")]
    for more, credentials in cases:
        admin_client.post("/admin/polling/pollingsettings/1/change/", typed | more)
        assert PollingSettings.objects.values_list("credentials", "max_concurrency").get() == (credentials, 4)


def test_a_viewer_may_export_but_neither_import_nor_stop(open_cards, client):
    open_cards()
    client.force_login(user := User.objects.create_user("viewer", is_staff=True))
    assert client.get(f"{CARDS}export.csv").status_code == 403
    user.user_permissions.add(Permission.objects.get(codename="view_iotcard"))
    pages = ["export.csv", f"{A}/change/", "import/", f"{A}/do/stop/"]
    assert [client.get(CARDS + page).status_code for page in pages] == [200, 200, 403, 403]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_an_export_imports_back_unchanged(open_cards, admin_client, monkeypatch, kind):
    monkeypatch.setattr(writing, "PAGE", 2)
    cards = [
        {"carrier": "=1+1", "device_code": "V1", "data_limit_mb": 1.125, "package_expires_at": FUTURE},
        {"carrier": '中国移动, "北京"', "network_status": 0, "polling_enabled": False},
        {"iccid": "0089860000000000001F", "data_limit_mb": 1024},
    ]
    site = open_cards(cards)
    site.load({"timezone": "Asia/Shanghai"})
    before, content = site.all("/cards"), admin_client.get(f"{CARDS}export.{kind}").getvalue()
    IotCard.objects.all().delete()
    page = upload(admin_client, content)
    assert "Cards added: 3." in page and "not read" not in page
    assert site.all("/cards") == before


def test_exports_follow_the_filter_and_keep_text_as_text(open_cards, admin_client, monkeypatch):
    open_cards([{"carrier": "=1+1"}, {"network_status": 0}])
    sheet = load_workbook(io.BytesIO(admin_client.get(f"{CARDS}export.xlsx?network_status__exact=1").content)).active
    assert (sheet.max_row, sheet["A2"].value, sheet["A2"].number_format, sheet["C2"].data_type) == (2, A, "@", "s")
    lines = admin_client.get(f"{CARDS}export.csv?q={A}").getvalue().decode().splitlines()
    assert len(lines) == 2 and lines[1].startswith(f"'{A},,'=1+1,")
    monkeypatch.setattr(writing, "WORKBOOK_ROWS", 1)
    assert "holds 1 cards at most" in admin_client.get(f"{CARDS}export.xlsx", follow=True).text


def test_a_file_as_people_save_it_updates_only_its_columns(open_cards, admin_client):
    site = open_cards([{"device_code": "V1", "carrier": "old"}])
    rows = [
        "Cards",
        "",
        "ICCID;Carrier;Data limit (MB);Network status;Note",
        f"'{A};;1,5;0;",
        f"{B[:4]} {B[4:]};移动;;停机;x",
    ]
    page = upload(admin_client, "\r\n".join(rows).encode("gb18030"), encoding="gb18030")
    assert "Cards added: 1. Known already: 1." in page and "not read: Note" in page
    found = IotCard.objects.order_by("iccid").values_list(
        "iccid", "carrier", "device", "data_limit_mb", "network_status"
    )
    assert list(found) == [(A, "", "V1", 1.5, 1), (B, "移动", None, None, 0)]
    assert site.events("cards.imported") == [{"added": 1, "known": 1, "by": "user:admin"}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("8.986E+19,,", "rounded this code"),
        (",V1,", "may not be blank"),
        (f"{B},,", "stands in row 2 too"),
        (f"{C},V9,", "no device V9"),
        (f"{C},,1.024", "group thousands"),
        (f"{C},,1,5", "more cells than the header"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(open_cards, admin_client, row, cause):
    open_cards([])
    page = upload(admin_client, f"iccid,device_code,data_limit_mb\n{B},,\n{row}\n")
    assert "Row 3: " in page and cause in page
    assert not IotCard.objects.exists()


@pytest.mark.parametrize("written", ["1500", "1500.0", "1 500", "1 500.0", "1.50E+03"])
def test_a_limit_is_read_as_spreadsheets_write_it(open_cards, admin_client, written):
    open_cards([])
    upload(admin_client, f"iccid,data_limit_mb\n{A},{written}\n")
    assert IotCard.objects.get().data_limit_mb == 1500


def test_merged_limits_hold_for_each_card_and_a_formula_without_a_result_clears_none(open_cards, admin_client):
    open_cards([])
    book = Workbook()
    for row in (["iccid", "data_limit_mb"], [A, 500], [B]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active.row_dimensions[3].hidden = True
    book.save(merged := io.BytesIO())
    book.active["B2"] = "=2*512"
    book.save(uncalculated := io.BytesIO())

    assert "Hidden rows are read" in upload(admin_client, merged.getvalue())
    assert "no saved result" in upload(admin_client, uncalculated.getvalue())
    assert list(IotCard.objects.values_list("data_limit_mb", flat=True)) == [500, 500]


def test_an_iccid_that_a_workbook_holds_as_a_number_is_refused(open_cards, admin_client):
    open_cards([])
    book = Workbook()
    for row in (["iccid"], [float(B)]):
        book.active.append(row)
    book.save(content := io.BytesIO())
    assert "rounded this code" in upload(admin_client, content.getvalue())
