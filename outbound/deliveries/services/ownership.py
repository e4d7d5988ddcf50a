"""From its call until its handover or withdrawal, a cart moves only for its line."""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dispatch.tasks import ownership
from outbound.deliveries.models import TASK_ORIGIN, PlannedLine
from wes_core.errors import Conflict


def _outbound_among(codes: Collection[str]) -> QuerySet[PlannedLine, Any]:
    return PlannedLine.objects.outbound().filter(handcart__any_of=codes).values_list("handcart")


def _refusal(code: str) -> Conflict:
    row = PlannedLine.objects.outbound().get(handcart=code)
    message = _("%(cart)s was called for line %(line)s. Withdraw the line to move its cart.")
    return Conflict("cart_called", message % {"cart": code, "line": row.line_id})


def register() -> None:
    ownership.register(TASK_ORIGIN, ownership.Owner(_outbound_among, _refusal))
