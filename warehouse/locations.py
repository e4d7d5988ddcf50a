"""What depends on a location here."""

from collections.abc import Collection

from warehouse.location_uses import Need, Use, register, rows_naming
from warehouse.models import Block, Claim, Container, Location
from warehouse.site import current_site


def _as_default_exit(codes: Collection[str]) -> list[Use]:
    site = current_site()
    return [(site.default_exit, site)] if site.default_exit in codes else []


def _as_node(codes: Collection[str]) -> list[Use]:
    going = set(codes)
    served = Location.objects.exclude(nodes=[]).order_by("code").values_list("code", "nodes")
    return [(node, Location(code)) for code, nodes in served if code not in going for node in nodes if node in going]


register(Need.WORK, rows_naming(Container.objects.all(), "location"), rows_naming(Claim.objects.all(), "location"))
register(Need.AS_EXIT, _as_default_exit)
register(Need.PLACE, _as_node, rows_naming(Block.objects.all(), "location", "path_from", "path_to"))
