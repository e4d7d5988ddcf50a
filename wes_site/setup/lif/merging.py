"""The floor as a LIF file would leave it.

A file speaks for its own vehicle types on its own maps. So a newer file removes what it lacks, while the files of other
makers, the files of other halls and what was set up by hand stay. With `replacing` it speaks for everything.
"""

import math
from collections.abc import Callable, Collection, Iterator
from operator import itemgetter

from django.utils.translation import gettext as _

from warehouse.driving import ANY_TYPE, CURVE_MEETS_NODE_M, EdgeRule, NodeRule, Rule, Rules, rules_for
from warehouse.layout import FREE_EDGE, FREE_NODE, Layout, Link, Place
from warehouse.models import Kind
from wes_core.errors import Conflict
from wes_site.setup.lif import notes
from wes_site.setup.lif.notes import arrow
from wes_site.setup.lif.reading import Ends, FileLayout


class Merger:
    def __init__(self, stored: Layout, file: FileLayout, replacing: bool) -> None:
        self.stored, self.file, self.replacing, self.notes = stored, file, replacing, file.notes
        self.maps = {place.map_id or str(place.level) for place in file.places.values()}

    def floor(self, in_use: Callable[[Collection[str]], set[str]]) -> Layout:
        places = self.stored.places | {code: self._merged(place) for code, place in self.file.places.items()}
        lacking = self._drop_rules_from(places)
        kept = in_use(lacking)
        for code in lacking:
            if code not in kept:
                del places[code]
            elif places[code].rules:  # One without was set up by hand, and may be served by a lift or conveyor.
                self.notes.add(notes.IN_USE, code)
                if places[code].kind != Kind.WAYPOINT:
                    places[code] = places[code]._replace(enabled=False)
        links = [link for link in self._links() if link.start in places and link.end in places]
        floor = Layout(places.values(), links)
        self.notes.add(notes.OTHER_TYPES, *([] if self.replacing else sorted(floor.vehicle_types - self.file.types)))
        joined = {code for link in links for code in link[:2]}
        self.notes.add(
            notes.WITHOUT_PATH, *(code for code in places if links and joined.isdisjoint(floor.nodes_of(code)))
        )
        return floor

    def _of_others(self, rules: Rules[Rule], is_in_file: bool) -> Rules[Rule]:
        """What holds for any type counts as set up by hand, unless it is on the file's own nodes."""
        own = self.file.types | {ANY_TYPE} if is_in_file else self.file.types - {ANY_TYPE}
        return () if self.replacing else tuple((name, rule) for name, rule in rules if name not in own)

    def _merged(self, new: Place) -> Place:
        old, is_node = self.stored.places.get(new.code), new.code in self.file.nodes
        new = new._replace(map_id=new.map_id or (old.map_id if old and old.level == new.level else str(new.level)))
        others = self._of_others(old.rules, is_in_file=True) if old else ()
        if old and others and is_node:
            _require_same_spot(old, new, others)
            others = tuple((name, self.stored.node_rule(old.code, name) or rule) for name, rule in others)
        rules, theta = new.rules + others, old.theta if old else None
        if is_node:
            rules, theta = _with_shared_theta(rules)
        new = new._replace(rules=_tidied(rules, FREE_NODE), theta=theta)
        if not old:
            return new
        if is_node and not new.nodes and old.code in old.nodes and old.kind != Kind.WAYPOINT:
            self.notes.add(notes.NO_LONGER_STATIONS, old.code)
        becomes_station = old.kind == Kind.WAYPOINT and not old.nodes
        nodes = new.nodes or old.nodes
        if others:
            nodes += tuple(node for node in old.nodes if node not in nodes and node not in self.file.nodes)
        return old._replace(
            kind=new.kind if becomes_station else old.kind,
            x=new.x,
            y=new.y,
            level=new.level,
            map_id=new.map_id,
            theta=new.theta,
            height=old.height if new.height is None else new.height,
            nodes=old.nodes if nodes == self.stored.nodes_of(old.code) and not becomes_station else nodes,
            rules=old.rules if _tidied(old.rules, FREE_NODE) == new.rules else new.rules,
        )

    def _drop_rules_from(self, places: dict[str, Place]) -> list[str]:
        """Closes the places that the file lacks to its types. Returns those which that leaves to no type."""
        lacking = []
        for code, place in self.stored.places.items():
            if code not in self.file.places and (self.replacing or (place.map_id in self.maps and place.rules)):
                if others := self._of_others(place.rules, is_in_file=False):
                    places[code] = place._replace(rules=others)
                else:
                    lacking.append(code)
        return lacking

    def _links(self) -> Iterator[Link]:
        old = {link[:2]: _one_way(link) for link in self.stored.directed_links}
        new = {ends: link for ends in [*old, *self.file.edges] if (link := self._directed(ends, old.get(ends)))}
        changed = {frozenset(ends) for ends in old | new if old.get(ends) != new.get(ends)}
        yield from (link for link in self.stored.links if frozenset(link[:2]) not in changed)
        drawn = {link[:2] for link in self.stored.links}
        for ends, link in new.items():
            if frozenset(ends) not in changed:
                continue
            if not (both := _two_way(link, new.get(back := (link.end, link.start)))):
                yield link
            elif (ends not in drawn, ends) < (back not in drawn, back):
                yield both

    def _directed(self, ends: Ends, old: Link | None) -> Link | None:
        rules: Rules[EdgeRule] = self.file.edges.get(ends, ())
        if old:
            others = old.rules or ((ANY_TYPE, FREE_EDGE),)
            if self.replacing or any(code in self.file.nodes or self.stored[code].map_id in self.maps for code in ends):
                others = self._of_others(others, is_in_file=self.file.nodes.issuperset(ends))
                if rules_for(others, ANY_TYPE):
                    self.notes.add(notes.PATHS_KEPT, arrow(*ends))
            rules += others
        if not rules:
            return None
        rules = _tidied(rules, FREE_EDGE)
        if old and _tidied(old.rules, FREE_EDGE) == rules:
            return old
        return Link(*ends, True, old.length if old else None, rules)


