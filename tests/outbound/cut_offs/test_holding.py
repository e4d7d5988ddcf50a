import pytest

from outbound.orders.services import holds
from tests.outbound.cut_offs.support import dated, holds_of, later, one_slot, picked
from tests.outbound.stations.support import order
from tests.outbound.test_holds import restore
from tests.support.sites import empties, hall, lot
from wes_core.audit.models import AuditEntry


def test_a_part_picked_order_is_held_and_goes_on_where_it_stopped(open_plant):
    plant = open_plant(one_slot())
    plant.post("/orders", [order("SO-1", priority=1, P=1, Q=1, R=1), order("SO-2", S=1)])
    plant.run_until(lambda: plant.events("order.picked"))
    for _repeat in range(2):
        plant.post("/orders/SO-1/hold")
    plant.finish()
    assert (sum(plant.outcome("SO-1")[1]), plant.outcome("SO-2")[0]) == (1, "COMPLETED")
    assert plant.refusal("/orders/SO-1/already-shipped") == (409, "order_not_held")
    for _repeat in range(2):
        plant.post("/orders/SO-1/release")
    plant.finish()

    assert plant.outcome("SO-1") == ("COMPLETED", [1, 1, 1])
    logged = AuditEntry.objects.filter(name="SO-1").order_by("id").values_list("action", flat=True)
    assert list(logged) == ["Added", "Order held", "Order released"]
    assert plant.refusal("/orders/SO-1/hold") == (409, "order_finished")
    assert plant.call("PATCH", "/orders/SO-1", {"priority": 3}).status_code == 409


def test_a_group_holds_those_that_join_it_and_lifts_no_other_hold(open_plant):
    plant = open_plant(one_slot())
    plant.post("/orders", [*(dated(name, "P", group="DHL") for name in ("OWN", "LEAVES")), dated("JOINS", "Q")])
    plant.post("/orders/OWN/hold")
    plant.post("/order-groups/DHL/hold")
    plant.post("/orders", dated("NEW", "R", group="DHL"))
    plant.ok("PATCH", "/orders/JOINS", {"group": "DHL"})
    plant.ok("PATCH", "/orders/LEAVES", {"group": "UPS"})
    plant.finish()
    assert (picked(plant), holds_of(plant, "OWN")) == (["LEAVES"], ["manual", "group"])

    for _repeat in range(2):
        plant.post("/order-groups/DHL/release")
    plant.finish()
    assert (sorted(picked(plant)), holds_of(plant, "OWN")) == (["JOINS", "LEAVES", "NEW"], ["manual"])
    assert len(plant.events("order_group.released")) == 1


@pytest.mark.parametrize("restore_first", [True, False])
def test_a_hold_by_a_person_and_the_one_after_a_restore_end_each_alone(open_plant, restore_first):
    plant = open_plant(one_slot())
    plant.post("/orders", [dated(name, "P", group="DHL") for name in "AB"])
    steps = [restore, lambda: [plant.post(f"/orders/{name}/hold") for name in "AB"]]
    for step in steps if restore_first else reversed(steps):
        step()
    plant.post("/order-groups/DHL/hold")
    plant.post("/order-groups/DHL/release")
    assert plant.refusal("/orders/A/release") == (409, "several_holds")
    for _repeat in range(2):
        assert plant.post("/orders/A/release", {"reason": "manual"})["holds"] == ["restore"]

    assert plant.post("/held-orders/release") == {"released": 2}
    plant.post("/site/resume")
    plant.finish()
    assert (picked(plant), holds_of(plant, "B"), plant.alarms()) == (["A"], ["manual"], [])


def test_an_order_starts_at_its_release_time_and_takes_no_stock_before(open_plant):
    plant = open_plant(hall([lot("P", 1)], [lot("Q", 1)]))
    plant.post("/orders", [dated("TOMORROW", "P", release_at=later(86_400)), dated("SOON", "Q", release_at=later(300))])
    plant.order("TODAY", P=1)
    plant.post("/orders/SOON/hold")
    plant.post("/orders/SOON/release"), plant.post("/orders/SOON/release")
    plant.run(298, step_s=50)
    assert (picked(plant), plant.get("/orders/SOON")["hold_reason"]) == (["TODAY"], "release_time")
    plant.run(3)
    plant.finish()
    assert picked(plant) == ["TODAY", "SOON"]
    assert plant.ok("PATCH", "/orders/TOMORROW", {"release_at": None})["held"] is False


def test_the_release_time_lifts_no_other_hold(open_plant):
    plant = open_plant(one_slot())
    plant.post("/orders", [dated(name, "P", release_at=later(5)) for name in "AB"])
    plant.post("/orders/A/hold")
    holds.hold("B", "source_hold")
    plant.run(20)
    assert [holds_of(plant, name) for name in "AB"] == [["manual"], ["source_hold"]]


def test_an_order_on_hold_gives_up_stock_that_is_gone(open_plant):
    plant = open_plant(hall([lot("P", 1)], [lot("P", 1)]))
    plant.order("SO-1", priority=1, P=1)
    plant.post("/orders/SO-1/hold")
    plant.run(2)
    plant.post("/containers/C1/hold", {"reason": "wet"})
    plant.run(2)
    plant.post("/orders/SO-1/release")
    plant.finish()
    assert (plant.outcome("SO-1")[0], plant.stock("C1")) == ("COMPLETED", {"P": 1})


def test_a_task_is_hurried_held_and_released_until_it_starts(open_plant):
    plant = open_plant(empties(3))
    first, second, third = (plant.move(f"C{n}", f"B{n}") for n in (1, 2, 3))
    for _repeat in range(2):
        plant.post(f"/tasks/{first}/hold")
        plant.ok("PATCH", f"/tasks/{third}", {"priority": 5})
    plant.run(1)
    assert plant.refusal(f"/tasks/{third}/hold") == (409, "illegal_transition")
    plant.finish()
    assert (plant.waiting(first), plant.status(second)) == (("suspended", "task_held"), "COMPLETED")
    for _repeat in range(2):
        plant.post(f"/tasks/{first}/release")
    plant.finish()
    assert [command["container_code"] for command in plant.commands("MOVE")] == ["C3", "C2", "C1"]
    assert AuditEntry.objects.filter(model="dispatch.task", key__in=[first, third]).count() == 3


def test_a_held_trip_stays_held_while_its_order_makes_room_and_goes_with_the_order(open_plant):
    plant = open_plant(one_slot())
    plant.post("/site/pause")
    plant.post("/orders", [dated("SO-1", "P"), dated("SO-2", "Q")])
    plant.run(2)
    (trip,) = (task["task_id"] for task in plant.all("/tasks"))
    plant.post(f"/tasks/{trip}/hold")
    plant.post("/site/resume")
    plant.run(400, step_s=5)
    assert (picked(plant), plant.task(trip)["request"]) == (["SO-2"], "hold")
    plant.post("/orders/SO-1/cancel")
    plant.run(2)
    assert plant.status(trip) == "CANCELED"
