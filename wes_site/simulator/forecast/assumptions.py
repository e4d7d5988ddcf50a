"""What a forecast takes to be so: who works, and what a what-if changes. All of it is done to the scratch site."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from django.utils.translation import gettext_noop

from dispatch.fleet import services as fleet
from dispatch.fleet.configuration import steered_vehicles
from dispatch.models import Controller, Device, DeviceHold, DeviceType, Report, SignOn, SteeringRecord, Task
from dispatch.tasks.apply_reports import apply_reports
from outbound.orders.services import groups, holds
from outbound.stations.models import Tote
from warehouse.models import Block, Location
from warehouse.services import blocks
from warehouse.services.floor import layout, layout_changed
from warehouse.site import change_site, current_site
from wes_core import clock, limits
from wes_core.db.locks import writing
from wes_core.messages import stored_message
from wes_site.forecast.rules import Pace
from wes_site.simulator.comparing.rules import Record, placed_apart, resized

NAME, BREAK = "forecast", "break"
BREAK_LASTS, BREAK_LASTS_AT_LEAST = timedelta(minutes=15), timedelta(minutes=1)
OUT_OF_SERVICE = stored_message(gettext_noop("Out of service in this forecast"))


class Assumptions:
    def __init__(self, header: dict[str, Any]) -> None:
        self.what_if: dict[str, Any] = header["what_if"]
        self.paces = {code: Pace(*pace) for code, pace in header["paces"].items()}
        self.batteries: dict[str, float | None] = header["batteries"]
        # They give up the commands that they have. Others that are out of service end theirs.
        self.down = set(header["down"]) & self.paces.keys()
        self.breaks: dict[str, datetime] = {}  # When each ends, by handheld.

    @writing()
    def apply(self) -> None:
        apply_reports(list(Report.objects.order_by("id")), current_site())
        change_site(paused=False, stopped=False, policy=self.what_if.get("policy", current_site().policy))
        # Simulated pickers scan no totes. The time that real ones spend on them is in their learned pace.
        Tote.objects.filter(in_slot=True).update(in_slot=False, leaving=False)
        self._place_steered_vehicles()
        self._note_pickers()
        self._put_to_work([*self.what_if.get("with_devices", ()), *self._open_stations()])
        self._hold(self.down)
        self._take_out([*self.what_if.get("without_devices", ()), *self._close_stations()])
        if "vehicles" in self.what_if:
            self._resize_fleet(self.what_if["vehicles"])
        Task.objects.filter(kept_vehicle__any_of=self.out_of_service).update(kept_vehicle="")
        layout_changed()
        for name in self.what_if.get("hold_groups", ()):
            groups.hold(name, NAME)
        for name in self.what_if.get("hurry_groups", ()):
            holds.lift(groups.orders_of(name), holds.BY_PEOPLE, NAME)
            groups.set_priority(name, limits.PRIORITY, NAME)

    @property
    def out_of_service(self) -> list[str]:
        return sorted(set(DeviceHold.objects.exclude(source=BREAK).values_list("device", flat=True)))

    def _hold(self, codes: Collection[str], source: str = NAME) -> None:
        for code in Device.objects.filter(code__any_of=codes).values_list("code", flat=True):
            fleet.hold_device(code, source, OUT_OF_SERVICE)

    def _put_to_work(self, codes: Collection[str]) -> None:
        DeviceHold.objects.filter(device__any_of=codes).delete()
        self.down.difference_update(codes)

    def _take_out(self, codes: Collection[str]) -> None:
        """One that is no longer steered stands in nobody's way, as if it had been taken off the floor."""
        self._hold(codes)
        plain = Controller.objects.get_or_create(code="simulator")[0]
        Device.objects.filter(code__any_of=codes).update(controller=plain)

    def _place_steered_vehicles(self) -> None:
        """Each starts from the last node that it reported, which no other vehicle holds."""
        floor, records = layout(), dict(SteeringRecord.objects.values_list("device_code", "state"))
        for vehicle in steered_vehicles():
            node = next(iter(records.get(vehicle.code, {}).get("nodes", ())), None)
            if node in floor.places and not (vehicle.location_id and node == floor.nodes_of(vehicle.location_id)[0]):
                Device.objects.filter(code=vehicle.code).update(location=node)
        # A simulated vehicle that was told to stop would never end its command.
        self.down.update(DeviceHold.objects.filter(source=DeviceHold.STOP).values_list("device", flat=True))
        DeviceHold.objects.filter(source=DeviceHold.STOP).delete()

    def _note_pickers(self) -> None:
        by_page, signed_on = Device.objects.filter(controller=None), SignOn.objects.in_bulk()
        self.down.update(code for code in by_page.values_list("code", flat=True) if code not in signed_on)
        for code, one in signed_on.items():
            if one.on_break:
                self.breaks[code] = max(one.since + BREAK_LASTS, clock.now() + BREAK_LASTS_AT_LEAST)
        self._hold(self.breaks, BREAK)

    def _open_stations(self) -> list[str]:
        """Returns a handheld for each. A station without one gets a copy of another's."""
        stations, chosen = self.what_if.get("open_stations", []), []
        Location.objects.filter(code__any_of=stations).update(enabled=True)
        for block in Block.objects.filter(location__any_of=stations):
            blocks.lift(block.id, NAME)
        handhelds = list(Device.objects.filter(type=DeviceType.HANDHELD).order_by("code"))
        resting = {*self.down, *DeviceHold.objects.values_list("device", flat=True)}
        for station in stations:
            if own := [one.code for one in handhelds if station in one.serves]:
                chosen.append(min(own, key=resting.__contains__))
            else:
                like = handhelds[0] if handhelds else Device(type=DeviceType.HANDHELD)
                self._copy(like, f"+{station}", serves=[station])
        return chosen

    def _close_stations(self) -> list[str]:
        """Returns the handhelds that have no other station. The station stays enabled, as when its picker leaves."""
        closed, idle = set(self.what_if.get("close_stations", ())), []
        for handheld in Device.objects.filter(type=DeviceType.HANDHELD):
            if closed.isdisjoint(handheld.serves):
                continue
            if others := [code for code in handheld.serves if code not in closed]:
                Device.objects.filter(code=handheld.code).update(serves=others)
            else:
                idle.append(handheld.code)
        return idle

    def _resize_fleet(self, count: int) -> None:
        """It counts the vehicles that work. If none does, the new ones are like those that do not."""
        vehicles, floor = Device.objects.filter(type=DeviceType.AGV).order_by("code"), layout().unblocked
        working = {one.code for one in vehicles.exclude(code__any_of=self.out_of_service)}
        steered = set(steered_vehicles().values_list("code", flat=True))
        records = {one.code: _as_in_a_site_file(one, one.code in steered) for one in vehicles}
        originals = [record for code, record in records.items() if code in working or not working]
        levels = {code: place.level for code, place in floor.places.items()}
        after = resized(originals, count if working else count + len(originals), levels)
        self._take_out(working - {record["code"] for record in after})
        copies = [one for one in after if one["code"] != one["like"].code]
        copies = [one | {"code": f"+{number:03}"} for number, one in enumerate(copies, 1)]
        placed = placed_apart([*records.values(), *copies], [one["code"] for one in copies if one["radius"]], floor)
        for one in placed[len(records) :]:
            self._copy(one["like"], one["code"], location_id=one["home_id"], serial_number=one["serial_number"])

    def _copy(self, like: Device, code: str, **changes: Any) -> None:
        values = {field.attname: getattr(like, field.attname) for field in Device._meta.concrete_fields}
        Device.objects.create(**values | {"code": code, "put_by_hand": None, "charging": False} | changes)
        self.paces[code] = self.paces.get(like.code, Pace())


def _as_in_a_site_file(vehicle: Device, is_steered: bool) -> Record:
    kept = {name: getattr(vehicle, name) for name in ("code", "type", "vehicle_type", "serial_number")}
    return kept | {"home_id": vehicle.location_id, "radius": is_steered and vehicle.radius, "like": vehicle}
