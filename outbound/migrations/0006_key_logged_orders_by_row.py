from typing import Any

from django.db import migrations
from django.db.models import CharField, F, OuterRef, Subquery
from django.db.models.functions import Cast


def key_by_row(apps: Any, editor: Any) -> None:
    """Entries made from events had the order's number as their key, so its History button missed them."""
    orders = apps.get_model("outbound", "Order").objects
    key = orders.filter(order_id=OuterRef("name")).values(text=Cast("id", CharField()))
    entries = apps.get_model("core", "AuditEntry").objects.filter(model="outbound.order", key=F("name"))
    entries.filter(name__in=orders.values("order_id")).update(key=Subquery(key))


class Migration(migrations.Migration):
    dependencies = [("outbound", "0005_keep_shipped_stock_and_carts_from_orders"), ("core", "0001_initial")]
    operations = [migrations.RunPython(key_by_row, migrations.RunPython.noop)]
