"""Setting controllers and devices up."""

import re
import ssl
import uuid
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from dispatch.fleet import services as fleet
from dispatch.models import Command, Controller, Device, DeviceType, SteeringRecord, UnknownVehicle
from dispatch.models.devices import validate_topic_level
from warehouse.services.floor import layout, layout_changed, place_named
from warehouse.site import current_site
from wes_core import clock
from wes_core.db.fields import validate_http_url
from wes_core.db.locks import writing
from wes_core.db.upsert import upsert_by_code
from wes_core.errors import BadInput, Conflict
from wes_core.events.services import record
from wes_core.redaction import without_keys

VDA5050 = Controller.Protocol.VDA5050


def steered_vehicles() -> QuerySet[Device]:
    return Device.objects.filter(controller__protocol=VDA5050)


def _engaged() -> set[str]:
    working = Command.objects.open().filter(cancels=None).values_list("device", flat=True)
    return {*working, *(code for code, _container in fleet.loads())}


def _require_idle(codes: set[str], message: str) -> None:
    if busy := codes and codes & _engaged():
        raise Conflict("device_busy", message % {"code": min(busy)})


@writing()
def load_controllers(entries: Sequence[dict[str, Any]]) -> None:
    for old, controller in upsert_by_code(Controller, entries, sticky=["token"]):
        if cause := _broker_fault(controller) if controller.protocol == VDA5050 else _http_fault(controller):
            about = {"code": controller.code, "url": without_keys(controller.url), "cause": cause}
            raise BadInput("invalid", _("Controller %(code)s (%(url)s): %(cause)s") % about)
        if old and old.protocol != controller.protocol:
            own = set(controller.device_set.values_list("code", flat=True))
            _require_idle(own, _("The protocol of %(code)s cannot change while it works."))
    layout_changed()


def _http_fault(controller: Controller) -> str:
    try:
        validate_http_url(controller.url)
    except ValidationError as error:
        return error.messages[0]
    return "" if re.fullmatch("[!-~]*", controller.token) else _("A token is ASCII without spaces.")


def _broker_fault(controller: Controller) -> str:
    try:
        url = urlsplit(controller.url)
        is_bare = controller.url.removesuffix("/") == f"{url.scheme}://{url.netloc}" and "@" not in url.netloc
        is_sound = is_bare and url.scheme in ("mqtt", "mqtts") and url.port != 0 and (url.hostname or "").encode("idna")
    except ValueError:
        is_sound = False
    if not is_sound or " " in controller.url:
        return _("A broker's address is mqtt://host:port or mqtts://host:port. The login has fields of its own.")
    if not controller.interface:
        return _("It needs an interface name, such as uagv.")
    if controller.token and not controller.username:
        return _("MQTT takes a password only with a user name.")
    parameters = controller.load_parameters
    if not isinstance(parameters, dict) or None in parameters.values():
        return _('The load parameters are an object without nulls, such as {"loadType": "EPAL"}.')
    try:
        if controller.ca_certificate:
            ssl.create_default_context(cadata=controller.ca_certificate)
    except (ssl.SSLError, TypeError, ValueError):
        return _("The CA certificate is not in PEM form.")
    return ""


@writing()
def load_devices(entries: Sequence[dict[str, Any]]) -> None:
    floor, protocols = layout(), dict(Controller.objects.values_list("code", "protocol"))
    for entry in entries:
        for code in filter(None, [entry.get("home_id"), *entry.get("serves", ())]):
            place_named(floor, code)
        controller = entry.get("controller_id")
        if controller and controller not in protocols:
            raise BadInput("unknown_controller", _("There is no controller %(code)s.") % {"code": controller})
        if not controller and entry["type"] != DeviceType.HANDHELD:
            raise BadInput("invalid", _("%(code)s needs a controller.") % {"code": entry["code"]})
    for old, device in upsert_by_code(Device, entries, sticky=["container_types"]):
        _refuse_what_would_be_ignored(device, old if old and old.type == device.type else None)
        if not old:
            continue
        if old.type != device.type:
            _require_idle({old.code}, _("The type of %(code)s cannot change while it works."))
        if protocols.get(old.controller_id or "") != protocols.get(device.controller_id or "") == VDA5050:
            _require_idle({old.code}, _("The protocol of %(code)s cannot change while it works."))
        elif protocols.get(old.controller_id or "") == VDA5050 and _identity(old) != _identity(device):
            _require_idle({old.code}, _("%(code)s is at work, so it cannot become another vehicle."))
        if old.home_id != device.home_id:
            _put_by_hand(device.code, device.home_id)
    Device.objects.filter(location=None).update(location=F("home"))
    layout_changed()


