"""Finding things on the floor by a part of their code."""

import heapq
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from dispatch.models import Device, DeviceType
from warehouse.models import Container, Kind, Stock
from warehouse.services.floor import layout


def find(text: str, limit: int) -> dict[str, Any]:
    """The best matches, and how many there are in all.

    An exact code comes first, then the containers that hold this SKU, then codes that begin with the text.
    """
    if not (wanted := text.strip()):
        return {"results": [], "count": 0}
    folded = wanted.casefold()
    devices = Device.objects.filter(_any_case("code", "icontains", wanted)).values_list("code", "type")
    notes: dict[tuple[str, str], Any] = {("device", code): DeviceType(kind).label for code, kind in devices}
    notes |= {("container", code): note for code, note in _containers(wanted).items()}
    places = (place for place in layout().places.values() if folded in place.code.casefold())
    notes |= {("location", place.code): Kind(place.kind).label for place in places}
    lots = Stock.objects.filter(_any_case("sku", "iexact", wanted), qty__gt=0).values_list("container", "sku")
    holders = {("container", code): _("Holds %(sku)s") % {"sku": sku} for code, sku in lots}

    def rank(match: tuple[str, str]) -> tuple[bool, bool, bool, int, str]:
        code = match[1].casefold()
        return code != folded, match not in holders, not code.startswith(folded), len(code), code

    notes = holders | notes
    best = heapq.nsmallest(limit, notes, key=rank)
    results = [{"kind": kind, "code": code, "note": str(notes[kind, code])} for kind, code in best]
    return {"results": results, "count": len(notes)}


def _containers(wanted: str) -> dict[str, str]:
    """One that has left is found only by its whole code."""
    inside = Q(left_at=None) & _any_case("code", "icontains", wanted)
    rows = Container.objects.filter(inside | _any_case("code", "iexact", wanted))
    usual, lost, left = _("Container"), _("Container, place not known"), _("Container, has left")
    return {
        code: left if left_at else usual if location or device else lost
        for code, location, device, left_at in rows.values_list("code", "location", "device_code", "left_at")
    }


def _any_case(field: str, lookup: str, text: str) -> Q:
    """SQLite ignores case only in ASCII letters, so the usual spellings of the others are tried too."""
    spellings = {text} if text.isascii() else {text, text.lower(), text.upper(), text.capitalize(), text.title()}
    return Q(*((f"{field}__{lookup}", one) for one in spellings), _connector=Q.OR)
