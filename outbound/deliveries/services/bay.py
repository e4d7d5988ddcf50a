"""Reading the berths, the lane and the called carts."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from dispatch.models import Task
from dispatch.states import Status
from outbound.deliveries.models import OUTBOUND, DeliverySettings, Pace, PlannedLine
from outbound.deliveries.rules import Bay, Cart, Motion
from warehouse.models import Claim, Container, Kind, Location
from warehouse.services.floor import layout
from warehouse.site import Site
from wes_core.db.locks import writing
from wes_core.db.prepared import prepared


@prepared
def _settings() -> QuerySet[DeliverySettings]:
    return DeliverySettings.objects.all()


def current_settings() -> DeliverySettings:
    return next(iter(_settings()), None) or DeliverySettings(id=1)


@writing()
def change_settings(**values: Any) -> None:
    DeliverySettings.objects.update_or_create(id=1, defaults=values)


@lru_cache(maxsize=2)
def _in_order(kind: Kind, layout_stamp: str) -> tuple[str, ...]:
    return tuple(Location.objects.filter(kind=kind).order_by("sort_no", "code").values_list("code", flat=True))


@prepared
def _taken(codes: Collection[str]) -> QuerySet[Container, Any]:
    return (
        Container.objects.filter(location__any_of=codes)
        .values_list("location")
        .union(
            PlannedLine.objects.filter(place__any_of=codes).values_list("place"),
            Claim.objects.filter(location__any_of=codes).values_list("location"),
            Task.objects.unfinished().filter(end_point__any_of=codes).values_list("end_point"),
        )
    )


def read_bay(site: Site) -> Bay:
    berths, lane = (_in_order(kind, site.layout_stamp) for kind in (Kind.BERTH, Kind.WAITING))
    places, codes = layout(site).places, [*berths, *lane]
    disabled = frozenset(code for code in codes if not (code in places and places[code].enabled))
    return Bay(berths, lane, disabled, frozenset(code for (code,) in _taken(codes)))


@prepared
def outbound() -> QuerySet[PlannedLine, Any]:
    """In the order of calling, each with its cart's place and unfinished task."""
    task = Task.objects.unfinished().filter(container=OuterRef("handcart"))
    of_task = {f"open_{name}": Subquery(task.values(name)) for name in ("id", "status", "retry_count")}
    of_cart = [f"handcart__container__{name}" for name in ("location", "held", "type")]
    is_place_filled = Exists(Container.objects.filter(location=OuterRef("place")))
    rows = PlannedLine.objects.filter(pace__in=OUTBOUND).annotate(**of_task, is_place_filled=is_place_filled)
    own = ("id", "pace", "handcart", "place", "task_id", "trouble", "is_place_filled")
    return rows.order_by("call_no").values_list(*own, *of_cart, *of_task)


def called() -> list[Any]:
    """Those that have yet to reach a berth."""
    return [row for row in outbound() if row.pace == Pace.CALLED]


def as_cart(row: Any, site: Site) -> Cart:
    at, is_own = row.handcart__container__location, row.open_id and row.open_id == row.task_id
    motion = Motion.NONE if not is_own else Motion.POOLED if row.open_status == Status.POOLED else Motion.UNDER_WAY
    is_unavailable = row.handcart__container__held or not (is_own or (at and not row.open_id))
    floor, codes = (
        layout(site),
        (*_in_order(Kind.BERTH, site.layout_stamp), *_in_order(Kind.WAITING, site.layout_stamp)),
    )
    refusing = frozenset(
        code for code in codes if code in floor and not floor[code].takes(row.handcart__container__type)
    )
    return Cart(row.id, at, row.place, motion, bool(is_unavailable), row.is_place_filled and at != row.place, refusing)
