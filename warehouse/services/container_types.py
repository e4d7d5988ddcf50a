"""Which containers a location takes."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from warehouse.layout import Layout, Place
from warehouse.models import Container
from wes_core.db.prepared import prepared
from wes_core.errors import BadInput


@prepared
def _types(codes: Collection[str]) -> QuerySet[Container, Any]:
    return Container.objects.filter(code__any_of=codes).values_list("code", "type")


class ContainerTypes:
    """Nothing is read until a type matters, and then that of every container which was announced."""

    def __init__(self, floor: Layout) -> None:
        self.floor = floor
        self._known: dict[str, str] = {}
        self._announced: list[Iterable[str]] = []

    def announce(self, codes: Iterable[str]) -> None:
        self._announced.append(codes)

    def of(self, container: str) -> str:
        if container not in self._known:
            unread = {container}.union(*self._announced) - self._known.keys()
            self._known |= dict.fromkeys(unread, "") | dict(_types(unread))
            self._announced = []
        return self._known[container]

    def fits(self, container: str, location: str) -> bool:
        place = self.floor[location]
        return not place.container_types or place.takes(self.of(container))


def require_taken(place: Place, code: str, container_type: str) -> None:
    if not place.takes(container_type):
        message = _("%(place)s takes only containers of the types %(types)s, and the type of %(code)s is %(type)s.")
        words = {"place": place.code, "types": ", ".join(place.container_types), "code": code}
        raise BadInput("wrong_container_type", message % (words | {"type": container_type or "–"}))
