"""The sections that may have hundreds of thousands of rows. They are checked here without the write lock."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from polling.models import IotCard
from polling.services import cards
from warehouse.models import Location
from warehouse.products import services as products
from warehouse.products.models import Sku
from warehouse.services import containers, floor
from wes_core.db.locks import in_turns, parts_of, writing
from wes_core.db.upsert import Values, differing
from wes_core.errors import Refusal

LOCATION_DEFAULTS = {"level": 0, "capacity": 1, "zone": "", "roadway": "", "behind_id": None, "sort_no": 0}
# Whether these may change depends on the work under way, which only the write lock holds still.
CHECKED_UNDER_THE_LOCK = ("kind", "capacity", "behind_id", "level")


@contextmanager
def naming_section(name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise type(refusal)(refusal.code, f"{name}: {refusal.detail}") from None


class LongLists:
    """What these lists would change. The rows that the other sections name are `needed_first`."""

    SECTIONS = ("locations", "paths", "skus", "containers", "cards")

    def __init__(self, sections: Mapping[str, Any], others: Mapping[str, Any]) -> None:
        with naming_section("locations"):
            self.locations = differing(Location, sections.get("locations", ()), LOCATION_DEFAULTS)
            places = floor.planned_places([new for _old, new in self.locations])
        with naming_section("paths"):
            self.paths = floor.path_changes(sections["paths"], places) if "paths" in sections else []
        with naming_section("skus"):
            self.skus = differing(Sku, sections.get("skus", ()), {})
            self._sku_parts = products.in_parts([new for _old, new in self.skus])
        with naming_section("containers"):
            self.containers = containers.new_among(sections.get("containers", ()), places)
        with naming_section("cards"):
            self.cards = differing(IotCard, sections.get("cards", ()), cards.DEFAULTS, only_when_new=["network_status"])
            cards.refuse_unknown_devices(
                [new for _old, new in self.cards], [one["code"] for one in others.get("devices", ())]
            )

        self._has_layout = "locations" in sections or "paths" in sections
        named = set(_texts_in(others))
        carts = [entry for entry in self.containers if entry["code"] in named]
        named.update(entry["location"] for entry in carts)
        named.update(new["code"] for old, new in self.locations if old and _needs_the_lock(old, new))
        named.update([front for code in named & places.keys() if (front := places[code].behind)])
        served = {new["code"]: new["nodes"] for _old, new in self.locations if new.get("nodes")}
        while nodes := {node for code in named & served.keys() for node in served[code]} - named:
            named.update(nodes, [front for code in nodes if (front := places[code].behind)])
        first = [new for _old, new in self.locations if new["code"] in named]
        self.needed_first = {"locations": first, "containers": carts}

        later = [new for _old, new in self.locations if new["code"] not in named]
        self._later_locations = sorted(later, key=lambda entry: bool(entry["behind_id"]))
        self._later_containers = [entry for entry in self.containers if entry["code"] not in named]
        self.rows_left = len(later) + len(self.paths) + len(self.skus) + len(self.cards)
        self.rows_left += sum(map(_rows_of, self._later_containers))

    def before_and_after(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The entries that change, as a site file has them."""
        paths = [
            [link and {"from": link.start, "to": link.end, **link._asdict()} for link in pair] for pair in self.paths
        ]
        pairs: dict[str, Sequence[Any]] = {
            "locations": self.locations,
            "paths": paths,
            "skus": self.skus,
            "containers": [(None, entry) for entry in self.containers],
            "cards": self.cards,
        }
        return (
            {name: [old for old, _new in changes if old] for name, changes in pairs.items()},
            {name: [(old or {}) | new for old, new in changes if new] for name, changes in pairs.items()},
        )

    def store_the_rest(self) -> None:
        """Dispatch goes by the old layout until the whole of the new one is stored."""
        try:
            _store("locations", floor.upsert_locations, parts_of(self._later_locations))
            _store("paths", floor.store_paths, parts_of(self.paths))
        finally:
            if self._has_layout:  # Even if nothing differs: an earlier load may have been killed before this.
                with writing():
                    floor.layout_changed()
        _store("skus", products.store, self._sku_parts)
        if self._later_containers:
            floor.layout()  # Read now, and not under the lock.
        _store("containers", containers.load_containers, parts_of(self._later_containers, _rows_of))
        _store("cards", cards.load_cards, parts_of([new for _old, new in self.cards]))


def _needs_the_lock(old: Values, new: Values) -> bool:
    return any(old[name] != new[name] for name in CHECKED_UNDER_THE_LOCK)


def _rows_of(container: Values) -> int:
    return 1 + len(container["stock"])


def _store(section: str, store: Callable[[Any], object], parts: Sequence[Sequence[Any]]) -> None:
    for part in in_turns(parts):
        with writing(), naming_section(section):
            store(part)


def _texts_in(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, Mapping):
        yield from _texts_in([*content, *content.values()])
    elif isinstance(content, list):
        for item in content:
            yield from _texts_in(item)
