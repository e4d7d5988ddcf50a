"""The site file: each section's shape, and the service that loads it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from dispatch.fleet import configuration
from dispatch.fleet.serializers import ControllerInput, DeviceInput
from dispatch.models import Controller, Device, ExitRule
from ordersync import sections as ordersync
from ordersync.models import OrderSource
from outbound.automatic import sections as automatic_outbound
from outbound.automatic.models import AutomaticOutbound
from outbound.deliveries import sections as deliveries
from outbound.deliveries.models import DeliverySettings, Handcart, Line
from outbound.orders import sections as order_groups
from polling import sections as polling
from polling.models import PollingConfig, PollingSettings
from warehouse.models import Path
from warehouse.products import services as products
from warehouse.products.serializers import SkuInput
from warehouse.serializers import ContainerInput, LocationInput, PathInput, SettingsInput
from warehouse.services import containers, floor
from warehouse.site import Site, change_site, current_site
from wes_core.api.serializers import BoundedList, shorten, validated
from wes_core.audit import tracking
from wes_core.db.fields import validate_timezone
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Conflict, Refusal
from wes_core.events.notifications import sections as notifications
from wes_core.events.notifications.models import NotificationChannel
from wes_core.events.services import record
from wes_core.events.webhooks import sections as webhooks
from wes_core.events.webhooks.models import Subscription
from wes_core.sections import Section
from wes_site.setup.site.long_lists import LongLists, naming_section

AT_ONCE = 2000  # Rows.
# Compared whole for the log of changes. The services of the long lists compare the rows of each part.
SHORT_TABLES: Sequence[type[Model]] = (
    *(Site, Controller, Device, ExitRule, AutomaticOutbound, DeliverySettings, Line, Handcart),
    *(OrderSource, PollingSettings, PollingConfig, Subscription, NotificationChannel),
)

# In the order of loading: a section may refer to those above it.
SECTIONS = {
    "timezone": Section(serializers.CharField(validators=[validate_timezone]), lambda name: change_site(timezone=name)),
    "settings": Section(SettingsInput(), lambda values: change_site(**values)),
    "locations": Section(BoundedList(LocationInput()), floor.store_locations),
    "paths": Section(BoundedList(PathInput()), floor.load_paths),
    "controllers": Section(BoundedList(ControllerInput()), configuration.load_controllers),
    "devices": Section(BoundedList(DeviceInput()), configuration.load_devices),
    "skus": Section(BoundedList(SkuInput()), products.store),
    "containers": Section(BoundedList(ContainerInput()), containers.load_containers),
    **automatic_outbound.SECTIONS,
    **order_groups.SECTIONS,
    **deliveries.SECTIONS,
    **ordersync.SECTIONS,
    **polling.SECTIONS,
    **webhooks.SECTIONS,
    **notifications.SECTIONS,
}


def load_site(document: Any) -> dict[str, Any]:
    """Returns the sections as they were understood."""
    sections = read_site(document)
    SiteLoad(sections).store(last=lambda: record("site.loaded", sections=list(sections)))
    return sections


class SiteLoad:
    """Sections that have been read, on their way into the site. A refusal comes before anything is stored.

    It keeps the write lock only briefly, whatever the size. The long lists are checked and compared without it. What
    is left of them is stored with the rest if it is little, and otherwise afterwards, a part at a time.
    """

    def __init__(self, sections: Mapping[str, Any]) -> None:
        short = {name: content for name, content in sections.items() if name not in LongLists.SECTIONS}
        self.lists = LongLists(sections, short)
        self._paths = sections.get("paths")
        self._first = short | self.lists.needed_first

    @contextmanager
    def rehearsal(self) -> Iterator[Callable[[], None]]:
        """Gives the step that stores all but the checked lists, in a transaction that is then undone."""
        with writing():
            yield self._store_first
            transaction.set_rollback(True)

    def store(self, first: Callable[[], object] = lambda: None, last: Callable[[], object] = lambda: None) -> None:
        """Both are called under the write lock. `first` may still refuse."""
        with writing():
            with tracking.watching(*(model._default_manager.all() for model in SHORT_TABLES)):
                first()
                self._store_first()
            if self.lists.rows_left <= AT_ONCE:
                self.lists.store_the_rest()
                last()
                return
        try:
            self.lists.store_the_rest()
        except Refusal as refusal:
            message = _(
                "The site changed during the load, which has stopped part of the way. "
                "Put this right and load again: %(cause)s"
            )
            raise Conflict(refusal.code, message % {"cause": refusal.detail}) from None
        with writing():
            last()

    def _store_first(self) -> None:
        reclassified = floor.changing_kind(self._first.get("locations", ()))
        for name in filter(self._first.__contains__, SECTIONS):
            with naming_section(name):
                SECTIONS[name].load(self._first[name])
        floor.require_settings_fit(reclassified)
        configuration.require_steerable(Path.objects.exists() if self._paths is None else bool(self._paths))


def read_site(document: Any) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise BadInput("invalid", _("A site file is one JSON object."))
    for name in sorted(document.keys() - SECTIONS.keys()):
        message = _("%(name)s is not a section. The sections are: %(names)s.")
        raise BadInput("invalid", message % {"name": shorten(name), "names": ", ".join(SECTIONS)})
    zone = validated(SECTIONS["timezone"].shape, document.get("timezone") or current_site().timezone, "timezone")
    with timezone.override(zone):
        given = [name for name in SECTIONS if document.get(name) is not None]
        return {name: validated(SECTIONS[name].shape, document[name], name) for name in given}
