import html
import re

import pytest
from django.contrib.auth.models import Group, User
from django.utils.html import strip_tags

from dispatch.models import Controller, Device, ExitRule, Task
from polling.models import PollingSettings
from tests.core.accounts.rows import invent, page_of
from tests.outbound.deliveries.vault import lines_out, vault_site
from tests.support.sites import hall, lot
from warehouse.models import Container, Location
from warehouse.site import Site
from wes_core import clock
from wes_core.accounts.models import Token
from wes_core.audit import log
from wes_core.audit.models import AuditEntry
from wes_core.events.webhooks.models import Subscription

LOG = "/admin/core/auditentry/"
HUSH = "hushHUSHhushHUSHhushHUSH"


@pytest.fixture
def plant(open_plant):
    return open_plant(hall([lot("TEA", 10)]))


def read(client, address=LOG, **options):
    """The list as a person reads it, oldest first, without the times."""
    rows = re.findall(r"<tr class=\"[^\"]*data-row.*?</tr>", client.get(address, follow=True, **options).text, re.S)
    texts = [" ".join(html.unescape(strip_tags(row.replace("</t", " </t"))).split()) for row in reversed(rows)]
    return [text.split(" ", 2)[2] for text in texts]


def edit(client, model, key, **changes):
    form = client.get(page_of(model, "change", key)).context["adminform"].form
    values = {
        field.html_name: field.value() for field in form if field.value() is not None and field.value() is not False
    }
    assert client.post(page_of(model, "change", key), values | changes).status_code == 302


def test_a_change_is_logged_with_who_when_and_both_values(plant, log_in_as):
    client = log_in_as("supervisor")
    edit(client, Site, 1, min_battery=35)
    edit(client, Device, "H1")
    edit(client, Location, "B1", kind="parking", zone="<b>cold</b>")
    client.post(page_of(Location, "delete", "IN"), {"post": "yes"})
    first, second, third = read(client)
    assert first == "supervisor Changed Site settings Lowest battery for work (%): 20 → 35"
    assert second == "supervisor Changed Location: B1 Kind: Storage slot → Parking place Zone: – → <b>cold</b>"
    assert third.startswith("supervisor Deleted Location: IN Code: IN Kind: Entry")
    assert {entry.at for entry in AuditEntry.objects.all()} == {clock.now()}
    assert read(client, page_of(Location, "history", "B1")) == [second]


def test_the_rows_of_a_record_are_logged_with_it(plant, admin_client):
    rows = {"shares-TOTAL_FORMS": 1, "shares-INITIAL_FORMS": 0, "shares-0-exit": "OUT", "shares-0-weight": 2}
    admin_client.post(page_of(ExitRule, "add"), {"key": "R1", "position": 0} | rows)
    rule = ExitRule.objects.get()
    rows |= {"shares-INITIAL_FORMS": 1, "shares-0-id": rule.shares.get().id, "shares-0-weight": 5}
    admin_client.post(page_of(ExitRule, "change", rule.id), {"key": "R1", "position": 0} | rows)
    assert read(admin_client)[1] == "admin Changed Exit rule: R1 Exit of a rule: OUT · 2 → OUT · 5"


def test_an_action_is_logged_with_what_was_typed_and_a_refused_one_is_not(plant, admin_client):
    adjust = {"ref": "a", "sku": "TEA", "reason": "broken"}
    admin_client.post(page_of(Container, "operate", "C1", "adjust"), adjust | {"delta": -11})
    admin_client.post(page_of(Container, "operate", "C1", "adjust"), adjust | {"delta": -1})
    task = plant.move("C1", "B1")
    admin_client.post(page_of(Task, "changelist"), {"action": "cancel", "_selected_action": [task]})
    assert read(admin_client) == [
        "admin Adjust stock Container: C1 SKU: TEA Change: -1 Reason: broken",
        f"admin Cancel the task Task: {task} –",
    ]


