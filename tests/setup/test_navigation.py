from tests.support.sites import empties
from wes_site.navigation import SIDEBAR
from wes_site.setup.site.loading import load_site


def sidebar(desk):
    groups = desk.client.get("/admin/").context["sidebar_navigation"]
    return [str(item["title"]) for group in groups for item in group["items"] if item["has_permission"]]


def test_an_empty_installation_explains_its_first_steps_until_it_is_set_up(desk):
    page = desk.client.get("/admin/").text
    assert "not set up yet" in page
    assert "/admin/core/token/add/" in page

    load_site(empties(1))

    assert "not set up yet" not in desk.client.get("/admin/").text
    assert desk.client.get("/admin/set-up/start").text.count('class="done"') == 4


def test_every_admin_page_in_the_sidebar_opens(desk):
    links = [str(item["link"]) for group in SIDEBAR for item in group["items"]]
    answers = {link: desk.client.get(link, follow=True).status_code for link in links if link.startswith("/admin/")}
    assert set(answers.values()) == {200}, answers


def test_the_sidebar_shows_only_what_a_person_may_open(desk_with):
    assert sidebar(desk_with("view_order")) == ["Orders"]
    assert sidebar(desk_with("view_task")) == [
        "Live floor",
        "Cut-offs",
        "Waiting work",
        "Alarms",
        "Forecast",
        "Handheld",
        "Tasks",
        "Delivery board",
        "Shift report",
    ]


def test_the_language_can_be_switched(desk):
    assert 'value="zh-hans"' in desk.client.get("/admin/").text
    desk.client.post("/i18n/setlang/", {"language": "zh-hans"})
    assert 'lang="zh-hans"' in desk.client.get("/admin/set-up/start").text
