from typing import Any

from django.db import migrations


def record_handovers(apps: Any, editor: Any) -> None:
    """So that the carts which are on the road during the upgrade come back against their lines."""
    handover, trips = apps.get_model("outbound", "Handover"), apps.get_model("outbound", "PlannedLine").objects
    went = trips.filter(pace=4, handcart__container__left_at__isnull=False).order_by("finished_at", "id")
    latest = {trip.handcart_id: trip for trip in went.iterator()}
    handover.objects.bulk_create(
        (
            handover(id=trip.id, trip=trip, recorded_by=trip.finished_by, handed_over_at=trip.finished_at)
            for trip in latest.values()
        ),
        ignore_conflicts=True,
    )


class Migration(migrations.Migration):
    dependencies = [("outbound", "0008_handovers_and_trips")]
    operations = [migrations.RunPython(record_handovers, migrations.RunPython.noop)]
