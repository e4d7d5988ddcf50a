"""Following links to their root. Each thing is explained once, however many chains pass through it."""

from collections.abc import Callable

from django.utils.translation import gettext_lazy as _

from wes_site.dashboard.waiting.chains import blocks, deliveries, devices, orders, places, tasks, traffic
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.links import FLOWING, Chain, ChainLink, ChainNode
from wes_site.dashboard.waiting.fixes.offers import Fix

LONGEST_CHAIN = 40
MOST_OFFERED = 6


def _site(facts: Facts, node: ChainNode) -> ChainLink:
    return ChainLink(node, "site_paused", _("The site is paused."), fixes=[Fix("resume-site", facts.site.pk)])


def _progress(facts: Facts, node: ChainNode) -> ChainLink:
    return ChainLink(node, "progress", _("Work is under way. Nothing needs doing."), clears_itself=True)


def _next_pass(facts: Facts, node: ChainNode) -> ChainLink:
    return ChainLink(node, "next_pass", _("The engine looks at it in one of its next passes."), clears_itself=True)


EXPLAIN: dict[str, Callable[[Facts, ChainNode], ChainLink]] = {
    "task": tasks.task,
    "container": places.container,
    "hold": places.hold,
    "location": places.location,
    "storage": places.storage,
    "block": blocks.block,
    "device": devices.device,
    "vehicle": traffic.vehicle,
    "unknown_vehicle": traffic.unknown_vehicle,
    "traffic": traffic.moving,
    "controller": devices.controller,
    "card": devices.card,
    "fleet": devices.fleet,
    "stock": orders.stock,
    "stations": orders.stations,
    "restore": orders.restore,
    "group": orders.group,
    "release": orders.release,
    "delivery_line": deliveries.delivery_line,
    "berths": deliveries.berths,
    "site": _site,
    "progress": _progress,
    "next_pass": _next_pass,
}


class Graph:
    def __init__(self, facts: Facts | None = None) -> None:
        self.facts = facts or Facts()
        self._links: dict[ChainNode, ChainLink] = {}
        self._ends: dict[ChainNode, tuple[ChainLink, bool]] = {}

    def link(self, node: ChainNode) -> ChainLink:
        if node not in self._links:
            self._links[node] = EXPLAIN[node.kind](self.facts, node)
        return self._links[node]

    def end(self, first: ChainLink) -> tuple[ChainLink, bool]:
        """The root, and whether anything on the way to it is a wait."""
        followed: dict[ChainNode, ChainLink] = {}
        node = first.then
        while node and node not in self._ends and node not in followed:
            followed[node] = self.link(node)
            node = followed[node].then
        links = [first, *followed.values()]
        if node is None:
            root, waits = links[-1], False
        elif node in followed:
            root, waits = self._circle(links[1 + list(followed).index(node) :]), True
        else:
            root, waits = self._ends[node]
        for link in reversed(links):
            waits = waits or link.cause not in FLOWING
            if link is not first:
                self._ends[link.node] = root, waits
        return root, waits

    def _circle(self, links: list[ChainLink]) -> ChainLink:
        members = sorted(link.node.code for link in links if link.node.kind == "task")
        loads = {key: task.container for key in members[:MOST_OFFERED] if (task := self.facts.tasks.get(key))}
        template = _(
            "These wait for each other in a circle: %(loads)s. Free a storage slot for one, or cancel its task."
        )
        fixes = [Fix("cancel-task", key, load) for key, load in loads.items()]
        name = members[0] if members else min(link.node for link in links).code
        return ChainLink(
            ChainNode("circle", name), "circle", template, {"loads": ", ".join(loads.values())}, fixes=fixes
        )

    def chain(self, first: ChainLink) -> Chain:
        """Of a very long one, the beginning and the root."""
        root, links, node = self.end(first)[0], {first.node: first}, first.then
        while node and node not in links and len(links) < LONGEST_CHAIN - 1:
            links[node] = self.link(node)
            node = links[node].then
        return Chain([*links.values(), *([root] if node else [])])

    def chain_from(self, kind: str, code: object) -> Chain:
        return self.chain(self.link(ChainNode(kind, str(code))))
