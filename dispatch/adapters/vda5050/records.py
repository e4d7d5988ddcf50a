"""The master control's side of the database: reading the site, and storing what it has decided."""

import uuid
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from dispatch.adapters.base import Inbox
from dispatch.adapters.vda5050.incoming import Factsheet
from dispatch.adapters.vda5050.master import Output, Record
from dispatch.adapters.vda5050.setup import Identity, Setup, VehicleSetup
from dispatch.adapters.vda5050.strangers import Stranger
from dispatch.fleet import services as fleet
from dispatch.fleet.configuration import steered_vehicles
from dispatch.models import Controller, DeviceHold, SteeringRecord, UnknownVehicle
from dispatch.traffic.locating import Position
from warehouse.services.floor import layout
from warehouse.services.stations import keeping_vehicles
from warehouse.site import current_site
from wes_core import clock
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared


class Superseded(Exception):
    """Another master control has started since."""


@lru_cache(maxsize=1)
def _vehicles(layout_stamp: str) -> Mapping[str, VehicleSetup]:
    return {
        one.code: VehicleSetup(
            one.code,
            Identity(one.controller.code, one.manufacturer, one.serial_number or one.code),
            one.vda_version,
            one.radius,
            one.speed,
            one.handling_s,
            one.vehicle_type,
            one.controller.load_parameters,
            one.location_id,
            one.put_by_hand,
        )
        for one in steered_vehicles().select_related("controller").order_by("code")
        if one.controller and one.radius
    }


@prepared
def _holds() -> QuerySet[DeviceHold, Any]:
    return DeviceHold.objects.values_list("device", "source")


@prepared
def _records(codes: Collection[str]) -> QuerySet[SteeringRecord]:
    return SteeringRecord.objects.filter(device_code__any_of=codes)


@prepared
def _unknown() -> QuerySet[UnknownVehicle, Any]:
    return UnknownVehicle.objects.values_list("controller", "manufacturer", "serial_number")


def read_setup() -> Setup:
    site, holds = current_site(), _holds()
    keeping = keeping_vehicles(site)
    return Setup(
        layout(site),
        _vehicles(site.layout_stamp),
        site.ack_timeout_ms / 1000,
        site.ack_retries,
        site.offline_after_s,
        site.stopped,
        held={code for code, _source in holds},
        stopped={code for code, source in holds if source == DeviceHold.STOP},
        kept={code: station for code, _rack, station in fleet.kept_at(keeping)} if keeping else {},
        loads=dict(fleet.loads()),
        keeping_stations=keeping,
    )


def known_strangers() -> set[Identity]:
    return {Identity(*row) for row in _unknown()}


class Records:
    """Making one takes the lead. A master control that was frozen meanwhile can store, and so release, nothing more."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox, self._lead = inbox, uuid.uuid4().hex
        with writing():
            SteeringRecord.objects.update_or_create(device_code=SteeringRecord.LEADER, defaults={"state": self._lead})
            self.vehicles: dict[str, Record] = dict(SteeringRecord.objects.values_list("device_code", "state"))
            self.strangers = [_as_stranger(row) for row in UnknownVehicle.objects.all()]

    def store(self, output: Output) -> list[str]:
        """Returns why any of the reports could not be used."""
        if not (output.records or output.reports or output.strangers):
            return []
        with writing():
            rows = bulk.Rows(_records([SteeringRecord.LEADER, *output.records]))
            if not (leader := rows.get(SteeringRecord.LEADER)) or leader.state != self._lead:
                raise Superseded
            for code, record in output.records.items():
                (rows.get(code) or rows.add(SteeringRecord(device_code=code))).state = record
            rows.save()
            for stranger in output.strangers:
                _store_stranger(stranger)
            return [one["detail"] for one in self._inbox.receive(output.reports)] if output.reports else []


def _as_stranger(row: UnknownVehicle) -> Stranger:
    identity = Identity(row.controller_id, row.manufacturer, row.serial_number)
    factsheet = Factsheet(row.series, row.radius, row.speed, row.handling_s)
    return Stranger(identity, row.vda_version, Position(*row.position) if row.position else None, row.nodes, factsheet)


def _store_stranger(stranger: Stranger) -> None:
    controller, manufacturer, serial_number = stranger.identity
    is_set_up = any(one.identity == stranger.identity for one in _vehicles(current_site().layout_stamp).values())
    if is_set_up or not Controller.objects.filter(code=controller).exists():
        return
    about = {"vda_version": stranger.version, "heard_at": clock.now(), "position": stranger.position}
    about |= {"nodes": stranger.nodes} | dict(list(stranger.factsheet._asdict().items())[:4])
    UnknownVehicle.objects.update_or_create(
        controller_id=controller, manufacturer=manufacturer, serial_number=serial_number, defaults=about
    )
