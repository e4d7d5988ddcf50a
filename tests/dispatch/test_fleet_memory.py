from random import Random

import pytest
from django.db import transaction

from dispatch.fleet import services as fleet
from dispatch.fleet import steering
from dispatch.fleet.configuration import load_devices
from dispatch.fleet.memory import FleetMemory
from dispatch.fleet.rules.devices import AGV, Heartbeat
from dispatch.models import Device
from tests.support.sites import empties
from warehouse.site import change_site, current_site
from wes_core import clock
from wes_core.db.locks import writing


@pytest.mark.parametrize("seed", range(4))
def test_what_is_remembered_is_what_the_records_say(open_plant, seed):
    plant, memory, random = open_plant(empties(6, vehicles=range(1, 7))), FleetMemory(), Random(seed)
    states, containers = [], [1, 2, 3, 4, 5, 6]

    def beat(code):
        told = random.choice([{}, {"fault": "E1"}, {"x": 3, "y": 4}, {"holding": "C9"}, {"battery": 5}])
        fleet.record_heartbeats({code: Heartbeat(clock.now().timestamp(), **told)})

    def work(code):
        if containers:
            plant.move(f"C{(n := containers.pop())}", f"B{n}")
        plant.run(3)

    def hand_out(code):
        for state in random.sample(states, min(2, len(states))):
            setattr(state, random.choice(["commands", "queued"]), 1)

    def edit(code):
        stored = Device.objects.values("code", "type", "controller_id").get(code=code)
        load_devices([stored | {"speed": random.random() + 1, "home_id": f"B{random.randint(1, 6)}"}])

    def check():
        with writing():
            states[:] = memory.device_states(current_site(), clock.now(), [AGV])
            assert states == fleet.device_states(current_site(), clock.now(), [AGV])

    def end_a_command(code):
        now, place = clock.now().timestamp(), f"B{random.randint(1, 6)}"
        Device.objects.filter(code=code).update(location=place, freed_at=now, rests_until=now + random.choice([0, 2]))

    def make_way(code):
        fleet.record_heartbeats({code: Heartbeat(clock.now().timestamp(), node=(node := f"A{random.randint(1, 6)}"))})
        check()
        steering.note_places([(code, node)], None)

    def roll_back(code):
        with writing():
            end_a_command(code)
            check()
            transaction.set_rollback(True)

    changes = [
        *(beat, work, hand_out, edit, end_a_command, make_way, roll_back),
        lambda code: plant.stand_still(random.choice([1, 3, 8])),
        lambda code: plant.time.step(-4),
        lambda code: fleet.pause_device(code, "test"),
        lambda code: fleet.resume_device(code, "test"),
        lambda code: change_site(offline_after_s=random.choice([2, 10])),
    ]
    for _ in range(150):
        random.choice(changes)(f"V{random.randint(1, 6)}")
        check()


def test_an_idle_vehicle_is_made_anew_only_when_something_about_it_changed(open_plant):
    plant, memory = open_plant(empties(2, vehicles=(1, 2))), FleetMemory()
    plant.settle()
    before = memory.device_states(current_site(), clock.now(), [AGV])
    fleet.record_heartbeats({"V2": Heartbeat(clock.now().timestamp(), battery=50)})
    after = memory.device_states(current_site(), clock.now(), [AGV])
    assert [old is new for old, new in zip(before, after, strict=True)] == [True, False]


def test_a_row_that_was_changed_behind_its_back_is_read_with_the_next_heartbeat(open_plant):
    plant, memory = open_plant(empties(1)), FleetMemory()
    plant.settle()
    memory.device_states(current_site(), clock.now(), [AGV])
    Device.objects.update(location="B1")
    fleet.record_heartbeats({"V1": Heartbeat(clock.now().timestamp())})
    assert [state.location for state in memory.device_states(current_site(), clock.now(), [AGV])] == ["B1"]
