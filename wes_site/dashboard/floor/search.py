"""Finding things on the floor by a part of their code."""

import heapq

from django.db.models import Q
from django.utils.translation import gettext as _

from dispatch.models import Device, DeviceType
from warehouse.models import Container, Kind
from warehouse.services.floor import layout

MOST = 12


def find(text: str) -> list[dict[str, str]]:
    """An exact code comes first, then codes that begin with the text. A SKU finds the containers that hold it."""
    if not (wanted := text.strip()):
        return []
    folded = wanted.casefold()

    def rank(code: str) -> tuple[bool, bool, int, str]:
        return code.casefold() != folded, not code.casefold().startswith(folded), len(code), code

    places = layout().places
    codes = heapq.nsmallest(MOST, (code for code in places if folded in code.casefold()), key=rank)
    devices = Device.objects.filter(code__icontains=wanted).values_list("code", "type")
    here = Container.objects.filter(Q(location__gt="") | Q(device_code__gt="")).values_list("code", flat=True)
    found = [
        *(("device", code, DeviceType(kind).label) for code, kind in devices),
        *(("container", code, _("Container")) for code in here.filter(code__icontains=wanted)),
        *(("location", code, Kind(places[code].kind).label) for code in codes),
    ]
    holders = here.filter(stock__sku__in={wanted, wanted.upper()}, stock__qty__gt=0).distinct().order_by("code")
    best = heapq.nsmallest(MOST, found, key=lambda one: rank(one[1]))
    best += [("container", code, _("Holds %(sku)s") % {"sku": wanted}) for code in holders[:MOST]]
    return [{"kind": kind, "code": code, "note": str(note)} for kind, code, note in best[:MOST]]
