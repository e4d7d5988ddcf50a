"""The proof itself: that seeds pass and repeat, and that a broken rule does not get past its checker."""

import contextlib
from datetime import timedelta

import pytest

from dispatch.assignment.rules.capacity import Capacity
from dispatch.states import Outcome
from dispatch.tasks import apply_reports, archive, ownership, state_machine
from dispatch.tasks.services import busy_containers
from outbound.automatic.services import checks
from outbound.deliveries.services import arrivals, loops, plans
from outbound.orders import rules as order_rules
from outbound.orders.models import OrderStatus
from outbound.orders.rules import FreeStock
from outbound.orders.services import crediting, shipments
from outbound.orders.services.orders import change_statuses
from warehouse.models import Container
from warehouse.services import floor, totals
from warehouse.services.inventory import Inventory
from wes_site.engine.faults import Faults
from wes_site.engine.passes import Engine
from wes_site.simulator.checker import Checker
from wes_site.simulator.proof import verdict
from wes_site.simulator.proof.automatic_outbound import DueStock
from wes_site.simulator.proof.layout_edits import LayoutEditor


@pytest.mark.parametrize("seed", [*range(1, 7), 634])
def test_a_shift_with_faults_keeps_every_promise(play, seed):
    assert play(seed) == [], f"Repeat it with: manage.py prove --seed {seed}"


def test_the_same_seed_gives_the_same_shift(play, monkeypatch):
    def story(seed):
        told = []
        monkeypatch.setattr(DueStock, "watch", lambda stock, events: told.extend(events) or ())
        play(seed)
        return [(event.at, event.type, event.task_id, event.data.get("location")) for event in told]

    monkeypatch.setattr(verdict, "TIME_TO_FINISH_S", 200)
    monkeypatch.setattr(verdict, "ROUNDS_OF_TIDYING", 1)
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

    monkeypatch.setattr(state_machine, "_locate_load", forget_the_load)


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


def never_pick(monkeypatch):
    monkeypatch.setattr(FreeStock, "pick", lambda *arguments: [])


def complete_after_the_first_pick(monkeypatch):
    count = crediting._Credits.count

    def count_as_all(credits, allocation, *pick):
        count(credits, allocation, *pick)
        change_statuses([(credits.orders[allocation.order_id], OrderStatus.COMPLETED)], credits.journal)

    monkeypatch.setattr(crediting._Credits, "count", count_as_all)


def ship_more_than_was_ordered(monkeypatch):
    def first_container(wanted, containers):
        return containers[:1]

    monkeypatch.setattr(order_rules, "_containers_for", first_container)


def overlook_a_container_that_comes_back(monkeypatch):
    monkeypatch.setattr(shipments, "review", lambda *arguments: None)


def never_count_after_a_short_pick(monkeypatch):
    monkeypatch.setattr(Inventory, "recount", lambda *arguments, **more: None)


def keep_stock_changes_from_upstream(monkeypatch):
    monkeypatch.setattr(totals, "as_told", lambda changes: [])


def let_any_task_take_a_cart(monkeypatch):
    monkeypatch.setattr(ownership, "busy_or_owned", lambda codes: [(code, "") for code in busy_containers(codes)])


def show_a_cart_as_ready_too_early(monkeypatch):
    def berths_kept(rows, site):
        return {row.id: row.place for row in rows if "BERTH" in (row.place or "")}

    monkeypatch.setattr(arrivals, "_berths_reached", berths_kept)


def never_run_the_cart_loops(monkeypatch):
    monkeypatch.setattr(loops, "enqueue", lambda *arguments: None)


def complete_a_plan_at_its_first_cart(monkeypatch):
    monkeypatch.setattr(plans, "min", max, raising=False)


def send_out_what_is_not_due(monkeypatch):
    due = checks._due
    monkeypatch.setattr(checks, "_due", lambda now, roadways: due(now + timedelta(days=1), roadways))


def never_check_for_due_stock(monkeypatch):
    monkeypatch.setattr(checks, "enqueue", lambda *arguments: None)


