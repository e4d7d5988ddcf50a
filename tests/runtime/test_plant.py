"""One cluster goes through all of this, and must be well after each."""

import contextlib
import json
import os
import signal
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed

from tests.support.server import descendants, eventually, is_running
from wes_core.db.locks import ADVISORY_KEY
from wes_site.engine.leadership import LEASE, LEASE_MS

LOCKERS = "SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE objid = %s AND granted = %s"


def is_at_the_write_lock(cluster, process, granted):
    return any(f" {process.pid}@" in name for name in cluster.postgres.ask(LOCKERS, ADVISORY_KEY, granted))


def freeze(process):
    """Its other threads run on for a moment after the signal is sent."""
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)


@contextlib.contextmanager
def frozen_with_the_write_lock(cluster, process):
    """The process is stopped while it waits for the lock, which PostgreSQL then gives to it."""
    with cluster.postgres.connect() as connection:
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [ADVISORY_KEY])
        eventually(lambda: is_at_the_write_lock(cluster, process, granted=False))
        freeze(process)
    try:
        eventually(lambda: is_at_the_write_lock(cluster, process, granted=True))
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def scrape(cluster):
    answer = cluster.http.get("/metrics", headers={"Authorization": "Bearer scrape"})
    families = text_string_to_metric_families(answer.text)
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


def test_one_search_of_the_log_tells_a_tasks_story(cluster):
    (task,) = cluster.move_some(1)
    eventually(lambda: any(line.get("data", {}).get("to") == "COMPLETED" for line in cluster.lines()))
    story = {line["message"]: line for line in cluster.lines() if line.get("task_id") == task}
    on_the_wire = ["Command sent: MOVE", "Command acknowledged: MOVE", "Report applied: finished"]
    assert {"task.created", "task.status_changed", *on_the_wire} <= story.keys()
    assert len({story[message]["msg_id"] for message in on_the_wire}) == 1
    assert (cluster.tokens["supervisor"] in cluster.log, cluster.controller.token in cluster.log) == (False, False)
    assert eventually(lambda: scrape(cluster)["berthline_engine_pass_seconds_count",]) > 0


def test_writes_wake_the_other_processes_and_a_socket_gets_the_engines_events(cluster):
    with cluster.redis.client.pubsub(ignore_subscribe_messages=True) as wakeups, cluster.listen("/ws/events") as socket:
        wakeups.psubscribe("*")
        (task,) = cluster.move_some(1)
        eventually(lambda: json.loads(socket.recv(60))["data"].items() >= {"task_id": task, "to": "DISPATCHED"}.items())
        heard = set()

        def has_heard_both():
            if message := wakeups.get_message():
                sender, *topics = message["data"].split("\n")
                heard.update((sender.split()[1], topic) for topic in topics)
            return {("web", "engine"), ("engine", "events")} <= heard

        eventually(has_heard_both)


def test_a_frozen_leader_without_a_standby_does_not_block_requests(cluster):
    with frozen_with_the_write_lock(cluster, cluster.leader()):
        cluster.move_some(2)
        assert "is cut off" in cluster.log
    cluster.assert_all_is_well()


def test_a_frozen_leader_is_replaced_and_changes_nothing_when_it_wakes(cluster):
    standby, leader = cluster.standby(), cluster.leader()
    cluster.move_some(6)
    freeze(cluster.process)  # So that it is the standby which cuts the leader off.
    try:
        with cluster.postgres.connect() as connection:
            # A stopped web server may have the lock too, and is not what this test is about.
            connection.cursor().execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE 'wes web%'"
            )
        with frozen_with_the_write_lock(cluster, leader):
            eventually(lambda: "takes over" in cluster.log)
            cluster.process.send_signal(signal.SIGCONT)
            cluster.assert_all_is_well()
            woke_at = len(cluster.lines())
            cluster.move_some(3)
    finally:
        cluster.process.send_signal(signal.SIGCONT)

    def said():
        return [line["message"] for line in cluster.lines()[woke_at:] if f" {leader.pid}@" in line["process"]]

    eventually(said)
    cluster.assert_all_is_well()
    assert ([message.partition(":")[0] for message in said()], cluster.leader()) == (
        ["The engine waits and tries again"],
        standby,
    )


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_standby_takes_over_from_a_leader_that_ends(cluster, ending):
    standby, leader = cluster.standby(), cluster.leader()
    cluster.move_some(6)
    assert 0 < cluster.redis.client.pttl(LEASE) <= LEASE_MS < 5000
    leader.send_signal(ending)
    assert leader.wait(60) == (0 if ending == signal.SIGTERM else -ending)
    cluster.assert_all_is_well()
    assert cluster.leader() is standby


