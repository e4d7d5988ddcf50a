"""Locations and paths: keeping them sound, and reading them fast."""

import json
import uuid
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from warehouse.driving import EdgeRule, NodeRule, read_rules, write_rules
from warehouse.layout import Blocks, Layout, Link, Place, link_of
from warehouse.location_uses import Need, require_free_to_change_kind, require_unused
from warehouse.models import Block, Claim, Container, Kind, Location, Path
from warehouse.site import Site, change_site, current_site
from wes_core.audit import tracking
from wes_core.db import bulk
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared
from wes_core.db.upsert import upsert_by_code
from wes_core.errors import BadInput, Conflict

# An entry that leaves these out keeps them, so that a file which only sets a kind drops no restriction.
STICKY = ("enabled", "map_id", "theta", "height", "nodes", "vehicle_rules", "container_types")


def layout(site: Site | None = None) -> Layout:
    return _layout((site or current_site()).layout_stamp)


@lru_cache(maxsize=4)  # The layouts that a preview tries out must not push out the one in use.
def _layout(stamp: str) -> Layout:
    # Paths first: outside a transaction, a location may be added between the two reads.
    links, places = _read_links(), _read_places()
    whole = Layout(places.values(), (link for link in links if link.start in places and link.end in places))
    if not (blocks := list(Block.objects.all())):
        return whole
    zones, barred = (
        {block.zone for block in blocks if block.zone},
        {one.location for one in blocks if not one.awaits_check},
    )
    barred |= {code for code, place in places.items() if place.zone in zones}
    cut = frozenset(frozenset((block.path_from, block.path_to)) for block in blocks if block.path_from)
    return whole.without(Blocks(frozenset(block.location for block in blocks), frozenset(barred), cut))


def _read_links() -> list[Link]:
    # Rules are read as text and parsed once, since most rows have the same.
    rules_in = cache(lambda text: read_rules(EdgeRule, json.loads(text)))
    rows = Path.objects.order_by("id").values_list("start", "end", "one_way", "length", _as_text("vehicle_rules"))
    return [Link(start, end, one_way, length, rules_in(rules)) for start, end, one_way, length, rules in rows]


def _read_places() -> dict[str, Place]:
    rules_in = cache(lambda text: read_rules(NodeRule, json.loads(text)))
    codes_in, level_as_map = cache(lambda text: tuple(json.loads(text))), cache(str)
    plain = Place._fields[: Place._fields.index("blocked")]
    rows = Location.objects.order_by("code").values_list(
        *plain, "map_id", "theta", "height", *map(_as_text, ("nodes", "vehicle_rules", "container_types"))
    )
    places = {
        row[0]: Place._make(
            (
                *row,
                False,
                map_id or level_as_map(row[4]),
                theta,
                height,
                codes_in(nodes),
                rules_in(rules),
                codes_in(types),
            )
        )
        for *row, map_id, theta, height, nodes, rules, types in rows
    }
    # A load that was stopped part of the way may have stored a location before its nodes.
    for place in [place for place in places.values() if place.nodes]:
        places[place.code] = place._replace(nodes=tuple(filter(places.__contains__, place.nodes)))
    return places


def _as_text(field: str) -> Cast:
    return Cast(field, TextField())


def place_named(floor: Layout | Mapping[str, Place], code: str) -> Place:
    if code not in floor:
        raise BadInput("unknown_location", _("There is no location %(code)s.") % {"code": code})
    return floor[code]


@prepared
def _standing(codes: Collection[str]) -> QuerySet[Container, Any]:
    return Container.objects.filter(location__any_of=codes).values_list("location").annotate(count=Count("*"))


@prepared
def claims() -> QuerySet[Claim, Any]:
    """Each as (location, container, where that container stands now, whether it is kept for its return)."""
    return Claim.objects.values_list("location", "container", "container__location", "is_home")


def standing(codes: Collection[str]) -> dict[str, int]:
    """How many containers stand at each of these locations."""
    return dict.fromkeys(codes, 0) | dict(_standing(codes))


def expected() -> defaultdict[str, set[str]]:
    """The containers that each location keeps a place for, and that are not there now."""
    containers = defaultdict(set)
    for location, container, stands_at, _is_home in claims():
        if location != stands_at:
            containers[location].add(container)
    return containers


def require_room(
    floor: Layout | Mapping[str, Place], codes: Collection[str], more: Mapping[str, int] | None = None
) -> None:
    """Refuses if any of these locations has more than it holds, counting `more` that are yet to be stored."""
    coming = expected()
    for code, stored in standing(codes).items():
        count = stored + (more or {}).get(code, 0)
        if count + len(coming[code]) > floor[code].capacity:
            message = _("%(code)s holds %(capacity)d, but %(count)d containers would be there or on their way.")
            values = {"code": code, "capacity": floor[code].capacity, "count": count + len(coming[code])}
            raise Conflict("location_full", message % values)


def layout_changed() -> None:
    """Call after any change to locations or paths, in the same transaction."""
    change_site(layout_stamp=uuid.uuid4().hex)


@writing()
def load_locations(entries: Sequence[dict[str, Any]]) -> None:
    reclassified = changing_kind(entries)
    store_locations(entries)
    require_settings_fit(reclassified)


def changing_kind(entries: Sequence[dict[str, Any]]) -> list[str]:
    places = layout().places
    return [
        entry["code"] for entry in entries if entry["code"] in places and places[entry["code"]].kind != entry["kind"]
    ]


