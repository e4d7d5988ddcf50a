"""The alarms about orders. Each says what happened and what clears it."""

from django.utils.translation import gettext_noop

from outbound.stations.models import PutBack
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
PUT_BACK_TEXT = gettext_noop(
    "Order %(order)s no longer needs %(qty)d × %(sku)s, which were picked at %(station)s. Put them back into "
    "%(container)s or another container, then confirm that."
)
SHORT_KIND, SHORT_SUBJECT = "orders_short", "orders:short"
SHORT_TEXT = gettext_noop(
    "Orders are short of stock. Look at what they lack. Then bring stock in, or close them with what was picked."
)


def orders_short() -> Alarm:
    return Alarm(kind=SHORT_KIND, subject=SHORT_SUBJECT, phrase=stored_message(SHORT_TEXT))


def put_back_subject(key: int) -> str:
    return f"put_back:{key}"


def put_back_due(put_back: PutBack) -> Alarm:
    code = put_back.container_id
    values = {"order": put_back.order.order_id, "qty": put_back.qty, "sku": put_back.sku, "container": code}
    words = stored_message(PUT_BACK_TEXT, station=put_back.station_id or "–", **values)
    return Alarm(kind="put_back_due", subject=put_back_subject(put_back.id), phrase=words, container_code=code)


def orders_held() -> Alarm:
    return Alarm(kind="orders_held", subject=HELD_SUBJECT, phrase=stored_message(HELD_TEXT))


def shipped_subject(container: str) -> str:
    return f"shipped:{container}"


def shipped_container_back(container: str, order_id: str) -> Alarm:
    words = stored_message(BACK_TEXT, container=container, order=order_id)
    return Alarm(
        kind="shipped_container_back", subject=shipped_subject(container), phrase=words, container_code=container
    )
