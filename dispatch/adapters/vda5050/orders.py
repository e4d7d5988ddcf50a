"""One VDA 5050 order and its updates.

An order ends at the first node with an action that the vehicle must stop for. So nothing is ever released beyond an
action that may fail, and no update has to be stitched to such a node, which vehicles handle in different ways.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple

from dispatch.adapters.vda5050.incoming import FAILED, FINISHED, ActionState, State
from dispatch.adapters.vda5050.outgoing import Dialect, Message, required
from dispatch.adapters.vda5050.troubles import sentence
from dispatch.fleet.rules.reconciling import says_destination_is_occupied, says_source_is_empty
from dispatch.traffic.roads import Roads
from dispatch.traffic.timetable import Visit
from warehouse.driving import RequiredAction


class Errand(NamedTuple):
    action: str  # Blank: only to get there.
    location: str


@dataclass
class Order:
    """It is stored as JSON, so a list may come back in place of a tuple."""

    id: str
    base: list[str]  # From the last node that the vehicle has reported.
    follows: str = ""  # The id of the order that the vehicle had before.
    first_sequence: int = 0
    horizon: list[str] = field(default_factory=list)
    body: Message = field(default_factory=dict)  # Of the latest update.
    is_confirmed: bool = False
    confirmed_sequence: int = -1  # The end of the base that the vehicle is known to have.
    is_closed: bool = False
    awaited: list[str] = field(default_factory=list)  # The ids of the actions that it ends with.
    has_errand: bool = False  # It ends with the job's next errand, which is then the last of those actions.
    is_given_up: bool = False

    @property
    def last_sequence(self) -> int:
        return self.first_sequence + 2 * (len(self.base) - 1)

    @property
    def update_id(self) -> int:
        return int(self.body.get("orderUpdateId", -1))

    def nodes_passed(self, state: State) -> int:
        """The first state of an order may still have the last one's node, so that is held against what is left."""
        passed, odd = divmod(state.last_sequence - self.first_sequence, 2)
        fits = not odd and 0 < passed < len(self.base) and self.base[passed] == state.last_node
        return passed if fits and all(node.sequence > state.last_sequence for node in state.nodes) else 0

    @property
    def is_under_way(self) -> bool:
        """The vehicle has something to do for it, if only to answer."""
        return len(self.base) > 1 or self.is_closed or self.is_given_up or not self.is_confirmed

    def _actions_in(self, state: State) -> dict[str, ActionState]:
        return {key: action for key, action in state.actions.items() if key.startswith(f"{self.id}-")}

    def has_ended(self, state: State, charges: bool) -> bool:
        if not self.is_confirmed or len(self.base) > 1:
            return False
        if not self.awaited:
            return not (state.nodes or state.driving)
        if charges and state.charging:  # Some vehicles have that action running for as long as they charge.
            return True
        return all(key in state.actions and state.actions[key].status == FINISHED for key in self.awaited)

    def is_active(self, state: State) -> bool:
        """Whether the vehicle has anything to cancel."""
        return bool(state.nodes) or any(
            one.status not in (FINISHED, FAILED) for one in self._actions_in(state).values()
        )

    def is_left_undone(self, state: State) -> bool:
        """The vehicle stands and does nothing more for it, or has another's order."""
        if state.order_id != self.id:
            return bool(state.nodes) or not state.driving
        return not (state.driving or self.is_active(state))

    def is_lost(self, state: State) -> bool:
        has_yet_to_come = (
            not self.is_confirmed and state.order_id == self.id and self.first_sequence >= self.confirmed_sequence
        )
        return self.confirmed_sequence >= 0 and self.is_left_undone(state) and not has_yet_to_come

    def failure_in(self, state: State) -> str:
        """An action that waits to be retried has failed too. The task's retry makes that decision."""
        for key, action in self._actions_in(state).items():
            if action.status in (FAILED, "RETRIABLE"):
                about_it = (error.text for error in state.errors if error.references.get("actionId") == key)
                said = action.result or next(about_it, state.text_of())
                is_understood = says_source_is_empty(said) or says_destination_is_occupied(said)
                return said if is_understood else sentence(f"{action.type or 'an action'} failed", said)
        return state.text_of("CRITICAL") if self.is_confirmed else ""

    def refusal_in(self, state: State) -> str:
        update = str(self.update_id)
        about_it = (one for one in state.errors if one.references.get("orderId") == self.id)
        return next((one.text for one in about_it if one.references.get("orderUpdateId", update) == update), "")


