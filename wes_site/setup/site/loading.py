"""The site file: each section's shape, and the service that loads it."""

from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework import serializers

from dispatch.fleet import services as fleet
from dispatch.fleet.serializers import ControllerInput, DeviceInput
from ordersync import sections as ordersync
from outbound.automatic import sections as automatic_outbound
from outbound.deliveries import sections as deliveries
from polling import sections as polling
from warehouse.serializers import ContainerInput, LocationInput, PathInput, SettingsInput
from warehouse.services import containers, floor
from warehouse.site import change_site, current_site
from wes_core.api.serializers import BoundedList, shorten, validated
from wes_core.db.fields import validate_timezone
from wes_core.db.locks import writing
from wes_core.errors import BadInput, Refusal
from wes_core.events.services import record
from wes_core.events.webhooks import sections as webhooks
from wes_core.sections import Section

# In the order of loading: a section may refer to those above it.
SECTIONS = {
    "timezone": Section(serializers.CharField(validators=[validate_timezone]), lambda name: change_site(timezone=name)),
    "settings": Section(SettingsInput(), lambda values: change_site(**values)),
    "locations": Section(BoundedList(LocationInput()), floor.store_locations),
    "paths": Section(BoundedList(PathInput()), floor.load_paths),
    "controllers": Section(BoundedList(ControllerInput()), fleet.load_controllers),
    "devices": Section(BoundedList(DeviceInput()), fleet.load_devices),
    "containers": Section(BoundedList(ContainerInput()), containers.load_containers),
    **automatic_outbound.SECTIONS,
    **deliveries.SECTIONS,
    **ordersync.SECTIONS,
    **polling.SECTIONS,
    **webhooks.SECTIONS,
}


def load_site(document: Any) -> dict[str, Any]:
    """All or nothing. Returns the sections as they were understood."""
    sections = read_site(document)
    with writing():
        reclassified = floor.changing_kind(sections.get("locations", ()))
        for name, content in sections.items():
            try:
                SECTIONS[name].load(content)
            except Refusal as refusal:
                raise type(refusal)(refusal.code, f"{name}: {refusal.detail}") from None
        floor.require_settings_fit(reclassified)
        record("site.loaded", sections=list(sections))
    return sections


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
