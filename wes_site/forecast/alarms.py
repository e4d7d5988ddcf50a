"""What a supervisor is told of the plain forecasts."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.utils.translation import gettext_noop

from warehouse.site import current_site
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.events.models import Alarm
from wes_core.events.services import Journal, open_alarms_of
from wes_core.messages import StoredMessage, stored_message
from wes_site.forecast.models import Forecast, GroupOutlook

AT_RISK, FAILING = "order_at_risk", "forecast_failing"
FAILURES_IN_A_ROW = 3
# Orders that are held, short or without a picker have no finish. That is no news until their due time draws near.
NEAR = timedelta(hours=4)
CLEAR_MARGIN = 0.05  # Of the time that the group still needs.

AT_RISK_TEXT = gettext_noop(
    "%(group)s: %(late)d of %(orders)d open orders will miss their due time, the first at %(due)s. "
    "What limits them: %(limit)s"
)
GROUP, NO_GROUP = gettext_noop("Group %(name)s"), gettext_noop("Without a group")
FAILING_TEXT = gettext_noop(
    "The last forecasts have failed, so nothing warns of late orders. %(cause)s This closes when one succeeds."
)


def review(newest: Sequence[Forecast]) -> None:
    """Call under the write lock, with the plain forecasts that ended last, newest first."""
    journal, latest = Journal(), newest[0]
    if not latest.failure:
        journal.close_alarm(FAILING)
        _review_groups(journal, latest, newest[1] if newest[1:] else None)
    elif sum(bool(one.failure) for one in newest) >= FAILURES_IN_A_ROW:
        words = stored_message(FAILING_TEXT, cause=latest.failure)
        journal.raise_alarm(Alarm(kind=FAILING, subject=FAILING, phrase=words))
    journal.save()


def _review_groups(journal: Journal, latest: Forecast, before: Forecast | None) -> None:
    standing = {alarm.subject.partition(":")[2] for alarm in open_alarms_of([AT_RISK])}
    for name in sorted(standing | latest.groups.keys()):
        group, subject = latest.groups.get(name), f"group:{name}"
        if group and group.orders_late and (name in standing or _can_be_saved(latest, group)):
            journal.raise_alarm(Alarm(kind=AT_RISK, subject=subject, phrase=_words(group)))
        elif name in standing and (not group or _is_safe(latest, group, before)):
            journal.close_alarm(subject)


def _can_be_saved(forecast: Forecast, group: GroupOutlook) -> bool:
    """Some order that will be late is not late yet."""
    due_at = datetime.fromisoformat(text) if (text := forecast.result["next_misses"].get(group.group)) else None
    return bool(due_at and ((group.spare_s is not None and group.spare_s < 0) or due_at - clock.now() <= NEAR))


def _is_safe(latest: Forecast, group: GroupOutlook, before: Forecast | None) -> bool:
    """By a clear margin, or twice in a row, so that a group on the edge does not raise one alarm after another."""
    if before and before.result and not (group.group in before.groups and before.groups[group.group].orders_late):
        return True
    needs_s = (group.finish_at - latest.taken_at).total_seconds() if group.finish_at and latest.taken_at else 0
    return group.spare_s is None or group.spare_s >= CLEAR_MARGIN * needs_s


def _words(group: GroupOutlook) -> StoredMessage:
    assert group.due_at
    return stored_message(
        AT_RISK_TEXT,
        group=stored_message(GROUP, name=group.group) if group.group else stored_message(NO_GROUP),
        late=group.orders_late,
        orders=group.orders,
        due=f"{group.due_at.astimezone(ZoneInfo(current_site().timezone)):%m-%d %H:%M}",
        limit=group.limited_by or "–",
    )


def close_needless(has_due_times: bool) -> None:
    """Without due times no further forecast comes that would close them."""
    if not has_due_times and (standing := open_alarms_of([AT_RISK, FAILING])):
        with writing():
            journal = Journal()
            for alarm in standing:
                journal.close_alarm(alarm.subject)
            journal.save()
