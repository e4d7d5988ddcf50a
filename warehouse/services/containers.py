"""What people and upstream systems do to containers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.dispatch import Signal
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from warehouse.layout import Place
from warehouse.models import Adjustment, Arrival, Claim, Container, Kind
from warehouse.services import floor
from warehouse.services.container_types import require_taken
from warehouse.services.inventory import DATES, Inventory
from wes_core import clock, idempotency, limits
from wes_core.audit import tracking
from wes_core.db.locks import writing
from wes_core.db.upsert import refuse_duplicates
from wes_core.errors import BadInput, Conflict
from wes_core.events.services import Journal

arrived = Signal()  # With the `codes` of containers that have come in at entries.
put_away_asked = Signal()  # After that, with the `codes` of those among them that are to go to storage.


@contextmanager
def open_inventory(codes: Collection[str]) -> Iterator[Inventory]:
    with writing():
        inventory = Inventory(codes, Journal())
        yield inventory
        inventory.save()
        inventory.journal.save()


@writing()
def load_containers(entries: Sequence[dict[str, Any]]) -> None:
    """A site file only introduces containers. It never touches a known one."""
    _admit(new_among(entries, floor.layout().places))


def new_among(entries: Sequence[dict[str, Any]], places: Mapping[str, Place]) -> list[dict[str, Any]]:
    """The entries of unknown containers. Without the lock, it refuses whatever storing them at `places` would."""
    refuse_duplicates(entry["code"] for entry in entries)
    for entry in entries:
        floor.place_named(places, entry["location"])
    known = set(Container.objects.filter(code__any_of=[one["code"] for one in entries]).values_list("code", flat=True))
    new = [entry for entry in entries if entry["code"] not in known]
    for entry in new:
        _merged(entry["code"], entry["stock"])
        require_taken(places[entry["location"]], entry["code"], entry.get("type", ""))
    counts = Counter(entry["location"] for entry in new)
    floor.require_room(places, counts, counts)
    return new


@writing()
def arrive(bodies: Sequence[dict[str, Any]]) -> list[Container]:
    """Containers come in at entries, for the first time or after they left. Returns those that were new."""
    layout = floor.layout()
    for body in bodies:
        floor.place_named(layout, body["location"])
    bodies = _without_repeated_refs(bodies)
    codes = [body["code"] for body in bodies]
    inside = dict(Container.objects.filter(code__any_of=codes, left_at=None).values_list("code", "fingerprint"))
    counts = Counter([*codes, *inside])
    for body in bodies:
        if "ref" in body and counts[body["code"]] > 1:
            message = _("%(code)s is in the building already, so it cannot arrive as %(ref)s.")
            raise Conflict("container_inside", message % body)
    new = [
        bodies[at] for at in idempotency.new_positions([(body["code"], _fingerprint(body)) for body in bodies], inside)
    ]
    for body in new:
        if layout[body["location"]].kind != Kind.ENTRY:
            raise BadInput("not_an_entry", _("%(code)s is not an entry.") % {"code": body["location"]})
    admitted, at = _admit(new), clock.now()
    Arrival.objects.bulk_create(
        Arrival(ref=body["ref"], container_id=body["code"], at=at, fingerprint=_fingerprint(body))
        for body in new
        if "ref" in body
    )
    if admitted:
        arrived.send(Container, codes=[container.code for container in admitted])
    if to_store := [body["code"] for body in new if body.get("put_away")]:
        put_away_asked.send(Container, codes=to_store)
    return admitted


def _fingerprint(body: dict[str, Any]) -> str:
    return idempotency.fingerprint({name: value for name, value in body.items() if name != "ref"})


def _without_repeated_refs(bodies: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    named = [at for at, body in enumerate(bodies) if "ref" in body]
    prints = [(bodies[at]["ref"], _fingerprint(bodies[at])) for at in named]
    stored = Arrival.objects.filter(ref__any_of=[ref for ref, _body in prints]).values_list("ref", "fingerprint")
    new = {named[position] for position in idempotency.new_positions(prints, dict(stored))}
    return [body for at, body in enumerate(bodies) if "ref" not in body or at in new]


def _admit(bodies: Sequence[dict[str, Any]]) -> list[Container]:
    layout = floor.layout()
    with open_inventory([body["code"] for body in bodies]) as inventory:
        for body in bodies:
            code, location = body["code"], body["location"]
            container = inventory.containers.get(code) or inventory.containers.add(Container(code))
            container.location_id, container.left_at, container.review_due = location, None, True
            container.held, container.hold_reason, container.fingerprint = False, "", _fingerprint(body)
            container.type = body.get("type") or container.type
            require_taken(layout[location], code, container.type)
            inventory.fill(code, _merged(code, body["stock"]))
            told = {"location": location, "ref": body.get("ref"), "stock": _contents(inventory, code)}
            inventory.journal.record("container.arrived", container_code=code, **told)
            if body.get("held"):
                container.held, container.hold_reason = True, body.get("hold_reason", "")
                inventory.journal.record("container.held", container_code=code, reason=container.hold_reason, by=None)
    floor.require_room(layout, {body["location"] for body in bodies})
    tracking.added(inventory.containers)
    return list(inventory.containers)


def _merged(code: str, items: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Items with the same batch and dates are one lot, which is due out when all of them are."""
    merged: dict[tuple[Any, ...], dict[str, Any]] = {}
    for item in filter(lambda item: item["qty"], items):
        key = item["sku"], item["batch"], *map(item.get, DATES)
        if (first := merged.get(key)) is None:
            merged[key] = dict(item)
            continue
        first["qty"] += item["qty"]
        first["compartment"] = joined_compartments([first, item])
        _require_countable(code, first["qty"])
        due = [lot["outbound_at"] for lot in (first, item) if lot.get("outbound_at")]
        first["outbound_at"] = max(due) if len(due) == 2 else None
    return list(merged.values())


