"""The alarms about orders. Each says what happened and what clears it."""

from django.utils.translation import gettext_noop

from wes_core.events.models import Alarm
from wes_core.messages import stored_message

HELD_SUBJECT = "orders:held"
HELD_TEXT = gettext_noop(
    "Orders are on hold, because they may have shipped since the backup that was restored. Mark those that did as "
    "already shipped, then release the rest."
)
BACK_TEXT = gettext_noop(
    "%(container)s completed order %(order)s at an exit, but has come back. Its stock stays reserved for that order. "
    "Send it to an exit again, or take it back, which reopens the order."
)


def orders_held() -> Alarm:
    return Alarm(kind="orders_held", subject=HELD_SUBJECT, phrase=stored_message(HELD_TEXT))


def shipped_subject(container: str) -> str:
    return f"shipped:{container}"


def shipped_container_back(container: str, order_id: str) -> Alarm:
    words = stored_message(BACK_TEXT, container=container, order=order_id)
    return Alarm(
        kind="shipped_container_back", subject=shipped_subject(container), phrase=words, container_code=container
    )
