"""Blocking locations, zones and paths."""

from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from warehouse.models import Block, Container, Location, Path
from warehouse.services import floor
from wes_core import clock
from wes_core.db.locks import writing
from wes_core.errors import BadInput
from wes_core.events.models import Alarm
from wes_core.events.services import Journal
from wes_core.messages import stored_message

CHECK_TEXT = gettext_noop(
    "%(device)s found %(location)s otherwise than recorded (%(reason)s), so it is blocked. Check what stands there, "
    "correct the records, then lift the block."
)


@writing()
def place(body: dict[str, Any], by: str) -> tuple[Block, bool]:
    """Returns the block, and whether it is new."""
    start, end, zone = body["path_from"], body["path_to"], body["zone"]
    for code in filter(None, (body["location"], start, end)):
        floor.place_named(floor.layout(), code)
    if zone and not Location.objects.filter(zone=zone).exists():
        raise BadInput("unknown_zone", _("No location is in the zone %(zone)s.") % {"zone": zone})
    if start and not Path.objects.filter(Q(start=start, end=end) | Q(start=end, end=start)).exists():
        raise BadInput("unknown_path", _("No path joins %(start)s and %(end)s.") % {"start": start, "end": end})
    what = {"location": body["location"], "zone": zone, "path_from": min(start, end), "path_to": max(start, end)}
    why = {"reason": body["reason"], "by": by, "at": clock.now()}
    block, is_new = Block.objects.get_or_create(**what, awaits_check=False, defaults=why)
    if is_new:
        _announce("block.placed", block, by, Journal())
    return block, is_new


def ask_for_check(location: str, device: str, reason: str) -> None:
    """Call under the write lock."""
    why = {"reason": reason, "by": device, "at": clock.now()}
    block, is_new = Block.objects.get_or_create(location=location, awaits_check=True, defaults=why)
    if is_new:
        journal, words = Journal(), stored_message(CHECK_TEXT, device=device, location=location, reason=reason)
        journal.raise_alarm(Alarm(kind="location_check", subject=_subject(block), phrase=words, device_code=device))
        _announce("block.placed", block, device, journal)


@writing()
def lift(block_id: int, by: str) -> None:
    for block in Block.objects.filter(id=block_id):
        Block.objects.filter(id=block_id).delete()
        journal = Journal()
        journal.close_alarm(_subject(block))
        _announce("block.lifted", block, by, journal)


def _subject(block: Block) -> str:
    return f"block:{block.id}"


def _announce(kind: str, block: Block, by: str, journal: Journal) -> None:
    what = {name: getattr(block, name) or None for name in ("location", "zone", "path_from", "path_to", "reason")}
    journal.record(kind, block_id=block.id, by=by, **what)
    journal.save()
    floor.layout_changed()
    blocked = [place.code for place in floor.layout().places.values() if place.blocked]
    Container.objects.filter(location__any_of=blocked).update(review_due=True)
