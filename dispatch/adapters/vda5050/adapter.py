"""The thread in which the master control runs, between the brokers and the database."""

import json
import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from django.db import connection

from dispatch import alarms
from dispatch.adapters.base import Address, Inbox
from dispatch.adapters.vda5050 import records, telling
from dispatch.adapters.vda5050.broker import Broker, BrokerSetup, Heard, Linked
from dispatch.adapters.vda5050.incoming import Malformed
from dispatch.adapters.vda5050.master import LOOK_EVERY_S, MasterControl
from dispatch.adapters.vda5050.setup import Identity
from dispatch.fleet import services as fleet
from dispatch.fleet import steering
from dispatch.models import Controller
from wes_core import clock
from wes_core.outages import OUTAGES

logger = logging.getLogger(__name__)

MESSAGE_BYTES = 2**20
SHOWN_BYTES = 20_000
SHOW_EVERY_S = 0.5
LOG_MALFORMED_EVERY_S = 60
BACK_OFF_S = 1
PLAN_FOR_S = 0.005  # Then what has come in meanwhile is seen to.

Command = dict[str, Any]


class Vda5050Adapter:
    """A site without such a controller gets no thread."""

    _inbox: Inbox

    def __init__(self) -> None:
        self._session: Session | None = None

    def start(self, inbox: Inbox) -> None:
        self._inbox = inbox

    def connect(self, controllers: Sequence[Address]) -> None:
        """The session reads the controllers' settings itself."""
        if not controllers:
            self.stop()
        elif not self._session:
            self._session = Session(self._inbox)
            threading.Thread(target=self._session.keep_running, name="master control", daemon=True).start()

    def send(self, address: Address, messages: list[Command], timeout_s: float) -> None:
        for message in messages if self._session else ():
            self._session.news.put(message)  # type: ignore[union-attr]

    def stop(self) -> None:
        if self._session:
            self._session.stopping.set()
            self._session = None


