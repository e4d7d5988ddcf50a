"""The proof itself: that seeds pass and repeat, and that a broken rule does not get past its checker."""

import pytest
from django.db import transaction
from django.test import TestCase

from dispatch.assignment.rules.capacity import Capacity
from dispatch.states import Outcome
from dispatch.tasks import apply_reports, state_machine
from warehouse.services.inventory import Inventory
from wes_core import clock
from wes_core.events.models import Event
from wes_site.engine.passes import Engine
from wes_site.simulator.proof import verdict
from wes_site.simulator.proof.verdict import prove
from wes_site.simulator.run import START


@pytest.fixture
def play(db, monkeypatch):
    # The test's transaction never commits, so what waits for a commit runs when the pass that asked for it has ended.
    run_pass = Engine.run_pass

    def run_pass_and_commit(engine):
        with TestCase.captureOnCommitCallbacks(execute=True):
            return run_pass(engine)

    monkeypatch.setattr(Engine, "run_pass", run_pass_and_commit)

    def play(seed):
        with transaction.atomic(), clock.virtual(START) as time:
            try:
                return prove(seed, time), list(Event.objects.order_by("seq").values_list("at", "type", "data"))
            finally:
                transaction.set_rollback(True)

    return play


@pytest.mark.parametrize("seed", [*range(1, 37), 129, 425])
def test_a_shift_with_faults_keeps_every_promise(play, seed):
    assert play(seed)[0] == [], f"Repeat it with: manage.py prove --seed {seed}"


def test_the_same_seed_gives_the_same_shift(play):
    def story(seed):
        return [(at, kind, data.get("task_id"), data.get("location")) for at, kind, data in play(seed)[1]]

    assert story(5) == story(5) != story(6)


def ignore_capacity(monkeypatch):
    monkeypatch.setattr(Capacity, "standing", lambda room, code: 0)


def ignore_the_front_slot(monkeypatch):
    monkeypatch.setattr(Capacity, "front_in_the_way", lambda *arguments: None)


def lose_track_of_picks(monkeypatch):
    monkeypatch.setattr(Inventory, "take", lambda *arguments: None)


def guess_that_a_device_holds_nothing(monkeypatch):
    def forget_the_load(work, command, *told):
        work.batch.inventory.move(work.load.code, location=command.message.get("start_point"))

    monkeypatch.setattr(state_machine, "_where_is_the_load", forget_the_load)


def repeat_a_finished_count(monkeypatch):
    apply = apply_reports.apply_report

    def finish_without_ending(work, command, report):
        if report.type == "finished" and command.action == "COUNT" and not work.step.failed_on:
            work.batch.commands.close(command, Outcome.FINISHED)
            work.step.failed_on = ["once"]
            state_machine.advance(work)
        else:
            apply(work, command, report)

    monkeypatch.setattr(apply_reports, "apply_report", finish_without_ending)


def never_time_out(monkeypatch):
    monkeypatch.setattr(state_machine, "on_overdue", lambda work, command: setattr(command, "deadline", None))


@pytest.mark.parametrize(
    ("sabotage", "caught_as"),
    [
        (ignore_capacity, "the destination is full"),
        (ignore_the_front_slot, "is in the way"),
        (lose_track_of_picks, "the records account for"),
        (guess_that_a_device_holds_nothing, "the container is not there"),
        (repeat_a_finished_count, "was done twice"),
        (never_time_out, "is still EXECUTING"),
    ],
)
def test_a_rule_broken_on_purpose_is_caught(play, monkeypatch, sabotage, caught_as):
    sabotage(monkeypatch)
    monkeypatch.setattr(verdict, "TIME_TO_FINISH_S", 400)  # A broken shift may never come to rest.
    assert any(caught_as in promise for seed in range(1, 10) for promise in play(seed)[0])
