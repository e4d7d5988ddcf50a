from collections import Counter
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from wes_core import clock
from wes_core.events.models import Alarm
from wes_core.events.notifications import sender, services
from wes_core.labels import ALARM_KINDS, label_of

SHOWN, SHOWN_OF_A_KIND, LONGEST_LINE = 6, 3, 250  # So that it fits the 2,000 characters of most chats.


def notify(ticket: str, zone: str) -> None:
    if not (channel := services.begin(ticket)):
        return
    alarms, error = list(services.untold(channel, clock.now())), ""
    if alarms:
        with translation.override(channel.language):
            title = _("Berthline: alarms that nobody has acknowledged: %(count)d") % {"count": len(alarms)}
            error = sender.send(channel.secret_url, title, _digest(alarms, ZoneInfo(zone)))
    services.settle(channel, alarms[-1].id if alarms else None, error)


def _digest(alarms: Sequence[Alarm], zone: ZoneInfo) -> str:
    """A storm of one kind must not hide the one alarm of another, so the rest are counted by kind."""
    lines, shown, rest = list[str](), Counter[str](), Counter[str]()
    for alarm in alarms:
        if len(lines) < SHOWN and shown[alarm.kind] < SHOWN_OF_A_KIND:
            shown[alarm.kind] += 1
            lines.append(f"{alarm.raised_at.astimezone(zone):%m-%d %H:%M} {alarm.message[:LONGEST_LINE]}")
        else:
            rest[alarm.kind] += 1
    lines += [f"+ {count} × {label_of(ALARM_KINDS, kind)}" for kind, count in rest.most_common()]
    return "\n".join([*lines, *([f"{settings.PUBLIC_ORIGIN}/alarms"] if settings.PUBLIC_ORIGIN else [])])
