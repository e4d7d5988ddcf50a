"""What a person or an upstream system asks of a task. Each call says whether it took effect at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from dispatch.models import Task
from dispatch.states import UNFINISHED, Request, Status, StepStatus, Withdrawal
from dispatch.tasks import services, state_machine
from dispatch.tasks.batch import Work, open_batch
from dispatch.tasks.state_machine import illegal
from wes_core.db.locks import writing
from wes_core.errors import Conflict


@contextmanager
def _asked(task_id: int, request: str, by: str, allowed_in: tuple[str, ...]) -> Iterator[Work]:
    with writing(), open_batch([task_id]) as batch:
        work = batch[task_id]
        is_being_cancelled = work.task.request == Request.CANCEL and request in ("suspend", "resume")
        if work.task.status not in allowed_in or is_being_cancelled:
            raise illegal(work.task)
        work.record("task.requested", request=request, by=by)
        yield work
        state_machine.advance(work)


def cancel(task_id: int, by: str) -> bool:
    with _asked(task_id, "cancel", by, UNFINISHED) as work:
        _require_found(work)
        work.task.request = Request.CANCEL
        if work.step.status == StepStatus.FAILED:
            work.step.status = StepStatus.PENDING
            if work.step.is_return and work.load.location_id:
                state_machine.give_up_way_back(work)  # That itself is what fails.
    return work.task.status == Status.CANCELED


def suspend(task_id: int, by: str) -> bool:
    with _asked(task_id, "suspend", by, (Status.DISPATCHED, Status.EXECUTING)) as work:
        work.task.request = Request.SUSPEND
    return work.task.status == Status.SUSPENDED


def resume(task_id: int, by: str) -> bool:
    with _asked(task_id, "resume", by, UNFINISHED) as work:
        if work.task.request != Request.SUSPEND:
            raise illegal(work.task)
        work.task.request = ""
    return True


def has_not_started(task: Task) -> bool:
    return task.status == Status.POOLED and not task.has_moved


@writing()
def hold(task_id: int, by: str) -> bool:
    if (task := Task.objects.get(id=task_id)).request == Request.HOLD:
        return True
    if task.request or not has_not_started(task):
        raise illegal(task)
    with _asked(task_id, "hold", by, (Status.POOLED,)) as work:
        work.task.request = Request.HOLD
    return True


@writing()
def release(task_id: int, by: str) -> bool:
    if Task.objects.filter(id=task_id, request=Request.HOLD).exists():
        with _asked(task_id, "release", by, UNFINISHED) as work:
            work.task.request = ""
    return True


@writing()
def set_priority(task_id: int, priority: int, by: str) -> None:
    if (task := Task.objects.get(id=task_id)).priority == priority:
        return
    if task.finished_at:
        raise illegal(task)
    services.rerank({task.id: (priority, task.at_risk)}, by=by)


def retry(task_id: int, by: str) -> bool:
    with _asked(task_id, "retry", by, (Status.EXCEPTION,)) as work:
        _require_found(work)
        if command := work.command:
            work.task.request = work.task.request if work.task.request == Request.CANCEL else Request.RETRY
            work.batch.commands.withdraw(command, Withdrawal.REQUESTED)
            work.batch.commands.issue_cancel(command)
        else:
            work.step.status, work.step.failed_on = StepStatus.PENDING, (work.step.failed_on or [])[-1:]
    return work.task.status != Status.EXCEPTION


def _require_found(work: Work) -> None:
    if work.load.is_lost and work.step.status == StepStatus.FAILED:
        message = _("Nobody knows where %(code)s is. Settle the step with the container's place first.")
        raise Conflict("container_lost", message % {"code": work.load.code})
