import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django_q.models import OrmQ

from tests.support.sites import empties
from wes_core.audit.models import AuditEntry
from wes_core.db.locks import writing
from wes_core.errors import BadInput
from wes_core.events.models import Alarm
from wes_core.events.notifications.models import NotificationChannel
from wes_core.events.services import Journal, acknowledge
from wes_core.messages import stored_message
from wes_site.setup.site.export import export_site
from wes_site.setup.site.loading import load_site
from wes_site.simulator.workers import run_jobs

KEY = "hush-hush"
PAGES = "/admin/events/notificationchannel"


@pytest.fixture
def chat():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            (server.got if server.status == 200 else server.refused).append(message)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.got, server.refused, server.status = [], [], 200
    server.url = f"json://127.0.0.1:{server.server_port}/{KEY}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def open_with(open_plant, chat):
    channel = {"code": "leads", "secret_url": chat.url}
    return lambda **more: open_plant(empties(1) | {"timezone": "Asia/Shanghai", "notifications": [channel | more]})


@writing()
def alarm(name, kind="no_exit"):
    journal = Journal()
    journal.raise_alarm(Alarm(kind=kind, subject=name, phrase=stored_message("About %(name)s.", name=name)))
    journal.save()
    return Alarm.objects.open().get(subject=name).id


def test_only_what_stays_unacknowledged_is_sent_and_only_once(open_with, chat):
    plant = open_with()
    alarm("@everyone")
    seen = alarm("seen")
    plant.run(100, step_s=10)
    acknowledge(seen, "user:lead")
    assert chat.got == []
    plant.run(2000, step_s=30)
    assert [one["message"] for one in chat.got] == ["01-05 16:00 About @\u200beveryone."]


def test_a_storm_makes_one_message_in_each_interval_and_hides_no_other_kind(open_with, chat):
    plant = open_with(after_s=0)
    for n in range(40):
        alarm(f"storm {n}")
        plant.run(10, step_s=10)
    alarm("other", "webhook_gone")
    plant.run(900, step_s=30)
    assert [one["title"].rpartition(" ")[2] for one in chat.got] == ["1", "40"]
    assert "About other." in chat.got[1]["message"]
    assert "+ 36 × " in chat.got[1]["message"]


def test_a_channel_gets_its_own_kinds_in_its_own_language(open_with, chat):
    plant = open_with(kinds=["webhook_gone"], language="zh-hans")
    alarm("unwanted")
    alarm("wanted", "webhook_gone")
    plant.run(200, step_s=30)
    [message] = chat.got
    assert ("unwanted" in message["message"], message["title"].isascii()) == (False, False)


def test_a_failure_is_an_alarm_and_loses_nothing(open_with, chat, caplog):
    plant, chat.status = open_with(after_s=0), 500
    alarm("first")
    plant.run(600, step_s=10)
    failure = Alarm.objects.open().get(kind="notification_failed")
    assert ("500" in failure.message, KEY in failure.message + caplog.text, len(chat.refused)) == (True, False, 5)
    chat.status = 200
    plant.run(600, step_s=30)
    assert ["About first." in one["message"] for one in chat.got] == [True]
    assert not Alarm.objects.open().filter(kind="notification_failed")


def test_the_engine_sends_nothing_and_a_job_that_is_lost_or_doubled_sends_once(open_with, chat):
    plant = open_with(after_s=0)
    plant.workers_run = False
    alarm("first")
    plant.run(30, step_s=10)
    OrmQ.objects.all().delete()
    plant.run(300, step_s=10)
    assert chat.got == []
    run_jobs(lambda: 2)
    assert len(chat.got) == 1


def test_the_address_is_tested_kept_and_never_shown(db, admin_client, chat):
    typed = {"code": "leads", "after_s": 60, "every_s": 600, "language": "en", "enabled": "on"}
    assert "is required" in admin_client.post(f"{PAGES}/add/", typed).text
    refused = admin_client.post(f"{PAGES}/add/", typed | {"new_secret_url": f"nonsense://{KEY}"}).text
    assert "cannot use this address" in refused
    admin_client.post(f"{PAGES}/add/", typed | {"new_secret_url": chat.url, "kinds": ["no_exit"]})
    admin_client.post(f"{PAGES}/leads/change/", typed)
    load_site(json.loads(exported := json.dumps(export_site(["notifications"]).sections)))
    assert NotificationChannel.objects.values_list("secret_url", "kinds", "after_s").get() == (chat.url, [], 60)

    assert "The test was sent" in admin_client.post(f"{PAGES}/leads/do/test/").text
    chat.status = 403
    pages = [admin_client.post(f"{PAGES}/leads/do/test/").text]
    assert ("was not sent" in pages[0], len(chat.got)) == (True, 1)
    pages += [admin_client.get(f"{PAGES}/{page}").text for page in ("", "leads/change/", "leads/history/")]
    assert not any(KEY in text for text in [*pages, refused, exported, str(list(AuditEntry.objects.values()))])
    assert admin_client.get(f"{PAGES}/?secret_url__startswith=j").status_code == 400


@pytest.mark.parametrize("wrong", [{"secret_url": KEY}, {"kinds": ["nonsense"]}, {"every_s": 0}])
def test_a_site_file_with_a_bad_channel_is_refused_without_quoting_its_address(db, wrong):
    with pytest.raises(BadInput) as refusal:
        load_site({"notifications": [{"code": "leads"} | wrong]})
    assert next(iter(wrong)) in refusal.value.detail and KEY not in refusal.value.detail
