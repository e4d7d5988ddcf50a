"""A LIF file as places and one-way links, with notes on all that is not honoured."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from django.utils.translation import gettext as _

from warehouse.driving import (
    ANY_TYPE,
    CONDITIONAL,
    DROP,
    PICK,
    REQUIRED,
    START_CHARGING,
    EdgeRule,
    NodeRule,
    RequiredAction,
    Rule,
    Rules,
    read_rules,
)
from warehouse.layout import Layout, Place
from warehouse.models import Kind
from wes_core import limits
from wes_core.api.serializers import SHOWN_FAULTS, shorten, validated
from wes_core.errors import BadInput
from wes_site.setup.lif import notes
from wes_site.setup.lif.notes import Notes, arrow
from wes_site.setup.lif.shapes import CREATOR, EVERY_TYPE, LifFile

Entry = dict[str, Any]
Ends = tuple[str, str]

LEVEL_NUMBER = re.compile(r"[+-]?[0-9]{1,3}")
SENT_WHEN_NEEDED = (PICK, DROP, START_CHARGING, "stopCharging")
PLAIN_CHARGING = RequiredAction(START_CHARGING, requirement=CONDITIONAL)


class FileLayout:
    """Every place and edge has rules here: one that is open to all has a rule for any type."""

    def __init__(self, document: Any, stored: Layout, load_set: str) -> None:
        if not isinstance(document, dict):
            raise BadInput("invalid", _("This is not a LIF file, or its layouts have no nodes."))
        file = validated(LifFile(), document)
        layouts = file["layouts"]
        nodes, edges, stations = (
            [one for layout in layouts for one in layout[part]] for part in ("nodes", "edges", "stations")
        )
        _require_sound_ids(nodes, edges, stations)
        self._stored, self._load_set = stored, load_set
        self._is_own_export = file["metaInformation"].get("creator") == CREATOR
        self._names_types = any(one.get("rules") for one in (*nodes, *edges))
        self.notes = Notes()
        self.types: set[str] = set()
        self.places: dict[str, Place] = {}
        self.edges: defaultdict[Ends, Rules[EdgeRule]] = defaultdict(tuple)
        self._chargers: set[str] = set()

        self._note_unknown(file, "LIF")
        for layout, level in zip(layouts, self._levels(layouts), strict=True):
            self._note_unknown(layout, layout["id"])
            self.notes.add(notes.NO_TYPES_AT_ALL, *([] if self._names_types else [layout["id"]]))
            for node in layout["nodes"]:
                self._add_node(node, level)
        self.nodes = set(self.places)
        for edge in edges:
            self._add_edge(edge)
        for station in stations:
            self._add_station(station)
        self._note_idle_chargers()

    def _note_unknown(self, element: Entry, name: str) -> None:
        self.notes.add(notes.UNKNOWN_FIELDS, *(f"{_printable(field)} ({name})" for field in element["unknown"]))

    def _levels(self, layouts: Sequence[Entry]) -> Iterable[int]:
        """A layout without a number stays where its nodes are. A new one that names no level is on the ground."""
        levels = {one["level"]: int(one["level"]) for one in layouts if LEVEL_NUMBER.fullmatch(one["level"])}
        numbered, maps = set(levels), {node["map_id"] for layout in layouts for node in layout["nodes"]}
        for layout in layouts:
            name = layout["level"]
            if name in numbered:
                yield levels[name]
                continue
            known = Counter(self._stored[node["id"]].level for node in layout["nodes"] if node["id"] in self._stored)
            free = next(number for number in count() if number not in levels.values())
            level = known.most_common(1)[0][0] if known else levels.get(name, free) if name else 0
            levels.setdefault(name, level)
            if name or len(maps) > 1:
                self.notes.add(notes.LEVELS, f"{layout['id']}: {level}")
            yield level

    def _rules(self, kind: type[Rule], element: Entry, name: str) -> Rules[Rule]:
        self._note_unknown(element, name)
        given = [rule | {"vehicle_type": one} for rule in element.get("rules", ()) for one in rule["types"]]
        if not given:
            self.notes.add(notes.NO_TYPE, *([name] if self._names_types else []))
            given = [{"vehicle_type": EVERY_TYPE, "loaded": not self._names_types, "unloaded": not self._names_types}]
        elif len({rule["vehicle_type"] for rule in given}) < len(given):
            raise BadInput("invalid", _("%(name)s names a vehicle type twice.") % {"name": name})
        if element.get("rules") or not self._names_types:
            self.types.update(
                ANY_TYPE if rule["vehicle_type"] == EVERY_TYPE else rule["vehicle_type"] for rule in given
            )
        rules: dict[str, Rule] = {one: self._honoured(rule, name) for one, rule in read_rules(kind, given)}
        if EVERY_TYPE not in rules:
            return tuple(rules.items())
        for_all: Rule = rules.pop(EVERY_TYPE)
        rules = {one: rule for one, rule in rules.items() if rule != for_all}
        rules[ANY_TYPE] = _without_padding(for_all)
        return tuple(rules.items())

    def _honoured(self, rule: Rule, name: str) -> Rule:
        unsent = (one for one in rule.actions if one.requirement != REQUIRED)
        sent = SENT_WHEN_NEEDED if isinstance(rule, NodeRule) else ()
        self.notes.add(notes.UNSENT_ACTIONS, *(f"{one.type} ({name})" for one in unsent if one.type not in sent))
        if not rule.loaded:
            return rule._replace(load_sets=())
        if rule.load_sets and self._load_set not in rule.load_sets:
            self.notes.add(notes.LOAD_SETS, f"{name} ({', '.join(rule.load_sets)})")
            return rule._replace(loaded=False)
        return rule

    def _add_node(self, node: Entry, level: int) -> None:
        code, rules = node["id"], self._rules(NodeRule, node, node["id"])
        if any(action["type"] == START_CHARGING for rule in node.get("rules", ()) for action in rule["actions"]):
            self._chargers.add(code)
        x, y = node["position"]["x"], node["position"]["y"]
        self.places[code] = Place(code, Kind.WAYPOINT.value, x, y, level, map_id=node["map_id"], rules=rules)

    def _add_edge(self, edge: Entry) -> None:
        ends = edge["start"], edge["end"]
        name = edge.get("id") or arrow(*ends)
        if edge["start"] == edge["end"]:
            self.notes.add(notes.LOOPS, name)
            return
        rules, earlier = self._rules(EdgeRule, edge, name), self.edges[ends]
        start, end = ((self.places[code].x, self.places[code].y) for code in ends)
        for vehicle_type, rule in rules:
            if {rule.rotation_at_start, rule.rotation_at_end} - {None, "BOTH"}:
                self.notes.add(notes.ROTATION, name)
            if rule.reentry_allowed is False:
                self.notes.add(notes.REENTRY, name)
            if rule.curve and not rule.curve.joins(start, end):
                self.notes.add(notes.CURVE_MISSES, name)
            rivals = (other for one, other in earlier if one == vehicle_type and other._replace(edge_id="") != rule)
            if any((rule.loaded and other.loaded) or (rule.unloaded and other.unloaded) for other in rivals):
                self.notes.add(notes.PARALLEL, arrow(*ends))
        alike = {(name, rule._replace(edge_id="")) for name, rule in earlier}
        added = (
            (name, rule._replace(edge_id=self._edge_id(edge))) for name, rule in rules if (name, rule) not in alike
        )
        self.edges[ends] = tuple(
            sorted(dict.fromkeys((*earlier, *added)), key=lambda pair: (pair[0], pair[1].max_speed or math.inf))
        )

    def _edge_id(self, edge: Entry) -> str:
        """Blank where it is the one that Berthline would give."""
        name: str = edge.get("id") or ""
        return "" if (name.rstrip("'") if self._is_own_export else name) == f"{edge['start']}-{edge['end']}" else name

    def _add_station(self, station: Entry) -> None:
        code, nodes = station["id"], tuple(dict.fromkeys(station["nodes"]))
        self._note_unknown(station, code)
        kind = (Kind.CHARGER if self._chargers.intersection(nodes) else Kind.STORAGE).value
        if self._is_own_export and station.get("type") in Kind.values:
            kind = station["type"]
        elif station.get("type"):
            self.notes.add(notes.UNKNOWN_FIELDS, f"stationType ({code})")
        if code in self.nodes and code not in nodes and not self._is_own_export:
            code = self._another_code(code)
        rules = [pair for node in nodes for pair in self.places[node].rules]
        if code in self.nodes:
            place = self.places[code]
        else:
            # It names the types of its nodes, by which a later file knows that the station is its own to remove.
            types = tuple((name, NodeRule()) for name in sorted(dict(rules)))
            place = self.places[nodes[0]]._replace(code=code, rules=types)
            if position := station.get("position"):
                place = place._replace(x=position["x"], y=position["y"])
        self.places[code] = place._replace(kind=kind, nodes=nodes, height=station.get("height"))
        is_storage = (self._stored[code].kind if code in self._stored else kind) == Kind.STORAGE
        if is_storage and not all(any(rule.offers(action) for _name, rule in rules) for action in (PICK, DROP)):
            self.notes.add(notes.ONE_WAY_HANDLING, code)

    def _another_code(self, station: str) -> str:
        code = f"station-{station}"
        if code in self.places or len(code) > limits.CODE_LENGTH:
            raise BadInput("invalid", _("The id %(id)s stands twice.") % {"id": station})
        self.notes.add(notes.RENAMED, arrow(station, code))
        return code

    def _note_idle_chargers(self) -> None:
        serving = {node for place in self.places.values() for node in place.nodes}
        serving |= {place.code for place in self._stored.chargers}
        self.notes.add(notes.CHARGING_NODES, *sorted(self._chargers - serving))


def _without_padding(rule: Rule) -> Rule:
    """An export must write these of a plain path or charger. They restrict nothing."""
    if isinstance(rule, EdgeRule):
        return rule._replace(rotation_allowed=None) if rule.rotation_allowed else rule
    return rule._replace(actions=tuple(action for action in rule.actions if action != PLAIN_CHARGING))


def _printable(name: str) -> str:
    return shorten(name if name.isprintable() else repr(name))


def _require_sound_ids(nodes: Sequence[Entry], edges: Sequence[Entry], stations: Sequence[Entry]) -> None:
    known, causes = Counter(node["id"] for node in nodes), []
    for counts in (known, Counter(station["id"] for station in stations)):
        causes += [_("The id %(id)s stands twice.") % {"id": code} for code, times in counts.items() if times > 1]
    named = [
        (edge.get("id") or arrow(edge["start"], edge["end"]), edge[end]) for edge in edges for end in ("start", "end")
    ]
    named += [(station["id"], node) for station in stations for node in station["nodes"]]
    message = _("%(name)s names the node %(node)s, which the file does not have.")
    causes += [message % {"name": name, "node": node} for name, node in named if node not in known]
    if causes:
        raise BadInput("invalid", "\n".join(causes[:SHOWN_FAULTS]))
