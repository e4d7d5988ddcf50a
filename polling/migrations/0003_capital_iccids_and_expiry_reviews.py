from typing import Any

from django.db import migrations
from django.db.models import F
from django.db.models.functions import Upper


def capitalize_iccids(apps: Any, schema_editor: Any) -> None:
    """A card whose spelling in capitals is taken stays as it is, for a person to compare and delete."""
    cards = apps.get_model("polling", "IotCard").objects
    for old in list(cards.exclude(iccid=Upper("iccid")).order_by("iccid").values_list("iccid", flat=True)):
        if cards.filter(iccid=(new := old.upper())).exists():
            continue
        apps.get_model("polling", "QueueEntry").objects.filter(iccid=new).delete()
        for name in ("IotCard", "CardHistory", "QueueEntry"):
            apps.get_model("polling", name).objects.filter(iccid=old).update(iccid=new)
        alarms = apps.get_model("events", "Alarm").objects
        alarms.filter(subject=f"card:{old}", closed_at=None).update(subject=f"card:{new}")
        apps.get_model("core", "AuditEntry").objects.filter(model="polling.iotcard", key=old).update(key=new)


def review_at_expiry(apps: Any, schema_editor: Any) -> None:
    cards = apps.get_model("polling", "IotCard").objects
    cards.filter(review_at=None, package_expires_at__isnull=False).update(review_at=F("package_expires_at"))


class Migration(migrations.Migration):
    dependencies = [("polling", "0002_failed_checks"), ("events", "0001_initial"), ("core", "0001_initial")]

    operations = [
        migrations.RunPython(capitalize_iccids, migrations.RunPython.noop),
        migrations.RunPython(review_at_expiry, migrations.RunPython.noop),
    ]
