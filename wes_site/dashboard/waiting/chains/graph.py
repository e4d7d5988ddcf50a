"""Following links to their root. Each thing is explained once, however many chains pass through it."""

from collections.abc import Callable

from django.utils.translation import gettext_lazy as _

from wes_site.dashboard.waiting.chains import blocks, deliveries, devices, orders, places, tasks
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.links import FLOWING, Chain, Link, Node
from wes_site.dashboard.waiting.fixes.offers import Fix

LONGEST_CHAIN = 40
MOST_OFFERED = 6


def _site(facts: Facts, node: Node) -> Link:
    return Link(node, "site_paused", _("The site is paused."), fixes=[Fix("resume-site", facts.site.pk)])


def _progress(facts: Facts, node: Node) -> Link:
    return Link(node, "progress", _("Work is under way. Nothing needs doing."), passes=True)


def _next_pass(facts: Facts, node: Node) -> Link:
    return Link(node, "next_pass", _("The engine looks at it in one of its next passes."), passes=True)


EXPLAIN: dict[str, Callable[[Facts, Node], Link]] = {
    "task": tasks.task,
    "container": places.container,
    "hold": places.hold,
    "location": places.location,
    "storage": places.storage,
    "block": blocks.block,
    "device": devices.device,
    "controller": devices.controller,
    "card": devices.card,
    "fleet": devices.fleet,
    "stock": orders.stock,
    "stations": orders.stations,
    "delivery_line": deliveries.delivery_line,
    "berths": deliveries.berths,
    "site": _site,
    "progress": _progress,
    "next_pass": _next_pass,
}


class Graph:
    def __init__(self) -> None:
        self.facts = Facts()
        self._links: dict[Node, Link] = {}
        self._ends: dict[Node, tuple[Link, bool]] = {}

    def link(self, node: Node) -> Link:
        if node not in self._links:
            self._links[node] = EXPLAIN[node.kind](self.facts, node)
        return self._links[node]

    def end(self, first: Link) -> tuple[Link, bool]:
        """The root, and whether anything on the way to it is a wait."""
        trail: dict[Node, Link] = {}
        node = first.then
        while node and node not in self._ends and node not in trail:
            trail[node] = self.link(node)
            node = trail[node].then
        links = [first, *trail.values()]
        if node is None:
            root, waits = links[-1], False
        elif node in trail:
            root, waits = self._circle(links[1 + list(trail).index(node) :]), True
        else:
            root, waits = self._ends[node]
        for link in reversed(links):
            waits = waits or link.cause not in FLOWING
            if link is not first:
                self._ends[link.node] = root, waits
        return root, waits

    def _circle(self, links: list[Link]) -> Link:
        members = sorted(link.node.code for link in links if link.node.kind == "task")
        loads = {key: task.container for key in members[:MOST_OFFERED] if (task := self.facts.tasks.get(key))}
        words = _("These wait for each other in a circle: %(loads)s. Free a storage slot for one, or cancel its task.")
        fixes = [Fix("cancel-task", key, load) for key, load in loads.items()]
        name = members[0] if members else min(link.node for link in links).code
        return Link(Node("circle", name), "circle", words, {"loads": ", ".join(loads.values())}, fixes=fixes)

    def chain(self, first: Link) -> Chain:
        """Of a very long one, the beginning and the root."""
        root, links, node = self.end(first)[0], {first.node: first}, first.then
        while node and node not in links and len(links) < LONGEST_CHAIN - 1:
            links[node] = self.link(node)
            node = links[node].then
        return Chain([*links.values(), *([root] if node else [])])

    def chain_from(self, kind: str, code: object) -> Chain:
        return self.chain(self.link(Node(kind, str(code))))