@dataclass
class Sending:
    """How the latest update has fared."""

    at: float = -inf
    times: int = 0
    may_be_refused: bool = False  # The vehicle could take no order when it came, so a refusal means nothing.


class OrderWriter:
    def __init__(self, roads: Roads, dialect: Dialect, vehicle_type: str, order: Order) -> None:
        self.roads, self.dialect, self.type, self.order = roads, dialect, vehicle_type, order
        self.nodes: list[Message] = []
        self.edges: list[Message] = []
        if order.body:
            decision_point = next(node for node in reversed(order.body["nodes"]) if node["released"])
            self.nodes.append(dialect.stitching_node(decision_point))
        else:
            self.nodes.append(dialect.node(roads.layout[order.base[0]], None, 0, []))

    def release(self, visit: Visit) -> None:
        assert visit.road
        order, code, sequence = self.order, self.roads.codes[visit.node], self.order.last_sequence + 2
        rule = self.roads.layout.node_rule(code, self.type)
        actions = self._actions(rule.actions if rule else (), sequence)
        self._add(visit, sequence, actions, self._actions(visit.road.rule.actions, sequence - 1))
        order.base = [*order.base, code]
        order.awaited = [action["actionId"] for action in actions if action["blockingType"] != "NONE"]
        order.is_closed = bool(order.awaited)

    def end_with(self, errand: Errand, container: str, load_parameters: Mapping[str, Any]) -> None:
        order = self.order
        order.is_closed = order.has_errand = True
        if not errand.action:
            return
        layout, action_id = self.roads.layout, f"{order.id}-{errand.action}"
        rule = layout.node_rule(order.base[-1], self.type)
        offered = next((one for one in (rule.actions if rule else ()) if one.type == errand.action), None)
        parameters = dict(load_parameters if container else {}) | dict(offered.parameters if offered else {})
        if container:
            height = layout[errand.location].height
            parameters |= {"loadId": container} | ({} if height is None else {"height": height})
            parameters.setdefault("stationName", errand.location)
        self.nodes[-1]["actions"].append(self.dialect.action(action_id, errand.action, "HARD", parameters))
        order.awaited = [*order.awaited, action_id]

    def finish(self, horizon: Sequence[Visit]) -> None:
        order = self.order
        for n, visit in enumerate(horizon, 1):
            self._add(visit, order.last_sequence + 2 * n, None, None)
        order.horizon, order.is_confirmed = [self.roads.codes[visit.node] for visit in horizon], False
        order.body = {
            "orderId": order.id,
            "orderUpdateId": order.update_id + 1,
            "nodes": self.nodes,
            "edges": self.edges,
        }

    def _add(self, visit: Visit, sequence: int, at_node: list[Message] | None, on_edge: list[Message] | None) -> None:
        assert visit.road
        place = self.roads.places[visit.node]
        self.edges.append(self.dialect.edge(self.nodes[-1]["nodeId"], place.code, visit.road, sequence - 1, on_edge))
        self.nodes.append(
            self.dialect.node(place, self.roads.layout.node_rule(place.code, self.type), sequence, at_node)
        )

    def _actions(self, actions: Sequence[RequiredAction], sequence: int) -> list[Message]:
        return [
            self.dialect.action(f"{self.order.id}-{sequence}-{n}", one.type, one.blocking, dict(one.parameters))
            for n, one in enumerate(required(actions) if actions else ())
        ]
