"""One steered vehicle's state machine: from its job and its plan to orders, and from its states back.

One update is under way at a time. Ground is given back only on the vehicle's own word that it has passed or stopped.
"""

import math
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from dispatch.adapters.vda5050.contact import Contact, Outbox
from dispatch.adapters.vda5050.incoming import FAILED, FINISHED, INTERVENED, TAKING_ORDERS, State
from dispatch.adapters.vda5050.jobs import UNKNOWN_LOAD, Jobs
from dispatch.adapters.vda5050.orders import Errand, Order, OrderWriter, Sending
from dispatch.adapters.vda5050.setup import Setup, VehicleSetup
from dispatch.adapters.vda5050.troubles import Cause, Trouble, trouble_in
from dispatch.fleet.rules.reconciling import says_destination_is_occupied, says_source_is_empty
from dispatch.traffic import locating
from dispatch.traffic.control import Traffic
from dispatch.traffic.locating import ON_THE_SPOT_M, Position, Standing
from dispatch.traffic.timetable import Stop, Vehicle, Visit
from warehouse.driving import DROP, PICK, START_CHARGING

BASE_S = 2  # Of driving beyond the next node, so that the vehicle need not brake for the end of its base.
HORIZON_NODES = 3
MOVED_M, OFF_ROUTE_M, TURNED_RADIANS = 0.2, 1, 0.1
STALLED_S, ACTION_STALLED_S = 8, 60
DOUBT_S = 1  # A state may show the order as ended a moment before it shows the last node.
# After a job, the next one comes within this time if at all. At a station that keeps vehicles, so does word of that.
LINGER_S, LINGER_TO_BE_KEPT_S = 0.3, 2
MOST_INSTANT_ACTION_STATES = 10