def joined_compartments(items: Iterable[Mapping[str, Any]]) -> str:
    """For a lot that fills several."""
    names = (name for item in items for name in (item.get("compartment") or "").split(", ") if name)
    return Truncator(", ".join(dict.fromkeys(names))).chars(limits.CODE_LENGTH)


def _require_countable(code: str, qty: int) -> None:
    if qty > limits.QUANTITY:
        message = _("%(code)s would hold more than %(most)d of one SKU.")
        raise BadInput("invalid", message % {"code": code, "most": limits.QUANTITY})


def require_inside(container: Container) -> None:
    if container.left_at:
        raise Conflict("container_gone", _("%(code)s has left the building.") % {"code": container.code})


def adjust(code: str, body: dict[str, Any], by: str) -> bool:
    """Returns False for a repeat."""
    return bool(adjust_each([(code, body)], by))


def adjust_each(adjustments: Sequence[tuple[str, dict[str, Any]]], by: str) -> int:
    """Each is a container's code and a body. All or none. Returns how many were no repeats."""
    prints = [(body["ref"], idempotency.fingerprint([code, body])) for code, body in adjustments]
    with open_inventory({code for code, _body in adjustments}) as inventory:
        stored = Adjustment.objects.filter(ref__any_of=[ref for ref, _body in prints]).values_list("ref", "fingerprint")
        new = idempotency.new_positions(prints, dict(stored))
        Adjustment.objects.bulk_create([_adjust(inventory, *adjustments[at], by, prints[at][1]) for at in new])
    return len(new)


def _adjust(inventory: Inventory, code: str, body: dict[str, Any], by: str, fingerprint: str) -> Adjustment:
    require_inside(inventory[code])
    sku, delta = body["sku"], body["delta"]
    dates = {name: body[name] for name in DATES if name in body}
    batches = {row.batch for row in inventory.lots(code, sku, None, **dates)}
    batch = body["batch"] or (_batch_to_lower(code, sku, batches) if delta < 0 else "")
    if (qty := inventory.units(code, sku, batch, **dates)) + delta < 0:
        message = _("%(code)s holds only %(qty)d of %(sku)s.")
        raise Conflict("insufficient_stock", message % {"code": code, "qty": qty, "sku": sku})
    _require_countable(code, qty + delta)
    inventory.supersede_differences(code, sku, batch, recount=True)
    inventory.correct(code, sku, batch, delta, body["reason"], dates, ref=body["ref"], by=by)
    said = {"ref": body["ref"], "sku": sku, "batch": batch, "delta": delta, "reason": body["reason"]}
    return Adjustment(**said, container_id=code, by=by, at=inventory.journal.now, fingerprint=fingerprint)


