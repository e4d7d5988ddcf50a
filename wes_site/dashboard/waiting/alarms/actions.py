"""The actions that clear each kind of alarm."""

from collections.abc import Callable, Sequence
from functools import cached_property

from django.utils.translation import gettext_lazy as _

from dispatch.alarms import AlarmKind
from dispatch.models import TaskType
from outbound.deliveries.models import Trouble as DeliveryTrouble
from outbound.orders.models import Order
from polling.models import IotCard
from polling.rules.stops import CardAlarm
from warehouse.models import Stock
from wes_core.events.models import Alarm
from wes_site.dashboard.waiting.chains import devices, tasks, traffic
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.orders import HELD_ORDERS
from wes_site.dashboard.waiting.chains.places import NEW_TASK, PATHS
from wes_site.dashboard.waiting.fixes.offers import AdminLink, Fix, Offer, PageLink

SHIPPED_BACK = "shipped_container_back"


def key_of(alarm: Alarm) -> str:
    """A subject is such as "block:17"."""
    return alarm.subject.partition(":")[2]


class AlarmContext:
    """What actions depend on, read once for all the alarms on a page."""

    def __init__(self, facts: Facts, alarms: Sequence[Alarm]) -> None:
        self.facts, self._alarms = facts, alarms

    @cached_property
    def cards(self) -> dict[str, IotCard]:
        return IotCard.objects.in_bulk([key_of(one) for one in self._alarms if one.kind in tuple(CardAlarm)])

    @cached_property
    def order_shipped_in(self) -> dict[str, int]:
        """By container, the key of the order that it completed."""
        codes = [one.container_code for one in self._alarms if one.kind == SHIPPED_BACK]
        lots = Stock.objects.filter(container__any_of=codes).exclude(shipped_for="")
        names = dict(lots.values_list("container", "shipped_for"))
        keys = dict(Order.objects.filter(order_id__any_of=names.values()).values_list("order_id", "id"))
        return {code: keys[name] for code, name in names.items() if name in keys}


Actions = Callable[[Alarm, AlarmContext], Sequence[Offer]]


def _task(alarm: Alarm, context: AlarmContext) -> Sequence[Offer]:
    step = context.facts.steps.get(str(alarm.task_id))
    return tasks.fixes_for_exception(context.facts, step) if step else []


def _device(alarm: Alarm, context: AlarmContext) -> Sequence[Offer]:
    return devices.fixes_for_breakdown(context.facts, alarm.device_code)


def _shipped_back(alarm: Alarm, context: AlarmContext) -> Sequence[Offer]:
    filled_in = {"container": alarm.container_code, "type": TaskType.OUTBOUND.value}
    send_out = AdminLink(_("Send it to an exit"), "dispatch.task", adds=True, query=filled_in)
    order = context.order_shipped_in.get(alarm.container_code)
    return [send_out, Fix("take-back-containers", order)] if order else [send_out]


def _card(alarm: Alarm, context: AlarmContext) -> Sequence[Offer]:
    card = context.cards.get(key_of(alarm))
    stop = [Fix("stop-card", key_of(alarm))] if alarm.kind == CardAlarm.WOULD_STRAND else []
    return [*devices.fixes_for_card(card), *stop] if card else []


def _on_subject(*actions: str) -> Actions:
    return lambda alarm, context: [Fix(action, key_of(alarm)) for action in actions]


def _on_container(*actions: str) -> Actions:
    return lambda alarm, context: [Fix(action, alarm.container_code) for action in actions]


def _always(*offers: Offer) -> Actions:
    return lambda alarm, context: offers


def _both(first: Actions, second: Actions) -> Actions:
    return lambda alarm, context: [*first(alarm, context), *second(alarm, context)]


def _visit(label: object, model: str) -> Actions:
    return lambda alarm, context: [AdminLink(label, model, search=key_of(alarm))]


def _open(label: object, model: str) -> Actions:
    return lambda alarm, context: [AdminLink(label, model, key_of(alarm))]


