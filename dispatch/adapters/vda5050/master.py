"""The master control: every steered vehicle's pilot, and the traffic between them.

It waits for nothing and stores nothing. A broker and a simulation both drive it, with messages and the time.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from dispatch.adapters.vda5050 import incoming
from dispatch.adapters.vda5050.contact import Contact, Outbox, Publication
from dispatch.adapters.vda5050.incoming import Malformed
from dispatch.adapters.vda5050.pilot import Pilot
from dispatch.adapters.vda5050.setup import Identity, Setup
from dispatch.adapters.vda5050.strangers import Stranger
from dispatch.traffic.control import Traffic
from dispatch.traffic.roads import Roads
from dispatch.traffic.timetable import Vehicle

Record = dict[str, Any]

LOOK_EVERY_S = 0.25
ROLL_CALL_S = 2  # After a start, so long is waited for vehicles to say where they are.
RECONSIDER_EVERY_S = 5
HAND_OVER_AFTER_S = 10
MOST_STRANGERS, STORE_STRANGERS_EVERY_S = 1000, 2
VERSIONS = {2: "2.1.0", 3: "3.0.0"}


class Output(NamedTuple):
    """Store the first three together. Only then publish."""

    records: dict[str, Record]
    reports: list[dict[str, Any]]
    strangers: list[Stranger]
    publications: list[Publication]


class MasterControl:
    setup: Setup
    traffic: Traffic

    def __init__(self, setup: Setup, records: Mapping[str, Record], strangers: Iterable[Stranger], now: float) -> None:
        self.pilots: dict[str, Pilot] = {}
        self.strangers = {stranger.identity: stranger for stranger in strangers}
        self.malformed = 0
        self._outbox, self._by_identity = Outbox(), dict[Identity, Pilot]()
        self._strangers_to_store: list[Identity] = []
        self._greeted: set[Identity] = set()
        self._lost_brokers: dict[str, float] = {}
        self._waiting_since: dict[str, float] = {}
        self._hand_over_at: dict[str, float] = {}
        self._roll_call_until = now + ROLL_CALL_S
        self.setup = setup
        self._rebuild(setup, dict(records), None, now)

    # The site

    def configure(self, setup: Setup, now: float) -> None:
        before, self.setup = self.setup, setup
        if setup.layout is not before.layout or setup.vehicles is not before.vehicles:
            self._rebuild(setup, {code: one.record() for code, one in self.pilots.items()}, self.traffic.roads, now)
        if setup != before:
            for pilot in self.pilots.values():
                pilot.setup = setup
                pilot.act(now)

    def _rebuild(self, setup: Setup, records: dict[str, Record], old_roads: Roads | None, now: float) -> None:
        """Plans are kept where only blocks have changed. Otherwise each vehicle starts again from what it holds."""
        vehicles = setup.vehicles.values()
        radius = max((one.radius for one in vehicles), default=0)
        roads = Roads(setup.layout, {one.type for one in vehicles}, radius, old_roads)
        bodies = {one.code: one[:7] for one in vehicles}
        if (
            old_roads
            and roads.clearance is old_roads.clearance
            and bodies == {code: one.own[:7] for code, one in self.pilots.items()}
        ):
            self.traffic.use_roads(roads)
        else:
            self.traffic = Traffic(roads)
            self._replace_pilots(setup, records, now)
        for code, pilot in self.pilots.items():
            pilot.own = setup.vehicles[code]
            pilot.follow_put_by_hand(now)

    def _replace_pilots(self, setup: Setup, records: dict[str, Record], now: float) -> None:
        old, self.pilots = self.pilots, {}
        for code, own in setup.vehicles.items():
            record, stranger = records.get(code, {}), self.strangers.pop(own.identity, None)
            if tuple(record.get("identity", ())) != own.identity:
                record = {"position": stranger.position} if stranger else {}
            if not (pilot := old.pop(code, None)) or pilot.own[:3] != own[:3]:
                pilot = Pilot(own, setup, self._outbox, record, now)
            pilot.own, self.pilots[code] = own, pilot
            pilot.join(self.traffic, record, self._stop_those_bound_for, now)
        self._by_identity = {pilot.own.identity: pilot for pilot in self.pilots.values()}
        for pilot in old.values():
            if pilot.contact.is_online and pilot.contact.state and pilot.own.identity not in self._by_identity:
                self._stranger(pilot.own.identity, pilot.own.version).take_state(pilot.contact.state)
        for stranger in self.strangers.values():
            stranger.hold_ground(self.traffic, now)

    def pilot_of(self, identity: Identity) -> Pilot | None:
        return self._by_identity.get(identity)

    def knows(self, identity: Identity) -> bool:
        return identity in self._by_identity or identity in self.strangers

    def forget_strangers_but(self, kept: Iterable[Identity]) -> None:
        for identity in self.strangers.keys() - kept - set(self._strangers_to_store):
            self.traffic.remove(self.traffic.vehicles[self.strangers.pop(identity).name])

    def _stop_those_bound_for(self, vehicle: Vehicle) -> None:
        for other in self.traffic.bound_to_meet(vehicle):
            if pilot := self.pilots.get(other.code):
                pilot.recall()
                self.traffic.wake(other)

    def take_command(self, command: dict[str, Any], now: float) -> bool:
        """Returns whether to acknowledge it, once the output is stored."""
        if not (pilot := self.pilots.get(command["device_code"])) or not pilot.take_command(command):
            return False
        pilot.act(now)
        return True

    # The brokers

    def note_broker(self, controller: str, is_connected: bool, now: float) -> None:
        if not is_connected:
            self._lost_brokers.setdefault(controller, now)
            return
        self._lost_brokers.pop(controller, None)
        self._roll_call_until = now + ROLL_CALL_S
        for pilot in self.pilots.values():
            if pilot.own.identity.controller == controller:
                pilot.contact.call_the_roll(now)

    def hear(self, identity: Identity, major: int, topic: str, message: Any, now: float) -> None:
        """Raises `Malformed`, once that is counted."""
        pilot = self._by_identity.get(identity)
        try:
            if isinstance(message, Malformed):
                raise message
            if pilot:
                self._hear_pilot(pilot, major, topic, message, now)
            elif major in VERSIONS and not any(identity[1:] == known[1:] for known in self._by_identity):
                self._hear_stranger(identity, major, topic, message, now)
        except Malformed as error:
            self.malformed += 1
            if pilot:
                pilot.contact.note_malformed(f"{topic}: {error}", topic == "state")
            elif stranger := self.strangers.get(identity):
                stranger.malformed, stranger.malformed_because = stranger.malformed + 1, f"{topic}: {error}"
            raise

    def _hear_pilot(self, pilot: Pilot, major: int, topic: str, message: Any, now: float) -> None:
        if major != pilot.contact.dialect.major:
            if topic == "state":  # The others may be left on the broker from before an update of the vehicle.
                raise Malformed(f"it speaks version {major}, but is set up for {pilot.own.version}")
        elif topic == "state":
            pilot.take_state(incoming.read_state(message, major), now)
        elif topic == "connection":
            pilot.contact.take_connection(incoming.read_connection(message), now)
        else:
            pilot.contact.factsheet = incoming.read_factsheet(message, major)
        pilot.act(now)

    def _hear_stranger(self, identity: Identity, major: int, topic: str, message: Any, now: float) -> None:
        if identity not in self.strangers and len(self.strangers) >= MOST_STRANGERS:
            return
        if topic == "connection" and incoming.read_connection(message) != "ONLINE":
            return
        state = incoming.read_state(message, major) if topic == "state" else None
        factsheet = incoming.read_factsheet(message, major) if topic == "factsheet" else None
        version = "2.0.0" if major == 2 and str(message.get("version")).startswith("2.0") else VERSIONS[major]
        stranger = self._stranger(identity, version)
        stranger.factsheet = factsheet or stranger.factsheet
        if state:
            stranger.take_state(state)
        self._stop_those_bound_for(stranger.hold_ground(self.traffic, now))
        if identity not in self._greeted:
            self._greeted.add(identity)
            contact = Contact(identity, version, self._outbox, now)
            for action in ("stateRequest", "factsheetRequest"):
                contact.ask(action, now, 0)

    def _stranger(self, identity: Identity, version: str) -> Stranger:
        if identity not in self.strangers:
            self.strangers[identity] = Stranger(identity, version)
            self._strangers_to_store.append(identity)
        stranger = self.strangers[identity]
        stranger.version, stranger.has_news = version, True
        return stranger

    # Working

    def look(self, now: float) -> None:
        """Call every `LOOK_EVERY_S`, for all that depends on time passing."""
        cut_off = {code for code, since in self._lost_brokers.items() if now - since > self.setup.offline_after_s}
        for pilot in self.pilots.values():
            if pilot.own.identity.controller in cut_off:
                pilot.contact.lose(now - self.setup.offline_after_s)
            pilot.look(now)
        for identity, stranger in self.strangers.items():
            if stranger.has_news and now - stranger.stored_at >= STORE_STRANGERS_EVERY_S:
                stranger.has_news, stranger.stored_at = False, now
                self._strangers_to_store.append(identity)
        if self._may_plan(now):
            self._reconsider_waits(now)
            self._hand_over_hopeless_jobs(now)

    def _may_plan(self, now: float) -> bool:
        if now < self._roll_call_until and not all(one.contact.is_online for one in self.pilots.values()):
            return False
        return not self.setup.is_stopped

    def _reconsider_waits(self, now: float) -> None:
        waiting = (one for one in self.pilots.values() if one.vehicle.held == 1 and one.vehicle.stops)
        since = {
            one.code: self._waiting_since.get(one.code, now) for one in waiting if self.traffic.waits_for(one.vehicle)
        }
        longest = min(since, key=since.__getitem__, default=None)
        if longest and now - since[longest] >= RECONSIDER_EVERY_S:
            since[longest] = now
            self.traffic.reconsider(self.pilots[longest].vehicle, now)
        self._waiting_since = since

    def _hand_over_hopeless_jobs(self, now: float) -> None:
        """An empty vehicle that cannot get through gives its job back, unless no other could do better."""
        obstructions = self.traffic.obstructions
        self._hand_over_at = {
            code: self._hand_over_at.get(code, one.since + HAND_OVER_AFTER_S) for code, one in obstructions.items()
        }
        for code, obstruction in list(obstructions.items()):
            pilot = self.pilots[code]
            job, stops = pilot.jobs.current, pilot.vehicle.stops
            if not job or pilot.vehicle.loaded or obstruction.is_queue or now < self._hand_over_at[code]:
                continue
            self._hand_over_at[code] = now + HAND_OVER_AFTER_S
            idle = (one.vehicle for one in self.pilots.values() if one.is_free and one.own.type == pilot.own.type)
            if not (job.container and obstruction.vehicles) or any(
                self.traffic.could_be_served_by(one, stops) for one in idle
            ):
                past = f" past {', '.join(obstruction.vehicles)}" if obstruction.vehicles else ""
                pilot.jobs.fail(f"no way leads{past} to {job.errands[0].location}")
                pilot.act(now)

    def has_work(self, now: float) -> bool:
        return self.traffic.has_woken or (self._may_plan(now) and self.traffic.has_to_plan(now))

    def work(self, now: float) -> None:
        """Releases what has become free. If there was nothing, it plans a little."""
        if not self.traffic.has_woken and self._may_plan(now):
            self.traffic.plan(now)
        for vehicle in self.traffic.take_woken():
            if (pilot := self.pilots.get(vehicle.code)) and pilot.vehicle is vehicle:
                pilot.act(now)

    @property
    def is_at_rest(self) -> bool:
        is_moving = (len(one.vehicle.visits) > 1 and not one.vehicle.frozen for one in self.pilots.values())
        return not (any(one.order or one.jobs.current for one in self.pilots.values()) or any(is_moving))

    def take_output(self) -> Output:
        outbox = self._outbox
        records = {code: self.pilots[code].record() for code in outbox.changed if code in self.pilots}
        strangers = [self.strangers[identity] for identity in self._strangers_to_store if identity in self.strangers]
        output = Output(records, outbox.reports, strangers, outbox.publications)
        outbox.changed, outbox.reports, outbox.publications, self._strangers_to_store = {}, [], [], []
        return output
