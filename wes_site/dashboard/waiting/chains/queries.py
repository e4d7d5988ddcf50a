"""Why an order, task, container or line waits, as the pages and the API ask it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from outbound.orders.models import Order
from wes_site.dashboard.waiting.chains import orders
from wes_site.dashboard.waiting.chains.facts import Facts
from wes_site.dashboard.waiting.chains.graph import Graph
from wes_site.dashboard.waiting.chains.links import Chain, ChainLink, ChainNode

NAMED_PER_KIND = 20
MOST_CHAINS = 200


@dataclass
class WaitingGroup:
    """The work that waits for one root cause. A piece of work with several causes is in each one's group."""

    root: ChainLink
    example: ChainLink
    members: dict[str, dict[str, ChainLink]] = field(
        default_factory=lambda: {"order": {}, "delivery_line": {}, "task": {}}
    )
    chain: Chain | None = None

    @property
    def counts(self) -> dict[str, int]:
        return {kind: len(links) for kind, links in self.members.items()}

    @property
    def size(self) -> int:
        return sum(self.counts.values())

    @property
    def named(self) -> dict[str, list[ChainLink]]:
        return {kind: list(islice(links.values(), NAMED_PER_KIND)) for kind, links in self.members.items()}

    @property
    def codes(self) -> dict[str, list[str]]:
        return {kind: list(islice(links, NAMED_PER_KIND)) for kind, links in self.members.items()}

    @property
    def unnamed(self) -> int:
        return sum(max(0, count - NAMED_PER_KIND) for count in self.counts.values())


def _all_work(graph: Graph) -> Iterator[ChainLink]:
    yield from (link for _line_no, link in orders.first_links(graph.facts, orders.unfinished()))
    yield from (graph.link(ChainNode("delivery_line", code)) for code in graph.facts.delivery_lines)
    yield from (graph.link(ChainNode("task", key)) for key in sorted(graph.facts.tasks))
    yield from (graph.link(ChainNode("container", code)) for code in graph.facts.left_at_entries)


def _groups(graph: Graph) -> list[WaitingGroup]:
    """Largest first."""
    groups: dict[ChainNode, WaitingGroup] = {}
    for first in _all_work(graph):
        root, waits = graph.end(first)
        if waits:
            if root.node not in groups:
                groups[root.node] = WaitingGroup(root, first)
            groups[root.node].members.setdefault(first.node.kind, {}).setdefault(first.node.code, first)
    return sorted(groups.values(), key=lambda group: (-group.size, group.root.node))


def waiting_groups(limit: int) -> tuple[list[WaitingGroup], int]:
    """The largest groups, and how many there are in all."""
    groups = _groups(graph := Graph())
    for group in groups[:limit]:
        group.chain = graph.chain(group.example)
    return groups[:limit], len(groups)


def groups_that_need_a_person(facts: Facts) -> list[WaitingGroup]:
    return [group for group in _groups(Graph(facts)) if group.root.needs_person]


def of_order(order: Order, line_no: int | None = None) -> list[Chain]:
    """Those that need a person come first. Lines that wait for the same thing share a chain."""
    graph, alike = Graph(), dict[tuple[str, ChainNode | None], tuple[ChainLink, list[int]]]()
    for number, link in orders.first_links(graph.facts, orders.unfinished().filter(id=order.id)):
        if line_no in (None, number):
            alike.setdefault((link.cause, link.then), (link, []))[1].append(number)
    ranked = sorted(alike.values(), key=lambda one: not graph.end(one[0])[0].needs_person)
    return [Chain(graph.chain(link).links, sorted(set(numbers))) for link, numbers in ranked[:MOST_CHAINS]]


def of_task(task_id: int) -> list[Chain]:
    graph = Graph()
    return [graph.chain_from("task", task_id)] if str(task_id) in graph.facts.tasks else []


def of_delivery_line(line_no: str) -> list[Chain]:
    return [Graph().chain_from("delivery_line", line_no)]


def of_container(code: str) -> list[Chain]:
    """One that simply stands in its place waits for nothing."""
    graph = Graph()
    if not (row := graph.facts.containers.get(code)):
        return []
    carried = (line.line_id for line in graph.facts.delivery_lines.values() if line.handcart_id == code)
    if line_no := next(carried, None):
        return [graph.chain_from("delivery_line", line_no)]
    chains = (
        [graph.chain_from("container", code)]
        if code in (*graph.facts.task_of, *graph.facts.left_at_entries) or not row.location
        else []
    )
    is_explained = any(chain.root.node == ChainNode("hold", code) for chain in chains)
    return [*chains, graph.chain_from("hold", code)] if row.held and not is_explained else chains
