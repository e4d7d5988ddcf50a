"""The admin's sidebar and colours."""

from typing import Any

from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _


def _list_of(model: str, title: Any, icon: str) -> dict[str, Any]:
    app, name = model.split(".")
    return {
        "title": title,
        "icon": icon,
        "link": reverse_lazy(f"admin:{app}_{name}_changelist"),
        "permission": lambda request: any(request.user.has_perm(f"{app}.{may}_{name}") for may in ("view", "change")),
    }


SIDEBAR = [
    {
        "title": _("Shift"),
        "items": [
            {"title": _("Live floor"), "icon": "map", "link": reverse_lazy("dashboard"), "active": False},
            _list_of("events.alarm", _("Alarms"), "warning"),
            _list_of("outbound.order", _("Orders"), "receipt_long"),
            _list_of("dispatch.task", _("Tasks"), "conveyor_belt"),
            _list_of("warehouse.container", _("Containers"), "pallet"),
            _list_of("warehouse.stock", _("Stock"), "inventory_2"),
            _list_of("dispatch.device", _("Devices"), "forklift"),
            _list_of("warehouse.block", _("Blocks"), "block"),
            _list_of("events.event", _("Events"), "history"),
        ],
    },
    {
        "title": _("Set-up"),
        "separator": True,
        "items": [
            _list_of("core.site", _("Site settings"), "settings"),
            _list_of("warehouse.location", _("Locations"), "location_on"),
            _list_of("warehouse.path", _("Paths"), "route"),
            _list_of("dispatch.exitrule", _("Exit rules"), "alt_route"),
            _list_of("dispatch.controller", _("Controllers"), "dns"),
            _list_of("core.token", _("API tokens"), "key"),
            _list_of("auth.user", _("Users"), "person"),
            _list_of("auth.group", _("Groups"), "group"),
        ],
    },
]

_LIGHTNESS = {50: 97, 100: 93, 200: 88, 300: 80, 400: 70, 500: 58, 600: 48, 700: 41, 800: 35, 900: 29, 950: 22}
PRIMARY_COLOURS = {str(shade): f"oklch({light}% 0.08 245)" for shade, light in _LIGHTNESS.items()}

UNFOLD = {
    "SITE_TITLE": "Berthline",
    "SITE_HEADER": "Berthline",
    "SITE_SYMBOL": "warehouse",
    "SIDEBAR": {"navigation": SIDEBAR, "show_all_applications": True},
    "COLORS": {"primary": PRIMARY_COLOURS},
}