def _identity(device: Device) -> tuple[str | None, str, str]:
    return device.controller_id, device.manufacturer, device.serial_number or device.code


def require_steerable(has_paths: bool) -> None:
    """Call once both the controllers and the devices are stored."""
    vehicles = list(steered_vehicles())
    for vehicle in vehicles:
        if cause := _why_not_steerable(vehicle, has_paths):
            message = _("%(code)s has a VDA 5050 controller. %(cause)s")
            raise BadInput("invalid", message % {"code": vehicle.code, "cause": cause})
    for (_controller, manufacturer, serial_number), count in Counter(map(_identity, vehicles)).most_common(1):
        if count > 1:
            message = _("Two devices are both the vehicle %(name)s.")
            raise BadInput("invalid", message % {"name": f"{manufacturer}/{serial_number}"})
    known = set(map(_identity, vehicles))
    for heard in UnknownVehicle.objects.all():
        if (heard.controller_id, heard.manufacturer, heard.serial_number) in known:
            heard.delete()


def _why_not_steerable(device: Device, has_paths: bool) -> str:
    if device.type != DeviceType.AGV:
        return _("Only a vehicle can have one.")
    if not device.manufacturer or not device.radius:
        return _("Give it its manufacturer and its radius.")
    if not has_paths:
        return _("The site needs paths for it to drive on.")
    try:
        validate_topic_level(device.serial_number or device.code)
    except ValidationError:
        return _("Its code cannot be part of an MQTT topic, so give it its serial number.")
    return ""


def _refuse_what_would_be_ignored(device: Device, old: Device | None) -> None:
    """A value that is stored already may stay, so that the site's own file goes on loading."""
    if device.type != DeviceType.CONVEYOR and device.capacity not in (1, old and old.capacity):
        message = _("%(code)s takes one container at a time. Only a conveyor can have a capacity above 1.")
        raise BadInput("invalid", message % {"code": device.code})
    if device.type == DeviceType.AGV and device.serves not in ([], old and old.serves):
        message = _("%(code)s is a vehicle, and goes wherever the paths lead. Leave its `serves` empty.")
        raise BadInput("invalid", message % {"code": device.code})


@writing()
def delete_devices(unused: QuerySet[Device]) -> None:
    SteeringRecord.objects.filter(device_code__in=unused.values("code")).delete()
    unused.delete()
    layout_changed()


def _put_by_hand(code: str, location: str | None) -> None:
    Device.objects.filter(code=code).update(location=location, put_by_hand=[uuid.uuid4().hex, location])


@writing()
def locate_vehicle(code: str, location: str | None, by: str) -> None:
    """A silent vehicle stands at `location`, or with None is off the floor. The ground that it kept is free."""
    if not steered_vehicles().filter(code=code).exists():
        raise Conflict("not_steered", _("Berthline does not steer %(code)s.") % {"code": code})
    if location:
        place_named(layout(), location)
    if (beat := fleet.heartbeats().get(code)) and fleet.is_fresh(beat, current_site(), clock.now()):
        raise Conflict("device_online", _("%(code)s is online, and says itself where it is.") % {"code": code})
    _put_by_hand(code, location)
    layout_changed()
    record("device.located", device_code=code, location=location, by=by)
