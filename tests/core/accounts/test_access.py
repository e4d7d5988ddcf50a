"""Every page and action, as each group. What is expected is written out here, and not taken from the groups."""

import re

import pytest
from django.urls import URLResolver, get_resolver

from dispatch.models import Controller
from ordersync.models import OrderSource
from polling.models import PollingSettings
from tests.core.accounts.rows import invent, lists, page_of, screens
from wes_core.accounts.groups import GROUPS
from wes_core.adminkit import OneRowAdmin, OperationForm
from wes_core.audit.models import AuditEntry
from wes_core.events.webhooks.models import Subscription

VIEWER, OPERATOR, SUPERVISOR, ADMINISTRATOR, NOBODY = range(5)
SEEN_FROM = {"auditentry": SUPERVISOR} | dict.fromkeys(
    [
        "user",
        "group",
        "readygroup",
        "token",
        "accessattempt",
        "workerheartbeat",
        "senderlease",
        "page",
        "queueentry",
        "slotlease",
    ],
    ADMINISTRATOR,
)
CHANGED_FROM = {
    "alarm": OPERATOR,
    "step": OPERATOR,
    "putback": OPERATOR,
    "subscription": ADMINISTRATOR,
    "notificationchannel": ADMINISTRATOR,
    "pollingsettings": ADMINISTRATOR,
}
# Outside the admin's own screens. A page that is not named here must be open to a viewer, and a post closed.
PAGES_FROM = {"/admin/outbound/automaticoutbound/upload/": SUPERVISOR, "/admin/polling/iotcard/import/": SUPERVISOR}
POSTS_FROM = {
    "/dashboard/pause": SUPERVISOR,
    "/deliveries/start": OPERATOR,
    "/deliveries/call": OPERATOR,
    "/deliveries/handover": OPERATOR,
    "/deliveries/withdraw": SUPERVISOR,
}
PUBLIC = re.compile(r"/(api/|i18n/|healthz|metrics|favicon|admin/(login|logout)/)")


def plain_addresses(patterns=None, start="/"):
    """Every route that takes no argument."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        address = start + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from plain_addresses(pattern.url_patterns, address)
        elif not (pattern.pattern.regex.groups or PUBLIC.match(address)):
            yield address


@pytest.mark.parametrize("group", GROUPS)
def test_every_screen_and_operation_respects_the_group(log_in_as, deaf_address, group):
    client, rank, wrong = log_in_as(group), GROUPS.index(group), []

    def expect(answer, lowest):
        if answer.status_code not in ((200, 302) if rank >= lowest else (403,)):
            wrong.append((answer.request["REQUEST_METHOD"], answer.request["PATH_INFO"], answer.status_code))

    for model, screen in screens():
        sees = SEEN_FROM.get(model._meta.model_name, VIEWER)
        changes = max(sees, CHANGED_FROM.get(model._meta.model_name, SUPERVISOR))
        special = {"url": deaf_address} if model is OrderSource else {}
        key = 1 if isinstance(screen, OneRowAdmin) else invent(model, **special).pk
        expect(client.get(page_of(model, "changelist"), follow=True), sees)
        expect(client.get(page_of(model, "change", key)), sees)
        for address in [page_of(model, "add"), page_of(model, "change", key), page_of(model, "delete", key)]:
            if rank < max(changes, SUPERVISOR):
                expect(client.post(address, {"post": "yes"}), NOBODY)
            else:
                assert client.get(address).status_code in (200, 403)
        for operation in getattr(screen, "operations", ()):
            expect(client.get(page_of(model, "operate", key, operation.name)), changes)
            if rank < changes:
                expect(client.post(page_of(model, "operate", key, operation.name)), NOBODY)
            if rank < changes and operation.form is OperationForm:
                client.post(page_of(model, "changelist"), {"action": operation.name, "_selected_action": [key]})
    assert wrong == []
    assert not AuditEntry.objects.filter(by__startswith="user:").exists()


@pytest.mark.parametrize("group", GROUPS)
def test_every_other_page_and_button_respects_the_group(log_in_as, group):
    client, rank = log_in_as(group), GROUPS.index(group)
    assert {*PAGES_FROM, *POSTS_FROM} <= set(plain_addresses())
    for address, lowest in PAGES_FROM.items():
        assert client.get(address).status_code == (200 if rank >= lowest else 403), address
    for address in plain_addresses():
        if not address.startswith("/admin/") and client.get(address).status_code == 405:
            status = client.post(address, {}, "application/json").status_code
            if address in POSTS_FROM or rank == VIEWER:
                assert (status == 403) == (rank < POSTS_FROM.get(address, OPERATOR)), address
    assert [client.get(address).status_code for address in ("/", "/admin/", "/deliveries")] == [200] * 3


def test_nothing_is_open_without_a_login(db, client):
    for address in plain_addresses():
        for answer in (client.get(address), client.post(address)):
            is_sent_to_log_in = answer.status_code == 302 and answer.url.startswith("/admin/login/")
            assert is_sent_to_log_in or answer.status_code in (401, 403, 405), address


def test_a_login_without_a_group_sees_no_records(django_user_model, client):
    client.force_login(django_user_model.objects.create_user("newcomer", is_staff=True))
    for address in ["/deliveries", "/deliveries/state", *(page_of(model, "changelist") for model in lists())]:
        assert "logged in as newcomer" in client.get(address).text, address


@pytest.mark.parametrize("group", ["viewer", "supervisor"])
def test_no_secret_is_shown_or_can_be_searched_for(log_in_as, deaf_address, group):
    client, address = log_in_as(group), f"{deaf_address}/in?key=hush"
    rows = [
        invent(Controller, url=address.replace("//", "//me:hush@"), token="hush"),
        invent(Subscription, url=address, secret="hush"),
        invent(OrderSource, url=address, auth_value="hush"),
        invent(PollingSettings, id=1, gateway_url=address, credentials="hush"),
    ]
    for row in rows:
        for page in (page_of(type(row), "changelist"), page_of(type(row), "change", row.pk)):
            shown = client.get(page, follow=True).text
            assert "hush" not in shown and "Berthline" in shown, page
    assert "hush" not in client.get(page_of(OrderSource, "operate", rows[2].pk, "test")).text
    for row, secret in zip(rows, ["token", "secret", "auth_value"], strict=False):
        listing = page_of(type(row), "changelist")
        assert client.get(listing, {"q": "hush"}).context["cl"].result_count == 0
        assert [client.get(listing, {f"{name}__contains": "h"}).status_code for name in (secret, "url")] == [400, 400]


def test_a_controllers_token_does_not_follow_it_to_another_host(log_in_as):
    client, controller = log_in_as("supervisor"), invent(Controller, url="http://wcs.example/a", token="hush")

    def save(url, **more):
        answer = client.post(page_of(Controller, "change", controller.pk), {"url": url, "protocol": "http"} | more)
        controller.refresh_from_db()
        return answer.status_code, controller.url, controller.token

    assert save("http://other.example/a") == (200, "http://wcs.example/a", "hush")
    assert save("http://wcs.example/b") == (302, "http://wcs.example/b", "hush")
    assert save("http://other.example/a?k=1", new_token="new") == (302, "http://other.example/a?k=1", "new")
    assert save("http://third.example") == (302, "http://other.example/a?k=1", "new")
