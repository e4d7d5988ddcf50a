"""The events of deliveries, in camelCase like their calls, and their alarms."""

from typing import Any

from django.utils.translation import gettext_noop

from outbound.deliveries.models import Handover, Plan, PlannedLine, Trouble
from wes_core.events.models import Alarm
from wes_core.events.services import Journal
from wes_core.messages import stored_message

TEXTS: dict[str, str] = {
    Trouble.MOVE_FAILED: gettext_noop(
        "Moving the cart %(cart)s of line %(line)s failed or was cancelled. The line keeps its place, and this clears "
        "when the cart gets there. Look at its task, or withdraw the line."
    ),
    Trouble.CART_HELD: gettext_noop(
        "The cart %(cart)s of line %(line)s is on hold, and the lines behind it wait. Release it, or withdraw the line."
    ),
    Trouble.CART_MISSING: gettext_noop(
        "The cart %(cart)s of line %(line)s is not in the building, and the lines behind it wait. Bring it back, or "
        "withdraw the line."
    ),
    Trouble.CART_DISPLACED: gettext_noop(
        "The cart %(cart)s of line %(line)s is no longer at its berth, and is being brought back. If it does stand "
        "there, correct its place. If it is not to go, withdraw the line."
    ),
}


def record_plan_event(journal: Journal, kind: str, plan: Plan, **more: Any) -> None:
    journal.record(kind, msgType=1, deliveryNo=plan.delivery_no, lineType=plan.line_type, **more)


def record_line_change(journal: Journal, row: PlannedLine, by: str | None = None) -> None:
    state = {"handCartNo": row.handcart_id, "outPace": int(row.pace), "withdrawn": row.withdrawn}
    record_plan_event(journal, "delivery.line_changed", row.plan, lineNo=row.line_id, trip=row.trip_no, **state, by=by)


def record_custody(journal: Journal, kind: str, handover: Handover, **more: Any) -> None:
    row = handover.trip
    about = {"lineNo": row.line_id, "trip": row.trip_no, "handCartNo": row.handcart_id, "receiptNo": str(handover.id)}
    record_plan_event(journal, kind, row.plan, **about, **{name: value or None for name, value in more.items()})


def set_trouble(journal: Journal, row: PlannedLine, trouble: str) -> None:
    if trouble == row.trouble:
        return
    row.trouble, subject, cart = trouble, f"delivery:{row.id}", str(row.handcart_id)
    if trouble:
        words = stored_message(TEXTS[trouble], cart=cart, line=row.line_id)
        journal.raise_alarm(
            Alarm(kind=str(trouble), subject=subject, phrase=words, container_code=cart, task_id=row.task_id)
        )
    else:
        journal.close_alarm(subject)
