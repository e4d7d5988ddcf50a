"""Containers leaving through exits."""

from collections.abc import Collection, Mapping

from django.utils.translation import gettext as _

from dispatch import alarms
from dispatch.models import Step, Task
from dispatch.tasks import state_machine
from dispatch.tasks.batch import Batch, open_batch
from warehouse.models import Container, Kind
from warehouse.services.containers import send_off
from warehouse.site import Site
from wes_core.db.locks import writing
from wes_core.errors import Conflict


def tasks_handling(codes: Collection[str]) -> set[int]:
    """These containers' own tasks, and those that are moving them aside."""
    own = Task.objects.unfinished().filter(container__any_of=codes).values_list("id", flat=True)
    return {
        *own,
        *Step.objects.filter(is_aside=True, ended_at=None, container__any_of=codes).values_list("task", flat=True),
    }


@writing()
def remove(code: str, by: str) -> None:
    """It was taken from its exit, or nobody can find it. That is a fact, so a hold does not refuse it."""
    container = Container.objects.select_related("location").get(code=code)
    if container.device_code or (container.location and container.location.kind != Kind.EXIT):
        raise Conflict("not_at_exit", _("%(code)s is not at an exit.") % {"code": code})
    take_from_exits({code: by}, also_lost=True)


def take_from_exits(taken_by: Mapping[str, str], site: Site | None = None, also_lost: bool = False) -> None:
    """A container that is being carried to an exit leaves when it gets there. Any other stays."""
    with open_batch(tasks_handling(taken_by), site, containers=taken_by) as batch:

        def is_exit(code: str | None) -> bool:
            return code is not None and batch.floor[code].kind == Kind.EXIT

        for code, by in taken_by.items():
            if is_exit(batch.inventory[code].location_id) or (also_lost and batch.inventory[code].is_lost):
                _send_off(batch, code, by)
        for work in batch:
            if work.container.left_at or work.load.left_at:
                state_machine.advance(work)
            elif work.command and is_exit(work.step.end_point_id):
                work.command.removed_on_arrival = True


def _send_off(batch: Batch, code: str, by: str) -> None:
    container = batch.inventory[code]
    if container.held:
        batch.journal.raise_alarm(alarms.about_held_removal(code, container.hold_reason))
    send_off(batch.inventory, code, by)
