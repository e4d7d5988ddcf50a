"""Each check says what is wrong, what that stops and how to put it right."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from django.db.models import Model
from django.utils.translation import gettext as _

from dispatch.fleet import services as fleet
from dispatch.fleet.configuration import VDA5050, steered_vehicles
from dispatch.models import Controller, Device, DeviceType, ExitRule
from outbound.automatic.models import AutomaticOutbound
from outbound.deliveries.models import Line
from warehouse.models import Block, Kind, Location, Path
from warehouse.services.floor import layout
from warehouse.site import Site, current_site
from wes_core import clock
from wes_core.accounts.models import Role, Token
from wes_site.setup.check.rules import Reach
from wes_site.setup.check.traffic import TrafficCheck, Vehicle


class Finding(NamedTuple):
    code: str
    stops_work: bool
    text: str
    model: type[Model]  # Whose list it is put right in.
    names: list[tuple[str, str]]  # Each thing's key and name.


def check_site() -> list[Finding]:
    check = _Check()
    if not check.floor.places:
        return [_lack("no_locations", _("The site has no locations. Import them first."), Location)]
    parts = (
        check.basics(),
        check.vehicle_rules(),
        check.ways(),
        check.traffic(),
        check.devices(),
        check.exits(),
        check.deliveries(),
        check.state(),
    )
    return sorted((finding for part in parts for finding in part), key=lambda finding: not finding.stops_work)


def _lack(code: str, text: str, model: type[Model], stops_work: bool = True) -> Finding:
    return Finding(code, stops_work, text, model, [])


def _these(code: str, text: str, model: type[Model], things: Iterable, stops_work: bool = True) -> Iterator[Finding]:
    if names := sorted((str(getattr(thing, "pk", thing)), str(thing)) for thing in things):
        yield Finding(code, stops_work, text, model, names)


class _Check:
    def __init__(self) -> None:
        self.site = current_site()
        self.floor = layout(self.site).unblocked  # A block is meant, and passes.
        self.fleet: defaultdict[str, list[Device]] = defaultdict(list)
        for device in Device.objects.all():
            self.fleet[device.type].append(device)
        self.tracks = self.fleet[DeviceType.LIFT] + self.fleet[DeviceType.CONVEYOR]
        self.steered = list(steered_vehicles())
        self.has_movers = bool(self.tracks or self.fleet[DeviceType.AGV])

    def enabled(self, *kinds: str) -> set[str]:
        return {code for code, place in self.floor.places.items() if place.kind in kinds and place.enabled}

    def stops(self, device: Device) -> list[str]:
        return [code for code in device.serves if code in self.floor.places]

    def basics(self) -> Iterator[Finding]:
        if not self.enabled(Kind.STORAGE):
            yield _lack("no_storage", _("There is no enabled storage slot, so nothing can be put away."), Location)
        if not self.enabled(Kind.STATION, Kind.EXIT, Kind.BERTH):
            yield _lack("no_outlet", _("There is no enabled station, exit or berth, so nothing can go out."), Location)
        if not self.has_movers:
            yield _lack("no_movers", _("There is no vehicle, lift or conveyor, so nothing can be moved."), Device)
        controllers = set(Controller.objects.exclude(protocol=VDA5050).values_list("code", flat=True))
        tokens = list(Token.objects.filter(role__in=[Role.DEVICE, Role.SUPERVISOR]))
        unbound = [token for token in tokens if token.controllers is None]
        if not unbound and controllers.difference(*(token.controllers or () for token in tokens)):
            text = _("No API token lets a controller report, so its devices stay offline. Create a device token.")
            yield _lack("no_device_token", text, Token)
        if len(controllers) > 1:
            text = _("These device tokens may report for any controller. Open each, and tick its own.")
            yield from _these("unbound_token", text, Token, (one for one in unbound if one.role == Role.DEVICE), False)

    def vehicle_rules(self) -> Iterator[Finding]:
        floor, vehicles = self.floor, self.fleet[DeviceType.AGV]
        if not floor.has_rules:
            return
        text = _(
            "The layout does not know the type of these vehicles, so they may use only what is open to all. "
            "Its types are: %(types)s."
        ) % {"types": ", ".join(sorted(floor.vehicle_types))}
        unknown = [one for one in vehicles if floor.type_of(one.vehicle_type) not in floor.vehicle_types]
        is_stuck = any(not floor.ways(one.vehicle_type) for one in unknown)
        yield from _these("unknown_vehicle_type", text, Device, unknown if floor.vehicle_types else (), is_stuck)
        types, on_tracks = {one.vehicle_type for one in vehicles}, {code for one in self.tracks for code in one.serves}
        places = self.enabled(*set(Kind.values) - {Kind.WAYPOINT}) - on_tracks
        barred = (code for code in places if types and not any(floor.nodes_for(code, name) for name in types))
        text = _("No vehicle of the site is of a type that may serve these locations. Check their vehicle rules.")
        yield from _these("no_type_serves", text, Location, barred, False)
        missing = {link[:2] for link in floor.links for _name, rule in link.rules if not floor.fits(link, rule)}
        paths = Path.objects.filter(start__any_of=[start for start, _end in missing])
        text = _(
            "The curves of these paths do not begin and end at their locations, so they are closed. "
            "Correct the curve or the locations."
        )
        closed = (path for path in paths if (path.start_id, path.end_id) in missing)
        yield from _these("curve_misses", text, Path, closed, False)

    def ways(self) -> Iterator[Finding]:
        if not self.has_movers:
            return
        lifts, belts = (
            [self.stops(one) for one in self.fleet[kind]] for kind in (DeviceType.LIFT, DeviceType.CONVEYOR)
        )
        vehicles = {(one.vehicle_type, one.location_id) for one in self.fleet[DeviceType.AGV]}
        reach = Reach(self.floor, vehicles, lifts, belts)
        slots, inlets = self.enabled(Kind.STORAGE), self.enabled(Kind.ENTRY, Kind.STATION)
        outlets = self.enabled(Kind.STATION, Kind.EXIT, Kind.BERTH, Kind.WAITING)
        cut_off = slots - reach.to_any(outlets) if outlets else set()
        text = _("No container can be brought out of these slots. Add a path, a lift, or a vehicle that gets there.")
        yield from _these("unreachable_slot", text, Location, cut_off)
        dead_ends = inlets - reach.to_any(slots)
        if inlets - dead_ends:
            text = _("No container can be brought into these slots from an entry or a station. Check one-way paths.")
            yield from _these("unfillable_slot", text, Location, slots - cut_off - reach.from_any(inlets), False)
        if slots:
            unreached = outlets - reach.from_any(slots)
            text = _("No container can be brought here from storage. Add a path, a lift or a conveyor.")
            yield from _these("unreachable_outlet", text, Location, unreached)
            text = _("No container can be taken from here to storage. Add a path, a lift or a conveyor.")
            yield from _these("dead_end", text, Location, dead_ends - unreached)
        rests = self.enabled(Kind.CHARGER, Kind.PARKING) - reach.driven_to
        text = _("No vehicle can drive to these chargers and parking places. Add a path to each.")
        yield from _these("unreachable_rest", text, Location, rests, False)

    def traffic(self) -> Iterator[Finding]:
        text = _(
            "These steered vehicles have no place, so others do not keep clear of them until they are heard. "
            "Say where each starts, unless it is off the floor."
        )
        yield from _these(
            "steered_without_place", text, Device, (one for one in self.steered if not one.location_id), False
        )
        vehicles = [
            Vehicle(one.code, one.vehicle_type, one.radius or 0, one.location_id)
            for one in self.steered
            if one.location_id
        ]
        if not vehicles:
            return
        check = TrafficCheck(self.floor, vehicles)
        text = _(
            "No path that these steered vehicles may drive leads away from where they stand. Add one, or move them."
        )
        yield from _these("vehicle_off_paths", text, Device, check.off_the_paths())
        # One that has been heard says itself where it is, and its recorded place lags behind while it drives.
        unheard = {one.code for one in self.steered if not one.was_heard}
        text = _("These vehicles start nearer to each other than their radii allow. Give each a place of its own.")
        yield from _these(
            "vehicles_too_near", text, Device, check.too_near([one for one in vehicles if one.code in unheard])
        )
        text = _(
            "These vehicles share paths on which they cannot pass each other. "
            "Add a passing place beside the track, or take vehicles away."
        )
        yield from _these("no_passing_place", text, Device, check.without_a_way_to_pass())
        text = _(
            "These places lie so deep in dead ends that the other vehicles have no room to let one in. "
            "Add parking places, or take vehicles away."
        )
        yield from _these("too_few_free_nodes", text, Location, set(check.too_deep()))
        text = _("A steered vehicle can drive to these places, but not back. Check one-way paths and vehicle rules.")
        yield from _these("no_way_back", text, Location, set(check.traps()))
        text = _(
            "A vehicle that stands at these places closes the aisle beside it. "
            "Move them further from the aisle, or check the vehicles' radii."
        )
        yield from _these("closes_aisle", text, Location, set(check.closing_an_aisle()), False)
        others = set(self.fleet[DeviceType.AGV]).difference(self.steered)
        sharing = (one for one in others if one.location_id and check.is_steered_at(one.location_id))
        text = _(
            "These vehicles share paths with steered ones, but traffic control does not see them, so they can "
            "collide. Give each fleet paths of its own."
        )
        yield from _these("unsteered_on_steered_paths", text, Device, sharing, False)

    def devices(self) -> Iterator[Finding]:
        handhelds, stations = self.fleet[DeviceType.HANDHELD], self.enabled(Kind.STATION)
        unserved = stations - {code for device in handhelds for code in device.serves}
        text = _("No handheld serves these stations, so nothing is picked there. Add each to a handheld's stations.")
        yield from _these("station_without_handheld", text, Location, unserved)
        idle = (device for device in handhelds if stations.isdisjoint(device.serves))
        yield from _these(
            "handheld_without_station", _("These handhelds serve no enabled station."), Device, idle, False
        )
        short = (device for device in self.tracks if len(set(self.stops(device))) < 2)
        text = _("These lifts and conveyors serve fewer than two locations, so they can carry nothing.")
        yield from _these("track_without_stops", text, Device, short)
        stale = (device for device in handhelds + self.tracks if self.stops(device) != device.serves)
        yield from _these("missing_stop", _("These devices serve a location that does not exist."), Device, stale)
        unplaced = (
            device for device in self.fleet[DeviceType.AGV] if not device.location_id and device not in self.steered
        )
        text = _("These vehicles start nowhere, so they count as being on level 0. Say where each starts.")
        yield from _these("vehicle_without_start", text, Device, unplaced, False)

    def exits(self) -> Iterator[Finding]:
        rules = list(ExitRule.objects.prefetch_related("shares"))
        named = {rule: {share.exit_id for share in rule.shares.all()} for rule in rules}
        exits = {code for code, place in self.floor.places.items() if place.kind == Kind.EXIT}
        text = _("These rules name a location that is not an exit. Choose another, or change its kind.")
        yield from _these("rule_without_exit", text, ExitRule, (rule for rule in rules if named[rule] - exits))
        closed = exits - self.enabled(Kind.EXIT)
        shut = (rule for rule in rules if named[rule] and named[rule] <= closed)
        text = _("All exits of these rules are disabled, so their tasks wait. Enable one.")
        yield from _these("rule_exits_disabled", text, ExitRule, shut)
        roadways = {place.roadway for place in self.floor.places.values()}
        unused = (rule for rule in rules if not any(rule.key in roadway for roadway in roadways))
        text = _("No location's roadway contains the key of these rules, so they never apply.")
        yield from _these("rule_without_roadway", text, ExitRule, unused, False)
        is_automatic = AutomaticOutbound.objects.filter(enabled=True).exists()
        keys = [rule.key for rule in rules if named[rule] & exits]
        if (exits or is_automatic) and self.site.default_exit not in exits and self._has_slots_outside(keys):
            text = _(
                "The default exit %(code)s is not an exit, and some slots have no exit rule. "
                "An outbound task from them is refused unless it names its exit."
            )
            yield _lack("no_default_exit", text % {"code": self.site.default_exit}, Site, is_automatic)

    def _has_slots_outside(self, keys: Collection[str]) -> bool:
        return any(not any(key in roadway for key in keys) for roadway in {one.roadway for one in self.floor.slots})

    def deliveries(self) -> Iterator[Finding]:
        lines = Line.objects.filter(active=True)
        text = _("These active delivery lines have no handcart, so they cannot be called.")
        yield from _these("line_without_handcart", text, Line, lines.filter(handcart=None))
        if lines.exists() and not self.enabled(Kind.BERTH):
            yield _lack("no_berth", _("There are delivery lines, but no enabled berth for their carts."), Location)

    def state(self) -> Iterator[Finding]:
        if self.site.paused:
            yield _lack("paused", _("The site is paused. Resume it on the live floor."), Site)
        offline = (state.code for state in fleet.device_states(self.site, clock.now()) if not state.online)
        text = _("These devices are offline, and get no work until their controller sends a heartbeat.")
        yield from _these("offline", text, Device, offline, False)
        text = _("These are blocked now. The other checks take them as open.")
        yield from _these("blocked", text, Block, Block.objects.all(), False)
