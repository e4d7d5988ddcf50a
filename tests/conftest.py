import os
import shutil
from datetime import UTC, datetime

import pytest
from django.db import transaction
from django.test import TestCase
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from tests.support.plant import Plant
from tests.support.server import PASSWORD, Installation, Server
from wes_core import clock, labels, live
from wes_core.accounts.models import Role
from wes_core.events.services import Journal
from wes_site.api_reference.events import EVENT_DATA
from wes_site.engine.passes import Engine
from wes_site.simulator.proof.verdict import prove
from wes_site.simulator.run import START

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _fresh_live_state():
    live.state.cache_clear()
    if client := live.redis_client():
        client.flushdb()


@pytest.fixture(autouse=True)
def _only_documented_events(monkeypatch):
    """Filters and webhooks refuse an event type or alarm kind that no app has registered."""
    record = Journal.record

    def checked(journal, kind, /, **data):
        assert kind in labels.EVENT_TYPES
        fields = EVENT_DATA[kind].split()
        always, ever = {name for name in fields if "[" not in name}, {name.strip("[]") for name in fields}
        assert always <= data.keys() <= ever, f"Correct {kind} in wes_site/api_reference/events.py."
        assert kind != "alarm.raised" or data["kind"] in labels.ALARM_KINDS
        record(journal, kind, **data)

    monkeypatch.setattr(Journal, "record", checked)


@pytest.fixture
def open_plant(db):
    with clock.virtual(datetime(2026, 1, 5, 8, tzinfo=UTC)) as time:
        yield lambda site: Plant(site, time)


@pytest.fixture
def play(db, monkeypatch):
    """Plays a seed of the proof, and returns the promises that were broken."""
    # The test's transaction never commits, so what waits for a commit runs when the pass that asked for it has ended.
    run_pass = Engine.run_pass

    def run_pass_and_commit(engine):
        with TestCase.captureOnCommitCallbacks(execute=True):
            return run_pass(engine)

    monkeypatch.setattr(Engine, "run_pass", run_pass_and_commit)

    def play(seed, prove=prove):
        with transaction.atomic(), clock.virtual(START) as time:
            try:
                return prove(seed, time)
            finally:
                transaction.set_rollback(True)

    return play


@pytest.fixture(scope="session")
def _template(tmp_path_factory):
    template = Installation(tmp_path_factory.mktemp("template"))
    template.manage("migrate")
    template.manage(
        "createsuperuser", "--no-input", "--username=admin", "--email=a@example.com", DJANGO_SUPERUSER_PASSWORD=PASSWORD
    )
    template.tokens = {
        role: template.manage("create_token", role, "--role", role).stdout.strip() for role in Role.values
    }
    yield template
    template.remove()


@pytest.fixture
def server(_template, tmp_path):
    """Not started yet. It has the administrator `admin`, and a token for each role."""
    server = Server(tmp_path, _template)
    yield server
    server.remove()


@pytest.fixture
def page():
    """A browser page. The test fails if the page's scripts do."""
    with sync_playwright() as playwright:
        names = ["chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path]
        if not (program := next(filter(None, map(shutil.which, names)), None)):
            (pytest.fail if os.environ.get("TEST_NEEDS_BROWSER") else pytest.skip)("Chromium is not installed.")
        browser = playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])
        page, errors = browser.new_page(viewport={"width": 1440, "height": 900}), []
        page.on("pageerror", lambda error: errors.append(error))
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        yield page
        browser.close()
    assert errors == []