def test_the_delivery_boards_buttons_are_logged(open_plant, log_in_as):
    open_plant(vault_site())
    client = log_in_as("operator")
    client.post("/deliveries/start", {"lineType": "branch"}, "application/json")
    client.post("/deliveries/call", lines_out(101, 102), "application/json")
    assert read(log_in_as("supervisor"))[1:] == ["operator Call lines Line: 101, 102"]


def test_an_event_is_logged_if_a_person_or_token_asked_for_it_and_no_action_covers_it(db, admin_client):
    held = ("container.held", {"container_code": "C1", "reason": "damp", "by": "token:erp"})
    log.note_events([held, ("task.created", {"task_id": "1"}), ("block.placed", {"by": "V1"})])
    with log.action("user:admin", "Hold"):
        log.note_events([held])
    assert read(admin_client) == ["erp (API token) Container put on hold Container: C1 Reason: damp", "admin Hold –"]


def test_actions_on_shift_pages_and_through_the_api_are_logged(plant, admin_client):
    admin_client.post("/dashboard/pause", {"paused": "yes"})
    plant.post("/containers/C1/hold", {"reason": "damp"})
    assert read(admin_client) == [
        "admin Site paused –",
        "supervisor (API token) Container put on hold Container: C1 Reason: damp",
    ]


def test_no_secret_reaches_the_log(db, admin_client):
    post, address = admin_client.post, f"http://wcs.example/in?key={HUSH}"
    post(page_of(Controller, "add"), {"code": "wcs", "url": address, "protocol": "http", "new_token": HUSH})
    edit(admin_client, Controller, "wcs", url=f"{address}2", new_token=f"{HUSH}2")
    post(page_of(Controller, "delete", "wcs"), {"post": "yes"})
    post(page_of(Subscription, "add"), {"url": address, "new_secret": f"whsec_{HUSH}"})
    edit(admin_client, PollingSettings, 1, gateway_url=f"http://me:{HUSH}@sim.example", new_token=HUSH)
    post(page_of(User, "add"), {"username": "picker", "password1": HUSH, "password2": HUSH})
    picker = User.objects.get(username="picker")
    post(f"/admin/auth/user/{picker.id}/password/", {"password1": f"{HUSH}2", "password2": f"{HUSH}2"})
    edit(admin_client, User, picker.id, groups=[Group.objects.get(name="operator").id])
    post(page_of(User, "delete", picker.id), {"post": "yes"})
    post(page_of(Token, "add"), {"name": "erp", "role": "upstream"})
    stored, shown = str(list(AuditEntry.objects.values())), read(admin_client)
    assert len(shown) == 10
    assert not any(secret in stored for secret in (HUSH, "md5$", "wes_", Token.objects.get().digest))
    assert shown[1].endswith("New token: a new one, not shown")
    assert shown[7] == "admin Changed User: picker Groups: – → operator"


def test_an_entry_is_stored_in_english_whatever_its_author_reads(db, admin_client):
    user = invent(User, is_staff=True)
    typed = {"username": user.username, "first_name": "Li"}
    admin_client.post(page_of(User, "change", user.id), typed, headers={"Accept-Language": "zh-hans"})
    assert read(admin_client)[0].endswith("Active: Yes → No First name: – → Li")
    assert "是 → 否" in read(admin_client, headers={"Accept-Language": "zh-hans"})[0]


def test_not_even_a_superuser_can_edit_the_log(db, admin_client):
    log.note("user:admin", "Hold")
    key = AuditEntry.objects.get().pk
    for page in (page_of(AuditEntry, "add"), page_of(AuditEntry, "change", key), page_of(AuditEntry, "delete", key)):
        assert admin_client.post(page, {"post": "yes"}).status_code == 403
    admin_client.post(LOG, {"action": "delete_selected", "_selected_action": [key], "post": "yes"})
    assert AuditEntry.objects.get().action == "Hold"
