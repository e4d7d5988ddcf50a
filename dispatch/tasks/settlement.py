"""A person's word on what really happened, where devices cannot be asked or have it wrong."""

from django.utils.translation import gettext as _

from dispatch.fleet.reports import require_fitting_qty
from dispatch.models import CARRYING, Command, DeviceType
from dispatch.states import Outcome, Status, StepStatus
from dispatch.tasks import state_machine
from dispatch.tasks.batch import Batch, Work, open_batch
from dispatch.tasks.removal import tasks_handling
from dispatch.tasks.state_machine import illegal
from warehouse.models import Container
from warehouse.services import floor
from warehouse.services.containers import require_inside
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict


@writing()
def settle(
    task_id: int, by: str, *, done: bool, qty: int | None = None, location: str = "", on_device: bool = False
) -> None:
    """Ends the step that is under way or has failed. A carry that was not done needs the container's place."""
    last = Command.objects.filter(task=task_id, step__isnull=False).order_by("id").values_list("id", flat=True).last()
    with open_batch([task_id], commands=[last] if last else []) as batch:
        work = batch[task_id]
        if work.task.finished_at or not (work.command or work.step.status == StepStatus.FAILED):
            raise illegal(work.task)
        step, command = work.step, work.command or batch.commands[last]
        if step.action in CARRYING:
            done = done or (bool(location) and location == step.end_point_id)
            _require_one_place(done, location not in ("", step.end_point_id) if done else bool(location), on_device)
        elif done:
            require_fitting_qty(step.action, step.qty, qty)
        batch.commands.close(command, Outcome.DONE_BY_HAND if done else Outcome.FAILED_BY_HAND)
        said = {"done": done, "qty": qty, "location": location or None, "on_device": on_device}
        work.record("task.settled", seq_no=step.seq_no, by=by, **said)
        if done:
            state_machine.finish_step(work, command.device_id, None if step.action in CARRYING else qty)
        else:
            _start_over(work, command, location, on_device, by)
        place = batch.inventory[step.container_id].location_id
    floor.require_room(batch.floor, [place] if place and step.action in CARRYING else [])


def _require_one_place(done: bool, has_location: bool, on_device: bool) -> None:
    if done + has_location + on_device != 1:
        raise BadInput("place_needed", _("Say where the container is: at the step's end, elsewhere, or on the device."))


def _start_over(work: Work, command: Command, location: str, on_device: bool, by: str) -> None:
    if work.step.action in CARRYING:
        if on_device and command.message["device_type"] != DeviceType.CONVEYOR:
            _require_empty_handed(command.device_id, work.load.code)
        _put(work.batch, work.load.code, location, command.device_id if on_device else "", by)
        work.task.has_moved |= work.load is work.container and location != work.step.start_point_id
        state_machine.update_claims(work, work.load.code)
    state_machine.walk_to(work, Status.EXCEPTION)
    work.step.status, work.step.failed_on = StepStatus.PENDING, [command.device_id]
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


@writing()
def locate(code: str, location: str, by: str) -> None:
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
            if work.load.code == code:
                state_machine.update_claims(work, code)
                if work.step.status == StepStatus.FAILED and work.step.action in CARRYING:
                    work.step.status = StepStatus.PENDING
            state_machine.advance(work)
    floor.require_room(batch.floor, [location])