class Session:
    master: MasterControl

    def __init__(self, inbox: Inbox) -> None:
        self.inbox, self.stopping = inbox, threading.Event()
        self.news: SimpleQueue[Heard | Linked | Command] = SimpleQueue()
        self._brokers: dict[str, Broker] = {}
        self._broker_faults: dict[str, tuple[float, str]] = {}  # Since when, and what.
        self._acknowledged: list[int] = []
        self._messages: dict[Identity, dict[str, tuple[float, str]]] = {}  # The last of each topic.
        self._unshown: set[Identity] = set()
        self._logged_at: dict[Identity, float] = {}

    def keep_running(self) -> None:
        """After any failure it starts again from what is stored, once its engine has shown that it still leads."""
        while not self.stopping.is_set():
            try:
                self._run()
            except Exception as error:
                is_expected = isinstance(error, (records.Superseded, *OUTAGES))
                logger.error("The master control starts again: %r", error, exc_info=not is_expected)
            for broker in self._brokers.values():
                broker.close()
            connection.close()
            self.news, self._brokers, self._acknowledged = SimpleQueue(), {}, []
            failed_at = clock.monotonic()
            while not self.stopping.wait(BACK_OFF_S) and self.inbox.taken_at < failed_at:
                pass

    def _run(self) -> None:
        stored = records.Records(self.inbox)
        master = self.master = MasterControl(records.read_setup(), stored.vehicles, stored.strangers, clock.monotonic())
        self._follow_controllers()
        look_at = show_at = 0.0
        while not self.stopping.is_set():
            now = clock.monotonic()
            self._take_news(0 if master.has_work(now) else look_at - now)
            if is_looking := (now := clock.monotonic()) >= look_at:
                self._follow_site(now)
                master.look(now)
                look_at = now + LOOK_EVERY_S
            master.work(now)
            while self.news.empty() and master.has_work(now) and clock.monotonic() < now + PLAN_FOR_S:
                master.work(now)
            has_reported = self._store_and_publish(stored)
            if is_looking or has_reported:
                fleet.record_heartbeats(telling.heartbeats(master, now, clock.now().timestamp()))
            if now >= show_at:
                self._show(now)
                show_at = now + SHOW_EVERY_S

    def _follow_site(self, now: float) -> None:
        before, setup = self.master.setup, records.read_setup()
        self.master.configure(setup, now)
        if setup.vehicles is not before.vehicles:
            self._follow_controllers()
        if self.master.strangers:
            self.master.forget_strangers_but(records.known_strangers())

    def _follow_controllers(self) -> None:
        rows = Controller.objects.filter(protocol=Controller.Protocol.VDA5050).values_list(*BrokerSetup._fields)
        wanted = {row[0]: BrokerSetup(*row) for row in rows}
        for code, broker in list(self._brokers.items()):
            if wanted.get(code) != broker.setup:
                self._brokers.pop(code).close()
        self._broker_faults = {code: fault for code, fault in self._broker_faults.items() if code in wanted}
        for code in wanted.keys() - self._brokers.keys():
            self._take(Linked(code, "no answer"), clock.monotonic())
            self._brokers[code] = Broker(wanted[code], self.news.put)

    def _take_news(self, wait_s: float) -> None:
        with suppress(Empty):
            self._take(self.news.get(timeout=max(0, wait_s)), clock.monotonic())
            for _ in range(self.news.qsize()):
                self._take(self.news.get_nowait(), clock.monotonic())

    def _take(self, news: Heard | Linked | Command, now: float) -> None:
        if isinstance(news, Heard):
            self._hear(news, now)
        elif isinstance(news, Linked):
            since, _fault = self._broker_faults.pop(news.controller, (now, ""))
            self._broker_faults |= {news.controller: (since, news.fault)} if news.fault else {}
            self.master.note_broker(news.controller, not news.fault, now)
        else:
            if not all(
                code in self.master.setup.layout for code in (news.get("start_point"), news.get("end_point")) if code
            ):
                self._follow_site(now)
            if self.master.take_command(news, now):
                self._acknowledged.append(int(news["msg_id"]))

    def _hear(self, heard: Heard, now: float) -> None:
        identity, major, topic, payload = heard
        try:
            message = json.loads(payload) if len(payload) <= MESSAGE_BYTES else Malformed("it is larger than 1 MB")
        except (ValueError, RecursionError):
            message = Malformed("it is not JSON")
        try:
            self.master.hear(identity, major, topic, message, now)
        except Malformed as error:
            key = identity if self.master.knows(identity) else Identity(identity.controller, "", "")
            if now - self._logged_at.get(key, -LOG_MALFORMED_EVERY_S) >= LOG_MALFORMED_EVERY_S:
                self._logged_at[key] = now
                logger.warning("Malformed %s message from %s/%s: %s", topic, *identity[1:], error)
            topic = steering.MALFORMED
        self._remember(identity, topic, payload[:SHOWN_BYTES].decode(errors="replace"))

    def _remember(self, identity: Identity, topic: str, text: str) -> None:
        if self.master.knows(identity):
            self._messages.setdefault(identity, {})[topic] = clock.now().timestamp(), text[:SHOWN_BYTES]
            self._unshown.add(identity)

    def _store_and_publish(self, stored: records.Records) -> bool:
        output = self.master.take_output()
        for cause in stored.store(output):
            logger.warning("A steered vehicle's report could not be used: %s", cause)
        self.inbox.acknowledge(self._acknowledged)
        self._acknowledged = []
        for publication in output.publications:
            if (broker := self._brokers.get(publication.to.controller)) and not self.stopping.is_set():
                self._remember(publication.to, publication.topic, broker.publish(publication))
        return bool(output.reports)

    def _show(self, now: float) -> None:
        master = self.master
        unreachable = [
            alarms.broker_unreachable(code, fault)
            for code, (since, fault) in sorted(self._broker_faults.items())
            if now - since >= master.setup.offline_after_s
        ]
        steering.show(telling.views(master), [*unreachable, *telling.standing_alarms(master, now)], master.malformed)
        names = {pilot.own.identity: code for code, pilot in master.pilots.items()}
        names |= {identity: stranger.name for identity, stranger in master.strangers.items()}
        steering.show_messages({names[one]: self._messages[one] for one in self._unshown if one in names})
        self._unshown.clear()