class Pilot:
    traffic: Traffic
    vehicle: Vehicle

    def __init__(
        self,
        own: VehicleSetup,
        setup: Setup,
        outbox: Outbox,
        record: dict[str, Any],
        now: float,
        warn: Callable[[Vehicle], None],
    ) -> None:
        """`warn` is told when the vehicle has turned up where it was not expected."""
        self.code, self.own, self.setup, self.outbox, self._warn = own.code, own, setup, outbox, warn
        self.contact, self.jobs = Contact(own.identity, own.version, outbox, now), Jobs(own.code, outbox, record)
        self.order = Order(**record["order"]) if record.get("order") else None
        self.position = Position(*record["position"]) if record.get("position") else None
        self.is_paused_by_us: bool = record.get("is_paused_by_us", False)
        self._put_by_hand = record.get("put_by_hand", own.put_by_hand)
        self._sending = Sending(now - setup.answer_within_s + DOUBT_S, 1, may_be_refused=True)
        self._misplaced: Trouble | None = None
        self._rests_at: Position | None = None  # As it said when it was last placed, or ended an order.
        self._moved_at, self._moved_to = now, self.position
        self._doubted_at = self._charging_since = math.inf
        self._lingers_until = -math.inf
        self.trouble: Trouble | None = None
        self.is_stalled = False

    def record(self) -> dict[str, Any]:
        codes, vehicle = self.traffic.roads.codes, self.vehicle
        return self.jobs.record() | {
            "identity": self.own.identity,
            "order": self.order and vars(self.order).copy(),
            "nodes": [codes[visit.node] for visit in vehicle.visits[: vehicle.held]],
            "ground": [codes[node] for node in vehicle.ground],
            "position": self.position,
            "is_paused_by_us": self.is_paused_by_us,
            "put_by_hand": self._put_by_hand,
        }

    def _changed(self) -> None:
        self.outbox.changed[self.code] = None

    # Where it stands

    def join(self, traffic: Traffic, record: dict[str, Any], now: float) -> None:
        """It takes the ground that its record has, or else the place where it was set up."""
        own, index = self.own, traffic.roads.index
        self.traffic, self.vehicle = traffic, Vehicle(own.code, own.radius, own.speed, own.type, frozen=True)
        codes = record.get("nodes", [] if self.position else self._nodes_of(own.location))
        nodes, ground = ([index[code] for code in some if code in index] for some in (codes, record.get("ground", ())))
        is_whole = len(nodes) == len(codes)
        if self.position and not (is_whole and nodes):
            ground += locating.ground_around(traffic.roads, self.position, own.radius)
        self._place(Standing(tuple(nodes or ground[:1]), tuple(ground)), now)
        if self.order and not (is_whole and all(visit.road for visit in self.vehicle.visits[1:])):
            self.order.is_given_up = True
        self._rests_at = None

    def _nodes_of(self, location: str | None) -> list[str]:
        layout = self.traffic.roads.layout
        return list(layout.nodes_for(location, self.own.type)[:1]) if location and location in layout else []

    def _place(self, standing: Standing, now: float) -> None:
        self._note_load()
        self.traffic.place(self.vehicle, standing.nodes, now, standing.ground)
        self._request_stops()
        self._changed()

    def _note_load(self) -> None:
        """As it will be at the end of its base."""
        errand = self._released_errand
        self.vehicle.loaded = errand.action == PICK if errand else bool(self.jobs.holding or self.jobs.is_loaded)

    @property
    def _released_errand(self) -> Errand | None:
        job = self.jobs.current
        return job.errands[0] if job and self.order and self.order.has_errand else None

    def _request_stops(self) -> None:
        job, roads, stops = self.jobs.current, self.traffic.roads, list[Stop]()
        for action, location in job.errands[bool(self._released_errand) :] if job and not job.ending else ():
            nodes = roads.layout.nodes_for(location, self.own.type, action) if location in roads.layout else ()
            if not nodes:
                self.jobs.fail(f"it cannot serve {location}")
                stops = []
                break
            seconds = self.own.handling_s if action in (PICK, DROP) else 0
            stops.append(Stop(tuple(roads.index[node] for node in nodes), seconds, action == PICK))
        self.traffic.request(self.vehicle, stops)

    def follow_put_by_hand(self, now: float) -> None:
        if self._put_by_hand == (put := self.own.put_by_hand) or not put:
            return
        self._put_by_hand = put
        self._changed()
        if not self.contact.is_online:
            self._drop_order(None, "it was moved by hand")
            self.position = self._rests_at = None
            self._place(Standing(tuple(map(self.traffic.roads.index.__getitem__, self._nodes_of(put[1])))), now)

    def _locate(self, state: State, now: float) -> None:
        """For a vehicle without an order from here. It keeps its ground for as long as it cannot say where it is."""
        roads, vehicle, position = self.traffic.roads, self.vehicle, state.position
        released = [roads.index[one.node] for one in state.nodes if one.released and one.node in roads.index]
        was_misplaced, self._misplaced = self._misplaced, None
        if position and not roads.levels_of.get(position.map_id):
            self._misplaced = Trouble(Cause.UNKNOWN_MAP, position.map_id)
            return
        if not position and (state.is_lost or state.last_node not in roads.index):
            self._misplaced = Trouble(Cause.LOST)
            return
        is_unmoved = position and self._rests_at and math.dist(position[:2], self._rests_at[:2]) <= MOVED_M
        if (
            is_unmoved
            and not (was_misplaced or state.nodes)
            and self._rests_at
            and position
            and position[2] == self._rests_at[2]
        ):
            return
        self._note_load()
        base = tuple(visit.node for visit in vehicle.visits[: vehicle.held])
        if position:
            standing = locating.locate(self.traffic.table, vehicle, position, self._likely_nodes(state, base))
        else:
            standing = Standing((roads.index[state.last_node],))
        if state.nodes:
            self._misplaced = Trouble(Cause.FOREIGN_ORDER)
            held = (*standing.nodes, *standing.ground, *released)
            standing = Standing(held[:1], tuple(dict.fromkeys(held[1:])))
        elif not standing.can_leave:
            self._misplaced = Trouble(Cause.HEMMED_IN if standing.is_on_paths else Cause.OFF_THE_PATHS)
        self._rests_at = position
        if standing.nodes != base or set(standing.ground) - set(base[:1]) != set(vehicle.ground):
            self._place(standing, now)
            self._warn(vehicle)

    def _likely_nodes(self, state: State, base: Sequence[int]) -> list[int]:
        """One that was stopped on its way goes on, since a path may allow no turning."""
        if len(base) > 1:
            return list(base[1:])
        return [
            *base,
            *(
                [self.traffic.roads.index[state.last_node]]
                if not base and state.last_node in self.traffic.roads.index
                else []
            ),
        ]

    # What it is asked

    def take_command(self, command: dict[str, Any]) -> bool:
        """Returns whether to acknowledge it."""
        if command["action"] == "CANCEL":
            self.jobs.cancel(command["cancels"])
        elif self.jobs.current:
            return command["msg_id"] in self.jobs.seen
        elif self.jobs.take(command):
            self._lingers_until = -math.inf
            self._note_load()
            self._request_stops()
        return True

    def recall(self) -> None:
        """Another vehicle has turned up on its base. That cannot be taken back, but it can be asked to stop."""
        if self.order and not self.order.is_given_up:
            self.order.is_given_up = True
            self._changed()

    # What it says

    def take_state(self, state: State, now: float) -> None:
        if not self.contact.take_state(state, now):
            return
        errand, position = self._released_errand, state.position
        self.jobs.sense(state, is_setting_down=bool(errand and errand.action == DROP))
        if position and self.traffic.roads.levels_of.get(position.map_id):
            self.position, before = position, self._moved_to
            if (
                not before
                or math.dist(position[:2], before[:2]) > MOVED_M
                or abs(position.theta - before.theta) > TURNED_RADIANS
            ):
                self._moved_at, self._moved_to = now, position
        if state.mode not in (*TAKING_ORDERS, INTERVENED):
            self.jobs.fail(Trouble(Cause.NOT_AUTOMATIC, state.text_of()).text)
        elif fatal := state.text_of("FATAL"):
            self.jobs.fail(fatal)
        if self.order:
            self._follow_order(self.order, state, now)
        if not self.order:
            self._locate(state, now)

    def _follow_order(self, order: Order, state: State, now: float) -> None:
        is_ours = state.order_id == order.id
        if is_ours and state.update_id >= order.update_id and not order.is_confirmed:
            order.is_confirmed, order.confirmed_sequence = True, order.last_sequence
        if is_ours:
            self._follow_progress(order, state, now)
            if self._has_ended(order, state):
                self._finish_order(order, state, now)
                return
            self._follow_failures(order, state)
        if not order.is_confirmed and not order.is_given_up:
            self._follow_refusal(order, state, now)
        if state.position and not locating.is_near_base(self.traffic.roads, self.vehicle, state.position, OFF_ROUTE_M):
            self._hold_ground_off_route(order, state.position, now)
        # What it has not confirmed may still be on its way to it.
        is_settled = order.is_confirmed or now - self._sending.at > self.setup.answer_within_s * (
            self.setup.resends + 1
        )
        is_working = any(
            key.startswith(order.id) and one.status not in (FINISHED, FAILED) for key, one in state.actions.items()
        )
        is_idle = (
            not (state.nodes or state.driving or is_working) if is_ours else not state.driving or bool(state.nodes)
        )
        if order.is_given_up:
            if is_idle and is_settled:
                self._drop_order(state, "")
        elif (
            is_idle
            and order.confirmed_sequence >= 0
            and not (is_ours and order.first_sequence >= order.confirmed_sequence and not order.is_confirmed)
        ):
            self._doubted_at = min(self._doubted_at, now)
            if now - self._doubted_at >= DOUBT_S:
                self.jobs.fail(": ".join(filter(None, ["it has lost its order", state.text_of()])))
                self.recall()
        else:
            self._doubted_at = math.inf

    def _follow_progress(self, order: Order, state: State, now: float) -> None:
        if not (passed := order.nodes_passed(state)):
            return
        # After the layout has changed under it, the ground that it holds is no longer its order's base.
        if self.vehicle.held == len(order.base):
            for _node in range(passed):
                self.traffic.advance(self.vehicle, now)
        order.base, order.first_sequence, self._moved_at = order.base[passed:], state.last_sequence, now
        self._changed()

    def _has_ended(self, order: Order, state: State) -> bool:
        if not order.is_confirmed or len(order.base) > 1:
            return False
        if not order.awaited:
            return not (state.nodes or state.driving)
        errand = self._released_errand
        if errand and errand.action == START_CHARGING and state.charging:
            return True  # Some vehicles have that action running for as long as they charge.
        return all(key in state.actions and state.actions[key].status == FINISHED for key in order.awaited)

    def _finish_order(self, order: Order, state: State, now: float) -> None:
        if self._released_errand:
            self._finish_errand(now)
        self.order, self._doubted_at = None, math.inf
        self._rests_at = None if order.is_given_up else state.position
        self._changed()

    def _finish_errand(self, now: float) -> None:
        location = self.jobs.finish_errand().location
        if self.vehicle.visits:
            self.traffic.finish_stop(self.vehicle, now)
        if not self.jobs.current:
            self._lingers_until = now + (LINGER_TO_BE_KEPT_S if location in self.setup.keeping_stations else LINGER_S)

    def _follow_failures(self, order: Order, state: State) -> None:
        if order.is_given_up:
            return
        for key, action in state.actions.items():
            # Its other state RETRIABLE waits for a decision, which the task's retry makes.
            if action.status in (FAILED, "RETRIABLE") and key.startswith(order.id):
                said = action.result or next(
                    (one.text for one in state.errors if one.references.get("actionId") == key), ""
                )
                is_known = says_source_is_empty(said) or says_destination_is_occupied(said)
                self.jobs.fail(
                    said
                    if is_known
                    else ": ".join(filter(None, [f"{action.type or 'an action'} failed", said or state.text_of()]))
                )
                self.recall()
        if order.is_confirmed and (critical := state.text_of("CRITICAL")):
            self.jobs.fail(critical)
            self.recall()

    def _follow_refusal(self, order: Order, state: State, now: float) -> None:
        sending, about = self._sending, {"orderId": order.id, "orderUpdateId": str(order.update_id)}
        if not self._takes_orders(state) or state.charging:
            sending.times, sending.may_be_refused = 1, True
            return
        named = [
            one.text
            for one in state.errors
            if "orderId" in one.references
            and all(one.references.get(key, value) == value for key, value in about.items())
        ]
        is_ignored = sending.times > self.setup.resends and now - sending.at >= self.setup.answer_within_s
        if (named and not sending.may_be_refused) or is_ignored:
            self.jobs.fail(": ".join(filter(None, ["it refused its order", named[-1] if named else state.text_of()])))
            if named and sending.times == 1:
                sending.at = -math.inf  # Nothing more is on its way.
            self._lingers_until = now + self.setup.answer_within_s
            self.recall()

    def _hold_ground_off_route(self, order: Order, position: Position, now: float) -> None:
        vehicle, ground = self.vehicle, locating.ground_around(self.traffic.roads, position, self.own.radius)
        base = tuple(visit.node for visit in vehicle.visits[: vehicle.held])
        self.recall()
        if set(ground) - set(base[:1]) != set(vehicle.ground):
            self._place(Standing(base or ground[:1], ground), now)
            self._warn(vehicle)

    def _drop_order(self, state: State | None, reason: str) -> None:
        """The vehicle is known to have stopped. What became of an errand is read from what it senses, never guessed."""
        order, errand, jobs = self.order, self._released_errand, self.jobs
        if reason:
            jobs.fail(reason)
        if order and errand and jobs.current and errand.action in (PICK, DROP):
            told = state.actions.get(order.awaited[-1]) if state else None
            place = self.traffic.roads.layout.places.get(order.base[-1])
            is_there = (
                not (state and state.position and place) or math.dist(state.position[:2], place[2:4]) <= OFF_ROUTE_M
            )
            is_sensed = bool(state and state.loads is not None and jobs.senses_loads)
            was_refused = bool(state) and not order.is_confirmed and state.order_id in (order.id, order.follows)  # type: ignore[union-attr]
            is_done = jobs.is_loaded == (errand.action == PICK) if is_sensed else bool(told and told.status == FINISHED)
            if is_done and is_there and not (told and told.status == FAILED and errand.action == DROP):
                jobs.finish_errand()
            elif is_done or not (is_sensed or told or was_refused or (not is_there and len(order.base) > 1)):
                jobs.holding = UNKNOWN_LOAD
                jobs.fail("it is not known what became of its load")
        self.order, self._rests_at, self._doubted_at = None, None, math.inf
        self.contact.forget_asking("cancelOrder")
        self._note_load()
        self._request_stops()
        self._changed()

    # What it is told

    @property
    def is_told_to_stop(self) -> bool:
        return self.setup.is_stopped or self.code in self.setup.stopped

    @property
    def is_free(self) -> bool:
        return bool(self.vehicle.visits) and not (self.jobs.current or self.vehicle.frozen)

    def _takes_orders(self, state: State) -> bool:
        return not (trouble_in(state, False) or state.field_violation)

    def look(self, now: float) -> None:
        """Call a few times a second."""
        order, contact = self.order, self.contact
        expects_news = order and (
            len(order.base) > 1 or order.is_closed or order.is_given_up or not (order.horizon and order.is_confirmed)
        )
        due_in_s = (
            self.setup.answer_within_s if (expects_news or self._misplaced) and not self.is_told_to_stop else None
        )
        contact.keep_in_touch(now, self.setup.offline_after_s, DOUBT_S if self._doubted_at < math.inf else due_in_s)
        if not contact.is_online and now - contact.online_at > self.setup.offline_after_s and not self.jobs.holding:
            self.jobs.fail("it is offline")
        self.act(now)

    def act(self, now: float) -> None:
        job, state = self.jobs.current, self.contact.state
        if job and job.ending:
            self._end_job()
        self._note_condition(now)
        if not (state and self.contact.is_online):
            return
        self._send_instant_actions(state, now)
        order = self.order
        if not self._takes_orders(state) or self.is_told_to_stop or (order and order.is_given_up):
            return
        if order and not order.is_confirmed:
            if now - self._sending.at >= self.setup.answer_within_s and self._sending.times <= self.setup.resends:
                self._send(order, now)
            elif self.contact.heard_at < self._sending.at:
                self._sending.times = min(self._sending.times, self.setup.resends)  # Silence is no refusal.
        elif not self.vehicle.frozen and now >= self._lingers_until and not (order and order.is_closed):
            self._drive_on(state, now)

    def _end_job(self) -> None:
        """With no pick or drop ahead of it, a vehicle cannot touch the container, so its stop is not awaited."""
        self.recall()
        self.traffic.request(self.vehicle, [])
        errand = self._released_errand
        if errand and errand.action in (PICK, DROP):
            return
        if self.order:
            self.order.has_errand = False
        self.jobs.end()
        self._note_load()
        if not self.order:
            self.traffic.forget_plan(self.vehicle)

    def _note_condition(self, now: float) -> None:
        order, state, setup, vehicle = self.order, self.contact.state, self.setup, self.vehicle
        trouble = (state and trouble_in(state, self.is_paused_by_us)) or self._misplaced
        is_due_to_move = order and (len(order.base) > 1 or order.is_closed or not order.is_confirmed)
        if not (is_due_to_move or (state and state.field_violation)) or trouble or self.is_told_to_stop:
            self._moved_at = now
        self.is_stalled = now - self._moved_at > STALLED_S and now - self._moved_at > self._patience_s()
        self.trouble = trouble or None
        is_idle = not (self.jobs.current or order)
        is_stuck = not self.contact.is_online or trouble or self.is_stalled or (order and order.is_given_up)
        vehicle.is_serving = is_idle and self.code in setup.kept and not is_stuck
        vehicle.is_charging = bool(state and state.charging)
        is_held = self.code in setup.stopped or (is_idle and self.code in setup.held)
        self.traffic.freeze(vehicle, bool(is_stuck or is_held or vehicle.is_serving))

    def _patience_s(self) -> float:
        order, vehicle = self.order, self.vehicle
        if order and order.is_confirmed and len(order.base) == 1:
            return ACTION_STALLED_S + 3 * self.own.handling_s
        road = vehicle.visits[1].road if vehicle.held > 1 and not self.position else None
        return STALLED_S + (2 * road.seconds(vehicle.speed) if road else 0)

    def _send_instant_actions(self, state: State, now: float) -> None:
        contact, order, again_s = self.contact, self.order, self.setup.answer_within_s
        if self.is_told_to_stop and not state.paused:
            if not self.is_paused_by_us:
                self.is_paused_by_us = True
                contact.forget_asking("startPause", "stopPause")
                self._changed()
            contact.ask("startPause", now, again_s)
        elif self.is_paused_by_us and not self.is_told_to_stop:
            if state.paused:
                contact.ask("stopPause", now, again_s)
            elif (
                contact.heard_at > contact.asked_at("startPause") + again_s or contact.asked_at("stopPause") > -math.inf
            ):
                self.is_paused_by_us = False
                self._changed()
        is_active = state.nodes or (
            order
            and any(
                key.startswith(order.id) and one.status not in (FINISHED, FAILED) for key, one in state.actions.items()
            )
        )
        if is_active and (order.is_given_up if order else state.mode in TAKING_ORDERS):
            contact.ask("cancelOrder", now, again_s)
        if state.instant_actions > MOST_INSTANT_ACTION_STATES:
            contact.ask("clearInstantActions", now, again_s)
        if order and not order.is_confirmed and not order.is_given_up and state.charging:
            contact.ask("stopCharging", now, again_s)

    def _drive_on(self, state: State, now: float) -> None:
        vehicle, order = self.vehicle, self.order
        if now - self._sending.at < self.contact.factsheet.order_interval_s:
            return
        if order:
            self._extend(order, now)
        elif vehicle.held > 1 or (len(vehicle.visits) > 1 and not self.traffic.waits_for(vehicle)):
            self._start_order(state, now)

    def _start_order(self, state: State, now: float) -> None:
        vehicle, job, roads = self.vehicle, self.jobs.current, self.traffic.roads
        stays = vehicle.held == 1 and not vehicle.visits[1].road
        if state.charging and not (stays and job and job.errands[0].action == START_CHARGING):
            # Many vehicles refuse an order while they charge. Others end their charge only for an order.
            self._charging_since = min(self._charging_since, now)
            if now - self._charging_since < 2 * self.setup.answer_within_s:
                self.contact.ask("stopCharging", now, self.setup.answer_within_s)
                return
        self._charging_since = math.inf
        self.contact.forget_asking("stopCharging")
        order = Order(self.outbox.new_id(), [roads.codes[vehicle.visits[0].node]])
        writer = OrderWriter(roads, self.contact.dialect, vehicle.type, order)
        if stays:
            visit = self.traffic.release(vehicle)
            self.traffic.advance(vehicle, now)
            if not (visit and visit.stop and job):
                return
            if not job.errands[0].action or (state.charging and job.errands[0].action == START_CHARGING):
                self._finish_errand(now)
                return
            self._end_with_errand(writer)
        else:
            off_m = math.dist(state.position[:2], roads.places[vehicle.visits[0].node][2:4]) if state.position else 0
            if off_m > ON_THE_SPOT_M:
                self.contact.dialect.allow_deviation(writer.nodes[0], round(off_m + MOVED_M, 2))
            for visit in vehicle.visits[1 : vehicle.held]:
                writer.release(visit)
            self._release_more(order, writer)
        self.order, order.follows = order, state.order_id
        self._update(order, writer, now)

    def _extend(self, order: Order, now: float) -> None:
        vehicle, nodes = self.vehicle, len(order.base)
        may_go_on = self._needs_more_base() and not self.traffic.waits_for(vehicle)
        # A horizon is only advice, but one that is left over would keep the order from ending.
        is_left_over = order.horizon and not self._horizon(1)
        if may_go_on or is_left_over:
            writer = OrderWriter(self.traffic.roads, self.contact.dialect, vehicle.type, order)
            self._release_more(order, writer)
            if len(order.base) > nodes or is_left_over:
                self._update(order, writer, now)

    def _needs_more_base(self) -> bool:
        vehicle = self.vehicle
        if vehicle.held == len(vehicle.visits) or not vehicle.visits[vehicle.held].road:
            return False
        return (
            sum(visit.road.seconds(vehicle.speed) for visit in vehicle.visits[2 : vehicle.held] if visit.road) < BASE_S
        )

    def _release_more(self, order: Order, writer: OrderWriter) -> None:
        most = max(2, self.contact.factsheet.most_nodes or math.inf)
        while not order.is_closed and len(writer.nodes) < most and self._needs_more_base():
            if not (visit := self.traffic.release(self.vehicle)):
                return
            writer.release(visit)
            if visit.stop:
                self._end_with_errand(writer)

    def _end_with_errand(self, writer: OrderWriter) -> None:
        assert self.jobs.current
        writer.end_with(self.jobs.current.errands[0], self.jobs.current.container, self.own.load_parameters)

    def _horizon(self, most: int) -> list[Visit]:
        ahead, horizon = self.vehicle.visits[self.vehicle.held : self.vehicle.held + most], list[Visit]()
        for visit in takewhile(lambda visit: visit.road, ahead):
            horizon.append(visit)
            if visit.stop:
                break
        return horizon

    def _update(self, order: Order, writer: OrderWriter, now: float) -> None:
        room = (self.contact.factsheet.most_nodes or len(writer.nodes) + HORIZON_NODES) - len(writer.nodes)
        writer.finish([] if order.is_closed else self._horizon(max(0, min(room, HORIZON_NODES))))
        self._sending = Sending()
        self._send(order, now)
        self._changed()

    def _send(self, order: Order, now: float) -> None:
        self._sending.at, self._sending.times = now, self._sending.times + 1
        self.contact.publish("order", order.body)
