"""What depends on a location here."""

from collections.abc import Collection

from warehouse.location_uses import Need, Use, register, rows_naming
from warehouse.models import Block, Claim, Container, Location
from warehouse.services.floor import layout
from warehouse.site import current_site


def _as_default_exit(codes: Collection[str]) -> list[Use]:
    site = current_site()
    return [(site.default_exit, site)] if site.default_exit in codes else []


def _as_node(codes: Collection[str]) -> list[Use]:
    going = set(codes)
    served = (place for place in layout().places.values() if place.code not in going)
    return [(node, Location(place.code)) for place in served for node in place.nodes if node in going]


register(Need.WORK, rows_naming(Container.objects.all(), "location"), rows_naming(Claim.objects.all(), "location"))
register(Need.AS_EXIT, _as_default_exit)
register(Need.PLACE, _as_node, rows_naming(Block.objects.all(), "location", "path_from", "path_to"))