def test_redis_comes_back_empty(cluster):
    cluster.move_some(6)
    cluster.redis.crash()
    assert "redis" in cluster.down()
    heartbeat = {"device_code": "V1", "type": "heartbeat", "holding": None, "working_on": None}
    assert cluster.refusal("/reports", {"reports": [heartbeat]}) == (503, "unavailable")
    cluster.move_some(1)  # It needs only the database.
    time.sleep(5)  # Longer than a device may be silent.
    cluster.redis.start()
    cluster.assert_all_is_well()


def test_postgresql_crashes_and_restarts(cluster):
    cluster.move_some(6)
    cluster.postgres.crash()
    assert "database" in cluster.down()
    assert cluster.refusal("/tasks") == (503, "unavailable")
    with cluster.listen() as socket, pytest.raises(ConnectionClosed, match="4503"):
        socket.recv(60)
    page = cluster.http.get("/admin/login/", headers={"Accept": "text/html"})
    assert (page.status_code, "Reload" in page.text) == (503, True)
    assert scrape(cluster)["berthline_up", "database"] == 0
    time.sleep(5)  # Longer than a device may be silent.
    cluster.postgres.start()
    cluster.assert_all_is_well()


def test_a_read_only_postgresql_is_an_outage_like_any_other(cluster):
    def set_read_only(value):
        cluster.postgres.ask(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        cluster.postgres.ask("SELECT pg_reload_conf()")

    cluster.move_some(6)
    set_read_only("on")
    try:
        eventually(lambda: {"database", "engine"} <= set(cluster.down()))
        assert cluster.refusal("/site/pause") == (503, "unavailable")
        assert cluster.all("/tasks")
    finally:
        set_read_only("off")
    assert cluster.workers.poll() is None
    cluster.move_some(1)
    cluster.assert_all_is_well()


def test_jobs_are_freed_when_a_worker_is_killed_but_not_beside_live_workers(cluster):
    ask = cluster.postgres.ask
    ask("INSERT INTO django_q_ormq (key, payload, lock) VALUES ('taken', '', now() + '1 day') RETURNING id")

    def is_taken():
        return ask("SELECT lock > now() FROM django_q_ormq WHERE key = 'taken'") == [True]

    second_set = cluster.launch("workers")
    family = eventually(lambda: descendants(second_set.pid))
    second_set.terminate()
    assert (second_set.wait(60), is_taken()) == (0, True)
    eventually(lambda: not any(map(is_running, family)))

    # The job notes its worker, and hangs the first time.
    notes = cluster.folder / "notes"
    job = ["sh", "-c", 'echo $PPID >> "$0"; [ $(wc -l < "$0") -gt 1 ] || sleep 45', str(notes)]
    enqueue = f"from django_q.tasks import async_task; async_task('subprocess.call', {job!r}, cluster='sync')"
    cluster.manage("shell", "-c", enqueue)
    worker = int(eventually(lambda: notes.exists() and notes.read_text()))
    assert worker in descendants(cluster.workers.pid)
    os.kill(worker, signal.SIGKILL)
    eventually(lambda: len(notes.read_text().split()) == 2 and not is_taken())
    cluster.move_some(1)
    cluster.assert_all_is_well()


def test_a_restore_is_refused_while_the_plant_runs(cluster):
    refused = cluster.manage("restore", "any.gz", "--replace", check=False)
    assert (refused.returncode, "Stop these first" in refused.stderr) == (1, True)
