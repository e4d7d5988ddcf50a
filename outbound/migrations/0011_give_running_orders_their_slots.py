from collections import Counter
from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef, Subquery


def note_ages(apps: Any, editor: Any) -> None:
    lot = {name: OuterRef(name) for name in ("container", "sku", "batch")}
    age = Subquery(apps.get_model("warehouse", "Stock").objects.filter(**lot).values("received_at"))
    unfinished = apps.get_model("outbound", "Order").objects.filter(finished_at=None)
    apps.get_model("outbound", "Allocation").objects.filter(order__in=unfinished).update(received_at=age)


def give_slots(apps: Any, editor: Any) -> None:
    """To the orders that have come furthest. Other part-picked ones wait for their station, and the rest for any."""
    order, step = apps.get_model("outbound", "Order"), apps.get_model("dispatch", "Step")
    allocated = apps.get_model("outbound", "Allocation").objects.filter(picked_qty=None)
    trips = apps.get_model("dispatch", "Task").objects.filter(finished_at=None, container=OuterRef("container"))
    own = allocated.filter(order=OuterRef("id"))
    at_stations = order.objects.filter(finished_at=None, whole_containers=False, destination__kind="station").annotate(
        has_pick=Exists(own.filter(step__isnull=False)),
        has_trip=Exists(own.filter(Exists(trips.filter(end_point=OuterRef("order__destination"))))),
    )
    used = Counter[str]()
    ranked = at_stations.order_by("-has_pick", "-has_trip", "-picked_units", "-priority", "created_at", "id")
    for one in list(ranked.filter(status="OPEN", held=False).select_related("destination")):
        if (one.has_pick or one.has_trip or one.picked_units) and used[one.destination_id] < one.destination.slots:
            used[one.destination_id] += 1
            order.objects.filter(id=one.id).update(slot=used[one.destination_id])
            steps = allocated.filter(order=one.id).values("step")
            step.objects.filter(id__in=steps).update(slot=used[one.destination_id])
    not_begun = at_stations.filter(slot=None, picked_units=0, has_pick=False)
    order.objects.filter(id__in=not_begun.values("id")).update(destination=F("end_point"))


def forget_closed(apps: Any, editor: Any) -> None:
    apps.get_model("outbound", "Order").objects.filter(status="CLOSED").update(status="CANCELED")


class Migration(migrations.Migration):
    dependencies = [("outbound", "0010_put_wall")]
    operations = [
        migrations.RunPython(note_ages, migrations.RunPython.noop),
        migrations.RunPython(give_slots, forget_closed),
    ]
