"""A supervisor edits the layout under running work. Each edit must be refused, or harm nothing.

Only the records are edited: the floor stays as it is built. All edits are undone when the shift ends.
"""

from random import Random
from typing import Any

from django.db.models import Q

from dispatch.models import Task, TaskType
from dispatch.tasks import services as tasks
from outbound.deliveries.models import PlannedLine
from outbound.deliveries.services import endings
from warehouse.models import Container, Kind, Location, Path
from warehouse.services import floor
from wes_core.db.locks import writing
from wes_core.errors import Refusal
from wes_site.setup.site.loading import load_site
from wes_site.simulator.people import NAME


class LayoutEditor:
    def __init__(self, random: Random, document: dict[str, Any]) -> None:
        self.random, self.locations, self.paths = random, document["locations"], document["paths"]

    def edit(self) -> None:
        # By kind first, or nearly all edits would fall on storage slots.
        kind = self.random.choice(sorted({place["kind"] for place in self.locations}))
        place = self.random.choice([place for place in self.locations if place["kind"] == kind])
        edits = [self._delete, self._change_kind, *([self._delete_paths, self._make_one_way] if self.paths else [])]
        self.random.choice(edits)(place)

    def _delete(self, place: dict[str, Any]) -> None:
        floor.delete(Location.objects.filter(code=place["code"]))

    def _change_kind(self, place: dict[str, Any]) -> None:
        load_site({"locations": [place | {"kind": self.random.choice(Kind.values)}]})

    def _delete_paths(self, place: dict[str, Any]) -> None:
        floor.delete(Path.objects.filter(start=place["code"]))

    def _make_one_way(self, place: dict[str, Any]) -> None:
        load_site({"paths": [path | {"one_way": path["from"] == place["code"]} for path in self.paths]})

    def undo(self) -> bool:
        """Returns whether anything was left to undo. A location that has been put to its new use is cleared first."""
        kinds = dict(Location.objects.values_list("code", "kind"))
        edited = [place for place in self.locations if kinds.get(place["code"]) != place["kind"]]
        for place in edited:
            try:
                load_site({"locations": [place]})
            except Refusal:
                self._clear(place["code"])
        if not edited and Path.objects.filter(one_way=False).count() == len(self.paths):
            return False
        load_site({"paths": self.paths})
        return True

    @writing()
    def _clear(self, code: str) -> None:
        for row in PlannedLine.objects.unfinished().filter(place=code):
            endings.withdraw(row.id, NAME)
        slots = [place["code"] for place in self.locations if place["kind"] == Kind.STORAGE and "behind" not in place]
        free = Location.objects.filter(code__any_of=slots, kind=Kind.STORAGE, containers=None, claims=None)
        carts = PlannedLine.objects.outbound().values("handcart")
        busy = Task.objects.unfinished().values("container")
        idle = Container.objects.filter(location=code).exclude(Q(code__in=busy) | Q(code__in=carts)).order_by("code")
        for container, slot in zip(idle, free.order_by("code"), strict=False):
            tasks.create([tasks.NewTask(TaskType.MOVE, container.code, slot.code)])
