"""A person's word on what really happened, where devices cannot be asked or have it wrong."""

from django.db.models import Q
from django.utils.translation import gettext as _

from dispatch import alarms
from dispatch.alarms import AlarmKind
from dispatch.fleet.reports import require_fitting_qty
from dispatch.models import CARRYING, Command, DeviceType, Step, Task
from dispatch.states import ACTIVE_STEP, Outcome, Status, StepStatus
from dispatch.tasks import state_machine
from dispatch.tasks.batch import Batch, Work, open_batch
from dispatch.tasks.removal import tasks_handling
from dispatch.tasks.rules import planning
from dispatch.tasks.state_machine import illegal
from warehouse.models import Claim, Container
from warehouse.services import floor
from warehouse.services.containers import lost_subject, require_inside
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict


def unsettled_step(task_id: int) -> Step | None:
    """The current step, if it is under way, has failed, or waits with its load on a device."""
    step = Step.objects.filter(task=task_id, ended_at=None).select_related("container").order_by("seq_no").first()
    is_unsettled = step and (step.status in (*ACTIVE_STEP, StepStatus.FAILED) or step.container.device_code)
    return step if is_unsettled else None


@writing()
def settle(
    task_id: int,
    by: str,
    *,
    done: bool,
    qty: int | None = None,
    location: str = "",
    on_device: bool = False,
    lost: bool = False,
    instead_of: str = "",
    seq_no: int | None = None,
    retry_count: int | None = None,
) -> None:
    """Ends the unsettled step. `seq_no` and `retry_count` name the step and the attempt that the answer is about."""
    task, found = Task.objects.get(id=task_id), unsettled_step(task_id)
    if task.finished_at or not found:
        raise illegal(task)
    if seq_no not in (None, found.seq_no) or retry_count not in (None, task.retry_count):
        message = _("Task %(id)s has gone on. It is at step %(seq_no)d, and its retry_count is %(retries)d.")
        raise Conflict(
            "changed_meanwhile", message % {"id": task_id, "seq_no": found.seq_no, "retries": task.retry_count}
        )
    code, is_carry = found.container_id, found.action in CARRYING
    done = done or (is_carry and bool(location) and location == found.end_point_id)
    _require_one_answer(found, done, location, on_device, lost)
    if done and not is_carry:
        require_fitting_qty(found.action, found.most_units, qty)
    last = Command.objects.filter(task=task_id, step=found).order_by("id").last()
    with open_batch(tasks_handling([code]) | {task_id}, commands=[last.id] if last else []) as batch:
        work, was_lost = batch[task_id], found.container.is_lost
        has_failed = work.step.status == StepStatus.FAILED
        if command := work.command or (batch.commands[last.id] if last and has_failed else None):
            batch.commands.close(command, Outcome.DONE_BY_HAND if done else Outcome.FAILED_BY_HAND)
        said = {"done": done, "qty": qty, "location": location or None, "on_device": on_device, "lost": lost}
        work.record("task.settled", seq_no=found.seq_no, by=by, **said)
        if lost:
            _record_as_lost(batch, code, by)
        elif done and (command or not is_carry):
            work.step.picker = "" if is_carry else by
            state_machine.finish_step(work, "", None if is_carry else qty)  # No device gets the credit.
        else:
            _start_over(work, command, str(found.end_point_id) if done else location, on_device, by)
        if was_lost and not lost:
            for other in batch:
                if other is not work:
                    _go_on_from_new_place(other, code)
        place = batch.inventory[code].location_id
    if place and (is_carry or location):
        _make_room(code, place, instead_of, by)


def _require_one_answer(step: Step, done: bool, location: str, on_device: bool, lost: bool) -> None:
    if step.action in CARRYING:
        is_elsewhere = location not in ("", step.end_point_id)
        is_clear = done + is_elsewhere + on_device + lost == 1 and not (done and not step.end_point_id)
    else:
        # A pick or count needs no place, unless its container is not at the station.
        is_elsewhere = location not in ("", step.start_point_id)
        is_clear = not on_device and done + is_elsewhere + lost <= 1
    if not is_clear:
        message = _("Say where the container is: at the step's end, elsewhere, on the device, or lost.")
        raise BadInput("place_needed", message)


def _start_over(work: Work, command: Command | None, location: str, on_device: bool, by: str) -> None:
    step, load = work.step, work.load
    if location or on_device:
        carrier = (command.device_id if command else load.device_code) if on_device else ""
        if on_device and not carrier:
            raise BadInput("place_needed", _("No device has had %(code)s. Say where it stands.") % {"code": load.code})
        if on_device and command and command.message["device_type"] != DeviceType.CONVEYOR:
            _require_empty_handed(carrier, load.code)
        _put(work.batch, load.code, location, carrier, by)
        work.task.has_moved |= load is work.container and location != step.start_point_id
        state_machine.update_claims(work, load.code)
    if command:
        state_machine.walk_to(work, Status.EXCEPTION)
        step.failed_on = [command.device_id]
    step.status = StepStatus.PENDING
    state_machine.advance(work)