def _one_way(link: Link) -> Link:
    return link._replace(one_way=True, rules=tuple((name, rule._replace(back_edge_id="")) for name, rule in link.rules))


def _two_way(link: Link, back: Link | None) -> Link | None:
    """Both directions as one path, if they differ in nothing but their ids."""
    if not back or link.length != back.length:
        return None
    there, home = (one.rules or ((ANY_TYPE, FREE_EDGE),) for one in (link, back))
    rules = tuple(
        (name, rule._replace(back_edge_id=other.edge_id))
        for (name, rule), (_name, other) in zip(there, home, strict=False)
    )
    both = link._replace(one_way=False, rules=_tidied(rules, FREE_EDGE))
    return (
        both
        if len(there) == len(home) and _tidied(_one_way(both.reversed()).rules, FREE_EDGE) == _tidied(home, FREE_EDGE)
        else None
    )


def _tidied(rules: Rules[Rule], free: Rule) -> Rules[Rule]:
    return () if rules == ((ANY_TYPE, free),) else tuple(sorted(rules, key=itemgetter(0)))


def _with_shared_theta(rules: Rules[NodeRule]) -> tuple[Rules[NodeRule], float | None]:
    """An orientation on which all types agree becomes the location's own."""
    if len({rule.theta for _name, rule in rules}) > 1:
        return rules, None
    return tuple((name, rule._replace(theta=None)) for name, rule in rules), rules[0][1].theta


def _require_same_spot(old: Place, new: Place, others: Rules[NodeRule]) -> None:
    """Two makers may each have a node of one id. Moving it would send the other's vehicles astray."""
    if math.hypot(old.x - new.x, old.y - new.y) > CURVE_MEETS_NODE_M or old.map_id != new.map_id:
        message = _(
            "The file puts %(code)s somewhere else, but the vehicle types %(types)s use it and are not in the file. "
            "Give the node another id, or load the file as the whole layout."
        )
        raise Conflict("location_in_use", message % {"code": old.code, "types": ", ".join(dict(others))})
