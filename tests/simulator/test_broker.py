import threading
from queue import SimpleQueue

from dispatch.adapters.vda5050.broker import Broker, BrokerSetup, Heard, Linked
from tests.support.tracks import track
from wes_site.setup.site.loading import load_site
from wes_site.simulator.broker import DemoBroker
from wes_site.simulator.staging import floor_of
from wes_site.simulator.steered.floor import VehicleFloor
from wes_site.simulator.steered.mqtt import MqttVehicles


def test_simulated_vehicles_are_heard_on_the_demos_broker_but_only_with_its_login(db):
    demo, floor = DemoBroker(), floor_of(load_site(track("A")), VehicleFloor)
    vehicles = MqttVehicles(floor, threading.Lock(), demo.url, demo.username, demo.password)
    vehicles.start()

    def first(kind, password):
        news = SimpleQueue()
        listener = Broker(BrokerSetup("wcs", demo.url, demo.username, password, "uagv", ""), news.put)
        try:
            return next(one for one in iter(lambda: news.get(timeout=30), None) if isinstance(one, kind))
        finally:
            listener.close()

    try:
        assert first(Heard, demo.password).identity == ("wcs", "acme", "V1")
        assert first(Linked, "mistyped").fault
    finally:
        vehicles.stop()
