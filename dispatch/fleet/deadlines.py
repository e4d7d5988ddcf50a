"""The times of commands and devices, after the wall clock was set."""

from datetime import timedelta

from django.db.models import F

from dispatch.assignment.rules.rounds import time_limit_s
from dispatch.engine_pass import Moment
from dispatch.fleet import services as fleet
from dispatch.fleet.commands import REST_S
from dispatch.models import Command, Device


def shift(step: timedelta) -> None:
    """Each command keeps the time that it had left."""
    Command.objects.open().update(deadline=F("deadline") + step, expected_at=F("expected_at") + step)


def pull_in(moment: Moment) -> None:
    """What lies further ahead than it ever could was stamped before the clock was set back."""
    now, site, unix_now = moment.now, moment.site, moment.now.timestamp()
    next_send, next_sweep = (
        now + timedelta(milliseconds=site.ack_timeout_ms),
        now + timedelta(seconds=site.sweep_interval_s),
    )
    Command.objects.filter(send_at__gt=next_send).update(send_at=next_send)
    Command.objects.open().exclude(withdrawal="").filter(deadline__gt=next_sweep).update(deadline=next_sweep)
    for command in Command.objects.open().filter(created_at__gt=now, expected_at__gte=F("created_at")):
        expected_s = ((command.expected_at or now) - command.created_at).total_seconds()
        latest = now + timedelta(seconds=time_limit_s(expected_s, site.step_timeout_s))
        Command.objects.filter(id=command.id, deadline__gt=latest).update(deadline=latest)
    Device.objects.filter(freed_at__gt=unix_now).update(freed_at=unix_now)
    Device.objects.filter(rests_until__gt=unix_now + REST_S).update(rests_until=unix_now)
    fleet.record_heartbeats(
        {code: beat._replace(at=unix_now) for code, beat in fleet.heartbeats().items() if beat.at > unix_now}
    )
