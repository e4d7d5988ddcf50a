"""Staying in touch with one vehicle: whether it is online, what it last said, and instant actions."""

from math import inf
from typing import Any, NamedTuple

from dispatch.adapters.vda5050.incoming import Factsheet, State
from dispatch.adapters.vda5050.outgoing import Dialect, Message
from dispatch.adapters.vda5050.setup import Identity
from wes_core import clock

STATE_EVERY_S = 30  # The standard's longest gap.
ASK_THE_SILENT_EVERY_S = 10
# With this many in a row that seem old, the vehicle has restarted and lost the time as well.
OLD_STATES_IN_A_ROW = 3


class Publication(NamedTuple):
    to: Identity
    major: int
    topic: str
    message: Message


class Outbox:
    """What is due to leave. Nothing is published before the records and reports are stored."""

    def __init__(self) -> None:
        self.publications: list[Publication] = []
        self.reports: list[dict[str, Any]] = []
        self.changed: dict[str, None] = {}  # The vehicles whose records have changed.
        self._last_id = 0

    def new_id(self) -> str:
        """Digits only, and never the same after a restart."""
        self._last_id = max(self._last_id + 1, int(clock.now().timestamp() * 1_000_000))
        return str(self._last_id)


class Contact:
    def __init__(self, identity: Identity, version: str, outbox: Outbox, now: float) -> None:
        self.identity, self.dialect, self.outbox = identity, Dialect(version), outbox
        self.state: State | None = None
        self.factsheet = Factsheet()
        self.heard_at, self.online_at = -inf, now
        self.is_online = self.is_connected = self.is_known_offline = False
        self.malformed, self.malformed_because, self.is_unreadable = 0, "", False
        self._header_ids = {"order": 0, "instantActions": 0}
        self._asked_at: dict[str, float] = {}
        self._old_states = 0

    def publish(self, topic: str, body: Message) -> None:
        self._header_ids[topic] += 1
        header = {
            "headerId": self._header_ids[topic],
            "timestamp": clock.now().isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "version": self.dialect.version,
            "manufacturer": self.identity.manufacturer,
            "serialNumber": self.identity.serial_number,
        }
        self.outbox.publications.append(Publication(self.identity, self.dialect.major, topic, header | body))

    def ask(self, action: str, now: float, again_after_s: float) -> None:
        """An instant action. Call for as long as its effect is missing."""
        if now - self.asked_at(action) >= again_after_s:
            self._asked_at[action] = now
            self.publish("instantActions", self.dialect.instant_actions(self.outbox.new_id(), action))

    def asked_at(self, action: str) -> float:
        return self._asked_at.get(action, -inf)

    def forget_asking(self, *actions: str) -> None:
        for action in actions:
            self._asked_at.pop(action, None)

    def take_state(self, state: State, now: float) -> bool:
        """False for a repeat, or for one that a later state has overtaken."""
        last = self.state
        is_old = last and state.header_id <= last.header_id and state.timestamp <= last.timestamp
        if last and is_old and state[:2] != last[:2] and (old_states := self._old_states + 1) < OLD_STATES_IN_A_ROW:
            self._old_states = old_states
            return False
        self.state, self._old_states, self.is_unreadable = state, 0, False
        self.heard_at = self.online_at = now
        self.is_online, self.is_connected, self.is_known_offline = True, True, False
        return True

    def take_connection(self, connection: str, now: float) -> None:
        """A vehicle is online only once it has sent a state, since much may have happened while it was away."""
        if connection == "ONLINE":
            self.call_the_roll(now)
        else:
            self.lose(now)
            self.is_known_offline = connection in ("OFFLINE", "HIBERNATING")

    def lose(self, since: float) -> None:
        self.is_online, self.is_connected, self.online_at = False, False, min(self.online_at, since)

    def call_the_roll(self, now: float) -> None:
        self.ask("stateRequest", now, 0)

    def note_malformed(self, cause: str, is_state: bool) -> None:
        self.malformed, self.malformed_because = self.malformed + 1, cause
        self.is_unreadable |= is_state

    def keep_in_touch(self, now: float, grace_s: float, news_due_in_s: float | None) -> None:
        """States are not stored by the broker, and any may be lost, so one that is overdue is asked for."""
        quiet_s = now - self.heard_at
        self.is_online = self.is_connected and quiet_s <= STATE_EVERY_S + grace_s
        if not self.is_online:
            self.is_known_offline |= self.is_connected
            self.ask("stateRequest", now, ASK_THE_SILENT_EVERY_S)
            return
        self.online_at = now
        if quiet_s >= (news_due_in_s or STATE_EVERY_S + min(1, grace_s / 4)):
            self.ask("stateRequest", now, news_due_in_s or grace_s / 4)
