"""One steered vehicle's state machine: from its job and its plan to orders, and from its states back.

One update is under way at a time. Ground is given back only on the vehicle's own word that it has passed or stopped.
"""

from collections.abc import Callable
from math import dist, inf
from typing import Any

from dispatch.adapters.vda5050.contact import Contact, Outbox
from dispatch.adapters.vda5050.incoming import FAILED, FINISHED, INTERVENED, TAKING_ORDERS, State
from dispatch.adapters.vda5050.jobs import UNKNOWN_LOAD, Jobs
from dispatch.adapters.vda5050.orders import Errand, Order, OrderWriter, Sending
from dispatch.adapters.vda5050.releasing import Release
from dispatch.adapters.vda5050.setup import Setup, VehicleSetup
from dispatch.adapters.vda5050.troubles import Cause, Trouble, sentence, trouble_in
from dispatch.adapters.vda5050.whereabouts import MOVED_M, OFF_ROUTE_M, Whereabouts
from dispatch.traffic.control import Traffic
from dispatch.traffic.locating import Position
from dispatch.traffic.timetable import Stop, Vehicle
from warehouse.driving import DROP, PICK, START_CHARGING

TURNED_RADIANS = 0.1
# Others drive round a vehicle that has stood for the first of these times. After the second, a person is called.
STALLED_S, STALLED_FOR_GOOD_S = 8, 60
LONGEST_ACTION_S = 60
REFUSALS_IN_A_ROW, REST_AFTER_REFUSALS_S = 3, 30
DOUBT_S = 1  # A state may show the order as ended a moment before it shows the last node.
# After a job, the next one comes within this time if at all. At a station that keeps vehicles, so does word of that.
LINGER_S, LINGER_TO_BE_KEPT_S = 0.3, 2
MOST_INSTANT_ACTION_STATES = 10