_WITHDRAW = _on_subject("withdraw-line")
_RECEIVER = _open(_("Open the receiver"), "events.subscription")
ACTIONS: dict[str, Actions] = {
    AlarmKind.UNACKNOWLEDGED: _task,
    AlarmKind.OVERRUN: _task,
    AlarmKind.STATION_OVERRUN: _task,
    AlarmKind.STATION_FAILED: _task,
    AlarmKind.CANCEL_UNANSWERED: _task,
    AlarmKind.LOAD_ON_DEVICE: _task,
    AlarmKind.LOAD_UNKNOWN: _task,
    AlarmKind.RETRY_LIMIT: _task,
    AlarmKind.CONVEYOR_STOPPED: _task,
    AlarmKind.SOURCE_EMPTY: _task,
    AlarmKind.LEFT_STANDING: _both(_on_container("locate-container"), _always(NEW_TASK, PATHS)),
    AlarmKind.LATE_REPORT: _on_container("locate-container", "adjust-stock"),
    AlarmKind.HELD_AT_EXIT: _both(_always(NEW_TASK), _on_container("release-container", "remove-held-container")),
    AlarmKind.SHORT_PICK: _on_container("adjust-stock"),
    AlarmKind.HELD_REMOVED: lambda alarm, context: [
        AdminLink(_("Open the container"), "warehouse.container", alarm.container_code)
    ],
    AlarmKind.CONTAINER_LOST: _on_container("locate-container", "write-off-container"),
    AlarmKind.DEVICE_DISAGREES: lambda alarm, context: devices.fixes_for_disagreement(context.facts, alarm.device_code),
    AlarmKind.DEVICE_OFFLINE: _device,
    AlarmKind.DEVICE_FAULT: _device,
    AlarmKind.TRAFFIC_BLOCKED: lambda alarm, context: traffic.fixes_for_place(context.facts, key_of(alarm)),
    AlarmKind.VEHICLE_UNREADABLE: _device,
    AlarmKind.BROKER_UNREACHABLE: _open(_("Open the controller"), "dispatch.controller"),
    DeliveryTrouble.MOVE_FAILED: _WITHDRAW,
    DeliveryTrouble.CART_HELD: _both(_on_container("release-container"), _WITHDRAW),
    DeliveryTrouble.CART_DISPLACED: _both(_on_container("locate-container"), _WITHDRAW),
    DeliveryTrouble.CART_MISSING: _WITHDRAW,
    CardAlarm.STOPPED_BY_CARRIER: _card,
    CardAlarm.STOPPED_BY_PERSON: _card,
    CardAlarm.STOPPED_BY_RULE: _card,
    CardAlarm.WOULD_STRAND: _card,
    CardAlarm.SWITCH_FAILED: _both(_open(_("Open the card"), "polling.iotcard"), _always(devices.GATEWAY)),
    "card_gateway_down": _always(devices.GATEWAY),
    "card_queues_lost": _always(AdminLink(_("Open the polling activity"), "polling.tally")),
    "location_check": _both(
        _on_subject("lift-block"), _always(AdminLink(_("Open the containers"), "warehouse.container"))
    ),
    "no_exit": _always(AdminLink(_("Open the exit rules"), "dispatch.exitrule")),
    "order_at_risk": lambda alarm, context: [
        PageLink(_("Open the cut-off board"), "cut-offs"),
        PageLink(_("See what would help"), "forecast", {"group": key_of(alarm)}),
    ],
    "forecast_failing": _always(PageLink(_("Open the forecast"), "forecast")),
    "notification_failed": _open(_("Open the channel"), "events.notificationchannel"),
    "webhook_down": _both(_on_subject("resend-webhooks"), _RECEIVER),
    "webhook_failed": _both(_on_subject("resend-webhooks", "discard-webhooks"), _RECEIVER),
    "webhook_gone": _RECEIVER,
    "webhook_missed_events": _RECEIVER,
    "webhook_unknown_types": _RECEIVER,
    "order_source_behind": _both(_on_subject("trigger-source"), _visit(_("Open its slices"), "ordersync.slice")),
    "order_sync_failed": _both(
        _on_subject("rerun-slice", "give-up-slice"), _open(_("Open the slice"), "ordersync.slice")
    ),
    SHIPPED_BACK: _shipped_back,
    "put_back_due": _on_subject("confirm-put-back"),
    "orders_short": _always(
        AdminLink(_("Open the short orders"), "outbound.order", query={"status__exact": "SHORT"}),
        AdminLink(_("Book a container in"), "warehouse.container", adds=True),
    ),
    "count_difference": _on_subject("approve-count", "reject-count"),
    "receipt_stuck": _both(
        _always(AdminLink(_("Book a container in"), "warehouse.container", adds=True)),
        _both(_on_subject("close-receipt"), _open(_("Open the receipt"), "outbound.receipt")),
    ),
    "orders_held": _always(*HELD_ORDERS),
    "order_span_skipped": _both(_on_subject("reread-slice"), _open(_("Open the slice"), "ordersync.slice")),
    "order_set_aside": _always(AdminLink(_("Open the orders set aside"), "ordersync.setasideorder")),
    "order_changed_too_late": _visit(_("Open the order"), "outbound.order"),
    "engine_fault": _always(AdminLink(_("Open the event log"), "events.event")),
}
