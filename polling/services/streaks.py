"""The alarm for a gateway that is up, but with which a type of check never works."""

from collections.abc import Collection, Mapping

from django.utils.translation import gettext_noop

from polling.adapters.base import Fault
from polling.models import PollingSettings
from polling.queues import queues
from polling.rules.checks import Check
from polling.rules.streaks import Streak, extended
from polling.services.calls import SETBACKS_BEFORE_ALARM, Answer
from polling.services.setup import CHECKS_ALARM, current_settings
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.events.models import Alarm
from wes_core.events.services import Journal
from wes_core.messages import stored_message

CHECKS_FAIL = gettext_noop(
    "The SIM card gateway gives no usable answer to these checks: %(checks)s. So cards are not stopped when they "
    "should be. Correct its address in the polling settings, and test it there. This closes when the checks work."
)


def follow(check: Check, answers: Mapping[str, Answer], new_failures: int, asked_with: PollingSettings) -> None:
    errors = {iccid: answer.error for iccid, answer in answers.items() if answer.error}
    if len(errors) < len(answers):
        if check in asked_with.streaks:
            end([check])
    elif refused := {iccid: one for iccid, one in errors.items() if one.fault in (Fault.ABOUT_CARD, Fault.UNCLEAR)}:
        now = clock.now().timestamp()
        error, queued = str(next(iter(refused.values()))), queues().depth(check, now).queued
        with writing():
            if (settings := current_settings()).gateway_url == asked_with.gateway_url:
                streak = extended(settings.streaks.get(check), refused, new_failures, error, queued, now)
                _store(settings, settings.streaks | {check.value: streak})


@writing()
def end(checks: Collection[str]) -> None:
    settings = current_settings()
    _store(settings, {check: streak for check, streak in settings.streaks.items() if check not in checks})


def _store(settings: PollingSettings, streaks: dict[str, Streak]) -> None:
    PollingSettings.objects.update(streaks=streaks)
    journal = Journal()
    failing = [f"{check} ({streak['error']})" for check, streak in sorted(streaks.items()) if streak["is_alarming"]]
    if failing and settings.setbacks < SETBACKS_BEFORE_ALARM:  # Or the alarm for a dead gateway has said it.
        words = stored_message(CHECKS_FAIL, checks=", ".join(failing))
        journal.raise_alarm(Alarm(kind="card_gateway_down", subject=CHECKS_ALARM, phrase=words))
    else:
        journal.close_alarm(CHECKS_ALARM)
    journal.save()
