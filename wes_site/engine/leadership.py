"""Which engine leads.

The lease in Redis says whose turn it is. It cannot stop a leader that was frozen just after looking at it, so the
database has the last word: a leader works through one session, and whoever follows ends that session first.
"""

import contextlib
import logging
import threading
import time
from enum import IntEnum
from typing import Any

import redis
from django.db import connection

from wes_core import live
from wes_core.outages import OUTAGES
from wes_core.process import PROCESS_NAME
from wes_site.engine import pg_sessions

logger = logging.getLogger(__name__)

LEASE = live.redis_key("leader")
LEASE_MS = 3000
RENEW_EVERY_S = 0.5
# A pass may outlast the lease, as when it waits behind a large import. One that takes longer than this is stuck.
LONGEST_PASS_S = 45

_IF_MINE = "if redis.call('get', KEYS[1]) == ARGV[1] then "
_RENEW = _IF_MINE + "return redis.call('pexpire', KEYS[1], ARGV[2]) end "
_CLAIM = _RENEW + "return redis.call('set', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and 2 or 0"
_RELEASE = _IF_MINE + "return redis.call('del', KEYS[1]) end"


class Lease(IntEnum):
    REFUSED = 0
    KEPT = 1
    NEW = 2  # Somebody else may have led meanwhile, or Redis has lost the devices' heartbeats.


class Leadership:
    """Belongs to the engine's thread, but for `keep_renewing`."""

    def __init__(self) -> None:
        self._redis = live.redis_client()
        self._session: Any = None
        self._claimed_at = 0.0

    def claim(self) -> Lease:
        """To be asked before each pass."""
        self._claimed_at = time.monotonic()
        if not (claim := self._claim_lease()):
            self.stand_down()
            return Lease.REFUSED
        if self._session and self._session is connection.connection:
            return claim
        # The lease is checked between looking and ending, or a process frozen here would later end its successor.
        if self._redis and (former := pg_sessions.of_leader()) and self._claim_lease():
            logger.warning("This engine takes over from one that has lost its lease.")
            pg_sessions.end(former)
        if not pg_sessions.take_leader_lock():
            return Lease.REFUSED
        self._session = connection.connection
        if self._claim_lease():
            return Lease.NEW
        self.stand_down()
        return Lease.REFUSED

    def stand_down(self) -> None:
        self._session = None
        connection.close()

    def resign(self) -> None:
        """Lets a standby take over at once."""
        self.stand_down()
        with contextlib.suppress(redis.RedisError):
            self._run(_RELEASE)

    def keep_renewing(self, stopping: threading.Event) -> None:
        while self._redis and not stopping.wait(RENEW_EVERY_S):
            if time.monotonic() - self._claimed_at < LONGEST_PASS_S:
                with contextlib.suppress(redis.RedisError):
                    self._run(_RENEW)

    def _claim_lease(self) -> Lease:
        return Lease(self._run(_CLAIM)) if self._redis else Lease.KEPT

    def _run(self, script: str) -> Any:
        return self._redis and self._redis.eval(script, 1, LEASE, PROCESS_NAME, str(LEASE_MS))


def fence_lapsed_leaders(stopping: threading.Event) -> None:
    """With no standby to do it, a leader frozen in the middle of a pass would keep requests from writing."""
    client = live.redis_client()
    while client and not stopping.wait(1):
        with contextlib.suppress(*OUTAGES), contextlib.closing(connection):
            if not client.exists(LEASE) and (former := pg_sessions.of_leader()) and not client.exists(LEASE):
                logger.warning("The leading engine has let its lease run out, and is cut off.")
                pg_sessions.end(former)
