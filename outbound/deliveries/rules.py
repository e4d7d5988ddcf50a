"""Who goes where next: the berths and the lane as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Motion(Enum):
    """The state of the task that the loops made for a cart."""

    NONE = auto()
    POOLED = auto()  # No vehicle has it yet, so another task can replace it.
    UNDER_WAY = auto()


class Cart(NamedTuple):
    """A cart that was called and has not reached a berth."""

    key: int
    at: str | None
    place: str | None = None  # The berth or waiting spot that is kept for it. None while it is in the queue.
    motion: Motion = Motion.NONE
    is_unavailable: bool = False  # On hold, missing, or busy with somebody else's task.
    is_place_occupied: bool = False  # Another container stands on the place that is kept for it.
    refused_at: frozenset[str] = frozenset()  # The places that do not take its type.

    def first_of(self, places: Sequence[str]) -> str | None:
        return next((code for code in places if code not in self.refused_at), None)

    @property
    def can_be_sent(self) -> bool:
        return not self.is_unavailable and self.motion != Motion.UNDER_WAY


class Move(NamedTuple):
    key: int
    to: str


@dataclass(frozen=True)
class Bay:
    berths: Sequence[str]  # In order, as is the lane, whose head comes first.
    lane: Sequence[str]
    disabled: frozenset[str] = frozenset()
    taken: frozenset[str] = frozenset()  # Something stands there, or is on its way.

    def usable(self, places: Sequence[str]) -> list[str]:
        return [code for code in places if code not in self.disabled]

    def free(self, places: Sequence[str]) -> list[str]:
        return [code for code in self.usable(places) if code not in self.taken]

    def depth(self, *places: str | None) -> int:
        """How many spots of the lane reach back to the rearmost of these places. 0 if none is in the lane."""
        return max((self.lane.index(code) + 1 for code in places if code in self.lane), default=0)

    def has_berth(self, cart: Cart) -> bool:
        return cart.place in self.berths and (not self.has_lost_its_place(cart) or cart.motion == Motion.UNDER_WAY)

    def has_lost_its_place(self, cart: Cart) -> bool:
        """The place was disabled, occupied or made into something else before the cart got there."""
        return (
            cart.is_place_occupied
            or cart.place in cart.refused_at
            or cart.place not in self.usable([*self.berths, *self.lane])
        )


def queue_pass(bay: Bay, carts: Sequence[Cart], straight_to_berth: bool = False) -> list[Move]:
    """Takes carts off the front of the queue. `carts` is in the order of calling."""
    sent = [cart for cart in carts if cart.place]
    berths = bay.free(bay.berths)
    may_skip_lane = straight_to_berth or berths == bay.usable(bay.berths) or not bay.usable(bay.lane)
    tail = max((bay.depth(cart.at, cart.place) for cart in sent), default=0)
    is_anyone_waiting = tail or not all(map(bay.has_berth, sent))
    if is_anyone_waiting or not may_skip_lane:
        berths = []
    queue = [cart for cart in carts if not cart.place]
    moves, places = [], [*berths, *bay.free(bay.lane[tail:])]
    for cart in queue:
        if not (cart.can_be_sent and (place := cart.first_of(places))):
            break
        # Once a cart waits in the lane, no later one gets ahead of it.
        places = places[places.index(place) + 1 :] if place in bay.lane else [code for code in places if code != place]
        moves.append(Move(cart.key, place))
    return moves


def wait_pass(bay: Bay, carts: Sequence[Cart]) -> list[Move]:
    """Gives a free berth to the head of the lane and moves the rest up. `carts` is in the order of calling."""
    berths, moves, ahead = bay.free(bay.berths), [], 0
    for cart in (cart for cart in carts if cart.place):
        if bay.has_berth(cart):
            to = _back_to_its_place(bay, cart)
        elif (
            (to := cart.first_of(berths)) and cart.can_be_sent and (cart.at in bay.lane or bay.has_lost_its_place(cart))
        ):
            berths.remove(to)
        else:
            berths = []
            to = _spot_further_up(bay, cart, ahead) or _back_to_its_place(bay, cart)
        if to:
            moves.append(Move(cart.key, to))
        if cart.at in bay.lane:
            berths = []  # It is the head until a vehicle has lifted it, or a nearer vehicle would take the next first.
        ahead = max(ahead, bay.depth(cart.at, to or cart.place))
    return moves


def _spot_further_up(bay: Bay, cart: Cart, ahead: int) -> str | None:
    if not cart.can_be_sent or (cart.motion == Motion.POOLED and not bay.has_lost_its_place(cart)):
        return None
    own = bay.depth(cart.place) or bay.depth(cart.at)
    return cart.first_of(bay.free(bay.lane[ahead:own]))


def _back_to_its_place(bay: Bay, cart: Cart) -> str | None:
    """Its move was cancelled, or somebody took it elsewhere."""
    is_off_its_place = cart.motion == Motion.NONE and cart.at != cart.place
    return cart.place if is_off_its_place and cart.can_be_sent and not bay.has_lost_its_place(cart) else None
