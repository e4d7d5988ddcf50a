"""The wall clock is set, as by a person or NTP."""

from datetime import timedelta

import pytest

from ordersync.models import OrderSource
from tests.support.sites import empties
from wes_core import clock, live
from wes_site.simulator.floor import Fate

HOUR = 3600


def set_clock(plant, seconds, restart=False):
    plant.time.step(seconds)
    plant.began += timedelta(seconds=seconds)
    if restart:
        plant.restart()


@pytest.mark.parametrize("restart", [False, True])
def test_set_back_it_stops_no_resend_and_keeps_no_silent_vehicle_online(open_plant, restart):
    plant = open_plant(empties(1))
    plant.run(2)
    plant.cut_network()
    plant.move("C1", "B1")
    plant.settle()
    plant.silent.add("V1")
    set_clock(plant, -HOUR, restart)
    plant.run(7)
    assert len(plant.wire.sent) == 3
    plant.run(6)
    assert (plant.get("/devices/V1")["state"]["online"], "device_offline" in plant.alarms()) == (False, True)


@pytest.mark.parametrize(("seconds", "restart"), [(HOUR, False), (-HOUR, False), (-HOUR, True)])
def test_a_carry_is_overdue_neither_sooner_nor_later(open_plant, seconds, restart):
    plant = open_plant(empties(1, step_timeout_s=100, sweep_interval_s=1))
    plant.doom(Fate.STALL)
    plant.move("C1", "B1")
    plant.run(2)
    set_clock(plant, seconds, restart)
    plant.run(95)
    assert (plant.commands("CANCEL"), plant.alarms()) == ([], [])
    plant.run(10)
    assert plant.commands("CANCEL")


def test_set_back_it_does_not_stall_what_is_scheduled(open_plant):
    plant = open_plant(empties(1))
    source = {"code": "shop", "url": "http://127.0.0.1:9", "start_at": clock.now(), "slice_s": 60, "parts": 1}
    OrderSource.objects.create(**source, enabled=False, next_trigger_at=clock.now() + timedelta(seconds=60))
    plant.settle()
    set_clock(plant, -HOUR)
    plant.settle()
    assert OrderSource.objects.get().next_trigger_at == clock.now() + timedelta(seconds=60)


def test_a_device_that_stays_silent_after_its_heartbeats_were_lost_raises_an_alarm(open_plant):
    plant = open_plant(empties(1, vehicles=(0, 1, 2)))
    plant.silent = {"V3"}  # It has never been switched on.
    plant.run(2)
    plant.silent.add("V1")
    live.state.cache_clear()
    live.forget_all()
    plant.restart()
    plant.run(9)
    assert plant.alarms() == []
    plant.run(3)
    assert [(alarm["kind"], alarm["device_code"]) for alarm in plant.all("/alarms")] == [("device_offline", "V1")]
