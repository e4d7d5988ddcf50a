from django.contrib.auth.models import Permission
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dispatch.models import ArchivedTask
from tests.support.sites import box, bury, empties, hall, lot, tower
from wes_core.audit.models import AuditEntry
from wes_site.dashboard.waiting.timelines import history
from wes_site.engine.heartbeat import EngineHeartbeat


def test_an_orders_timeline_has_its_own_events_and_those_of_a_shared_visit(open_plant, desk):
    site = hall([lot("TEA", 5)], [lot("RICE", 5)]) | {"timezone": "Asia/Shanghai"}
    site["containers"][0] = box("R/4 <i>", "A1", lot("TEA", 5))
    plant = open_plant(site)
    for order_id, lines in (("SO/1", {"TEA": 1}), ("SO/2?#", {"TEA": 2}), ("SO/3", {"RICE": 1})):
        plant.order(order_id, **lines)
    plant.finish()
    plant.run_until(lambda: plant.outcome("SO/3")[0] == "COMPLETED")
    text = desk.text(address := desk.client.get("/find", {"q": " SO/2?# "}).url)
    assert "2 × TEA picked from R/4 <i> for line 1 of SO/2?#." in text and "V1 picked up R/4 <i>." in text
    assert text.index("The order is complete") < text.index("16:00:00 The order came in")
    assert "RICE" not in text and "C2" not in text and "<i>" not in desk.source(address)
    text = desk.text("/containers/R/4 <i>")
    assert "line 1 of SO/1" in text and "line 1 of SO/2?#" in text and "SO/3" not in text and "–." not in text


def test_a_long_history_is_paged_without_loss_in_a_fixed_number_of_queries(open_plant, desk, monkeypatch):
    monkeypatch.setattr(history, "PAGE", 4)
    plant = open_plant(empties(1))
    for _ in range(5):
        plant.post("/containers/C1/hold")
        plant.post("/containers/C1/release")
    seen, counts, before = [], set(), ""
    while before is not None:
        with CaptureQueriesContext(connection) as made:
            page = desk.client.get(f"/containers/C1?before={before}").context["history"]
        seen, before = seen + [entry.event.seq for entry in page.entries], page.older
        counts.add(len(made))
    told = [event["seq"] for event in plant.all("/events") if event["data"].get("container_code") == "C1"]
    assert (seen, len(counts)) == (told[::-1], 1) and len(seen) >= 10


def test_a_tasks_steps_lie_on_one_axis_before_and_after_archiving(open_plant, desk):
    plant = open_plant(tower([]))
    plant.post("/site/pause")
    task = plant.move("C1", "OUT", "outbound")
    plant.run(60, step_s=60)
    assert "The site is paused." in desk.text(f"/tasks/{task}")
    plant.post("/site/resume")
    plant.run_until(lambda: plant.status(task) == "COMPLETED")
    rows = desk.client.get(f"/tasks/{task}").context["axis"].rows
    assert [row.step["device_code"] for row in rows] == ["SHUTTLE", "LIFT1", "V1", "BELT"]
    assert (rows[0].waited.left, rows[0].waited.seconds) == (0, 60)
    assert round(sum(row.waited.width + row.worked.width for row in rows)) == 100
    plant.stand_still(8 * 86_400)
    plant.run_until(ArchivedTask.objects.exists)
    answer = desk.client.get(f"/tasks/{task}")
    assert answer.context["is_archived"] and answer.context["axis"].rows == rows


def test_a_tasks_timeline_includes_the_container_that_it_dug_out(open_plant, desk):
    plant = open_plant(bury(empties(2), A1="A2"))
    task = plant.move("C1", "OUT", "outbound")
    plant.run_until(lambda: plant.status(task) == "COMPLETED")
    assert "V1 picked up C2." in desk.text(f"/tasks/{task}")


def test_unknown_codes_get_a_page_that_says_so(open_plant, desk):
    plant = open_plant(empties(1))
    for path in ("/orders/X", "/containers/a/b", "/tasks/x", f"/tasks/{'9' * 30}", "/waiting/lines/1", "/find?q=X"):
        answer = desk.client.get(path)
        assert answer.status_code == 404 and b"Nothing was found" in answer.content
    for action in ("retry-task", "lift-block", "raise-limit"):
        for key in ("", "x", "9" * 30):
            assert "no longer needed" in desk.attempt(f"/fix/{action}?key={key}").content.decode()
    plant.order("C1", TEA=1)
    assert "Order C1 Container C1" in desk.text("/find?q=C1")


def test_seeing_and_fixing_need_their_permissions_and_a_fix_is_logged(open_plant, desk, django_user_model):
    plant = open_plant(empties(1))
    task = plant.move("C1", "B1")
    plant.post("/devices/V1/pause")
    plant.run(1)
    fix = desk.offers("/waiting")["resume-device"]
    pages = ["/waiting", "/alarms", "/containers/C1", f"/tasks/{task}"]
    desk.client.logout()
    assert {desk.client.get(path).status_code for path in [*pages, fix]} == {302}
    desk.client.force_login(user := django_user_model.objects.create_user("lin", is_staff=True))
    assert {desk.client.get(path).status_code for path in [*pages, fix]} == {403}
    user.user_permissions.add(Permission.objects.get(codename="view_task", content_type__app_label="dispatch"))
    assert {desk.client.get(path).status_code for path in pages} == {200}
    assert (desk.offers("/waiting"), desk.attempt(fix).status_code) == ({}, 403)
    user.user_permissions.add(Permission.objects.get(codename="change_device"))
    desk.source(fix)
    assert plant.events("device.released") == []
    desk.do(fix)
    assert plant.events("device.released")[0]["by"] == "user:lin"
    assert AuditEntry.objects.filter(by=f"user:{user}").count() == 1


def test_a_page_says_when_the_engine_is_not_running(open_plant, desk):
    open_plant(empties(1))
    assert "The engine is not running" in desk.text("/waiting")
    EngineHeartbeat().note_pass(0, [])
    assert "The engine is not running" not in desk.text("/waiting")
