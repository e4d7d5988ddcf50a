"""Containers leaving through exits."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from dispatch.models import Task
from dispatch.services import progress
from dispatch.services.batch import changing
from wes_site.core.errors import Conflict
from wes_site.core.locks import writing
from wes_site.core.models import Site
from wes_site.warehouse.models import Container, Kind
from wes_site.warehouse.services.containers import send_off


@writing()
def remove(code: str, by: str) -> None:
    left_at, kind = Container.objects.values_list("left_at", "location__kind").get(code=code)
    if not left_at and kind != Kind.EXIT:
        raise Conflict("not_at_exit", _("%(code)s is not at an exit.") % {"code": code})
    take_from_exits({code: by})


def take_from_exits(taken_by: Mapping[str, str], site: Site | None = None) -> None:
    """A container that is being carried to an exit leaves when it gets there. Any other stays."""
    task_ids = list(Task.objects.unfinished().filter(container__any_of=taken_by).values_list("id", flat=True))
    with changing(task_ids, site, containers=taken_by) as batch:

        def is_exit(code: str | None) -> bool:
            return code is not None and batch.floor[code].kind == Kind.EXIT

        for code, by in taken_by.items():
            if is_exit(batch.inventory[code].location_id):
                send_off(batch.inventory, code, by)
        for work in batch:
            if work.container.left_at:
                progress.advance(work)
            elif work.command and is_exit(work.step.end_point_id):
                work.command.removed_on_arrival = True
