"""Working out what a LIF file changes, and storing that."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from dispatch.models import Device, DeviceType
from warehouse.driving import EdgeRule, NodeRule, write_rules
from warehouse.layout import Layout, Link, Place
from warehouse.location_uses import in_use
from warehouse.models import Location
from warehouse.services import floor
from warehouse.site import current_site
from wes_core import idempotency
from wes_core.audit import tracking
from wes_core.errors import Conflict
from wes_core.events.services import record
from wes_site.setup.lif import notes
from wes_site.setup.lif.merging import Merger
from wes_site.setup.lif.notes import arrow
from wes_site.setup.lif.reading import FileLayout
from wes_site.setup.site.loading import SiteLoad

SECTIONS = ["locations", "paths"]
FROM_THE_FILE = ("code", "kind", "x", "y", "level", "enabled", "map_id", "theta", "height")


class Changes(NamedTuple):
    title: str
    new: list[str]
    changed: list[str]
    removed: list[str]


def site_load_set(layout: Layout) -> str:
    """The load set that was given with an earlier file, as the rules that it opened and closed tell it."""
    ruled: Iterable[Place | Link] = (*layout.places.values(), *layout.links)
    rules: list[NodeRule | EdgeRule] = [rule for one in ruled for _name, rule in one.rules if rule.load_sets]
    opened = [set(rule.load_sets) for rule in rules if rule.loaded]
    closed = {name for rule in rules if not rule.loaded for name in rule.load_sets}
    fitting = set.intersection(*opened) - closed if opened else set()
    return min(fitting, default="")


class LifImport:
    """Made without the write lock. `load_set` is by default the one that was given last."""

    def __init__(self, document: Any, replacing: bool = False, load_set: str | None = None) -> None:
        site = current_site()
        self._stamp, self.before = site.layout_stamp, floor.layout(site).unblocked
        self.load_set = site_load_set(self.before) if load_set is None else load_set
        self._file = file = FileLayout(document, self.before, self.load_set)
        self._vehicles = dict(Device.objects.filter(type=DeviceType.AGV).values_list("code", "location"))
        self.after = Merger(self.before, file, replacing).floor(lambda codes: self._in_use(codes, self._vehicles))
        self.vehicle_types = sorted(filter(None, file.types))
        self.locations = _changes(_("Locations"), self.before.places, self.after.places)
        self.paths = _changes(_("Paths"), _by_ends(self.before), _by_ends(self.after))
        file.notes.add(notes.VEHICLES, *self._displaced_vehicles())
        self.notes = file.notes.all()

    def _in_use(self, codes: Collection[str], vehicles: Mapping[str, str | None]) -> set[str]:
        stood_at = {code for code in codes if code in vehicles.values()}
        restated = {code for code, place in self._file.places.items() if place.nodes}
        return stood_at | in_use(set(codes) - stood_at, restated)

    def _displaced_vehicles(self) -> Iterable[str]:
        had_paths, has_paths = ({code for link in one.links for code in link[:2]} for one in (self.before, self.after))
        for vehicle, code in sorted(self._vehicles.items()):
            if code in self.before:
                old, new = self.before[code], self.after[code]
                is_cut_off = code not in has_paths and code in had_paths
                if is_cut_off or (old.x, old.y, old.level) != (new.x, new.y, new.level):
                    yield f"{vehicle} ({code})"

    @property
    def changes_anything(self) -> bool:
        return any(names for changes in (self.locations, self.paths) for names in changes[1:])

    @cached_property
    def digest(self) -> str:
        """Tells whether this is still what the person saw."""
        places, paths = ([name for names in one[1:] for name in names] for one in (self.locations, self.paths))
        told = [
            ([one.places.get(code) for code in places], list(map(_by_ends(one).get, paths)))
            for one in (self.before, self.after)
        ]
        return idempotency.fingerprint(repr(told))

    def _load(self) -> SiteLoad:
        codes = self.locations.new + self.locations.changed
        # What an entry leaves out would go back to its default.
        stored = {row["code"]: row for row in Location.objects.filter(code__any_of=codes).values()}
        locations = [stored.get(code, {}) | _location_entry(self.after[code]) for code in codes]
        return SiteLoad({"locations": locations, "paths": [_path_entry(link) for link in self.after.links]})

    def rehearse(self) -> None:
        """Meets the refusals that storing would."""
        with self._load().rehearsal() as store_first:
            store_first()

    def store(self, file: str = "", by: str = "") -> None:
        def require_same_floor() -> None:
            if current_site().layout_stamp != self._stamp:
                raise Conflict("changed_meanwhile", _("Something else changed this in the meantime. Try again."))

        def finish() -> None:
            self._remove_locations()
            record("site.loaded", sections=SECTIONS)
            if by:
                record("site.imported", file=file, sections=SECTIONS, by=by)

        if self.changes_anything:
            self._load().store(require_same_floor, finish)

    def _remove_locations(self) -> None:
        """One that has come into use since the comparison stays, without paths."""
        if going := set(self.locations.removed):
            going -= self._in_use(going, dict(Device.objects.values_list("code", "location")))
            with tracking.watching(unused := Location.objects.filter(code__any_of=list(going))):
                floor.delete(unused)


def _by_ends(layout: Layout) -> dict[str, Link]:
    return {arrow(*link[:3]): link for link in layout.links}


def _changes(title: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> Changes:
    changed = [name for name in after if name in before and before[name] != after[name]]
    return Changes(title, sorted(after.keys() - before.keys()), sorted(changed), sorted(before.keys() - after.keys()))


def _location_entry(place: Place) -> dict[str, Any]:
    entry = {name: getattr(place, name) for name in FROM_THE_FILE}
    return entry | {"nodes": list(place.nodes), "vehicle_rules": write_rules(place.rules)}


def _path_entry(link: Link) -> dict[str, Any]:
    ends = {"start_id": link.start, "end_id": link.end}
    return ends | {"one_way": link.one_way, "length": link.length, "vehicle_rules": write_rules(link.rules)}
