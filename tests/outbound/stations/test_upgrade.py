from importlib import import_module

from django.apps import apps

from dispatch.models import Step
from outbound.models import Allocation, Order
from tests.outbound.stations.support import order, picks, slots, walled
from tests.support.sites import find, lot
from wes_site.setup.site.loading import load_site

migration = import_module("outbound.migrations.0011_give_running_orders_their_slots")


def test_a_station_with_more_part_picked_orders_than_slots_carries_on(open_plant):
    plant = open_plant(site := walled(*([lot(sku, 50)] for sku in "PQRST"), slots=20))
    plant.post(
        "/orders", [*(order(f"SO-{n}", P=1, **{"QR"[n % 2]: 1}) for n in range(6)), order("S", S=1), order("T", T=1)]
    )
    plant.run_until(lambda: len(plant.events("order.picked")) == 4)
    # As the records stood before there were slots.
    load_site({"locations": [find(site, "locations", "ST1") | {"slots": 2}]})
    for model, field in ((Order, "slot"), (Step, "slot"), (Allocation, "received_at")):
        model.objects.update(**{field: None})

    migration.note_ages(apps, None)
    migration.give_slots(apps, None)
    assert (sorted(slots(plant).values()), plant.get("/orders/T")["location"]) == ([1, 2], None)
    assert not Allocation.objects.filter(received_at=None).exists()

    plant.restart()
    plant.finish()
    assert (len(plant.all("/orders?status=COMPLETED")), len(picks(plant)), plant.all("/alarms")) == (8, 14, [])