def require_settings_fit(reclassified: Collection[str]) -> None:
    """Call once the settings that came with the new kinds are stored."""
    places = layout().places
    for need, kind in ((Need.AS_EXIT, Kind.EXIT), (Need.AS_STATION, Kind.STATION)):
        require_free_to_change_kind([code for code in reclassified if places[code].kind != kind], need)


def planned_places(entries: Sequence[dict[str, Any]]) -> dict[str, Place]:
    """The places as these entries would leave them. A pair of slots that cannot be is refused."""
    places = layout().unblocked.places.copy()
    for entry in entries:
        sizes = {name: entry[name] for name in ("level", "capacity") if name in entry}
        known = places.get(entry["code"])
        types = tuple(entry.get("container_types", known.container_types if known else ()))
        places[entry["code"]] = Place(
            entry["code"],
            entry["kind"],
            entry["x"],
            entry["y"],
            behind=entry.get("behind_id"),
            container_types=types,
            **sizes,
        )
    for code, node in ((entry["code"], node) for entry in entries for node in entry.get("nodes", ())):
        if node not in places:
            message = _("%(code)s cannot be served from %(node)s: there is no such location.")
            raise BadInput("invalid", message % {"code": code, "node": node})
    taken: set[str] = set()
    for rear in places.values():
        if rear.behind:
            _check_pair(rear, places.get(rear.behind), rear.behind in taken)
            taken.add(rear.behind)
    return places


def _check_pair(rear: Place, front: Place | None, is_taken: bool) -> None:
    if not front or is_taken:
        cause = _("there is no such location") if not front else _("another slot is behind it")
        message = _("%(rear)s cannot be behind %(front)s: %(cause)s.")
        raise BadInput("invalid", message % {"rear": rear.code, "front": rear.behind, "cause": cause})
    if front.behind or front.level != rear.level or {front.kind, rear.kind} != {Kind.STORAGE}:
        message = _("%(rear)s cannot be behind %(front)s: a pair is two storage slots on one level, two deep.")
        raise BadInput("invalid", message % {"rear": rear.code, "front": front.code})


def store_locations(entries: Sequence[dict[str, Any]]) -> None:
    """Call under the write lock, and then `require_settings_fit`."""
    if not entries:
        return
    before, after = layout().places, planned_places(entries)
    require_free_to_change_kind(changing_kind(entries), Need.WORK)
    codes = [entry["code"] for entry in entries]
    require_room(after, [code for code in codes if code in before and after[code].capacity < before[code].capacity])
    with tracking.watching(stored := Location.objects.filter(code__any_of=codes)):
        # Pairs may swap, and the database checks their uniqueness row by row.
        stored.exclude(behind=None).update(behind=None)
        upsert_locations(entries)
    layout_changed()


def upsert_locations(entries: Sequence[dict[str, Any]]) -> None:
    with tracking.watching(Location.objects.filter(code__any_of=[entry["code"] for entry in entries])):
        upsert_by_code(Location, entries, sticky=STICKY)


class PathChange(NamedTuple):
    old: Link | None
    new: Link | None


def path_changes(entries: Sequence[dict[str, Any]], places: Mapping[str, Place]) -> list[PathChange]:
    """The list is the whole network, so a path that it leaves out is removed. Removals come last.

    An entry that says nothing of a path's rules keeps them, also if it names the path from its other end.
    """
    stored = {link[:2]: link for link in layout().links}
    wanted: dict[tuple[str, str], Link] = {}
    for entry in entries:
        start, end = (place_named(places, entry[side]).code for side in ("start_id", "end_id"))
        if start == end:
            raise BadInput("invalid", _("The path from %(code)s leads to itself.") % {"code": start})
        link = link_of(entry)
        if "vehicle_rules" not in entry:
            if (start, end) in stored:
                link = link._replace(rules=stored[start, end].rules)
            elif (end, start) in stored:
                link = link._replace(rules=stored[end, start].reversed().rules)
        if wanted.setdefault((start, end), link) != link:
            message = _("The path from %(start)s to %(end)s stands twice, with different values.")
            raise BadInput("invalid", message % {"start": start, "end": end})
    return [
        PathChange(stored.get(ends), wanted.get(ends))
        for ends in wanted | stored
        if stored.get(ends) != wanted.get(ends)
    ]


def store_paths(changes: Sequence[PathChange]) -> None:
    """Call under the write lock, and then `layout_changed`."""
    wanted = {link[:2]: change.new for change in changes if (link := change.new or change.old)}
    paths = bulk.Rows(stored := Path.objects.filter(start__any_of={start for start, _end in wanted}))
    for path in [path for path in paths if (path.start_id, path.end_id) in wanted]:
        if link := wanted.pop((path.start_id, path.end_id)):
            path.one_way, path.length, path.vehicle_rules = link.one_way, link.length, write_rules(link.rules)
        else:
            paths.remove(path)
    for link in filter(None, wanted.values()):
        path = Path(start_id=link.start, end_id=link.end, one_way=link.one_way, length=link.length)
        paths.add(path).vehicle_rules = write_rules(link.rules)
    with tracking.watching(stored):
        paths.save()


@writing()
def load_paths(entries: Sequence[dict[str, Any]]) -> None:
    store_paths(path_changes(entries, layout().places))
    layout_changed()


@writing()
def delete(unused: QuerySet[Location] | QuerySet[Path]) -> None:
    if issubclass(unused.model, Location):
        require_unused(list(unused.values_list("pk", flat=True)))
    unused.delete()
    layout_changed()
