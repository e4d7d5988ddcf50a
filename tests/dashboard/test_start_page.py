import re

from axes.models import AccessAttempt
from django.test import Client

from tests.core.accounts.rows import member_of, page_of
from tests.support.sites import hall, lot
from wes_site.simulator.floor import Fate

INTERNALS = ["slotlease", "queueentry", "workerheartbeat", "senderlease", "page", "readygroup", "claim", "report"]


def test_it_shows_the_sites_state_and_what_needs_a_person(open_plant, admin_client):
    plant = open_plant(hall([], [lot("TEA", 5)]))
    assert "No alarm is open." in admin_client.get("/admin/").text
    plant.doom(Fate.FAIL_LOADED, action="MOVE")
    plant.move("C1", "B1")
    plant.order("SO-1", RICE=1)
    plant.run_until(lambda: "load_on_device" in plant.alarms())
    plant.post("/site/pause")

    page = admin_client.get("/admin/")

    figures = {str(figure.label): figure.value for figure in page.context["figures"]}
    assert (figures["Orders short"], figures["Tasks in exception"], figures["Devices in service"]) == (1, 1, "2 / 2")
    for text in ("The site is paused", "V1 stopped with C1 on board", "There is no RICE in stock.", "/fix/retry-task"):
        assert text in page.text
    links = [one.url for one in [*page.context["figures"], *page.context["jobs"]]]
    assert {admin_client.get(link).status_code for link in links} == {200}


def test_it_offers_only_what_the_reader_may_do(open_plant, client):
    open_plant(hall([]))
    client.force_login(member_of("viewer"))
    jobs = client.get("/admin/").context["jobs"]
    assert [str(job.label) for job in jobs] == ["Watch the live floor", "Open the delivery board", "Look up stock"]


def test_no_index_lists_the_engines_own_tables(open_plant, admin_client):
    open_plant(hall([]))
    for app in ("", "core/", "polling/", "events/", "ordersync/", "warehouse/", "dispatch/"):
        page = admin_client.get(f"/admin/{app}").text
        assert re.findall(rf"/admin/\w+/({'|'.join(INTERNALS)})/|(Axes|Authentication and)", page) == [], app
        assert "/admin/dispatch/step/" in page


def test_an_administrator_lifts_a_lockout(open_plant, admin_client):
    open_plant(hall([]))
    member_of("operator")

    def log_in(password):
        return Client().post("/admin/login/", {"username": "operator", "password": password}).status_code

    assert [log_in("wrong") for _ in range(5)][-1] == 429
    assert page_of(AccessAttempt, "changelist") in admin_client.get("/admin/").text
    admin_client.post(page_of(AccessAttempt, "operate", AccessAttempt.objects.get().pk, "lift"))
    assert log_in("correct horse battery") == 302