class Pilot:
    traffic: Traffic
    whereabouts: Whereabouts
    vehicle: Vehicle

    def __init__(self, own: VehicleSetup, setup: Setup, outbox: Outbox, record: dict[str, Any], now: float) -> None:
        self.code, self.own, self.setup, self.outbox = own.code, own, setup, outbox
        self.contact, self.jobs = Contact(own.identity, own.version, outbox, now), Jobs(own.code, outbox, record)
        self.order = Order(**record["order"]) if record.get("order") else None
        self.trouble: Trouble | None = None
        self.is_stalled = False
        self._is_paused_by_us: bool = record.get("is_paused_by_us", False)
        self._put_by_hand = record.get("put_by_hand", own.put_by_hand)
        self._sending = Sending(now - setup.answer_within_s + DOUBT_S, 1, may_be_refused=True)
        self._moved_at, self._moved_to = now, Position(inf, inf, "")
        self._doubted_at = self._charging_since = inf
        self._lingers_until = self._refused_at = -inf
        self._stopped_at = now
        self._refusals: list[str] = []

    def join(self, traffic: Traffic, record: dict[str, Any], warn: Callable[[Vehicle], None], now: float) -> None:
        """`warn` is told when the vehicle has turned up where it was not expected."""

        def on_placed() -> None:
            self._request_stops()
            warn(self.vehicle)

        self.traffic, self.whereabouts = traffic, Whereabouts(self.own, traffic, record, on_placed, now)
        self.vehicle = self.whereabouts.vehicle
        self._request_stops()
        is_whole = self.order and self.whereabouts.record()["nodes"] == self.order.base
        if not (is_whole and all(visit.road for visit in self.vehicle.visits[1:])):
            self.recall()  # The layout has changed under it.

    def record(self) -> dict[str, Any]:
        own = {
            "identity": self.own.identity,
            "is_paused_by_us": self._is_paused_by_us,
            "put_by_hand": self._put_by_hand,
        }
        return own | self.jobs.record() | self.whereabouts.record() | {"order": self.order and vars(self.order).copy()}

    def _changed(self) -> None:
        self.outbox.changed[self.code] = None

    @property
    def is_free(self) -> bool:
        return bool(self.vehicle.visits) and not (self.jobs.current or self.vehicle.frozen)

    @property
    def _is_told_to_stop(self) -> bool:
        return self.setup.is_stopped or self.code in self.setup.stopped

    @property
    def _released_errand(self) -> Errand | None:
        job = self.jobs.current
        return job.errands[0] if job and self.order and self.order.has_errand else None

    @property
    def _may_touch_a_load(self) -> bool:
        return bool((errand := self._released_errand) and errand.action in (PICK, DROP))

    # What it is asked

    def take_command(self, command: dict[str, Any]) -> bool:
        """Returns whether to acknowledge it."""
        if command["action"] == "CANCEL":
            self.jobs.cancel(command["cancels"])
        elif self.jobs.current:
            return command["msg_id"] in self.jobs.seen
        elif self.jobs.take(command):
            self._lingers_until = -inf
            self._request_stops()
        return True

    def _request_stops(self) -> None:
        job, released, roads, stops = self.jobs.current, self._released_errand, self.traffic.roads, list[Stop]()
        self.vehicle.loaded = released.action == PICK if released else bool(self.jobs.holding or self.jobs.is_loaded)
        for action, location in job.errands[bool(released) :] if job else ():
            nodes = roads.layout.nodes_for(location, self.own.type, action) if location in roads.layout else ()
            if not nodes:
                self.jobs.fail(f"it cannot serve {location}")
            seconds = self.own.handling_s if action in (PICK, DROP) else 0
            stops.append(Stop(tuple(roads.index[node] for node in nodes), seconds, action == PICK))
        self.traffic.request(self.vehicle, [] if job and job.ending else stops)
        self._changed()

    def recall(self) -> None:
        """Its base cannot be taken back, but it can be asked to stop. Its job goes on from where it then stands."""
        if self.order and not self.order.is_given_up:
            self.order.is_given_up = True
            self._changed()

    def _give_up(self, reason: str) -> None:
        self.jobs.fail(reason)
        self.recall()

    def follow_put_by_hand(self, now: float) -> None:
        if not (put := self.own.put_by_hand) or put == self._put_by_hand:
            return
        self._put_by_hand = put
        self._changed()
        if not self.contact.is_online:
            self.jobs.fail("it was moved by hand")
            self._drop_order(None)
            self.whereabouts.put_at(put[1], now)

    # What it says

    def take_state(self, state: State, now: float) -> None:
        if not self.contact.take_state(state, now):
            return
        errand, position, before = self._released_errand, state.position, self._moved_to
        self.jobs.sense(state, is_setting_down=bool(errand and errand.action == DROP))
        self.whereabouts.note_position(position)
        if position and (
            dist(position[:2], before[:2]) > MOVED_M or abs(position.theta - before.theta) > TURNED_RADIANS
        ):
            self._moved_at, self._moved_to = now, position
        if state.mode not in (*TAKING_ORDERS, INTERVENED):
            self._give_up(sentence(Cause.NOT_AUTOMATIC.value, state.text_of()))
        elif fatal := state.text_of("FATAL"):
            self._give_up(fatal)
        if self.order:
            self._follow_order(self.order, state, now)
        if not self.order:
            self.whereabouts.follow(state, now)

    def _follow_order(self, order: Order, state: State, now: float) -> None:
        if state.order_id == order.id:
            self._follow_progress(order, state, now)
            errand = self._released_errand
            if order.has_ended(state, charges=bool(errand and errand.action == START_CHARGING)):
                self._finish_order(order, state, now)
                return
            if not order.is_given_up and (failure := order.failure_in(state)):
                self._give_up(failure)
        if not (order.is_confirmed or order.is_given_up):
            self._follow_refusal(order, state, now)
        if self.whereabouts.is_off_route(state, now):
            self.recall()
        if order.is_given_up:
            # What it has not confirmed may still be on its way to it.
            is_settled = order.is_confirmed or now - self._sending.at > self.setup.longest_delay_s
            if is_settled and order.is_left_undone(state):
                self._drop_order(state)
        elif order.is_lost(state):
            self._doubted_at = min(self._doubted_at, now)
            if now - self._doubted_at >= DOUBT_S:
                self._give_up(sentence("it has lost its order", state.text_of()))
        else:
            self._doubted_at = inf

    def _follow_progress(self, order: Order, state: State, now: float) -> None:
        if state.update_id >= order.update_id and not order.is_confirmed:
            order.is_confirmed, order.confirmed_sequence, self._refusals = True, order.last_sequence, []
        if not (passed := order.nodes_passed(state)):
            return
        # After the layout has changed under it, the ground that it holds is no longer its order's base.
        for _node in range(passed if self.vehicle.held == len(order.base) else 0):
            self.traffic.advance(self.vehicle, now)
        order.base, order.first_sequence, self._moved_at = order.base[passed:], state.last_sequence, now
        self._changed()

    def _follow_refusal(self, order: Order, state: State, now: float) -> None:
        sending = self._sending
        if not _takes_orders(state) or state.charging:
            sending.times, sending.may_be_refused = 1, True
            return
        refusal = order.refusal_in(state)
        is_ignored = sending.times > self.setup.resends and now - sending.at >= self.setup.answer_within_s
        if is_ignored or (refusal and not sending.may_be_refused):
            self._refusals, self._refused_at = [*self._refusals[-REFUSALS_IN_A_ROW:], refusal or state.text_of()], now
            self._give_up(sentence("it refused its order", self._refusals[-1]))
            if refusal and sending.times == 1:
                sending.at = -inf  # Nothing more is on its way.

    def _finish_order(self, order: Order, state: State, now: float) -> None:
        if self._released_errand:
            self._finish_errand(now)
        self._close_order(None if order.is_given_up else state.position)

    def _finish_errand(self, now: float) -> None:
        location = self.jobs.finish_errand().location
        if self.vehicle.visits:
            self.traffic.finish_stop(self.vehicle, now)
        if not self.jobs.current:
            self._lingers_until = now + (LINGER_TO_BE_KEPT_S if location in self.setup.keeping_stations else LINGER_S)

    def _close_order(self, rests_at: Position | None) -> None:
        self.order, self._doubted_at = None, inf
        self.whereabouts.note_order_ended(rests_at)
        self.contact.forget_asking("cancelOrder")
        self._changed()

    def _drop_order(self, state: State | None) -> None:
        """The vehicle has stopped short of the order's end. Without `state`, a person says so."""
        if self.order and self._may_touch_a_load:
            self._settle_load(self.order, state)
        self._close_order(None)
        self._request_stops()

    def _settle_load(self, order: Order, state: State | None) -> None:
        """Whether the pick or drop took place is read from what the vehicle senses or says, and never guessed."""
        jobs, is_pick = self.jobs, bool((errand := self._released_errand) and errand.action == PICK)
        status = told.status if state and (told := state.actions.get(order.awaited[-1])) else ""
        has_arrived = len(order.base) == 1
        is_there = self.whereabouts.distance_to(order.base[-1]) <= (OFF_ROUTE_M if has_arrived else MOVED_M)
        if state and state.loads is not None and jobs.senses_loads:
            is_done = jobs.is_loaded == is_pick
            is_certain = not is_done or (is_there and (is_pick or status != FAILED))
        else:
            never_had_it = state and not order.is_confirmed and state.order_id in (order.id, order.follows)
            is_done = status == FINISHED
            is_certain = bool(status or never_had_it or (state and not (has_arrived or is_there)))
        if not is_certain:
            jobs.holding = UNKNOWN_LOAD
            jobs.fail("it is not known what became of its load")
        elif is_done:
            jobs.finish_errand()

    # What it is told

    def look(self, now: float) -> None:
        """Call a few times a second."""
        order, contact, setup = self.order, self.contact, self.setup
        expects_news = (order and (order.is_under_way or not order.horizon)) or self.whereabouts.trouble
        due_in_s = setup.answer_within_s if expects_news and not self._is_told_to_stop else None
        contact.keep_in_touch(now, setup.offline_after_s, DOUBT_S if self._doubted_at < inf else due_in_s)
        is_gone = not contact.is_online and now - contact.online_at > setup.offline_after_s
        if is_gone and not (self.jobs.holding or self._may_touch_a_load):
            self.jobs.fail("it is offline")
        self.act(now)

    def act(self, now: float) -> None:
        job, state = self.jobs.current, self.contact.state
        if job and job.ending:
            self._end_job()
        self._note_condition(now)
        if not (state and self.contact.is_online):
            return
        self._follow_stop(state, now)
        self._send_instant_actions(state, now)
        order = self.order
        if not _takes_orders(state) or self._is_told_to_stop or (order and order.is_given_up):
            return
        if order and not order.is_confirmed:
            self._resend(order, now)
        elif not self.vehicle.frozen and now >= self._lingers_until and not (order and order.is_closed):
            self._drive_on(state, now)

    def _end_job(self) -> None:
        """With no pick or drop ahead of it, a vehicle cannot touch the container, so its stop is not awaited."""
        self.recall()
        if self._may_touch_a_load:
            return
        if self.order:
            self.order.has_errand = False
        self.jobs.end()
        self._request_stops()
        self.traffic.forget_plan(self.vehicle)

    def _note_condition(self, now: float) -> None:
        order, state, setup, vehicle = self.order, self.contact.state, self.setup, self.vehicle
        trouble = (state and trouble_in(state, self._is_paused_by_us)) or self.whereabouts.trouble
        if not trouble and len(self._refusals) >= REFUSALS_IN_A_ROW and now - self._refused_at < REST_AFTER_REFUSALS_S:
            trouble = Trouble(Cause.REFUSING, self._refusals[-1])
        is_due_to_move = (order and order.is_under_way) or (state and state.field_violation and vehicle.stops)
        if trouble or self._is_told_to_stop or not is_due_to_move:
            self._moved_at = now
        late_s = now - self._moved_at
        late_s -= self._slowness_s() if late_s > STALLED_S else 0
        self.is_stalled = late_s > STALLED_S
        if state and late_s > STALLED_FOR_GOOD_S:
            trouble = Trouble(Cause.STALLED, state.text_of())
        self.trouble, is_idle = trouble, not (self.jobs.current or order)
        is_stuck = not self.contact.is_online or trouble or self.is_stalled or (order and order.is_given_up)
        vehicle.is_serving = is_idle and not is_stuck and self.whereabouts.is_at(setup.kept.get(self.code))
        vehicle.is_charging = bool(state and state.charging)
        is_held = self.code in setup.stopped or (is_idle and self.code in setup.held)
        self.traffic.freeze(vehicle, bool(is_stuck or is_held or vehicle.is_serving))

    def _slowness_s(self) -> float:
        """How long it may rightly show no progress."""
        order, vehicle = self.order, self.vehicle
        if order and order.is_confirmed and order.is_closed and len(order.base) == 1:
            return LONGEST_ACTION_S + 3 * self.own.handling_s
        # Some vehicles tell their position only at nodes.
        road = (
            vehicle.visits[1].road if vehicle.held > 1 and self.contact.state and self.contact.state.driving else None
        )
        return 1.5 * road.seconds(vehicle.speed) if road else 0

    def _follow_stop(self, state: State, now: float) -> None:
        """A pause that was begun at the vehicle is never ended from here."""
        contact, again_s = self.contact, self.setup.answer_within_s
        if self._is_told_to_stop:
            self._stopped_at = now
            contact.forget_asking("stopPause")
            if not (state.paused or self._is_paused_by_us):
                self._is_paused_by_us = True
                self._changed()
            if not state.paused:
                contact.ask("startPause", now, again_s)
        elif self._is_paused_by_us and state.paused:
            contact.forget_asking("startPause")
            contact.ask("stopPause", now, again_s)
        elif self._is_paused_by_us:
            # Unless it has paused and gone on, a startPause may still be on its way to it.
            has_gone_on = contact.asked_at("stopPause") > -inf
            if has_gone_on or contact.heard_at > self._stopped_at + self.setup.longest_delay_s:
                self._is_paused_by_us = False
                contact.forget_asking("stopPause")
                self._changed()

    def _send_instant_actions(self, state: State, now: float) -> None:
        contact, order, again_s = self.contact, self.order, self.setup.answer_within_s
        if order.is_given_up and order.is_active(state) if order else state.nodes and state.mode in TAKING_ORDERS:
            contact.ask("cancelOrder", now, again_s)
        if state.instant_actions > MOST_INSTANT_ACTION_STATES:
            contact.ask("clearInstantActions", now, again_s)
        if state.charging and order and not (order.is_confirmed or order.is_given_up):
            contact.ask("stopCharging", now, again_s)

    def _drive_on(self, state: State, now: float) -> None:
        vehicle = self.vehicle
        if now - self._sending.at < self.contact.factsheet.order_interval_s or len(vehicle.visits) < 2 - bool(
            self.order
        ):
            return
        release = Release(self.traffic, vehicle, self.contact, self._add_errand)
        if self.order:
            if release.extend(self.order):
                self._send_anew(self.order, now)
        elif vehicle.held > 1 or not self.traffic.waits_for(vehicle):
            self._begin_order(release, state, now)

    def _begin_order(self, release: Release, state: State, now: float) -> None:
        vehicle, job = self.vehicle, self.jobs.current
        on_the_spot = job.errands[0] if job and vehicle.held == 1 and not vehicle.visits[1].road else None
        is_done = on_the_spot and on_the_spot.action in ("", START_CHARGING if state.charging else "")
        if not is_done and self._waits_for_charging_to_stop(state, now):
            return
        order = Order(self.outbox.new_id(), [self.traffic.roads.codes[vehicle.visits[0].node]], state.order_id)
        if vehicle.held == 1 and not vehicle.visits[1].road:
            has_stop = (visit := self.traffic.release(vehicle)) and visit.stop
            self.traffic.advance(vehicle, now)
            if has_stop and is_done:
                self._finish_errand(now)
            if is_done or not has_stop:
                return
            release.begin_on_the_spot(order)
        else:
            release.begin(order, self.whereabouts.distance_to(order.base[0]))
        self.order = order
        self._send_anew(order, now)

    def _waits_for_charging_to_stop(self, state: State, now: float) -> bool:
        """Many vehicles refuse an order while they charge. Others end their charge only for an order."""
        self._charging_since = min(self._charging_since, now) if state.charging else inf
        if waits := state.charging and now - self._charging_since < 2 * self.setup.answer_within_s:
            self.contact.ask("stopCharging", now, self.setup.answer_within_s)
        else:
            self._charging_since = inf
            self.contact.forget_asking("stopCharging")
        return waits

    def _add_errand(self, writer: OrderWriter) -> None:
        assert self.jobs.current
        writer.end_with(self.jobs.current.errands[0], self.jobs.current.container, self.own.load_parameters)

    def _send_anew(self, order: Order, now: float) -> None:
        self._sending = Sending(now, 1)
        self.contact.publish("order", order.body)
        self._changed()

    def _resend(self, order: Order, now: float) -> None:
        sending = self._sending
        # Only a vehicle that answers can be said to ignore its order.
        may_send = sending.times <= self.setup.resends or self.contact.heard_at < sending.at
        if may_send and now - sending.at >= self.setup.answer_within_s:
            sending.times += self.contact.heard_at >= sending.at or sending.times == 1
            sending.at = now
            self.contact.publish("order", order.body)


def _takes_orders(state: State) -> bool:
    return not (trouble_in(state, False) or state.field_violation)