def _require_empty_handed(device_code: str, container_code: str) -> None:
    if other := Container.objects.filter(device_code=device_code).exclude(code=container_code).first():
        message = _("%(device)s is recorded as holding %(code)s.")
        raise Conflict("device_busy", message % {"device": device_code, "code": other.code})


def _put(batch: Batch, code: str, location: str, device_code: str, by: str) -> None:
    require_inside(batch.inventory[code])
    if location:
        floor.place_named(batch.floor, location)
    batch.inventory.move(code, location=location or None, device=device_code, by=by)
    batch.inventory[code].review_due = True
    batch.journal.close_alarm(lost_subject(code))


@writing()
def locate(code: str, location: str, by: str, instead_of: str = "") -> None:
    """The container really stands at `location`. Its task, if it has one, goes on from there."""
    with open_batch(tasks_handling([code]), containers=[code]) as batch:
        for work in batch:
            if work.command and work.load.code == code:
                raise Conflict(
                    "container_busy",
                    _("A device has a command for %(code)s. Settle that step instead.") % {"code": code},
                )
        _put(batch, code, location, "", by)
        for work in batch:
            _go_on_from_new_place(work, code)
    _make_room(code, location, instead_of, by)


def _go_on_from_new_place(work: Work, code: str) -> None:
    if work.load.code == code:
        state_machine.update_claims(work, code)
        # A pick that failed may have been done in part, so that is left for a person to settle.
        if work.step.status == StepStatus.FAILED and work.step.action in CARRYING:
            work.step.status = StepStatus.PENDING
    state_machine.advance(work)


def _make_room(code: str, location: str, instead_of: str, by: str) -> None:
    """`code` has been seen at `location`. That outranks what the records had there, or kept the place for."""
    layout = floor.layout()
    capacity = layout[location].capacity
    others = Container.objects.filter(location=location).exclude(code=code).order_by("code")
    standing = list(others.values_list("code", flat=True))
    if instead_of and instead_of not in standing:
        message = _("%(code)s is not recorded at %(location)s.")
        raise Conflict("not_there", message % {"code": instead_of, "location": location})
    if len(standing) >= capacity > 1 and not instead_of:
        message = _("%(location)s is recorded as full, with %(codes)s. Say which of them is not there.")
        raise Conflict("location_full", message % {"location": location, "codes": ", ".join(standing[:20])})
    if displaced := instead_of or (standing[0] if len(standing) >= capacity else ""):
        with open_batch(tasks_handling([displaced]), containers=[displaced]) as batch:
            _record_as_lost(batch, displaced, by)
    if others.count() + 1 + len(floor.expected()[location]) > capacity:
        _release_home_claims(location)
    if others.count() + 1 + len(coming := sorted(floor.expected()[location])) > capacity and coming:
        message = _("%(code)s is on its way to %(location)s, which has no room for both. Cancel its task first.")
        raise Conflict("location_full", message % {"code": coming[0], "location": location})
    floor.require_room(layout, [location])


def _release_home_claims(location: str) -> None:
    """A container that was to come back to this slot gets another."""
    claims = Claim.objects.filter(~Q(container__location=location), location=location, is_home=True)
    with open_batch(set(claims.values_list("task_id", flat=True))) as batch:
        for work in batch:
            if work.way_back:
                work.way_back.goal_id = work.way_back.end_point_id = None
            is_under_way = bool(work.command) and work.load is work.container
            state_machine.update_claims(work, work.task.container_id, is_released=is_under_way)


def _record_as_lost(batch: Batch, code: str, by: str) -> None:
    """Its tasks stop until a person has found it or written it off, and an alarm asks for that."""
    container = batch.inventory[code]
    require_inside(container)
    last_seen = container.location_id or container.device_code or "–"
    batch.inventory.move(code, by=by)
    for work in batch:
        if work.load.code != code:
            message = _("Another container is being moved out of the way of %(code)s. Try again when that has ended.")
            raise Conflict("container_busy", message % {"code": code})
        if work.command:
            batch.commands.close(work.command, Outcome.FAILED_BY_HAND)
        if work.step.action not in CARRYING:
            # A pick is dropped when its order looks elsewhere, so a carry back to the station is what waits.
            state_machine.set_status(work.step, StepStatus.PENDING)
            work.insert_steps(0, [planning.carry(None, work.step.start_point_id)])
        work.step.status, work.step.waiting_cause, work.step.waiting_for = StepStatus.FAILED, "", ""
        state_machine.update_claims(work, code)
        state_machine.escalate(work, AlarmKind.CONTAINER_LOST, "", last_seen)
    if not list(batch):
        batch.journal.raise_alarm(alarms.about_lost(code, last_seen))
