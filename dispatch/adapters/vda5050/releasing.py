"""Turning as much of a vehicle's plan as it may have now into an order, or into the order's next update."""

import math
from collections.abc import Callable
from itertools import takewhile

from dispatch.adapters.vda5050.contact import Contact
from dispatch.adapters.vda5050.orders import Order, OrderWriter
from dispatch.traffic.control import Traffic
from dispatch.traffic.locating import ON_THE_SPOT_M
from dispatch.traffic.timetable import Vehicle, Visit

BASE_S = 2  # Of driving beyond the next node, so that the vehicle need not brake for the end of its base.
HORIZON_NODES = 3
DEVIATION_MARGIN_M = 0.2


class Release:
    def __init__(
        self, traffic: Traffic, vehicle: Vehicle, contact: Contact, add_errand: Callable[[OrderWriter], None]
    ) -> None:
        self.traffic, self.vehicle, self.contact, self._add_errand = traffic, vehicle, contact, add_errand
        self._most_nodes = max(2, contact.factsheet.most_nodes or math.inf)

    def begin(self, order: Order, off_its_node_m: float) -> None:
        """With a base of two nodes, the vehicle stands on the path between them."""
        writer = self._writer(order)
        if off_its_node_m > ON_THE_SPOT_M:
            self.contact.dialect.allow_deviation(writer.nodes[0], round(off_its_node_m + DEVIATION_MARGIN_M, 2))
        for visit in self.vehicle.visits[1 : self.vehicle.held]:
            writer.release(visit)
        self._finish(order, writer)

    def begin_on_the_spot(self, order: Order) -> None:
        self._add_errand(writer := self._writer(order))
        writer.finish([])

    def extend(self, order: Order) -> bool:
        """Returns whether there is an update. A horizon that is left over would keep the order from ending."""
        may_go_on = self._needs_more_base() and not self.traffic.waits_for(self.vehicle)
        if is_due := bool(may_go_on or (order.horizon and not self._horizon(1))):
            self._finish(order, self._writer(order))
        return is_due

    def _writer(self, order: Order) -> OrderWriter:
        return OrderWriter(self.traffic.roads, self.contact.dialect, self.vehicle.type, order)

    def _finish(self, order: Order, writer: OrderWriter) -> None:
        while not order.is_closed and len(writer.nodes) < self._most_nodes and self._needs_more_base():
            if not (visit := self.traffic.release(self.vehicle)):
                break
            writer.release(visit)
            if visit.stop:
                self._add_errand(writer)
        room = 0 if order.is_closed else min(HORIZON_NODES, self._most_nodes - len(writer.nodes))
        writer.finish(self._horizon(int(room)))

    def _needs_more_base(self) -> bool:
        visits, held = self.vehicle.visits, self.vehicle.held
        if held == len(visits) or not visits[held].road:
            return False
        return sum(visit.road.seconds(self.vehicle.speed) for visit in visits[2:held] if visit.road) < BASE_S

    def _horizon(self, most: int) -> list[Visit]:
        held, horizon = self.vehicle.held, list[Visit]()
        for visit in takewhile(lambda visit: visit.road, self.vehicle.visits[held : held + most]):
            horizon.append(visit)
            if visit.stop:
                break
        return horizon
