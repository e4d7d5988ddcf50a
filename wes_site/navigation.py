"""The admin's sidebar and colours."""

from collections.abc import Callable
from typing import Any

from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _


def _may_see(*models: str) -> Callable[[Any], bool]:
    def may_see(request: Any, model: str) -> bool:
        return any(request.user.has_perm(model.replace(".", f".{may}_")) for may in ("view", "change"))

    return lambda request: all(may_see(request, model) for model in models)


def _page(link: Any, title: Any, icon: str, *models: str) -> dict[str, Any]:
    return {"title": title, "icon": icon, "link": link, "permission": _may_see(*models)}


def _shift_page(link: Any, title: Any, icon: str) -> dict[str, Any]:
    """It is outside the admin, so it is never the current page, whatever the address contains."""
    return _page(link, title, icon, "dispatch.task") | {"active": False}


def _list_of(model: str, title: Any, icon: str) -> dict[str, Any]:
    return _page(reverse_lazy(f"admin:{model.replace('.', '_')}_changelist"), title, icon, model) | {"model": model}


def _group(title: Any, *items: dict[str, Any], folded: bool = True) -> dict[str, Any]:
    """A folded group opens by itself on its own pages."""
    return {"title": title, "items": list(items), "collapsible": folded}


# What a shift needs is always in sight. The rest is a click away.
SIDEBAR = [
    _group(
        _("Shift"),
        _shift_page(reverse_lazy("dashboard"), _("Live floor"), "map"),
        _shift_page(reverse_lazy("cut-offs"), _("Cut-offs"), "schedule"),
        _shift_page(reverse_lazy("waiting"), _("Waiting work"), "hourglass_top"),
        _shift_page(reverse_lazy("alarms"), _("Alarms"), "warning"),
        _shift_page(reverse_lazy("forecast"), _("Forecast"), "query_stats"),
        _shift_page(reverse_lazy("handheld"), _("Handheld"), "barcode_reader"),
        _list_of("outbound.order", _("Orders"), "receipt_long"),
        _list_of("outbound.putback", _("Put-backs"), "keyboard_return"),
        _list_of("dispatch.task", _("Tasks"), "conveyor_belt"),
        _list_of("warehouse.container", _("Containers"), "pallet"),
        _list_of("warehouse.stock", _("Stock"), "inventory_2"),
        _list_of("dispatch.device", _("Devices"), "forklift"),
        _list_of("warehouse.block", _("Blocks"), "block"),
        folded=False,
    ),
    _group(
        _("Receiving and counts"),
        _list_of("outbound.receipt", _("Receipts"), "move_to_inbox"),
        _list_of("warehouse.countrecord", _("Counts"), "pin"),
        _list_of("warehouse.countdifference", _("Count differences"), "rule"),
    ),
    _group(
        _("Deliveries"),
        _shift_page(reverse_lazy("delivery-board"), _("Delivery board"), "local_shipping"),
        _list_of("outbound.plan", _("Plans"), "event_note"),
        _list_of("outbound.handover", _("Handovers"), "handshake"),
        _list_of("outbound.line", _("Delivery lines"), "conversion_path"),
        _list_of("outbound.handcart", _("Handcarts"), "trolley"),
        _list_of("outbound.berth", _("Berths"), "garage"),
        _list_of("outbound.waitingspot", _("Waiting spots"), "pause_circle"),
        _list_of("outbound.deliverysettings", _("Delivery settings"), "tune"),
    ),
    _group(
        _("History"),
        _shift_page(reverse_lazy("shift-report"), _("Shift report"), "bar_chart"),
        _list_of("events.event", _("Events"), "history"),
        _list_of("events.alarm", _("Alarm log"), "notifications"),
        _list_of("warehouse.adjustment", _("Stock adjustments"), "difference"),
        _list_of("dispatch.archivedtask", _("Archived tasks"), "archive"),
        _list_of("core.auditentry", _("Log of changes"), "history_edu"),
    ),
    _group(
        _("Set-up"),
        _page(reverse_lazy("setup-start"), _("Set-up steps"), "checklist", "warehouse.location"),
        _page(reverse_lazy("setup-check"), _("Site check"), "fact_check", "warehouse.location", "dispatch.device"),
        _list_of("core.site", _("Site settings"), "settings"),
        _list_of("warehouse.location", _("Locations"), "location_on"),
        _list_of("warehouse.path", _("Paths"), "route"),
        _list_of("warehouse.sku", _("Products"), "category"),
        _list_of("dispatch.controller", _("Controllers"), "dns"),
        _list_of("dispatch.unknownvehicle", _("Unknown vehicles"), "sensors"),
        _list_of("outbound.ordergroup", _("Order groups"), "departure_board"),
        _list_of("dispatch.exitrule", _("Exit rules"), "alt_route"),
        _list_of("outbound.automaticoutbound", _("Automatic outbound"), "schedule_send"),
        _page(reverse_lazy("setup-lif"), _("Layout file (LIF)"), "polyline", "warehouse.path"),
        _page(reverse_lazy("setup-site-file"), _("Site file"), "description", "warehouse.location"),
    ),
    _group(
        _("Connections"),
        _list_of("ordersync.ordersource", _("Order sources"), "cloud_download"),
        _list_of("ordersync.slice", _("Time slices"), "view_timeline"),
        _list_of("ordersync.setasideorder", _("Orders set aside"), "report"),
        _list_of("events.subscription", _("Webhooks"), "webhook"),
        _list_of("events.webhookdelivery", _("Webhook deliveries"), "outbox"),
        _list_of("events.notificationchannel", _("Notification channels"), "forward_to_inbox"),
    ),
    _group(
        _("SIM cards"),
        _list_of("polling.iotcard", _("Cards"), "sim_card"),
        _list_of("polling.tally", _("Polling activity"), "monitoring"),
        _list_of("polling.pollingconfig", _("Polling configs"), "timer"),
        _list_of("polling.pollingsettings", _("Polling settings"), "tune"),
    ),
    _group(
        _("People and access"),
        _list_of("auth.user", _("Users"), "person"),
        _list_of("auth.group", _("Groups"), "group"),
        _list_of("axes.accessattempt", _("Login lockouts"), "lock_clock"),
        _list_of("core.token", _("API tokens"), "key"),
    ),
]

# "All applications" and each app's index show these only. Other tables are the engine's own, and are reached by links.
LISTED_MODELS = {item["model"] for group in SIDEBAR for item in group["items"] if "model" in item} | {
    "dispatch.command",
    "dispatch.signon",
    "dispatch.step",
    "ordersync.syncedorder",
    "outbound.allocation",
    "outbound.orderline",
    "outbound.plannedline",
    "outbound.shipment",
    "outbound.tote",
    "polling.cardhistory",
    "warehouse.arrival",
}

_LIGHTNESS = {50: 97, 100: 93, 200: 88, 300: 80, 400: 70, 500: 58, 600: 48, 700: 41, 800: 35, 900: 29, 950: 22}
PRIMARY_COLOURS = {str(shade): f"oklch({light}% 0.08 245)" for shade, light in _LIGHTNESS.items()}

UNFOLD = {
    "SITE_TITLE": "Berthline",
    "SITE_HEADER": "Berthline",
    "SITE_SYMBOL": "warehouse",
    "DASHBOARD_CALLBACK": "wes_site.dashboard.start_page.add_context",
    "SHOW_LANGUAGES": True,
    "SIDEBAR": {"navigation": SIDEBAR, "show_all_applications": True},
    "COLORS": {"primary": PRIMARY_COLOURS},
}
