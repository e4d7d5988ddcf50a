from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F


def mark_shipped_stock(apps: Apps, schema_editor: object) -> None:
    """What stands at an exit has counted for the last order that it was shipped for there."""
    stock = apps.get_model("warehouse", "Stock").objects.filter(container__location__kind="exit")
    credited = apps.get_model("outbound", "Allocation").objects.filter(
        container__in=stock.values("container"),
        picked_qty__gt=0,
        order__whole_containers=True,
        order__destination=F("container__location"),
    )
    for code, order_id in dict(credited.order_by("id").values_list("container", "order__order_id")).items():
        stock.filter(container=code).update(shipped_for=order_id)


def review_allocated_carts(apps: Apps, schema_editor: object) -> None:
    allocated = apps.get_model("outbound", "Allocation").objects.filter(picked_qty=None).values("container")
    carts = apps.get_model("outbound", "Handcart").objects.filter(container__in=allocated).values("container")
    apps.get_model("warehouse", "Container").objects.filter(code__in=carts).update(review_due=True)


class Migration(migrations.Migration):
    dependencies = [
        ("outbound", "0004_hold_orders"),
        ("warehouse", "0003_write_offs_and_shipped_stock"),
    ]

    operations = [
        migrations.RunPython(mark_shipped_stock, migrations.RunPython.noop),
        migrations.RunPython(review_allocated_carts, migrations.RunPython.noop),
    ]
