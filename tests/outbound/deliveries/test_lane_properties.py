"""Any order of calls, arrivals, handovers and withdrawals: one cart per place, no overtaking, and the plan ends."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outbound.deliveries.rules import Bay, Cart, Motion, queue_pass, wait_pass


class Yard:
    """The rules on a floor of plain data, where a test decides when each vehicle picks up and sets down."""

    def __init__(self, berths, spots, straight):
        self.berths, self.lane = [f"H{n}" for n in range(berths)], [f"W{n}" for n in range(spots)]
        self.straight, self.disabled = straight, set()
        self.carts, self.calls = {}, 0  # By number of calling.
        self.at_berth, self.withdrawn, self.reached = [], [], set()  # The first two are the places that they fill.
        self.given_up = set()

    def bay(self):
        held = {place for cart in self.carts.values() for place in (cart.at, cart.place)}
        return Bay(
            self.berths, self.lane, frozenset(self.disabled), frozenset({*held, *self.at_berth, *self.withdrawn})
        )

    def update(self, cart, **values):
        self.carts[cart.key] = cart._replace(**values)

    def one(self, pick, motion=None):
        carts = [cart for cart in self.carts.values() if motion in (None, cart.motion)]
        return carts[pick % len(carts)] if carts else None

    def call(self, pick):
        for _ in range(1 + pick % 4):
            self.calls += 1
            self.carts[self.calls] = Cart(self.calls, f"S{self.calls}")

    def run_queue(self, pick):
        self.send(queue_pass(self.bay(), list(self.carts.values()), self.straight))

    def run_wait(self, pick):
        self.send(wait_pass(self.bay(), list(self.carts.values())))

    def send(self, moves):
        for key, to in moves:
            cart, bay = self.carts[key], self.bay()
            assert cart.motion != Motion.UNDER_WAY
            assert to not in self.disabled
            if to != cart.place:
                assert to not in bay.taken, "two carts for one place"
                ahead = [other for other in self.carts.values() if other.key < key]
                assert all(other.place for other in ahead), "it left storage out of turn"
                assert to in self.lane or all(other.place in self.berths for other in ahead), "it took another's berth"
                assert to in self.lane or all(other.at not in self.lane for other in ahead), "it passed a waiting cart"
            self.update(cart, place=to, motion=Motion.POOLED)

    def pick_up(self, pick):
        if (cart := self.one(pick, Motion.POOLED)) and cart.place not in self.disabled:
            self.update(cart, at=None, motion=Motion.UNDER_WAY)

    def set_down(self, pick):
        if cart := self.one(pick, Motion.UNDER_WAY):
            assert cart.place not in [*self.at_berth, *self.withdrawn, *(other.at for other in self.carts.values())]
            self.update(cart, at=cart.place, motion=Motion.NONE)
            if cart.place in self.berths:
                self.at_berth.append(cart.place)
                self.reached.add(self.carts.pop(cart.key).key)

    def cancel(self, pick):
        if (cart := self.one(pick)) and cart.motion != Motion.NONE:
            self.update(cart, at=cart.at or f"S{cart.key}", motion=Motion.NONE)

    def hand_over(self, pick):
        if self.at_berth:
            self.at_berth.pop(pick % len(self.at_berth))

    def withdraw(self, pick):
        if cart := self.one(pick):
            self.given_up.add(self.carts.pop(cart.key).key)
            self.withdrawn.append(cart.at or cart.place)

    def put_away(self, pick):
        if self.withdrawn:
            self.withdrawn.pop(pick % len(self.withdrawn))

    def switch(self, pick):
        places = [*self.berths[1:], *self.lane]  # With every berth disabled, no plan could end.
        if places:
            self.disabled ^= {places[pick % len(places)]}

    def check(self):
        standing = [cart.key for spot in self.lane for cart in self.carts.values() if cart.at == spot]
        assert standing == sorted(standing), "a cart stands in front of one that was called before it"


WORK = ["run_queue", "run_wait", "pick_up", "set_down", "hand_over", "put_away"]
HAPPENINGS = [*WORK, *WORK[:4] * 3, "call", "call", "withdraw", "cancel", "switch"]


@settings(max_examples=400)
@given(st.integers(1, 4), st.integers(0, 5), st.booleans(), st.integers(0, 300), st.integers())
def test_the_rules_keep_the_lane_in_order(berths, spots, straight, steps, seed):
    yard, random = Yard(berths, spots, straight), Random(seed)
    for happening in random.choices(HAPPENINGS, k=steps):
        getattr(yard, happening)(random.randrange(100))
        yard.check()
    for turn in range(20 * len(yard.carts)):
        for happening in WORK:
            getattr(yard, happening)(turn)
            yard.check()
    assert yard.reached | yard.given_up == set(range(1, yard.calls + 1))


@pytest.mark.parametrize("seed", range(4))
def test_the_whole_system_keeps_the_lane_in_order(open_vault, seed):
    random = Random(seed)
    vault = open_vault(branch=8, berths=2, spots=3, straight_to_berth=seed == 3)
    uncalled, called, withdrawn = random.sample(range(101, 109), 8), [], set()
    for _ in range(500):
        unfinished = {no: row for no, row in vault.lines().items() if no < 900 and row["outPace"] < 4}
        if not (unfinished := {no: row["outPace"] for no, row in unfinished.items() if not row["withdrawn"]}):
            break
        number, dice = random.choice(list(unfinished)), random.random()
        if dice < 0.3 and (wave := [no for no in uncalled[: random.randint(1, 4)] if no not in withdrawn]):
            vault.call(*wave)
            called += wave
        elif dice > 0.94:
            vault.withdraw(number)
            withdrawn.add(number)
        elif unfinished[number] == 3:
            vault.hand_over(number)
        uncalled = [no for no in uncalled if no not in called and no not in withdrawn]
        vault.plant.run(random.choice([0, 0.5, 2, 4]), step_s=2)
        lane = [int(cart[1:]) for spot in ("W1", "W2", "W3") for cart in vault.plant.floor.standing[spot]]
        assert [no for no in lane if no not in withdrawn] == [no for no in called if no in lane and no not in withdrawn]
    vault.rest()  # Fails if the floor ever saw two carts at one place.

    to_berths = [
        int(one["container_code"][1:]) for one in vault.plant.events("task.created") if "H" in str(one["end_point"])
    ]
    assert [no for no in to_berths if no not in withdrawn] == [no for no in called if no not in withdrawn]
    assert all(place.startswith("S") for place in vault.places(*withdrawn))
    assert (len(vault.plant.events("delivery.completed")), vault.plant.alarms()) == (1, [])