def never_archive(monkeypatch):
    monkeypatch.setattr(archive, "_finished_before", lambda *arguments: [])


def lose_track_of_what_stands_at_a_deleted_location(monkeypatch):
    def clear_it(codes):
        Container.objects.filter(location__in=codes).update(location=None)
        require_unused(codes)

    require_unused = floor.require_unused
    monkeypatch.setattr(floor, "require_unused", clear_it)
    monkeypatch.setattr(LayoutEditor, "_change_kind", lambda editor, place: editor._delete({"code": "V901"}))


def set_a_whole_phase_aside_for_one_item(monkeypatch):
    note = Faults.note_fault
    monkeypatch.setattr(Faults, "note_fault", lambda faults, phase, key, error, *item: note(faults, phase, "", error))


def give_up_a_pass_at_its_first_fault(monkeypatch):
    monkeypatch.setattr(Engine, "_run_isolated", lambda engine, phase: 0)


def keep_a_failing_phase_from_health(monkeypatch):
    monkeypatch.setattr(Faults, "failing_phases", [])


def fail_once_in_a_way_that_the_engine_hides(monkeypatch):
    credit, errors = crediting.credit, [KeyError()]

    def fail_once(ends):
        if errors:
            raise errors.pop()
        credit(ends)

    monkeypatch.setattr(crediting, "credit", fail_once)


class Caught(BaseException):
    """Ends a shift early. The engine would set an `Exception` aside."""


@pytest.mark.parametrize(
    ("sabotage", "caught_as", "seed"),
    [
        (ignore_capacity, "the destination is full", 1),
        (ignore_the_front_slot, "is in the way", 1),
        (lose_track_of_picks, "the records account for", 1),
        (guess_that_a_device_holds_nothing, "the container is not there", 1),
        (repeat_a_finished_count, "was done twice", 1),
        (never_time_out, "is still EXECUTING", 3),
        (never_pick, "is short of", 1),
        (complete_after_the_first_pick, "completed without", 1),
        (ship_more_than_was_ordered, "too many", 1),
        (overlook_a_container_that_comes_back, "has come back from its exit", 3),
        (never_count_after_a_short_pick, "but 0 are recorded", 6),
        (keep_stock_changes_from_upstream, "with the events since", 1),
        (let_any_task_take_a_cart, "a task that is not its line's", 3),
        (show_a_cart_as_ready_too_early, "is shown as ready", 1),
        (never_run_the_cart_loops, "its cart never went", 1),
        (complete_a_plan_at_its_first_cart, "completed before its carts", 1),
        (send_out_what_is_not_due, "is not due", 1),
        (never_check_for_due_stock, "was never sent out", 1),
        (never_archive, "not in the archive", 2),
        (lose_track_of_what_stands_at_a_deleted_location, "not in exactly one place", 1),
        (set_a_whole_phase_aside_for_one_item, "was not injected", 1),
        (give_up_a_pass_at_its_first_fault, "a fault elsewhere stopped", 1),
        (keep_a_failing_phase_from_health, "health does not say so", 2),
        (fail_once_in_a_way_that_the_engine_hides, "the engine failed at credit picks", 1),
    ],
)
def test_a_rule_broken_on_purpose_is_caught(play, monkeypatch, sabotage, caught_as, seed):
    """`seed` is known to show it soon. After a change to the shifts, a later one may have to."""
    check = Checker.check

    def check_until_caught(checker):
        check(checker)
        if any(caught_as in violation for violation in checker.floor.violations):
            raise Caught

    sabotage(monkeypatch)
    monkeypatch.setattr(Checker, "check", check_until_caught)
    monkeypatch.setattr(verdict, "TIME_TO_FINISH_S", 600)  # A broken shift may never come to rest.
    monkeypatch.setattr(verdict, "ROUNDS_OF_TIDYING", 3)
    with contextlib.suppress(Caught):
        assert any(caught_as in promise for number in range(seed, seed + 20) for promise in play(number))