def _batch_to_lower(code: str, sku: str, batches: Collection[str]) -> str:
    if len(batches) > 1 and "" not in batches:
        message = _("%(code)s holds %(sku)s in the batches %(batches)s. Name one.")
        raise BadInput("batch_needed", message % {"code": code, "sku": sku, "batches": ", ".join(sorted(batches))})
    return min(batches, default="")


def change_dates(lots: Sequence[tuple[str, str, str, Mapping[str, Any]]], by: str) -> None:
    """Each is a container's code, a SKU, a batch, and any of a new `received_at`, `expires_at` and `outbound_at`."""
    with open_inventory({code for code, *_lot in lots}) as inventory:
        for code, sku, batch, dates in lots:
            for row in inventory.lots(code, sku, batch):
                row.received_at = dates.get("received_at", row.received_at)
                row.expires_at = dates.get("expires_at", row.expires_at)
                inventory.note_expiry(row)
                row.outbound_at = dates.get("outbound_at", row.outbound_at)
                inventory.journal.record(
                    "stock.dates_changed",
                    container_code=code,
                    sku=sku,
                    batch=batch or None,
                    received_at=row.received_at.isoformat(),
                    expires_at=row.expires_at and row.expires_at.isoformat(),
                    outbound_at=row.outbound_at and row.outbound_at.isoformat(),
                    by=by,
                )


def change_compartments(lots: Sequence[tuple[str, str, str, str]], by: str) -> None:
    """Each is a container's code, a SKU, a batch and the new compartment."""
    with open_inventory({code for code, *_lot in lots}) as inventory:
        for code, sku, batch, compartment in lots:
            if moved := [row for row in inventory.lots(code, sku, batch) if row.compartment != compartment]:
                for row in moved:
                    row.compartment = compartment
                lot = {"container_code": code, "sku": sku, "batch": batch or None}
                inventory.journal.record("stock.compartment_changed", **lot, compartment=compartment or None, by=by)


def set_types(types: Mapping[str, str], by: str) -> None:
    """By container. It is a fact, so one that stands where its type does not belong stays until a task moves it."""
    with open_inventory(list(types)) as inventory:
        under_way = set(Claim.objects.filter(container__any_of=types).values_list("container", flat=True))
        for container in inventory.containers:
            if container.type == types[container.code]:
                continue
            if container.code in under_way:
                raise Conflict("container_busy", _("%(code)s has an unfinished task.") % {"code": container.code})
            container.type, container.review_due = types[container.code], True
            told = {"container_code": container.code, "container_type": container.type or None, "by": by}
            inventory.journal.record("container.type_changed", **told)


def hold(code: str, reason: str, by: str) -> None:
    with open_inventory([code]) as inventory:
        container = inventory[code]
        require_inside(container)
        if not container.held:
            container.held, container.hold_reason, container.review_due = True, reason, True
            inventory.journal.record("container.held", container_code=code, reason=reason, by=by)


def release(code: str, by: str) -> None:
    with open_inventory([code]) as inventory:
        container = inventory[code]
        if container.held:
            container.held, container.hold_reason, container.review_due = False, "", True
            inventory.journal.record("container.released", container_code=code, by=by)


def lost_subject(code: str) -> str:
    """The subject of the alarm that stands while nobody knows where the container is."""
    return f"lost:{code}"


def _contents(inventory: Inventory, code: str) -> list[dict[str, Any]]:
    return [{"sku": row.sku, "batch": row.batch or None, "qty": row.qty} for row in inventory.stock_in(code)]


def send_off(inventory: Inventory, code: str, by: str) -> None:
    """The container leaves the building with all that is in it. The caller has checked that it may."""
    container = inventory[code]
    inventory.journal.record(
        "container.removed",
        container_code=code,
        location=container.location_id,
        stock=_contents(inventory, code),
        by=by,
    )
    if container.is_lost:
        inventory.journal.close_alarm(lost_subject(code))
    inventory.empty(code)
    container.location_id, container.left_at, container.review_due = None, inventory.journal.now, True
