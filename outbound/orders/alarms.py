"""The alarms about orders. Each says what happened and what clears it."""

from django.utils.translation import gettext_noop

from wes_core.events.models import Alarm
from wes_core.messages import stored_message

HELD_SUBJECT = "orders:held"
HELD_TEXT = gettext_noop(
    "Orders are on hold, because they may have shipped since the backup that was restored. Mark those that did as "
    "already shipped, then release the rest."
)


def orders_held() -> Alarm:
    return Alarm(kind="orders_held", subject=HELD_SUBJECT, phrase=stored_message(HELD_TEXT))
