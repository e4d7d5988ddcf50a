"""A container whose place nobody knows gets no new task, since no device could be told where to fetch it."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dispatch.tasks import ownership
from warehouse.models import Container
from wes_core.errors import Conflict


def _lost_among(codes: Collection[str]) -> QuerySet[Container, Any]:
    return Container.objects.filter(code__any_of=codes, location=None, device_code="", left_at=None).values_list("code")


def _refusal(code: str) -> Conflict:
    return Conflict("container_lost", _("Nobody knows where %(code)s is. Correct its place first.") % {"code": code})


def register() -> None:
    """No task has this origin, so every new one is refused."""
    ownership.register("lost", ownership.Owner(_lost_among, _refusal))
