"""The site as a site file, without its secrets."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.db.models import Model, Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from dispatch.models import Controller, Device, ExitRule, ExitShare
from ordersync.models import OrderSource
from outbound.automatic.models import AutomaticOutbound
from outbound.deliveries.models import DeliverySettings, Handcart, Line
from outbound.orders.models import OrderGroup
from polling.models import IotCard, PollingConfig, PollingSettings
from warehouse.models import Claim, Container, Kind, Location, Path, Stock
from warehouse.products.models import Sku
from warehouse.serializers import StockInput
from warehouse.services.floor import layout
from warehouse.site import Site, current_site
from wes_core.events.notifications.models import NotificationChannel
from wes_core.events.webhooks.models import Subscription
from wes_site.setup.site.loading import SECTIONS

SECRETS = ("token", "gateway_token", "auth_value", "secret", "secret_url")
SECRET_PARAMETER = re.compile(r"[^=]*(token|secret|pass|pwd|auth|key|sig)[^=]*=", re.IGNORECASE)


def _entries(shape: Any, rows: Iterable[Any], without: Collection[str] = ()) -> list[dict[str, Any]]:
    """Goes by the shape that loads them, so that a field added there is exported too."""
    fields = [(name, field) for name, field in shape.fields.items() if name not in (*SECRETS, *without)]
    return [
        {
            name: value.isoformat() if isinstance(value, datetime) else value
            for name, field in fields
            if (value := getattr(row, field.source)) is not None or field.allow_null
        }
        for row in rows
    ]


def _shape(section: str) -> Any:
    shape = SECTIONS[section].shape
    return getattr(shape, "child", shape)


def _one(model: type[Model]) -> Any:
    return model._default_manager.first() or model()


class Export:
    def __init__(self, with_queries: bool) -> None:
        self.with_queries = with_queries
        self.sections: dict[str, Any] = {}
        self.notes: list[str] = []  # Where the file differs from the site.

    def listed(self, section: str) -> list[dict[str, Any]]:
        entries = _entries(_shape(section), PARTS[section].models[0]._default_manager.order_by("pk").iterator())
        return [entry | {"url": self._without_login(entry["url"])} if "url" in entry else entry for entry in entries]

    def single(self, section: str) -> dict[str, Any]:
        return _entries(_shape(section), [_one(PARTS[section].models[0])])[0]

    def _without_login(self, address: str) -> str:
        url = urlsplit(address)
        query = "&".join(
            part for part in url.query.split("&") if self.with_queries and not SECRET_PARAMETER.match(part)
        )
        if "@" not in url.netloc and query == url.query:
            return address
        bare = url._replace(netloc=url.netloc.rpartition("@")[2], query=query).geturl()
        message = _("%(url)s is written without its login or key. Put that back before you load the file anywhere.")
        self.notes.append(message % {"url": bare})
        return bare

    def devices(self, section: str) -> list[dict[str, Any]]:
        places = layout().places
        return [one | {"serves": [code for code in one["serves"] if code in places]} for one in self.listed(section)]

    @cached_property
    def places(self) -> dict[str, str]:
        """Where each container is written. A site file has no way to say that one is on a vehicle, or away."""
        inside = dict(Container.objects.filter(left_at=None).values_list("code", "location"))
        claims = list(Claim.objects.order_by("is_home", "id").values_list("container", "location"))
        kept = dict(claims)
        places = {code: place for code in inside if (place := inside[code] or kept.get(code))}
        taken = Counter([*places.values(), *(place for _code, place in claims)])
        free = (slot.code for slot in layout().unblocked.slots if not taken[slot.code])
        carts = set(Handcart.objects.values_list("container", flat=True))
        for code in sorted(carts - places.keys()):
            if slot := next(free, None):
                places[code] = slot
                message = _("The handcart %(code)s is away. It is written into the free slot %(slot)s.")
                self.notes.append(message % {"code": code, "slot": slot})
        for code in sorted({*inside, *carts} - places.keys()):
            self.notes.append(_("%(code)s is left out: it is at no location.") % {"code": code})
        return places

    def containers(self, section: str) -> list[dict[str, Any]]:
        lots, stock = list(Stock.objects.order_by("id")), defaultdict(list)
        for lot, entry in zip(lots, _entries(StockInput(), lots), strict=True):
            stock[lot.container_id].append(entry)
        marked = Container.objects.filter(Q(held=True) | Q(type__gt="")).values("code", "type", "held", "hold_reason")
        marks = {row["code"]: {name: value for name, value in row.items() if value} for row in marked}
        return [
            {"code": code, "location": place, **marks.get(code, {}), "stock": stock[code]}
            for code, place in sorted(self.places.items())
        ]

    def automatic_outbound(self, section: str) -> dict[str, Any]:
        keys = ExitRule.objects.order_by("position", "id").values_list("key", flat=True)
        targets: dict[str, dict[str, int]] = {key: {} for key in keys}
        shares = ExitShare.objects.filter(exit__kind=Kind.EXIT).order_by("id")
        for key, code, weight in shares.values_list("rule__key", "exit", "weight"):
            targets[key][code] = weight
        row = _one(AutomaticOutbound)
        return {"Enable": row.enabled, "CheckIntervalSeconds": row.interval_s, "TargetAddresses": targets}

    def order_groups(self, section: str) -> list[dict[str, Any]]:
        """One without a cut-off is no setting: its orders add it."""
        groups = OrderGroup.objects.exclude(cut_off=None).order_by("name")
        return [{"group": group.name, "cut_off": str(group.cut_off)} for group in groups]

    def handcarts(self, section: str) -> list[dict[str, Any]]:
        return [one for one in self.listed(section) if one["code"] in self.places]

    def lines(self, section: str) -> list[dict[str, Any]]:
        entries = self.listed(section)
        return [one if one.get("handcart") in self.places else one | {"handcart": None} for one in entries]

    def polling(self, section: str) -> dict[str, Any]:
        shape = _shape(section)
        configs = _entries(shape.fields["configs"].child, PollingConfig.objects.order_by("id"))
        return _entries(shape, [_one(PollingSettings)], without=["configs"])[0] | {"configs": configs}

    def webhooks(self, section: str) -> list[dict[str, Any]]:
        """Without `enabled`, so that loading never turns on a webhook whose secret has not been entered yet."""
        return [{name: one[name] for name in one if name != "enabled"} for one in self.listed(section)]


class Part(NamedTuple):
    title: Any
    models: list[type[Model]]  # Whose permissions the section needs.
    export: Callable[[Export, str], Any] = Export.listed
    key: tuple[str, ...] = ("code",)


PARTS = {
    "timezone": Part(gettext_lazy("Time zone"), [Site], lambda export, section: current_site().timezone),
    "settings": Part(gettext_lazy("Site settings"), [Site], Export.single),
    "locations": Part(gettext_lazy("Locations"), [Location]),
    "paths": Part(gettext_lazy("Paths"), [Path], key=("from", "to")),
    "controllers": Part(gettext_lazy("Controllers"), [Controller]),
    "devices": Part(gettext_lazy("Devices"), [Device], Export.devices),
    "skus": Part(gettext_lazy("Products"), [Sku], key=("sku",)),
    "containers": Part(gettext_lazy("Containers"), [Container], Export.containers),
    "AutoOutboundTask": Part(
        gettext_lazy("Automatic outbound and exit rules"), [AutomaticOutbound, ExitRule], Export.automatic_outbound
    ),
    "order_groups": Part(gettext_lazy("Order groups"), [OrderGroup], Export.order_groups, ("group",)),
    "delivery": Part(gettext_lazy("Delivery settings"), [DeliverySettings], Export.single),
    "handcarts": Part(gettext_lazy("Handcarts"), [Handcart], Export.handcarts),
    "lines": Part(gettext_lazy("Delivery lines"), [Line], Export.lines, ("line_no",)),
    "order_sources": Part(gettext_lazy("Order sources"), [OrderSource]),
    "polling": Part(gettext_lazy("Polling settings"), [PollingSettings, PollingConfig], Export.polling),
    "cards": Part(gettext_lazy("SIM cards"), [IotCard], key=("iccid",)),
    "webhooks": Part(gettext_lazy("Webhooks"), [Subscription], Export.webhooks, ("url",)),
    "notifications": Part(gettext_lazy("Notification channels"), [NotificationChannel]),
}


def export_site(wanted: Collection[str] = tuple(PARTS), with_queries: bool = True) -> Export:
    """Call inside a transaction, so that all sections show the same moment.

    Any parameter of an address may be a key, so only administrators get the file `with_queries`.
    """
    export = Export(with_queries)
    for name in filter(wanted.__contains__, PARTS):
        export.sections[name] = PARTS[name].export(export, name)
    return export
