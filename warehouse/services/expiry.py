"""Lots whose time has come."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import QuerySet

from warehouse.models import YET_TO_EXPIRE, Stock
from warehouse.services.containers import open_inventory
from wes_core.db.prepared import prepared

PER_PASS = 500


@prepared
def due(now: datetime, set_aside: Collection[str]) -> QuerySet[Stock, str]:
    """Their containers' codes, once for each lot."""
    lots = Stock.objects.filter(YET_TO_EXPIRE, expires_at__lte=now).exclude(container__any_of=set_aside)
    return lots.order_by("expires_at").values_list("container", flat=True)[:PER_PASS]


def expire(codes: Sequence[str]) -> None:
    with open_inventory(set(codes)) as inventory:
        for row in (row for code in dict.fromkeys(codes) for row in inventory.stock_in(code)):
            if not row.expired and row.expires_at and row.expires_at <= inventory.journal.now:
                inventory.note_expiry(row)
                lot = {"container_code": row.container_id, "sku": row.sku, "batch": row.batch or None, "qty": row.qty}
                inventory.journal.record("stock.expired", **lot, expires_at=row.expires_at.isoformat())
