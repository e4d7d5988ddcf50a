"""What follows when the task of an automatic shipment ends."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from dispatch.models import Task
from dispatch.states import Status
from outbound.automatic.models import TASK_ORIGIN, Shipment
from warehouse.services import containers
from wes_core.db.prepared import prepared


@prepared
def ended() -> QuerySet[Shipment, int]:
    unfinished = Task.objects.unfinished().filter(id=OuterRef("task_id"))
    return Shipment.objects.filter(~Exists(unfinished)).values_list("task_id", flat=True)


def close(task_ids: Sequence[int]) -> None:
    """Call under the write lock. Without the hold, the next check would undo a person's cancel."""
    cancelled = Task.objects.filter(id__any_of=task_ids, status=Status.CANCELED, container__left_at=None)
    for task_id, code in cancelled.values_list("id", "container"):
        containers.hold(code, _("Its automatic outbound task %(id)s was cancelled.") % {"id": task_id}, TASK_ORIGIN)
    Shipment.objects.filter(task_id__any_of=task_ids).delete()
