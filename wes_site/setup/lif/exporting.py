"""The site's layout as a file of LIF 1.0."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

from warehouse.driving import ANY_TYPE, START_CHARGING, Curve, EdgeRule, NodeRule, RequiredAction, rules_for
from warehouse.layout import FREE_EDGE, FREE_NODE, Layout, Link, Place
from warehouse.models import Kind
from wes_site.setup.lif import notes
from wes_site.setup.lif.notes import Notes, arrow
from wes_site.setup.lif.reading import PLAIN_CHARGING, Entry
from wes_site.setup.lif.shapes import CREATOR, EVERY_TYPE


class LifExport:
    """A layout for each level. Give it the floor without its blocks, which pass."""

    def __init__(self, floor: Layout, now: datetime) -> None:
        self._floor, self._notes = floor, Notes()
        self._types = [*sorted(floor.vehicle_types), ANY_TYPE]
        self._edge_ids: set[str] = set()
        chargers = (code for code, place in floor.places.items() if place.kind == Kind.CHARGER)
        self._unmarked_chargers = {
            node for code in chargers if not self._charges(code) for node in floor.nodes_of(code)
        }
        meta = {
            "projectIdentification": CREATOR,
            "creator": CREATOR,
            "exportTimestamp": f"{now.astimezone(UTC):%Y-%m-%dT%H:%M:%S}.00Z",
            "lifVersion": "1.0.0",
        }
        self.document = {"metaInformation": meta, "layouts": self._layouts()}
        self.notes = self._notes.all()

    def text(self) -> str:
        return json.dumps(self.document, ensure_ascii=False, separators=(",", ":")) + "\n"

    def _charges(self, code: str) -> bool:
        nodes = self._floor.nodes_of(code)
        return any(rule.names(START_CHARGING) for node in nodes for _name, rule in self._floor[node].rules)

    def _layouts(self) -> list[Entry]:
        floor = self._floor
        levels: defaultdict[int, Entry] = defaultdict(lambda: {"nodes": [], "edges": [], "stations": []})
        nodes = {node for code in floor.places for node in floor.nodes_of(code)}
        nodes.update(code for link in floor.links for code in link[:2])
        for code, place in floor.places.items():
            if code in nodes:
                levels[place.level]["nodes"].append(self._node(place))
            elif not self._says_no_more_than_its_nodes(place):
                self._notes.add(notes.STATION_RULES, code)
            if place.nodes or place.kind != Kind.WAYPOINT:
                levels[place.level]["stations"].append(self._station(place))
        for link in floor.directed_links:
            levels[floor[link.start].level]["edges"] += self._edges(link)
        self._notes.add(notes.LENGTHS, *(arrow(*link[:3]) for link in floor.links if link.length is not None))
        layouts = [
            {"layoutId": f"level-{level}", "layoutVersion": "1", "layoutLevelId": str(level)} | levels[level]
            for level in sorted(levels)
        ]
        self._notes.add(notes.NO_PATHS, *(layout["layoutId"] for layout in layouts if not floor.links))
        return layouts

    def _says_no_more_than_its_nodes(self, station: Place) -> bool:
        types = {name for node in station.nodes for name in dict(self._floor[node].rules) or [ANY_TYPE]}
        return not station.rules or all(rules_for(station.rules, name) == [FREE_NODE] for name in types)

    def _node(self, place: Place) -> Entry:
        rules = ((name, rules_for(place.rules, name) if place.rules else [FREE_NODE]) for name in self._types)
        return {
            "nodeId": place.code,
            "mapId": place.map_id,
            "nodePosition": {"x": place.x, "y": place.y},
            "vehicleTypeNodeProperties": [self._node_property(place, name, own[0]) for name, own in rules if own],
        }

    def _node_property(self, place: Place, vehicle_type: str, rule: NodeRule) -> Entry:
        if place.code in self._unmarked_chargers and rule.offers(START_CHARGING):
            rule = rule._replace(actions=(*rule.actions, PLAIN_CHARGING))
        theta = place.theta if rule.theta is None else rule.theta
        return _property(vehicle_type, rule) | _given(theta=theta, forbiddenActionTypes=rule.forbidden or None)

    def _station(self, place: Place) -> Entry:
        return _given(
            stationId=place.code,
            interactionNodeIds=self._floor.nodes_of(place.code),
            stationType=place.kind,
            stationHeight=place.height,
            stationPosition=_given(x=place.x, y=place.y, theta=place.theta),
        )

    def _edges(self, link: Link) -> Iterator[Entry]:
        """An edge has one id, and one rule for each type. So a path with more of either gets more edges."""
        by_id: defaultdict[str, defaultdict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for name in self._types:
            for rule in rules_for(link.rules, name) if link.rules else [FREE_EDGE]:
                by_id[rule.edge_id or f"{link.start}-{link.end}"][name].append(_edge_property(name, rule))
        for edge_id, by_type in by_id.items():
            for properties in zip_longest(*by_type.values()):
                name = edge_id
                while name in self._edge_ids:
                    name += "'"
                self._edge_ids.add(name)
                ends = {"edgeId": name, "startNodeId": link.start, "endNodeId": link.end}
                yield ends | {"vehicleTypeEdgeProperties": list(filter(None, properties))}


def _given(**values: Any) -> Entry:
    return {name: value for name, value in values.items() if value is not None}


def _property(vehicle_type: str, rule: NodeRule | EdgeRule) -> Entry:
    loads = _given(
        unloaded=rule.unloaded, loaded=rule.loaded or bool(rule.load_sets), loadSetNames=rule.load_sets or None
    )
    return _given(
        vehicleTypeId=vehicle_type or EVERY_TYPE,
        loadRestriction=None if rule.loaded and rule.unloaded and not rule.load_sets else loads,
        actions=list(map(_action, rule.actions)) or None,
    )


def _edge_property(vehicle_type: str, rule: EdgeRule) -> Entry:
    return _property(vehicle_type, rule) | _given(
        vehicleOrientation=rule.orientation,
        orientationType=rule.orientation_type,
        rotationAllowed=rule.rotation_allowed is not False,
        rotationAtStartNodeAllowed=rule.rotation_at_start,
        rotationAtEndNodeAllowed=rule.rotation_at_end,
        maxSpeed=rule.max_speed,
        maxRotationSpeed=rule.max_rotation_speed,
        minHeight=rule.min_height,
        maxHeight=rule.max_height,
        trajectory=rule.curve and _trajectory(rule.curve),
        reentryAllowed=rule.reentry_allowed,
    )


def _action(action: RequiredAction) -> Entry:
    return _given(
        actionType=action.type,
        requirementType=action.requirement,
        blockingType="HARD" if action.blocking == "SINGLE" else action.blocking,
        actionParameters=[{"key": key, "value": value} for key, value in action.parameters] or None,
    )


def _trajectory(curve: Curve) -> Entry:
    least = min(1, *(weight for _x, _y, weight in curve.control_points))  # LIF 1.0 has no weight below 1.
    points = [{"x": x, "y": y, "weight": weight / least} for x, y, weight in curve.control_points]
    return {"degree": curve.degree, "knotVector": curve.knots, "controlPoints": points}
