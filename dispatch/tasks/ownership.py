"""Containers that another app has taken for itself, so that only that app's tasks may move them."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from django.db.models import QuerySet, Value

from dispatch.models import Task
from wes_core.db.prepared import prepared
from wes_core.errors import Conflict

BUSY = ""


class Owner(NamedTuple):
    # Those of the given containers that it owns now, as a `values_list` of their codes. It must suit `prepared`.
    containers: Callable[[Collection[str]], QuerySet[Any, Any]]
    refusal: Callable[[str], Conflict]


OWNERS: dict[str, Owner] = {}  # By the origin of their tasks.


def register(origin: str, owner: Owner) -> None:
    """Call when the app is ready."""
    OWNERS[origin] = owner


@prepared
def busy_or_owned(codes: Collection[str]) -> QuerySet[Task, Any]:
    """Each container with BUSY if it has an unfinished task, and with its owner's origin if it has an owner."""
    busy = Task.objects.unfinished().filter(container__any_of=codes).values_list("container")
    owned = (owner.containers(codes).annotate(taken_by=Value(origin)) for origin, owner in OWNERS.items())
    return busy.annotate(taken_by=Value(BUSY)).union(*owned, all=True)
