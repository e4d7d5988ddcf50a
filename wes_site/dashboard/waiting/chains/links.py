"""A cause chain is made of links. Each says why one thing waits, and names the next thing to look at."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from wes_site.dashboard.waiting.fixes.offers import Offer
from wes_site.dashboard.waiting.page_urls import page_of


class ChainNode(NamedTuple):
    kind: str
    code: str = ""
    aspect: str = ""  # A location, say, can be asked why it is full or why it has no picker.


SITE, PROGRESS, NEXT_PASS = ChainNode("site"), ChainNode("progress"), ChainNode("next_pass")
BUSY = ChainNode("fleet", aspect="busy")
# Links that only lead on. Work whose chain has no others is not waiting.
FLOWING = frozenset({"needs", "has_task", "under_way", "progress", "not_called"})
KINDS = {
    "order": _("Order"),
    "delivery_line": _("Delivery line"),
    "container": _("Container"),
    "hold": _("Container"),
    "task": _("Task"),
    "device": _("Device"),
    "vehicle": _("Vehicle"),
    "unknown_vehicle": _("Vehicle"),
    "traffic": _("Traffic"),
    "controller": _("Controller"),
    "card": _("SIM card"),
    "location": _("Location"),
    "block": _("Block"),
    "stock": _("Stock"),
    "circle": _("Circle"),
    "fleet": _("Fleet"),
    "berths": _("Berths"),
}


@dataclass(slots=True)
class ChainLink:
    node: ChainNode
    cause: str
    template: Any  # Filled in only when shown: of thousands of links, a page shows a few.
    values: dict[str, Any] = field(default_factory=dict)
    then: ChainNode | None = None
    fixes: Sequence[Offer] = ()
    clears_itself: bool = False  # As a root cause, it clears without a person.

    @property
    def text(self) -> str:
        return str(self.template) % ({"code": self.node.code} | self.values)

    @property
    def url(self) -> str | None:
        return page_of(self.node.kind, self.node.code)

    @property
    def title(self) -> Any:
        return KINDS.get(self.node.kind, _("Site"))

    @property
    def needs_person(self) -> bool:
        return not (self.then or self.clears_itself)


@dataclass(slots=True)
class Chain:
    links: list[ChainLink]
    line_nos: list[int] = field(default_factory=list)

    @property
    def root(self) -> ChainLink:
        return self.links[-1]

    @property
    def waits(self) -> bool:
        return any(link.cause not in FLOWING for link in self.links)


def cleared(node: ChainNode) -> ChainLink:
    """The reason that dispatch stored is older than the facts."""
    return ChainLink(node, "cleared", _("What held it up has just cleared."), then=NEXT_PASS)
