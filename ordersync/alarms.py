"""The sync's alarms. Each says what happened and what clears it."""

from django.utils.translation import gettext_noop

from wes_core.events.models import Alarm
from wes_core.messages import stored_message

BEHIND = "order_source_behind"

BEHIND_TEXT = gettext_noop(
    "The order source %(source)s is far behind: newer orders are not reaching the floor. Look at its last slice. "
    "This closes when it has caught up."
)
FAILED_TEXT = gettext_noop(
    "Reading %(source)s failed. %(error)s Clear the cause. The schedule runs the failed parts again, or you can from "
    "the slice's page."
)
SET_ASIDE_TEXT = gettext_noop(
    "Orders from %(source)s are set aside: %(count)d. The latest is %(order)s (%(reason)s). Have them corrected at the "
    "source, or replay or dismiss them under Orders set aside."
)
SKIPPED_TEXT = gettext_noop(
    "Reading %(source)s was given up for %(times)s, so orders from that time may be missing. Read the span again, or "
    "enter them another way and acknowledge this."
)
TOO_LATE_TEXT = gettext_noop(
    "%(source)s changed or cancelled %(order)s too late, and the order stays as it was. %(reason)s Settle the "
    "difference with the source, then acknowledge this."
)


def behind_subject(source: str) -> str:
    return f"order-source:{source}"


def failed_subject(slice_key: int) -> str:
    return f"slice:{slice_key}"


def skipped_subject(slice_key: int) -> str:
    return f"skipped-slice:{slice_key}"


def set_aside_subject(source: str) -> str:
    return f"set-aside:{source}"


def behind(source: str) -> Alarm:
    return Alarm(kind=BEHIND, subject=behind_subject(source), phrase=stored_message(BEHIND_TEXT, source=source))


def failed(source: str, slice_key: int, error: str) -> Alarm:
    words = stored_message(FAILED_TEXT, source=source, error=error)
    return Alarm(kind="order_sync_failed", subject=failed_subject(slice_key), phrase=words)


def skipped(source: str, slice_key: int, times: str) -> Alarm:
    words = stored_message(SKIPPED_TEXT, source=source, times=times)
    return Alarm(kind="order_span_skipped", subject=skipped_subject(slice_key), phrase=words, is_notice=True)


def set_aside(source: str, count: int, order: str, reason: str) -> Alarm:
    words = stored_message(
        SET_ASIDE_TEXT, source=source, count=count, order=order or "?", reason=reason.partition("\n")[0]
    )
    return Alarm(kind="order_set_aside", subject=set_aside_subject(source), phrase=words)


def too_late(source: str, order: str, reason: str) -> Alarm:
    words = stored_message(TOO_LATE_TEXT, source=source, order=order, reason=reason)
    return Alarm(kind="order_changed_too_late", subject=f"order-change:{order}", phrase=words, is_notice=True)
