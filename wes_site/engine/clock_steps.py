"""Keeping stored deadlines true when the wall clock is set."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.db.models import F, Model
from django_q.models import OrmQ

from dispatch.engine_pass import Moment, Phase
from dispatch.fleet import deadlines
from ordersync.models import OrderSource, Part
from outbound.deliveries.models import Handcart
from polling.models import IotCard, PollingSettings
from polling.services.setup import ask_for_load, current_settings
from wes_core.events.webhooks.models import SenderLease, Subscription, WebhookDelivery

logger = logging.getLogger(__name__)

# What waits for one of these would stall if the clock were set back. Set forward, it is merely tried sooner.
WAITS: dict[type[Model], list[str]] = {
    OrmQ: ["lock"],
    SenderLease: ["until"],
    Subscription: ["paused_until"],
    WebhookDelivery: ["next_at"],
    OrderSource: ["next_trigger_at", "quiet_until"],
    Part: ["lost_at", "resume_at"],
    Handcart: ["at_entry_since"],
    PollingSettings: ["paused_until"],
    IotCard: ["switch_at", "review_at"],
}


def follow_the_clock() -> Phase[float]:
    """It also runs in an engine's first pass, since the clock may have been set back while none ran."""
    is_first_pass = True

    def find(moment: Moment) -> list[float]:
        return [moment.clock_step_s] if moment.clock_step_s or is_first_pass else []

    def act(steps_s: Sequence[float], moment: Moment) -> None:
        nonlocal is_first_pass
        if step := timedelta(seconds=steps_s[0]):
            logger.warning("The clock was set by %+.0f s. Deadlines are moved with it.", steps_s[0])
            deadlines.shift(step)
            _shift_waits(step, moment)
        if step < timedelta() and current_settings().gateway_url:
            ask_for_load()  # It brings each card's next check within its interval again.
        deadlines.pull_in(moment)
        is_first_pass = False

    return Phase("follow the clock", find, act)


def _shift_waits(step: timedelta, moment: Moment) -> None:
    for model, columns in WAITS.items() if step < timedelta() else ():
        for column in columns:
            model._default_manager.filter(**{f"{column}__gt": moment.now}).update(**{column: F(column) + step})
