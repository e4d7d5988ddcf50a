"""The queue, the API and the alarms, with results that stand in for the child process."""

from datetime import timedelta

import pytest

from tests.support.sites import hall, lot
from wes_core import clock
from wes_core.events.models import Alarm
from wes_core.messages import stored_message
from wes_site.forecast import services, wording
from wes_site.forecast.models import Forecast


@pytest.fixture
def plant(open_plant):
    plant = open_plant(hall([lot("TEA", 9)]))
    plant.post("/site/pause")
    return plant


def in_minutes(minutes):
    return (clock.now() + timedelta(minutes=minutes)).isoformat()


def order_due(plant, minutes=60):
    plant.post(
        "/orders",
        {"order_id": "SO-1", "lines": [{"sku": "TEA", "qty": 1}], "group": "truck", "due_at": in_minutes(minutes)},
    )


def foresee(finish_min, due_min=60, **what_if):
    is_late = finish_min is None or finish_min > due_min
    group = {
        "group": "truck",
        "due_at": in_minutes(due_min),
        "orders": 1,
        "orders_late": int(is_late),
        "limited_by": None,
    }
    group |= {"finish_at": finish_min and in_minutes(finish_min), "orders_unfinished": int(not finish_min)}
    group |= {"spare_s": finish_min and 60 * (due_min - finish_min)}
    misses = {"truck": group["due_at"]} if is_late and due_min > 0 else {}
    services.ask(what_if, "")
    services.finish(services.take_next(), {"taken_at": in_minutes(0), "groups": [group], "next_misses": misses})


def alarms(kind="order_at_risk"):
    return [not one.closed_at for one in Alarm.objects.filter(kind=kind).order_by("id")]


def test_one_is_played_at_a_time_and_the_rest_wait_as_running(plant):
    answers = [
        plant.call("POST", "/forecasts", body) for body in ({}, {"vehicles": 2}, {"vehicles": 2}, {"hold_groups": []})
    ]
    assert {(one.status_code, one.json()["status"]) for one in answers} == {(202, "RUNNING")}
    plain, more, *repeats = (one.json()["forecast_id"] for one in answers)
    assert repeats == [more, plain]
    first = services.take_next()
    assert (str(first), services.take_next()) == (plain, None)
    services.fail(first, stored_message(wording.CRASHED))
    assert "was killed" in plant.get(f"/forecasts/{plain}")["error"]
    assert str(services.take_next()) == more


@pytest.mark.parametrize(
    "body",
    [
        {"vehicles": -1},
        {"vehicle": 2},
        {"policy": "psychic"},
        {"without_devices": ["V9"]},
        {"close_stations": ["A1"]},
        {"hurry_groups": ["nobody"]},
        {"without_devices": ["V1"], "with_devices": ["V1"]},
        [{}],
    ],
)
def test_a_what_if_that_does_not_fit_the_site_is_refused(plant, body):
    assert (plant.refusal("/forecasts", body), Forecast.objects.count()) == ((400, "invalid"), 0)


def test_a_full_queue_refuses_what_ifs_and_still_renews(plant):
    for count in range(services.MOST_QUEUED):
        services.ask({"vehicles": count}, "user:a")
    assert plant.refusal("/forecasts", {"vehicles": 99}) == (409, "too_many_forecasts")
    assert services.renew().is_plain


def test_one_whose_process_vanished_starts_again_but_not_for_ever(plant):
    services.renew()
    first = services.take_next()
    for _attempt in range(services.MOST_ATTEMPTS - 1):
        plant.stand_still(services.LEASE.seconds)
        assert services.take_next().id == first.id
    services.finish(first, {"groups": []})
    assert (services.keep_lease(first), Forecast.objects.get().status) == (False, "RUNNING")
    plant.stand_still(services.LEASE.seconds)
    assert (services.take_next(), Forecast.objects.get().status) == (None, "FAILED")


def test_it_renews_itself_only_while_an_order_has_a_due_time(plant):
    plant.order("undated", TEA=1)
    services.renew_if_due()
    assert not Forecast.objects.exists()
    order_due(plant)
    for _round in range(15):
        services.renew_if_due()
        assert services.is_renewing()
        foresee(70)
        services.renew_if_due()
        assert not services.is_renewing()
        plant.stand_still(30)
    assert (Forecast.objects.count(), alarms()) == (services.KEPT_RENEWALS, [True])
    plant.post("/orders/SO-1/cancel")
    plant.settle()
    services.renew_if_due()
    assert (services.is_renewing(), alarms()) == (False, [False])


def test_a_group_on_the_edge_has_one_alarm_which_closes_when_it_is_saved(plant):
    for finish_min in (61, 59, 61, 59, 62):
        foresee(finish_min)
    foresee(30, vehicles=9)
    assert alarms() == [True]
    assert "Group truck: 1 of 1 open orders will miss their due time, the first at 01-05 09:00" in str(
        Alarm.objects.get()
    )
    foresee(40)
    assert alarms() == [False]


@pytest.mark.parametrize(
    ("finish_min", "due_min", "raised"), [(10, -1, []), (None, 600, []), (None, 100, [True]), (700, 600, [True])]
)
def test_the_alarm_comes_only_while_it_is_time_to_act(plant, finish_min, due_min, raised):
    foresee(finish_min, due_min)
    assert alarms() == raised


def test_forecasts_that_keep_failing_are_an_alarm(plant):
    for expected in ([], [], [True]):
        services.renew()
        services.fail(services.take_next(), stored_message(wording.CRASHED))
        assert alarms("forecast_failing") == expected
    foresee(10)
    assert alarms("forecast_failing") == [False]
