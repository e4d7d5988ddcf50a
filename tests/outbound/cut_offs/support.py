from datetime import timedelta

from tests.outbound.stations.support import order, picks, walled
from tests.support.sites import lot
from wes_core import clock


def one_slot(skus="PQRS", **settings):
    return walled(*([lot(sku, 500)] for sku in skus), **{"slots": 1} | settings)


def later(seconds):
    return (clock.now() + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")


def dated(order_id, sku, due_in=None, **more):
    return order(order_id, **{sku: 1}) | {"due_at": due_in and later(due_in)} | more


def picked(plant):
    return [order_id for order_id, _slot in picks(plant, "order_id", "slot")]


def holds_of(plant, order_id):
    return plant.get(f"/orders/{order_id}")["holds"]
